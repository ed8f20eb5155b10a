#include "extractor.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Small enough to stay in cache between being made and being written. */
enum { BLOCK_FLOATS = 16384 };

static size_t frame_floats(const cli_recipe *recipe) {
    return (size_t)recipe->shape.bins * (size_t)recipe->shape.floats_per_bin;
}

mels_status mels_cli_extractor_open(cli_extractor *extractor, const cli_recipe *recipe, cli_progress *progress,
                                    mels_error *error) {
    const size_t channels = (size_t)recipe->shape.max_channels;
    const size_t widest = channels * frame_floats(recipe);
    const size_t floats = widest > BLOCK_FLOATS ? widest : BLOCK_FLOATS;
    mels_engine_spec spec;
    mels_cuda_memory memory;
    *extractor = (cli_extractor){
        .recipe = recipe, .progress = progress, .frames = malloc(floats * sizeof(float)), .floats = floats};
    if (!extractor->frames)
        return CLI_FAIL_MEMORY(error);
    CLI_TRY(mels_cli_size_engine(recipe, &spec, &memory, error));
    return mels_engine_create(&spec, &extractor->engine, error);
}

void mels_cli_extractor_close(cli_extractor *extractor) {
    mels_cursor_close(extractor->cursor);
    mels_engine_destroy(extractor->engine);
    free(extractor->frames);
}

/* ---- From the library's output to a sink ---- */

typedef struct delivery {
    cli_extractor *extractor;
    const cli_sink *sink;
    int shows_progress;
    int fills_chunks;
    int64_t chunk_frames;
    mels_output output;
    cli_block block;
    mels_error error; /* our own, which the library would replace with "cancelled" */
} delivery;

static int drain(void *user, int64_t frames) {
    delivery *self = user;
    self->block.frames = frames;
    return mels_cli_stopping() || self->sink->take(self->sink->user, &self->block, &self->error) != MELS_OK;
}

static void lay_out_blocks(delivery *self) {
    const int64_t per_bin = self->extractor->recipe->shape.floats_per_bin;
    const int64_t width = (int64_t)self->block.frame_floats, channels = self->block.channels;
    const int last = self->sink->channels_last && channels > 1;
    mels_output *output = &self->output;
    output->capacity = (int64_t)self->extractor->floats / (width * channels);
    assert(output->capacity > 0);
    output->frame_stride = last ? width * channels : width;
    output->bin_stride = last ? per_bin * channels : per_bin;
    output->channel_stride = last ? per_bin : width * output->capacity;
    output->drain = drain;
    output->user = self;
    self->block.channel_stride = (size_t)output->channel_stride;
}

/* A chunk is written whole, and a short one keeps the padding that is put here. */
static mels_status lay_out_chunk(delivery *self, size_t frames, mels_error *error) {
    cli_extractor *extractor = self->extractor;
    const cli_recipe *recipe = extractor->recipe;
    const size_t per_frame = self->block.frame_floats * (size_t)self->block.channels;
    if (frames > extractor->floats / per_frame) {
        float *larger =
            frames < SIZE_MAX / sizeof(float) / per_frame ? malloc(frames * per_frame * sizeof(float)) : NULL;
        if (!larger)
            return CLI_FAIL_MEMORY(error);
        free(extractor->frames);
        extractor->frames = larger;
        extractor->floats = frames * per_frame;
    }
    for (size_t i = 0; i < frames * per_frame; i++)
        extractor->frames[i] = recipe->shape.floats_per_bin == 2 && i % 2 ? 0 : (float)recipe->config.out_fill;
    self->output.capacity = self->block.frames = (int64_t)frames;
    return MELS_OK;
}

