/* melstream stats. Each recording or shard is measured by itself, and the measures are merged in the order of the
 * paths, so that the result is the same for any number of jobs. */
#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"
#include "cli/inputs/inputs.h"
#include "cli/inputs/schedule.h"
#include "cli/run/array.h"
#include "cli/run/jobs.h"
#include "cli/run/outfile.h"
#include "commands.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* How far the threads may run ahead of the slowest input. */
enum { SLOTS_PER_JOB = 16 };

typedef struct moments {
    double count;
    double *mean, *spread; /* for each bin; the spread is the sum of squared distances from the mean */
    int ready;
} moments;

typedef struct stats_run {
    const cli_recipe *recipe;
    size_t bins, slot_count;
    cli_inputs inputs;
    cli_outfile file;
    cli_progress progress;
    double *storage;
    moments *slots; /* input n is measured in slot n % slot_count; then come the total, and one for each job */

    pthread_mutex_t lock;
    pthread_cond_t merged_more;
    cli_schedule schedule;
    size_t taken, merged;
} stats_run;

mels_status mels_cli_adapt_for_stats(mels_config *config, mels_error *error) {
    if (config->power == 0)
        return CLI_FAIL_USAGE(error, "stats cannot measure the complex bins of power 0");
    /* The statistics take the place of `normalize`, so that step and all after it are off, as is any filling. */
    config->normalize = MELS_NORMALIZE_NONE;
    config->stats = NULL; /* a settings file may have brought some */
    config->stats_count = 0;
    config->var_eps = config->std_eps = 0;
    config->out_scale = 1;
    config->out_offset = 0;
    config->out_frames = 0;
    config->stack = 1;
    config->stack_hop = config->stack_left = config->frames_multiple = 0;
    /* A level depends on where the clip is cut, so there the cut stays. */
    const bool is_leveled = config->level != MELS_LEVEL_NONE;
    config->clip_samples = is_leveled ? config->clip_samples : 0;
    config->clip_fill = is_leveled ? MELS_FILL_NONE : MELS_FILL_ZERO;
    return MELS_OK;
}

/* Welford's update. */
static mels_status measure_block(void *user, const cli_block *block, mels_error *error) {
    moments *clip = user;
    (void)error;
    for (int32_t channel = 0; channel < block->channels; channel++) {
        const float *frame = block->data + (size_t)channel * block->channel_stride;
        for (int64_t t = 0; t < block->frames; t++, frame += block->frame_floats) {
            const double share = 1 / ++clip->count;
            for (size_t b = 0; b < block->frame_floats; b++) {
                const double distance = frame[b] - clip->mean[b];
                clip->mean[b] += distance * share;
                clip->spread[b] += distance * (frame[b] - clip->mean[b]);
            }
        }
    }
    return MELS_OK;
}

/* Chan's formula. Leaves `part` empty. */
static void merge(moments *total, moments *part, size_t bins) {
    const double share = part->count ? part->count / (total->count + part->count) : 0;
    for (size_t b = 0; b < bins; b++) {
        const double distance = part->mean[b] - total->mean[b];
        if (part->count) {
            total->mean[b] += distance * share;
            total->spread[b] += part->spread[b] + distance * distance * total->count * share;
        }
        part->mean[b] = part->spread[b] = 0;
    }
    total->count += part->count;
    part->count = 0;
    part->ready = 0;
}

typedef struct job {
    stats_run *all;
    cli_extractor extractor;
    moments *clip; /* joins its slot only once it has been read whole */
    moments *slot; /* of the batch; NULL at the end */
    cli_schedule batch;
    cli_input input;
    cli_result result;
    cli_member_room *room;
} job;

static mels_status take_turn(job *self, mels_error *error) {
    stats_run *all = self->all;
    pthread_mutex_lock(&all->lock);
    while (all->taken - all->merged == all->slot_count)
        pthread_cond_wait(&all->merged_more, &all->lock);
    const mels_status status = mels_cli_schedule_take_batch(&all->schedule, &self->batch, error);
    self->slot = status == MELS_OK && self->batch.ahead.data ? &all->slots[all->taken++ % all->slot_count] : NULL;
    pthread_mutex_unlock(&all->lock);
    return status;
}

