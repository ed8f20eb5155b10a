/* Convolution by FFT, with a response of any length. */
#ifndef MELS_AUGMENT_CONVOLVE_H
#define MELS_AUGMENT_CONVOLVE_H

#include "base/arena.h"
#include "cpu/kernels.h"
#include "melstream.h"

typedef struct mels_convolver {
    float *response, *history; /* the transforms of the response's parts, and of as many blocks of the signal */
    float *block, *slots;
} mels_convolver;

void mels_convolver_carve(mels_convolver *convolver, int64_t most_taps, mels_arena *arena);

/* out[n] is the sum of h[k] x[n + shift - k], for n below `count`, which is x's length too. `shift` is below `taps`. */
typedef struct mels_convolution {
    const float *h;
    int64_t taps, shift;
    const float *x;
    int64_t count;
    float *out;
} mels_convolution;

mels_status mels_convolve(const mels_convolver *convolver, const mels_kernels *kernels, const mels_convolution *work,
                          mels_error *error);

#endif