static int lay_out(void *user, size_t index, const mels_source *part, const mels_outcome *known) {
    (void)index;
    delivery *self = user;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(part, &info);
    self->chunk_frames = mels_cli_chunk_frames(self->extractor->recipe, known->input_rate, info.input_rate);
    self->block.channels = known->channels;
    if (!self->fills_chunks)
        lay_out_blocks(self);
    else if (lay_out_chunk(self, (size_t)self->chunk_frames, &self->error) != MELS_OK)
        return 1;
    self->block.data = self->output.data = self->extractor->frames;
    return 0;
}

static int poll_and_show_progress(void *user, double seconds, double total) {
    const delivery *self = user;
    if (self->shows_progress && seconds >= 0)
        mels_cli_progress_reading(self->extractor->progress, seconds, total);
    return mels_cli_stopping();
}

/* ---- The request, and what the command makes of its outcome ---- */

/* To the library a duration of 0 means all, and less than half a sample means none. */
static double as_duration(double seconds) {
    return seconds < 0 ? 0 : fmax(seconds, DBL_MIN);
}

static mels_request request_for(const cli_request *flags, cli_part part) {
    return (mels_request){.size = sizeof(mels_request),
                          .flags = MELS_REQUEST_STRICT | (part.start < 0 ? MELS_REQUEST_ROUNDED_DURATION : 0U) |
                                   (part.channel < 0 ? 0U : MELS_REQUEST_CHANNEL),
                          .channel = part.channel < 0 ? 0 : (int32_t)part.channel,
                          .offset = fmax(part.start, 0),
                          .duration = as_duration(part.duration),
                          .inner_offset = flags->offset,
                          .inner_duration = as_duration(flags->duration),
                          .chunk = flags->chunk,
                          .chunk_step = flags->chunk_step,
                          .speed = flags->speed,
                          .first_frame = flags->first_frame,
                          .frame_count = flags->frame_count};
}

static mels_status explain_failure(const delivery *self, const mels_outcome *last, mels_error *error) {
    const cli_recipe *recipe = self->extractor->recipe;
    if (self->error.status != MELS_OK) {
        *error = self->error;
    } else if (error->status == MELS_ERR_CONFIG && last->input_rate) {
        /* Settings that do not suit this one input, such as a channel that it lacks, are not wrong usage. */
        const int has_too_many = last->channels > recipe->shape.max_channels;
        mels_cli_set_error(error, MELS_ERR_ARGUMENT, 0, "%s%s", last->message,
                           has_too_many ? " with --max-channels" : "");
    }
    if (error->status == MELS_ERR_MEMORY && recipe->request->chunk)
        mels_cli_set_error(error, MELS_ERR_MEMORY, 0,
                           "out of memory for a chunk of %g s, which is held whole; choose a shorter --chunk",
                           recipe->request->chunk);
    return error->status;
}

static void add_warning(mels_text *text, const char *words, const char *detail) {
    mels_text_format(text, "%s%s%s", text->length ? "; " : "", words, detail);
}

static const char *why_no_real_frames(const cli_request *flags, const cli_outcome *outcome) {
    if (!outcome->frames)
        return "no frames: the audio is empty, too short, or ends before the part asked for";
    return flags->first_frame ? "every frame is padding: the audio ends before --first-frame"
                              : "every frame is padding: the audio is too short, or ends before the part asked for";
}

static void conclude(const cli_request *flags, const mels_outcome *last, cli_outcome *outcome) {
    outcome->channels = last->input_channels;
    outcome->seconds = last->seconds;
    outcome->warnings &= ~(uint32_t)MELS_WARN_NO_FRAMES;
    mels_text text = MELS_TEXT(outcome->warning);
    if (outcome->warnings & MELS_WARN_DAMAGED)
        add_warning(&text, "kept what could be read: ", last->damage);
    if (outcome->warnings & MELS_WARN_DOUBT)
        add_warning(&text, "", last->doubt);
    if (outcome->warnings & MELS_WARN_SHORT)
        add_warning(&text, "the audio ends before the segment does", "");
    if (!outcome->real_frames)
        add_warning(&text, why_no_real_frames(flags, outcome), "");
    if (outcome->warnings & MELS_WARN_CUT)
        add_warning(&text, "clip_samples or out_frames cut audio off", "");
}

