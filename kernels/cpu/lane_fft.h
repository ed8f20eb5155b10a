/* The tables of the FFT that keeps one frame in each lane. src/fft/lanes.c makes them.
 *
 * It works in place, by decimation in frequency, on slots: a slot is one complex value of every lane, as a row of real
 * parts and a row of imaginary ones. The first pass divides a transform into `radix` parts, of which part k makes the
 * outputs k, k + radix, k + 2 radix and so on. The later passes finish one part at a time, while it is in the cache. */
#ifndef MELS_KERNELS_LANE_FFT_H
#define MELS_KERNELS_LANE_FFT_H

#include <stdint.h>

/* Enough for 3^9, and so for any count of points up to 32,768. */
enum { MELS_MOST_PASSES = 9 };

/* Each block of radix * span slots takes `span` butterflies, whose slots are `span` apart. */
typedef struct mels_fft_pass {
    int32_t radix, span;
    int32_t blocks;        /* in a part, or 1 for the first pass */
    const float *twiddles; /* for each butterfly, the complex factors of its outputs from 1 on */
} mels_fft_pass;

typedef struct mels_lane_fft {
    int32_t points;
    int32_t pass_count;
    mels_fft_pass passes[MELS_MOST_PASSES];
    const int32_t *places; /* in floats, the slot where each output ends up, with output 0 again as number `points` */
    /* The first pass's twiddles again, for a single transform: slots in which a lane is a butterfly. */
    const float *twiddles_across;
} mels_lane_fft;

#endif
