#include "request/features.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "clip/clip.h"
#include "clip/target.h"

/* Small enough to stay in the cache between being made and being copied. */
enum { BLOCK_FLOATS = 24576 };

mels_clip mels_features_clip(const mels_task *task, int32_t rate, int32_t channels) {
    const mels_request *request = task->request;
    /* A signal that is kept has been rounded already. */
    const bool is_unrounded = request->flags & MELS_REQUEST_UNROUNDED || mels_task_wants_signal(task);
    return (mels_clip){.size = sizeof(mels_clip),
                       .sample_rate = rate,
                       .channels = channels,
                       .format = request->format,
                       .flags = (request->flags & MELS_REQUEST_SEED ? MELS_CLIP_SEED : 0U) |
                                (request->max_frames ? MELS_CLIP_CUT_TO_FIT : 0U) |
                                (is_unrounded ? MELS_CLIP_UNROUNDED : 0U),
                       .dither_seed = request->dither_seed,
                       .first_frame = request->first_frame,
                       .frame_count = request->frame_count};
}

mels_status mels_features_check_fit(const mels_task *task, int64_t samples, int32_t rate, mels_error *error) {
    const mels_output *output = task->request->output;
    if (!output || output->drain || !mels_task_wants_features(task))
        return MELS_OK;
    const mels_clip clip = mels_features_clip(task, rate, 0);
    const mels_target target = {.view.capacity = output->capacity};
    return mels_target_check_fit(&target, &clip, mels_plan_frames(task->plan, samples, rate), error);
}

/* ---- New arrays ---- */

static int64_t bins_of(const mels_settings *settings) {
    return (int64_t)settings->width * settings->config.stack / settings->floats_per_bin;
}

static bool has_bins_first(const mels_settings *settings) {
    return settings->config.layout == MELS_LAYOUT_BINS_FRAMES;
}

static void start_collector(mels_task *task) {
    const mels_settings *settings = task->settings;
    const int32_t channels = task->outcome->channels;
    task->features =
        (mels_collector){.run = task->run,
                         .index = task->index,
                         .array = MELS_ARRAY_FEATURES,
                         .channels = channels,
                         .rows = channels * (has_bins_first(settings) ? bins_of(settings) : 1),
                         .width = settings->floats_per_bin * (has_bins_first(settings) ? 1 : bins_of(settings))};
}

static mels_status finish_collector(mels_task *task, mels_error *error) {
    mels_outcome *outcome = task->outcome;
    const mels_collector *features = &task->features;
    task->features.filled = outcome->frames;
    MELS_TRY(mels_collector_finish(&task->features, error));
    outcome->frame_stride = features->width;
    outcome->bin_stride = task->settings->floats_per_bin * (has_bins_first(task->settings) ? outcome->frames : 1);
    outcome->channel_stride = features->rows / features->channels * outcome->frames * features->width;
    return MELS_OK;
}

/* Frames of unknown number pass through a block. */
typedef struct passage {
    mels_collector *collector;
    mels_output block;
    mels_error error; /* the collector's own, which the transform would replace with "cancelled" */
} passage;

static int drain_block(void *user, int64_t frames) {
    passage *self = user;
    return mels_collector_append(self->collector, self->block.data, self->block.capacity, frames, &self->error) !=
           MELS_OK;
}

static mels_status transform_through_block(mels_task *task, const mels_clip *clip, mels_source *part,
                                           mels_result *result, mels_error *error) {
    const int64_t floats = task->features.rows * task->features.width, capacity = mels_max(BLOCK_FLOATS / floats, 1);
    passage self = {.collector = &task->features, .error = MELS_INIT(mels_error)};
    self.block = (mels_output){.size = sizeof self.block,
                               .data = mels_alloc((size_t)(capacity * floats) * sizeof(float)),
                               .capacity = capacity,
                               .drain = drain_block,
                               .user = &self};
    if (!self.block.data)
        return MELS_FAIL_MEMORY(error, "the features");
    const mels_status status = mels_engine_transform_source(task->engine, clip, part, &self.block, result, error);
    mels_dealloc(self.block.data);
    return self.error.status == MELS_OK ? status : mels_error_pass_on(error, &self.error, NULL);
}

/* ---- Transforming ---- */

/* The request's own output, cut to max_frames; or else a new array of `frames` frames. */
static mels_status choose_output(mels_task *task, int64_t frames, mels_output *output, mels_error *error) {
    const mels_request *request = task->request;
    *output = MELS_INIT(mels_output);
    if (!request->output) {
        MELS_TRY(mels_collector_reserve(&task->features, frames, error));
        output->data = task->features.data;
        output->capacity = frames;
        return MELS_OK;
    }
    MELS_TRY(mels_sized_read(output, sizeof *output, request->output, "mels_output", error));
    if (!request->max_frames)
        return MELS_OK;
    if (output->drain || output->capacity < request->max_frames)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "with max_frames, the output needs room for that many and no drain");
    /* Strides that are left to the library follow the capacity, so they are settled before that is lowered. */
    mels_target target;
    MELS_TRY(mels_target_read(output, task->settings, task->outcome->channels, &target, error));
    output->frame_stride = target.view.frame_stride;
    output->bin_stride = target.view.bin_stride;
    output->channel_stride = target.view.channel_stride;
    output->capacity = request->max_frames;
    return MELS_OK;
}

static mels_status conclude(mels_task *task, const mels_result *result, mels_error *error) {
    mels_outcome *outcome = task->outcome;
    outcome->frames = result->frames;
    outcome->real_frames = mels_min(result->real_frames, result->frames);
    outcome->bins = bins_of(task->settings);
    outcome->warnings |= result->warnings;
    return task->request->output ? MELS_OK : finish_collector(task, error);
}

mels_status mels_features_of_part(mels_task *task, mels_source *part, mels_error *error) {
    const mels_request *request = task->request;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(part, &info);
    const mels_clip clip = mels_features_clip(task, info.sample_rate, info.channels);
    mels_result result = MELS_INIT(mels_result);
    start_collector(task);
    const bool has_room = request->output || request->max_frames;
    const int64_t frames = has_room ? -1 : mels_plan_frames(task->plan, info.length, info.sample_rate);
    MELS_TRY(mels_collector_expect(&task->features, frames < 0 ? -1 : mels_clip_in_range(&clip, frames), info.length,
                                   task->input_bytes, error));
    if (has_room || (task->features.capacity && task->trusts_length)) {
        mels_output output;
        MELS_TRY(choose_output(task, has_room ? request->max_frames : task->features.capacity, &output, error));
        MELS_TRY(mels_engine_transform_source(task->engine, &clip, part, &output, &result, error));
    } else {
        MELS_TRY(transform_through_block(task, &clip, part, &result, error));
    }
    return conclude(task, &result, error);
}

mels_status mels_features_of_samples(mels_task *task, const void *samples, int64_t count, mels_error *error) {
    const mels_request *request = task->request;
    const mels_clip clip = mels_features_clip(task, request->sample_rate, request->channels);
    const int64_t frames = mels_clip_in_range(&clip, mels_plan_frames(task->plan, count, clip.sample_rate));
    mels_result result = MELS_INIT(mels_result);
    mels_output output;
    start_collector(task);
    MELS_TRY(choose_output(task, request->max_frames ? mels_min(frames, request->max_frames) : frames, &output, error));
    const mels_cuda_item item = {sizeof item, &clip, samples, count, &output, &result};
    MELS_TRY(mels_engine_transform(task->engine, &item, 1, error));
    return conclude(task, &result, error);
}
