/* A run of the caller's interleaved samples: checking it, and taking one channel or the mean from it. */
#ifndef MELS_CLIP_SAMPLES_H
#define MELS_CLIP_SAMPLES_H

#include "cpu/kernels.h"
#include "melstream.h"

typedef struct mels_samples {
    const void *data;
    int64_t count;
    int32_t channels;
    int32_t format; /* MELS_F32 or MELS_S16 */
} mels_samples;

/* Refuses a count out of range, and NULL for anything but no samples. */
mels_status mels_samples_given(const void *data, int64_t count, mels_error *error);

/* Refuses a NaN or an infinity, and names its place: the run begins at sample `position` of the clip. */
mels_status mels_samples_check(const mels_samples *samples, const mels_kernels *kernels, int64_t position,
                               mels_error *error);

/* Drops `count` samples from the front. */
void mels_samples_skip(mels_samples *samples, int64_t count);

/* The first `count` samples of a channel or of MELS_CHANNEL_MEAN, as floats of full scale 1. int16 gives the same bits
 * as the floats that it stands for. */
void mels_samples_mix(const mels_samples *samples, const mels_kernels *kernels, int32_t channel, int64_t count,
                      float *out);

#endif
