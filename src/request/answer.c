#include "request/answer.h"

#include "base/sized.h"
#include "clip/clip.h"
#include "decode/source.h"
#include "request/cursor.h"
#include "request/features.h"
#include "request/part.h"
#include "request/signal.h"

#include <stdio.h>
#include <string.h>

/* ---- What the audio becomes ---- */

/* An index, MELS_CHANNEL_MEAN or MELS_CHANNEL_ALL. */
static int32_t channel_of(const mels_task *task) {
    if (task->request->flags & MELS_REQUEST_CHANNEL)
        return task->request->channel;
    if (task->settings)
        return task->settings->config.channel;
    return task->spec->mono ? MELS_CHANNEL_MEAN : MELS_CHANNEL_ALL;
}

/* An engine takes the channel that its settings name, so one that is picked beforehand must stand in that place. */
static int32_t channels_for_engine(const mels_task *task) {
    return (int32_t)mels_max(task->settings->config.channel + 1, 1);
}

/* Refuses audio that does not suit the request or the settings, and gives the outcome its rates and channels. */
static mels_status accept_audio(const mels_task *task, int32_t rate, int32_t channels, mels_error *error) {
    const mels_request *request = task->request;
    mels_outcome *outcome = task->outcome;
    const bool is_picked = request->flags & MELS_REQUEST_CHANNEL;
    const int32_t played = mels_part_rate(rate, request->speed);
    outcome->input_rate = rate;
    outcome->input_channels = channels;
    outcome->sample_rate = task->settings ? task->settings->config.sample_rate : task->spec->sample_rate;
    outcome->sample_rate = outcome->sample_rate ? outcome->sample_rate : rate;
    outcome->channels = channel_of(task) == MELS_CHANNEL_ALL ? channels : 1;
    if (played != rate && (played < MELS_MIN_RATE || played > MELS_MAX_RATE))
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT, "a speed of %g takes its %d Hz out of the range from %d to %d",
                               request->speed, rate, MELS_MIN_RATE, MELS_MAX_RATE);
    if (is_picked && request->channel >= channels)
        return MELS_FAIL_INPUT(error, MELS_ERR_CONFIG, "there is no channel %d: its channels go from 0 to %d",
                               request->channel, channels - 1);
    if (request->output_channels && outcome->channels != request->output_channels)
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT,
                               "its count of channels is %d, but must be %d (for a batch, max_channels)",
                               outcome->channels, request->output_channels);
    if (!task->settings)
        return MELS_OK;
    const mels_clip clip = mels_features_clip(task, played, is_picked ? channels_for_engine(task) : channels);
    return mels_plan_check_clip(task->plan, &clip, error);
}

/* The steps that are taken before the engine: all those of the signal if that is wanted, or else at most a channel. */
static mels_adaptation adaptation_of(const mels_task *task, int32_t played_rate, mels_signal_sink *sink) {
    const mels_config *config = task->settings ? &task->settings->config : NULL;
    const bool is_picked = task->request->flags & MELS_REQUEST_CHANNEL;
    mels_adaptation how = {.channel = channel_of(task), .rate = task->outcome->sample_rate};
    if (!config) {
        how.resampler = task->spec->resampler;
        return how;
    }
    how.copies = mels_task_wants_features(task) && how.channel >= 0 ? channels_for_engine(task) : 1;
    if (mels_task_wants_features(task) && !mels_task_wants_signal(task))
        return is_picked ? (mels_adaptation){.channel = how.channel, .rate = played_rate, .copies = how.copies}
                         : (mels_adaptation){.channel = MELS_CHANNEL_ALL, .rate = played_rate};
    how.mixes_as_ffmpeg = mels_mixes_as_ffmpeg(config);
    how.resampler = config->resampler;
    how.low_latency = config->low_latency;
    how.rounds = config->round_to_int16 && !(task->request->flags & MELS_REQUEST_UNROUNDED);
    how.listen = mels_task_wants_features(task) ? mels_signal_sink_take : NULL;
    how.user = sink;
    return how;
}

/* ---- Samples that go straight to the engine ---- */

static bool goes_straight(const mels_task *task) {
    const mels_request *request = task->request;
    if (request->source || !mels_task_wants_features(task) || mels_task_wants_signal(task))
        return false;
    const bool changes_channel = request->flags & MELS_REQUEST_CHANNEL &&
                                 (request->channel || request->channels > 1 || channels_for_engine(task) > 1);
    return !changes_channel && request->speed == 1 && !request->chunk;
}