/* One clip, or one chunk after another. */
static mels_status run_clips(delivery *self, mels_request request, const mels_run_spec *run, cli_outcome *outcome,
                             mels_error *error) {
    const cli_recipe *recipe = self->extractor->recipe;
    mels_outcome last;
    do {
        last = MELS_INIT(mels_outcome);
        if (mels_engine_run(self->extractor->engine, &request, &last, 1, run, error) != MELS_OK)
            return explain_failure(self, &last, error);
        outcome->warnings |= last.warnings;
        if (last.past_end)
            break;
        if (self->fills_chunks)
            CLI_TRY(self->sink->take_chunk(self->sink->user, &self->block, error));
        outcome->frames += self->fills_chunks ? self->block.frames : last.frames;
        outcome->real_frames += last.real_frames;
        request.chunk_index++;
    } while (request.chunk);
    outcome->chunks = request.chunk ? request.chunk_index : -1;
    outcome->chunk_frames =
        request.chunk_index ? self->chunk_frames : mels_cli_chunk_frames(recipe, last.input_rate, last.input_rate);
    conclude(recipe->request, &last, outcome);
    return MELS_OK;
}

mels_status mels_cli_extract_audio(cli_extractor *extractor, const cli_audio *audio, const cli_sink *sink,
                                   cli_outcome *outcome, mels_error *error) {
    const cli_request *flags = extractor->recipe->request;
    const int is_segment = audio->part.start >= 0;
    const mels_source_spec source = mels_cli_source_spec(flags, audio);
    CLI_TRY(mels_cli_refuse_terminal(&source, error));
    delivery self = {.extractor = extractor,
                     .sink = sink,
                     .shows_progress = audio->from != MELS_FROM_MEMORY && extractor->progress->shows_one_file,
                     .fills_chunks = flags->chunk && sink->take_chunk,
                     .output = MELS_INIT(mels_output),
                     .block = {.frame_floats = frame_floats(extractor->recipe), .source = audio->name},
                     .error = MELS_INIT(mels_error)};
    mels_request request = request_for(flags, audio->part);
    request.source = &source;
    request.output = &self.output;
    const mels_run_spec run = {.size = sizeof run,
                               .cursor = is_segment || flags->chunk ? &extractor->cursor : NULL,
                               .overlap = is_segment ? extractor->overlap : 0,
                               .user = &self,
                               .poll = poll_and_show_progress,
                               .opened = lay_out};
    *outcome = (cli_outcome){0};
    const mels_status status = run_clips(&self, request, &run, outcome, error);
    if (!is_segment) {
        mels_cursor_close(extractor->cursor);
        extractor->cursor = NULL;
    }
    /* Ctrl-C also ends the program that feeds a pipe, and what it cut short can look like a whole clip. */
    return mels_cli_stopping() ? CLI_FAIL_STOPPED(error) : status;
}

mels_status mels_cli_extract_only_input(const cli_recipe *recipe, const cli_sink *sink, cli_outcome *outcome,
                                        mels_error *error) {
    const cli_audio audio = mels_cli_audio_at(recipe->request->inputs[0], CLI_WHOLE);
    cli_extractor extractor;
    cli_progress progress;
    mels_cli_progress_start(&progress, (int)recipe->request->quiet);
    mels_cli_progress_expect(&progress, 1);
    mels_status status = mels_cli_extractor_open(&extractor, recipe, &progress, error);
    if (status == MELS_OK)
        status = mels_cli_extract_audio(&extractor, &audio, sink, outcome, error);
    mels_cli_show_status("");
    if (status == MELS_OK && *outcome->warning && !recipe->request->quiet)
        mels_cli_say("warning: %s: %s", audio.name, outcome->warning);
    mels_cli_extractor_close(&extractor);
    return status;
}