static void hand_in(stats_run *all, moments *slot) {
    pthread_mutex_lock(&all->lock);
    assert(!slot->ready && all->merged < all->taken);
    slot->ready = 1;
    while (all->slots[all->merged % all->slot_count].ready)
        merge(&all->slots[all->slot_count], &all->slots[all->merged++ % all->slot_count], all->bins);
    pthread_cond_broadcast(&all->merged_more);
    pthread_mutex_unlock(&all->lock);
}

/* Adds the audio to the slot, and its length to the result. */
static mels_status measure_audio(job *self, const cli_audio *audio, mels_error *error) {
    const cli_sink sink = {.take = measure_block, .user = self->clip};
    cli_outcome outcome;
    const mels_status status = mels_cli_extract_audio(&self->extractor, audio, &sink, &outcome, error);
    if (status != MELS_OK)
        self->clip->count = 0;
    merge(self->slot, self->clip, self->all->bins);
    CLI_TRY(status);
    self->result.seconds += outcome.seconds;
    if (*outcome.warning)
        mels_copy(self->result.note, sizeof self->result.note, outcome.warning);
    return MELS_OK;
}

static mels_status measure_member(void *user, const mels_member *member, mels_error *error) {
    job *self = user;
    const char *problem = member->problem;
    cli_audio audio;
    if (member->kind != MELS_MEMBER_AUDIO)
        return MELS_OK;
    if (!problem) {
        CLI_TRY(mels_cli_member_audio(self->room, member, &audio, error));
        const mels_status status = measure_audio(self, &audio, error);
        if (status == MELS_OK || mels_cli_ends_the_run(status, error))
            return status;
        problem = error->message;
    }
    mels_cli_say("%s", problem);
    mels_cli_progress_count(&self->all->progress, CLI_SAMPLES_LEFT_OUT, 1);
    return MELS_OK;
}

static void warn_of_shard(void *user, const char *message) {
    job *self = user;
    mels_cli_result_warn(&self->result, self->input.source, message);
}

static mels_status measure_shard(job *self, mels_error *error) {
    const char *path = self->input.source;
    const mels_shard_spec spec = {sizeof spec, path, 1, self, measure_member, warn_of_shard, mels_cli_is_stopping};
    CLI_TRY(mels_cli_member_room_open(path, self->batch.temp_dir, &self->room, error));
    const mels_status status = mels_shard_visit(&spec, error);
    mels_cli_member_room_close(self->room);
    if (status != MELS_OK)
        self->slot->count = 0;
    return status;
}

static mels_status measure_input(job *self, mels_error *error) {
    const cli_input *input = &self->input;
    const cli_audio audio = mels_cli_audio_at(input->source, input->part);
    mels_cli_result_clear(&self->result);
    if (*input->problem) {
        mels_cli_result_fail(&self->result, "%s", input->problem);
        return MELS_OK;
    }
    const mels_status status =
        input->flags & MELS_ITEM_SHARD ? measure_shard(self, error) : measure_audio(self, &audio, error);
    if (status == MELS_OK || mels_cli_ends_the_run(status, error))
        return status;
    mels_cli_result_fail_with(&self->result, input, error, "");
    return MELS_OK;
}

static mels_status measure_batch(job *self, mels_error *error) {
    self->extractor.overlap = self->batch.overlap;
    while (self->batch.ahead.data) {
        cli_payload nothing;
        mels_cli_schedule_look(&self->batch, &self->input, &nothing);
        CLI_TRY(measure_input(self, error));
        mels_cli_progress_done(&self->all->progress, self->input.source, &self->result);
        CLI_TRY(mels_cli_schedule_step(&self->batch, error));
    }
    return MELS_OK;
}

static mels_status measure_batches(job *self, mels_error *error) {
    while (!mels_cli_stopping()) {
        CLI_TRY(take_turn(self, error));
        if (!self->slot)
            return MELS_OK;
        const mels_status status = measure_batch(self, error);
        hand_in(self->all, self->slot); /* whatever happened, since others may be waiting for it */
        CLI_TRY(status);
    }
    return CLI_FAIL_STOPPED(error);
}

static mels_status run_job(void *user, size_t index, mels_error *error) {
    stats_run *all = user;
    job self = {.all = all,
                .clip = &all->slots[all->slot_count + 1 + index],
                .batch = {.temp_dir = all->recipe->request->temp_dir}};
    mels_status status = mels_cli_extractor_open(&self.extractor, all->recipe, &all->progress, error);
    if (status == MELS_OK)
        status = measure_batches(&self, error);
    mels_cli_extractor_close(&self.extractor);
    mels_cli_schedule_close(&self.batch);
    return status;
}