static mels_status answer_samples(mels_task *task, mels_error *error) {
    const mels_request *request = task->request;
    const int32_t rate = request->sample_rate;
    MELS_TRY(accept_audio(task, rate, request->channels, error));
    const mels_stretch whole = mels_stretch_of(request, rate, request->count);
    const int64_t there = mels_stretch_within(whole, request->count);
    const mels_stretch part = request->crop ? mels_stretch_crop(whole, request, rate, there) : whole;
    const int64_t count = mels_stretch_within(part, request->count);
    const size_t skipped = (size_t)part.start * mels_sample_bytes(request->format, request->channels);
    task->outcome->offset = (double)part.start / rate;
    task->outcome->seconds = (double)count / rate;
    MELS_TRY(mels_features_of_samples(task, count ? (const char *)request->samples + skipped : NULL, count, error));
    return mels_stretch_judge(whole, request, there, task->outcome, error);
}

/* ---- Parts of a recording ---- */

typedef struct reading {
    mels_task *task;
    mels_recording *recording;
    mels_stretch whole; /* the segment's inner stretch, before any crop or chunk */
    int64_t there;      /* the samples of it that the audio has, or -1 if that is unknown */
} reading;

/* For errors that do not come from the source, and so lack its name. */
static mels_status named(const reading *self, mels_status status, mels_error *error) {
    if (status != MELS_OK)
        mels_error_prefix(error, mels_source_name(self->recording->source));
    return status;
}

/* Damage is made into text here, at the very end. */
static void tell(mels_outcome *outcome, const mels_report *report, mels_status status) {
    const bool is_fatal = status == MELS_ERR_DAMAGED || status == MELS_ERR_SAMPLE;
    const mels_damage *damage = is_fatal ? &report->latest : &report->damage;
    outcome->damage_kind = damage->kind;
    outcome->damage_seconds = damage->kind ? damage->seconds : MELS_UNTIMED;
    outcome->warnings &= ~(uint32_t)(MELS_WARN_DAMAGED | MELS_WARN_DOUBT); /* of an earlier attempt */
    outcome->warnings |= (report->damage_count ? MELS_WARN_DAMAGED : 0U) | (*report->doubt ? MELS_WARN_DOUBT : 0U);
    mels_damage_text(report->damage_count ? &report->damage : &(mels_damage){0}, outcome->damage);
    snprintf(outcome->doubt, sizeof outcome->doubt, "%s", report->doubt);
}

static mels_status watch_the_fit(void *user, int64_t position, mels_error *error) {
    const mels_task *task = user;
    return mels_features_check_fit(task, position, mels_part_rate(task->outcome->input_rate, task->request->speed),
                                   error);
}

static mels_status deliver(const reading *self, mels_source *part, mels_signal_sink *sink, mels_error *error) {
    mels_task *task = self->task;
    const mels_run_spec *run = task->run;
    const bool has_features = mels_task_wants_features(task),
               has_signal = mels_task_wants_signal(task) || !has_features;
    if (run->opened && run->opened(run->user, task->index, part, task->outcome))
        return named(self, MELS_FAIL_CANCELLED(error), error);
    if (has_signal)
        MELS_TRY(mels_signal_sink_open(sink, task, part, error));
    if (has_features)
        MELS_TRY(mels_features_of_part(task, part, error));
    if (!has_signal)
        return MELS_OK;
    MELS_TRY(mels_signal_sink_read(sink, part, has_features, error));
    const int64_t crop = mels_seconds_to_samples(task->request->crop * task->request->speed, self->recording->rate);
    return mels_signal_sink_close(sink, task->request->crop && mels_part_position(part) == crop, error);
}

static mels_status read_once(const reading *self, mels_stretch stretch, int64_t *length, mels_error *error) {
    mels_task *task = self->task;
    const mels_request *request = task->request;
    const int32_t rate = self->recording->rate;
    mels_signal_sink sink;
    const mels_adaptation adaptation = adaptation_of(task, mels_part_rate(rate, request->speed), &sink);
    const mels_part_spec spec = {.stretch = stretch,
                                 .speed = request->speed,
                                 .is_chunk = request->chunk > 0,
                                 .is_later_chunk = request->chunk_index > 0,
                                 .adaptation = &adaptation,
                                 .max_seconds = task->spec->max_seconds,
                                 .spent = request->chunk ? stretch.start - self->whole.start : 0,
                                 .watch = watch_the_fit,
                                 .user = task};
    mels_source *part = NULL;
    task->outcome->offset = (double)stretch.start / rate;
    MELS_TRY(named(self, mels_part_open(self->recording, &spec, &part, error), error));
    const mels_status status = deliver(self, part, &sink, error);
    *length = mels_part_length(part);
    task->outcome->seconds = (double)(*length < 0 ? mels_part_position(part) : *length) / rate;
    tell(task->outcome, mels_source_report(part), status);
    mels_source_close(part);
    return status;
}

