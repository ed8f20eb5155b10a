/* What the items of one batch are made with. */
#ifndef MELS_AUGMENT_WORK_H
#define MELS_AUGMENT_WORK_H

#include "augment/convolve.h"
#include "base/sized.h"
#include "features/plan.h"
#include "melstream_batch.h"

typedef struct mels_batch_work {
    mels_engine *engine;
    const mels_plan *plan;
    mels_batch_spec spec;
    mels_run_spec run;
    int32_t channels;

    /* The scratch, which holds one item. */
    int64_t stride;                /* of the three signals, which are [channel][stride]; more than any item's samples */
    float *signal, *spare, *clean; /* a step may swap the first two; the last is only for waveforms */
    int64_t most_taps;
    float *response;
    mels_convolver convolver;
    int64_t most_frames;
    float *features; /* dense for that many frames, in the settings' layout */
} mels_batch_work;

/* A bound on the samples that so many seconds become. A change of speed plays at a whole number of hertz, which may be
 * a little too slow, and times are rounded to the audio's own samples. */
static inline int64_t mels_most_samples(const mels_plan *plan, double seconds) {
    const int32_t rate = plan->settings.config.sample_rate;
    return mels_seconds_to_samples(seconds * 1.001, rate) + rate / 100;
}

static inline int64_t mels_item_samples(const mels_batch_work *work, double seconds) {
    return work->spec.crop_samples ? work->spec.crop_samples : mels_most_samples(work->plan, seconds);
}

/* ---- item.c ---- */

/* Leaves the item's features and signals in the scratch. Its steps have been checked. */
mels_status mels_make_item(mels_batch_work *work, const mels_batch_item *item, size_t index, mels_outcome *outcome,
                           mels_error *error);

/* ---- steps.c and masks.c ---- */

/* Each leaves the steps of the other alone. */
mels_status mels_take_step(mels_batch_work *work, const mels_step *step, int64_t count, mels_error *error);
void mels_apply_masks(const mels_batch_work *work, const mels_batch_item *item, int64_t real_frames);

static inline const mels_step *mels_step_at(const mels_batch_item *item, size_t index) {
    return mels_sized_at(item->steps, index);
}

/* ---- reading.c ---- */

/* A request of the caller's, checked, for this layer to change and then to run. */
typedef struct mels_batch_request {
    mels_request request;
    mels_source_spec source;
    float *room; /* these three as in a mels_task */
    int64_t room_stride, most_samples;
    double
        most_seconds; /* not 0: audio that goes on past so many seconds of its own is cut there, with MELS_WARN_CUT */
} mels_batch_request;

mels_status mels_batch_request_read(const mels_batch_work *work, const mels_request *theirs, mels_batch_request *ours,
                                    mels_error *error);

/* Without `uses_engine`, the signal is the mean of the channels at the settings' rate. */
mels_status mels_batch_request_run(const mels_batch_work *work, mels_batch_request *ours, bool uses_engine,
                                   mels_outcome *outcome, mels_error *error);

#endif
