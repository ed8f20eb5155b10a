/* One item of a batch: its signal, the steps, its features and the masks. */
#include "augment/work.h"

#include "base/error.h"
#include "base/fpmode.h"
#include "features/stages/level.h"

#include <math.h>
#include <string.h>

static bool changes_signal(const mels_batch_item *item) {
    for (size_t i = 0; i < item->step_count; i++)
        if (mels_step_at(item, i)->kind > MELS_STEP_NONE && mels_step_at(item, i)->kind < MELS_STEP_MASK_FRAMES)
            return true;
    return false;
}

static mels_status run_for_features(const mels_batch_work *work, mels_batch_request *ours, mels_outcome *outcome,
                                    mels_error *error) {
    const mels_output output = {.size = sizeof output, .data = work->features, .capacity = work->most_frames};
    ours->request.output = &output;
    ours->request.max_frames = work->most_frames;
    const mels_status status = mels_batch_request_run(work, ours, true, outcome, error);
    ours->request.output = NULL;
    return status;
}

/* ---- By way of the signal ---- */

static mels_status call(mels_batch_work *work, size_t index, size_t step, int64_t most, mels_outcome *outcome,
                        mels_error *error) {
    int64_t count = outcome->samples;
    if (work->spec.call(work->run.user, index, step, work->signal, work->channels, work->stride, &count))
        return MELS_FAIL_CANCELLED(error);
    outcome->warnings |= count > most ? MELS_WARN_CUT : 0;
    outcome->samples = mels_max(mels_min(count, most), 0);
    return MELS_OK;
}

static const float *interleaved(const mels_batch_work *work, int64_t count) {
    if (work->channels == 1)
        return work->signal;
    for (int32_t channel = 0; channel < work->channels; channel++)
        for (int64_t i = 0; i < count; i++)
            work->spare[i * work->channels + channel] = work->signal[channel * work->stride + i];
    return work->spare;
}

static mels_status transform_signal(const mels_batch_work *work, const mels_batch_request *read, mels_outcome *outcome,
                                    mels_error *error) {
    /* The settings' channel has been taken already. */
    const uint32_t flags = (read->request.flags & MELS_REQUEST_SEED) | (work->channels == 1 ? MELS_REQUEST_CHANNEL : 0);
    const mels_request request = {.size = sizeof request,
                                  .samples = interleaved(work, outcome->samples),
                                  .count = outcome->samples,
                                  .channels = work->channels,
                                  .flags = flags,
                                  .dither_seed = read->request.dither_seed};
    mels_batch_request ours;
    mels_outcome made;
    MELS_TRY(mels_batch_request_read(work, &request, &ours, error));
    const mels_status status = run_for_features(work, &ours, &made, error);
    if (status != MELS_OK)
        mels_error_prefix(error, "after its augmentation");
    outcome->frames = made.frames;
    outcome->real_frames = made.real_frames;
    outcome->bins = made.bins;
    outcome->warnings |= made.warnings;
    return status;
}

/* The features have had their own level. The clean signal gets the same factor, so that the two still differ by the
 * steps. */
static void apply_level(const mels_batch_work *work, int64_t count) {
    const mels_config *config = &work->plan->settings.config;
    const mels_fpmode mode = mels_fpmode_enter();
    for (int32_t channel = 0; config->level != MELS_LEVEL_NONE && channel < work->channels; channel++) {
        float *signal = work->signal + channel * work->stride;
        mels_level level = {0};
        mels_level_add(&level, signal, config->clip_samples ? mels_min(count, config->clip_samples) : count);
        mels_level_close(&level, config);
        mels_level_apply(&level, signal, count);
        mels_level_apply(&level, work->clean + channel * work->stride, count);
    }
    mels_fpmode_leave(mode);
}

/* A call may lengthen the signal, so zeros follow the copy as far as that may go. */
static void keep_clean(const mels_batch_work *work, int64_t count, int64_t most) {
    for (int32_t channel = 0; channel < work->channels; channel++) {
        float *clean = work->clean + channel * work->stride;
        memcpy(clean, work->signal + channel * work->stride, (size_t)count * sizeof(float));
        memset(clean + count, 0, (size_t)(most - count) * sizeof(float));
    }
}

static mels_status augment(mels_batch_work *work, const mels_batch_item *item, size_t index, mels_batch_request *ours,
                           mels_outcome *outcome, mels_error *error) {
    ours->request.flags |= MELS_REQUEST_SIGNAL | MELS_REQUEST_NO_FEATURES;
    ours->room = work->signal;
    ours->room_stride = work->stride;
    ours->most_samples = mels_item_samples(work, item->seconds);
    MELS_TRY(mels_batch_request_run(work, ours, true, outcome, error));
    if (work->spec.waveforms)
        keep_clean(work, outcome->samples, ours->most_samples);
    for (size_t i = 0; i < item->step_count; i++) {
        const mels_step *step = mels_step_at(item, i);
        MELS_TRY(step->kind == MELS_STEP_CALL ? call(work, index, i, ours->most_samples, outcome, error)
                                              : mels_take_step(work, step, outcome->samples, error));
    }
    MELS_TRY(transform_signal(work, ours, outcome, error));
    if (work->spec.waveforms)
        apply_level(work, outcome->samples);
    return MELS_OK;
}

/* ---- The item ---- */

/* With the file's own error, if it still has one. */
static mels_status fail_without_duration(const mels_batch_work *work, mels_batch_request *ours, mels_outcome *outcome,
                                         mels_error *error) {
    ours->request.flags |= MELS_REQUEST_LENGTH_ONLY;
    MELS_TRY(mels_batch_request_run(work, ours, false, outcome, error));
    return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT, "%.700s: it has no duration, since it could not be read before",
                           ours->source.name ? ours->source.name : "an item");
}

mels_status mels_make_item(mels_batch_work *work, const mels_batch_item *item, size_t index, mels_outcome *outcome,
                           mels_error *error) {
    const mels_config *config = &work->plan->settings.config;
    mels_batch_request ours;
    MELS_TRY(mels_batch_request_read(work, item->request, &ours, error));
    if (isnan(item->seconds))
        return fail_without_duration(work, &ours, outcome, error);
    ours.most_seconds = item->seconds * ours.request.speed;
    ours.request.crop = (double)work->spec.crop_samples / config->sample_rate;
    ours.request.output_channels = work->channels;
    if (work->spec.crop_samples || work->spec.waveforms || changes_signal(item))
        MELS_TRY(augment(work, item, index, &ours, outcome, error));
    else
        MELS_TRY(run_for_features(work, &ours, outcome, error));
    const mels_fpmode mode = mels_fpmode_enter();
    mels_apply_masks(work, item, outcome->real_frames);
    mels_fpmode_leave(mode);
    return MELS_OK;
}
