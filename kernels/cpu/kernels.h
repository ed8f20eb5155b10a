/* The vector kernels: written once (the .inc files), compiled for each instruction set, and chosen at run time.
 *
 * Kernels neither allocate nor validate, need no alignment, and touch nothing outside the ranges described here.
 * A value's bits never depend on where in a call it falls, which is what lets chunking change no bit.
 *
 * A tile holds up to MELS_LANES frames side by side: tile[row * MELS_LANES + lane] is one bin of one frame. Lanes do
 * not mix, so those past the last frame may hold anything. Complex values are interleaved: real, imaginary.
 */
#ifndef MELS_KERNELS_H
#define MELS_KERNELS_H

#include "shared/layouts.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MELS_LANES = 8 };

/* How the transforms of a tile's frames lie, and what to make of them. */
typedef struct mels_spectra {
    const float *rows; /* MELS_LANES rows of complex values */
    ptrdiff_t stride;  /* floats from row to row; each has 4 readable floats past its last value */
    ptrdiff_t bins;    /* n_fft / 2 + 1 */
    /* NULL: the rows hold the bins. Otherwise they hold half-size transforms of sample pairs, at half scale and with
     * value 0 repeated at their end, and this is exp(-2 pi i k / n_fft) for k up to n_fft / 4 + 1. */
    const float *twiddles;
    bool complex_out; /* two tile rows for each bin, in place of its power */
} mels_spectra;

typedef struct mels_kernels {
    const char *name;

    /* Samples. The mixers read `count` samples of one or two channels, and give their mean. */
    bool (*all_finite)(const float *x, ptrdiff_t count);
    void (*mono_s16)(const int16_t *x, ptrdiff_t count, float *out);
    void (*stereo_s16)(const int16_t *x, ptrdiff_t count, float *out);
    void (*stereo_f32)(const float *x, ptrdiff_t count, float *out);
    void (*round_to_int16)(float *x, ptrdiff_t count);
    void (*amplify)(float *x, ptrdiff_t count, float gain);
    void (*preemphasize)(float *x, ptrdiff_t count, float coefficient, float previous);

    /* Resampling. `x` is the first tap of the first output, which has that phase. */
    void (*polyphase)(const mels_polyphase *table, const float *x, int32_t phase, ptrdiff_t count, float *out);
    /* out[k] = a[k] z[k] + b[k] conj(z[n - k]) for k < count <= n, a multiple of 4. */
    void (*mirror_mix)(const float *z, ptrdiff_t n, const float *a, const float *b, ptrdiff_t count, float *out);

    /* One frame. */
    float (*sum)(const float *x, ptrdiff_t count);
    float (*energy)(const float *x, ptrdiff_t count, float mean);
    void (*window)(const float *x, const float *window, ptrdiff_t count, float *out);
    /* Takes `mean` off, then pre-emphasizes with x[-1] = x[0], then windows. */
    void (*condition)(const float *x, const float *window, ptrdiff_t count, float mean, float coefficient, float *out);
    /* `count` complex products, a multiple of 4. `out` may be `a`. */
    void (*complex_product)(const float *a, const float *b, ptrdiff_t count, float *out);

    /* Tiles. `power` may write one bin past the last. */
    void (*power)(const mels_spectra *spectra, float *tile);
    void (*magnitude)(float *tile, ptrdiff_t rows, float eps);
    /* Writes bank->filters rows, rounded up to MELS_BANK_GROUP. */
    void (*apply_bank)(const mels_bank *bank, const float *tile, float *out);
    /* unit * ln(max(v + offset, floor)), for a floor of at least FLT_MIN. */
    void (*logarithm)(float *tile, ptrdiff_t rows, float offset, float floor, double unit);
    bool (*tile_finite)(const float *tile, ptrdiff_t rows, int frames);
    float (*tile_peak)(const float *tile, ptrdiff_t rows, int frames);
    void (*raise_to)(float *tile, ptrdiff_t rows, float floor);
    /* (v - mean[row]) * scale[row] */
    void (*standardize)(float *tile, ptrdiff_t rows, const float *mean, const float *scale);
    void (*affine)(float *tile, ptrdiff_t rows, float scale, float offset);
    /* Between a tile and an array, in which a row is a bin. */
    void (*store)(const float *tile, ptrdiff_t rows, int frames, float *out, ptrdiff_t frame_stride,
                  ptrdiff_t bin_stride);
    void (*load)(float *tile, ptrdiff_t rows, int frames, const float *in, ptrdiff_t frame_stride,
                 ptrdiff_t bin_stride);
} mels_kernels;

extern const mels_kernels mels_kernels_c, mels_kernels_avx2, mels_kernels_avx512, mels_kernels_neon;

/* The sets that this processor can run, best first; NULL past the last. */
const mels_kernels *mels_kernels_at(size_t index);

#endif