static mels_status schedule_inputs(stats_run *all, mels_error *error) {
    cli_input input;
    int64_t total = 0;
    CLI_TRY(mels_cli_inputs_open(&all->inputs, error));
    for (; all->inputs.has_ahead; total++) {
        CLI_TRY(mels_cli_inputs_next(&all->inputs, &input, error));
        CLI_TRY(mels_cli_schedule_add(&all->schedule, &input, (cli_payload){0}, error));
    }
    mels_cli_progress_expect(&all->progress, total);
    mels_cli_progress_count_inputs(&all->progress, &all->inputs);
    return mels_cli_schedule_rewind(&all->schedule, error);
}

static mels_status make_slots(stats_run *all, size_t jobs, mels_error *error) {
    all->slot_count = jobs * SLOTS_PER_JOB;
    const size_t count = all->slot_count + 1 + jobs;
    all->slots = calloc(count, sizeof *all->slots);
    all->storage = calloc(count * 2 * all->bins, sizeof *all->storage);
    if (!all->slots || !all->storage)
        return CLI_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        all->slots[i].mean = all->storage + 2 * i * all->bins;
        all->slots[i].spread = all->slots[i].mean + all->bins;
    }
    return MELS_OK;
}

static mels_status write_table(stats_run *all, mels_error *error) {
    const moments *total = &all->slots[all->slot_count];
    char header[CLI_NPY_HEADER_BYTES], shape[32], buffer[4096], content[96];
    cli_appender out = {.fd = all->file.fd, .name = all->file.name, .buffer = buffer, .capacity = sizeof buffer};
    if (!total->count)
        return CLI_FAIL(error, MELS_ERR_FORMAT, "the inputs gave no frames, so %s is not written", all->file.name);
    mels_format(shape, sizeof shape, "2, %zu", all->bins);
    mels_cli_npy_header(header, "<f4", CLI_C_ORDER, shape);
    CLI_TRY(mels_cli_put(&out, header, sizeof header, error));
    for (size_t i = 0; i < 2 * all->bins; i++) {
        const float value = (float)(i < all->bins ? total->mean[i] : sqrt(total->spread[i - all->bins] / total->count));
        CLI_TRY(mels_cli_put(&out, &value, sizeof value, error));
    }
    CLI_TRY(mels_cli_flush(&out, error));
    CLI_TRY(mels_cli_outfile_commit(&all->file, error));
    mels_format(content, sizeof content, "means and deviations (%s) of %.0f frames", shape, total->count);
    mels_cli_outfile_announce(&all->file, all->recipe->request, content);
    return MELS_OK;
}

static mels_status measure_corpus(stats_run *all, mels_error *error) {
    const cli_request *request = all->recipe->request;
    CLI_TRY(mels_cli_outfile_open(&all->file, request, error));
    mels_cli_warn_of_extension(request, ".npy", "a NumPy array");
    CLI_TRY(schedule_inputs(all, error));
    const size_t jobs = mels_cli_job_count(request, all->progress.total);
    CLI_TRY(make_slots(all, jobs, error));
    CLI_TRY(mels_cli_run_jobs(jobs, run_job, all, &all->progress, error));
    mels_cli_progress_summarise(&all->progress, "measured");
    CLI_TRY(write_table(all, error));
    return mels_cli_progress_verdict(&all->progress, error);
}

mels_status mels_cli_stats(const cli_recipe *recipe, mels_error *error) {
    stats_run all = {.recipe = recipe,
                     .bins = (size_t)recipe->shape.bins,
                     .inputs = {.request = recipe->request},
                     .schedule = {.temp_dir = recipe->request->temp_dir},
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .merged_more = PTHREAD_COND_INITIALIZER};
    mels_cli_progress_start(&all.progress, (int)recipe->request->quiet);
    const mels_status status = measure_corpus(&all, error);
    free(all.slots);
    free(all.storage);
    mels_cli_inputs_close(&all.inputs);
    mels_cli_schedule_close(&all.schedule);
    mels_cli_outfile_close(&all.file);
    return status;
}
