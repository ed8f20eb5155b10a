/* Batches for training: requests, each augmented by steps of its own, as the rows of one padded array in the caller's
 * memory. It is part of libmelstream, and is what Python's Loader calls. It draws no random numbers, but for the
 * settings' dither: the caller does, and so decides what can be repeated.
 *
 *     mels_batch_spec spec = {.size = sizeof spec, .rows = 32, .seconds = 15};          once, for the largest batch
 *     mels_batch_measure(plan, &spec, &batch.block_bytes, &batch.scratch_bytes, &error);
 *     ... give the batch a block and a scratch of those sizes ...
 *     mels_batch_fill(engine, &spec, items, outcomes, &batch, NULL, &error);
 *
 * In a build without decoding, both give MELS_ERR_UNSUPPORTED.
 */
#ifndef MELSTREAM_BATCH_H
#define MELSTREAM_BATCH_H

#include "melstream_request.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Steps --------------------------------------------------------------------------------------------------- */
/* The first four work on the signal x, at the settings' rate, in the order given. The masks work on its features. A
 * power is the mean of the squares over all channels. */

enum {
    MELS_STEP_NONE,
    /* Convolves with `audio`, keeps as many samples as x has from its largest magnitude on, and scales to x's power. */
    MELS_STEP_REVERB,
    /* Adds a stretch of `audio`, repeated if it is short, whose power is `amount` dB below x's. */
    MELS_STEP_NOISE,
    MELS_STEP_GAIN, /* of `amount` dB */
    MELS_STEP_CALL, /* of mels_batch_spec.call */
    /* A stripe of up to `amount` real frames, or bins, becomes `fill`. */
    MELS_STEP_MASK_FRAMES,
    MELS_STEP_MASK_BINS
};

typedef struct mels_step {
    size_t size;
    int64_t kind; /* MELS_STEP_ */
    double amount;
    double position; /* from 0 up to 1: chooses evenly among the starts of a stretch or a stripe */
    double extent;   /* from 0 up to 1: chooses evenly among a stripe's widths */
    double fill;     /* NaN: the mean of the real frames, before any mask */
    /* It is mixed to one channel and resampled. If it or x is silent, the step does nothing. */
    const mels_request *audio;
} mels_step;

/* ---- Batches ------------------------------------------------------------------------------------------------- */

typedef struct mels_batch_item {
    size_t size;
    const mels_request *request; /* its source, segment, channel, speed, crop_position, seed and flags are used */
    /* The most that it may last, after its change of speed. More is cut, with MELS_WARN_CUT. NaN makes it fail. */
    double seconds;
    const mels_step *steps;
    size_t step_count;
} mels_batch_item;

typedef struct mels_batch_spec {
    size_t size;
    int64_t rows;            /* the number of items */
    double seconds;          /* the most of any item's */
    double likely_seconds;   /* what the longest will really last; a right guess saves a copy */
    double response_seconds; /* of a reverberation's audio, no more than this is read */
    int64_t crop_samples;    /* not 0: each item is cropped to this many samples, and the arrays are as wide as that */
    int64_t waveforms;       /* also give the signals */

    /* For MELS_STEP_CALL, with the run's `user`. It replaces the signal, which is [channel][stride], and sets `*count`
     * to the new length, of which it need write no more than the stride. Non-zero gives MELS_ERR_CANCELLED. */
    int (*call)(void *user, size_t item, size_t step, float *signal, int32_t channels, int64_t stride, int64_t *count);
} mels_batch_spec;

typedef struct mels_batch {
    size_t size;
    void *block; /* the caller's memory for the results */
    size_t block_bytes;
    void *scratch; /* and for the work; it is free again after the call */
    size_t scratch_bytes;

    /* The results are dense, and as wide as the longest row. Items that failed have no row. With MELS_CHANNEL_ALL, each
     * row has max_channels channels. */
    int64_t rows, frames, samples;
    float *features;  /* [row][channel], and then the settings' layout; padded with out_fill */
    float *waveforms; /* [row][channel][samples], after the steps and the option `level`; padded with zeros */
    float *clean;     /* the same before the steps, with the waveform's level factor */
} mels_batch;

/* Enough memory for any batch that is no larger than the spec says. */
MELS_API mels_status mels_batch_measure(const mels_plan *plan, const mels_batch_spec *spec, size_t *block_bytes,
                                        size_t *scratch_bytes, mels_error *error);

/* There is an outcome for each item, with no arrays of its own. Of `run`, which may be NULL, it uses skip_bad, user and
 * poll. It returns as mels_engine_run does. */
MELS_API mels_status mels_batch_fill(mels_engine *engine, const mels_batch_spec *spec, const mels_batch_item *items,
                                     mels_outcome *outcomes, mels_batch *batch, const mels_run_spec *run,
                                     mels_error *error);

#ifdef __cplusplus
}
#endif

#endif