static void discard_results(mels_task *task) {
    mels_collector_discard(&task->features);
    mels_collector_discard(&task->signal);
    task->outcome->frames = task->outcome->real_frames = task->outcome->samples = 0;
    task->outcome->warnings &= MELS_WARN_DAMAGED | MELS_WARN_DOUBT;
}

/* `*length` is the part's, as mels_part_length gives it. If a header understates that, the part is read again. */
static mels_status read_part(const reading *self, mels_stretch stretch, int64_t *length, mels_error *error) {
    mels_task *task = self->task;
    const mels_recording *recording = self->recording;
    const bool cannot_be_longer = mels_stretch_within(stretch, recording->length) == stretch.length;
    task->input_bytes = mels_source_bytes(recording->source);
    task->trusts_length = cannot_be_longer || (mels_source_can_jump(recording->source) && !task->request->chunk);
    const mels_status status = read_once(self, stretch, length, error);
    if (status != MELS_ERR_CAPACITY || task->request->output)
        return status;
    discard_results(task);
    task->trusts_length = false;
    return read_once(self, stretch, length, error);
}

/* ---- Crops ---- */

/* Decodes the whole stretch, only to learn its length. */
static mels_status count_samples(reading *self, mels_error *error) {
    enum { BLOCK_FLOATS = 4096 };
    float block[BLOCK_FLOATS];
    const mels_recording *recording = self->recording;
    if (!mels_source_can_jump(recording->source))
        return named(
            self,
            MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT,
                            "a random crop needs its length, but no header gives that and it cannot be read twice"),
            error);
    const mels_part_spec spec = {.stretch = self->whole, .speed = 1, .max_seconds = self->task->spec->max_seconds};
    mels_source *part = NULL;
    MELS_TRY(named(self, mels_part_open(self->recording, &spec, &part, error), error));
    mels_status status = MELS_OK;
    for (int64_t count = 1; count && status == MELS_OK;)
        status = mels_source_read(part, recording->format, block, BLOCK_FLOATS / recording->channels, &count, error);
    self->there = mels_part_position(part);
    if (status != MELS_OK)
        tell(self->task->outcome, mels_source_report(part), status);
    mels_source_close(part);
    return status;
}

static mels_status answer_crop(reading *self, mels_error *error) {
    mels_task *task = self->task;
    const mels_output *output = task->request->output;
    const int32_t rate = self->recording->rate;
    int64_t length = 0;
    if (self->there >= 0) {
        const mels_stretch crop = mels_stretch_crop(self->whole, task->request, rate, self->there);
        MELS_TRY(read_part(self, crop, &length, error));
        if (length < 0 || length > self->there) { /* The header understated the length, which is now unknown. */
            self->there = -1;
            return MELS_OK;
        }
        /* If it overstated the length, the crop is drawn again. */
        const bool can_repeat = mels_source_can_jump(self->recording->source) && !(output && output->drain);
        if (length >= mels_min(crop.length, self->there) || !can_repeat)
            return MELS_OK;
        discard_results(task);
    }
    MELS_TRY(count_samples(self, error));
    return read_part(self, mels_stretch_crop(self->whole, task->request, rate, self->there), &length, error);
}

/* ---- Chunks ---- */

static mels_status answer_chunk(reading *self, mels_error *error) {
    const mels_request *request = self->task->request;
    mels_outcome *outcome = self->task->outcome;
    const mels_chunking chunking = {request->chunk, request->chunk_step, request->chunk_index};
    mels_report report = {.error = MELS_INIT(mels_error)};
    mels_stretch chunk;
    MELS_TRY(named(self, mels_chunking_prepare(self->recording, chunking, error), error));
    const mels_status status = mels_chunking_find(self->recording, self->whole, chunking, &chunk, &report);
    if (status != MELS_OK) {
        tell(outcome, &report, status);
        return mels_error_pass_on(error, &report.error, mels_source_name(self->recording->source));
    }
    int64_t length = 0;
    self->there = -1;
    if (chunk.length)
        return read_part(self, chunk, &length, error);
    self->there = chunk.start - self->whole.start;
    outcome->past_end = 1;
    outcome->offset = (double)self->whole.start / outcome->input_rate;
    outcome->seconds = (double)self->there / outcome->input_rate;
    mels_recording_warn_of_all(self->recording, &report);
    tell(outcome, &report, MELS_OK);
    return MELS_OK;
}

/* ---- Blocks ---- */

