/* Each bin's mean and variance over a clip, for `normalize`. */
#ifndef MELS_FEATURES_STAGES_MOMENTS_H
#define MELS_FEATURES_STAGES_MOMENTS_H

#include "base/arena.h"
#include "config/settings.h"
#include "cpu/kernels.h"

/* Sums are of the distance from each bin's first value: that keeps their precision, and a constant bin gives exactly 0.
 */
typedef struct mels_moments {
    float *origins;
    double *sums, *squares;
    float *stats; /* the result: means, then factors */
} mels_moments;

void mels_moments_carve(mels_moments *moments, const mels_settings *settings, mels_arena *arena);

/* Adds `count` frames, of which the first is number `first`; frame 0 starts a new clip. They are summed one by one, so
 * that tiling changes no bit. */
void mels_moments_add(const mels_moments *moments, const mels_kernels *kernels, int32_t width, const float *frames,
                      int64_t first, int count);

/* Fills `stats`. */
void mels_moments_close(const mels_moments *moments, const mels_settings *settings, int64_t frames);

#endif