/* The part stays open in the cursor, so that its resampler runs on from block to block. */
static mels_status answer_block(reading *self, mels_cursor *cursor, mels_error *error) {
    mels_task *task = self->task;
    const mels_request *request = task->request;
    mels_outcome *outcome = task->outcome;
    const int32_t rate = self->recording->rate;
    if (!request->chunk_index) {
        const mels_adaptation adaptation = adaptation_of(task, mels_part_rate(rate, request->speed), NULL);
        const mels_part_spec spec = {.stretch = self->whole,
                                     .speed = request->speed,
                                     .adaptation = &adaptation,
                                     .max_seconds = task->spec->max_seconds};
        MELS_TRY(named(self, mels_part_open(self->recording, &spec, &cursor->part, error), error));
        cursor->next_block = 0;
    }
    if (!cursor->part || request->chunk_index != cursor->next_block++)
        return MELS_FAIL(error, MELS_ERR_STATE, "blocks must be asked for in order, from 0, and with one cursor");
    const mels_status status = mels_signal_read_block(task, cursor->part, error);
    tell(outcome, mels_source_report(cursor->part), status);
    outcome->past_end = status == MELS_OK && !outcome->samples;
    outcome->offset = (double)self->whole.start / rate;
    self->there = outcome->past_end ? mels_part_length(cursor->part) : -1;
    outcome->seconds = (double)(self->there < 0 ? mels_part_position(cursor->part) : self->there) / rate;
    return status;
}

/* ---- The request ---- */

/* Requests that share a recording go back and forth in it, and a crop first counts its samples. Where damage is kept, a
 * lone part must meet the same of it as one among others does. */
static bool may_need_jumps(const mels_task *task, double overlap) {
    const mels_request *request = task->request;
    if (request->flags & MELS_REQUEST_BLOCKS) /* They only go forward, and must not wait for a pipe's end. */
        return false;
    const bool is_part = request->offset || request->duration || request->inner_offset || request->inner_duration ||
                         request->chunk || request->first_frame || request->frame_count;
    return overlap >= 0 || request->crop || (is_part && task->spec->on_damage == MELS_DAMAGE_KEEP);
}

static mels_status answer_source(mels_task *task, mels_cursor **cursor, double overlap, mels_error *error) {
    const mels_request *request = task->request;
    const mels_status status = mels_cursor_open(cursor, task->spec, task->run, may_need_jumps(task, overlap), error);
    if (status != MELS_OK) {
        if (*cursor)
            tell(task->outcome, &(*cursor)->refusal, status);
        return status;
    }
    mels_recording *recording = &(*cursor)->recording;
    reading self = {task, recording, mels_stretch_of(request, recording->rate, recording->length), -1};
    self.there = mels_stretch_within(self.whole, recording->length);
    (*cursor)->watched = self.whole;
    MELS_TRY(named(&self, accept_audio(task, recording->rate, recording->channels, error), error));
    const bool wants_blocks = request->flags & MELS_REQUEST_BLOCKS;
    if (!wants_blocks || !request->chunk_index) {
        mels_source_close((*cursor)->part);
        (*cursor)->part = NULL;
    }
    if (overlap >= 0 && !wants_blocks)
        MELS_TRY(mels_recording_share(recording, overlap, 0, error));
    if (request->flags & MELS_REQUEST_LENGTH_ONLY && self.there >= 0)
        task->outcome->seconds = (double)self.there / recording->rate;
    else if (wants_blocks)
        MELS_TRY(answer_block(&self, *cursor, error));
    else if (request->chunk)
        MELS_TRY(answer_chunk(&self, error));
    else if (request->crop)
        MELS_TRY(answer_crop(&self, error));
    else
        MELS_TRY(read_part(&self, self.whole, &self.there, error));
    return named(&self, mels_stretch_judge(self.whole, request, self.there, task->outcome, error), error);
}

mels_status mels_answer(mels_task *task, mels_cursor **cursor, double overlap, mels_error *error) {
    const mels_status status =
        goes_straight(task) ? answer_samples(task, error) : answer_source(task, cursor, overlap, error);
    if (status != MELS_OK)
        discard_results(task);
    task->outcome->features = task->features.data;
    task->outcome->signal = task->signal.data;
    return status;
}

mels_status mels_outcome_give(mels_outcome *outcome, mels_status status, const mels_error *cause,
                              const mels_run_spec *run, mels_outcome *theirs, mels_error *error) {
    outcome->status = status;
    if (status != MELS_OK) {
        outcome->frames = outcome->real_frames = outcome->samples = 0;
        outcome->os_error = cause->os_error;
        outcome->fault = (int32_t)cause->fault;
        memcpy(outcome->message, cause->message, sizeof outcome->message);
    }
    mels_sized_write(theirs, outcome, sizeof *outcome);
    const bool goes_on = status == MELS_OK || (run->skip_bad && cause->fault == MELS_FAULT_INPUT);
    return goes_on ? MELS_OK : mels_error_pass_on(error, cause, NULL);
}
