/* The vector kernels: written once (the .inc files), compiled for each instruction set, and chosen at run time.
 *
 * Kernels neither allocate nor validate, need no alignment, and touch nothing outside the ranges described here.
 * A value's bits never depend on where in a call it falls, which is what lets chunking change no bit.
 *
 * A tile holds up to `lanes` frames side by side: tile[row * lanes + lane] is one bin of one frame. Lanes do not mix,
 * so those past the last frame may hold anything. In an array, complex values are interleaved: real, imaginary.
 */
#ifndef MELS_KERNELS_H
#define MELS_KERNELS_H

#include "cpu/lane_fft.h"
#include "shared/layouts.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Memory is carved for this many, so that its size does not depend on the processor. */
enum { MELS_MOST_LANES = 16 };

/* Floats before and after an array that a kernel may run into, where it says so. */
enum { MELS_MARGIN = 2 * MELS_MOST_LANES };

/* The frames of a tile, before their window. */
typedef struct mels_frames {
    const float *samples; /* of the first lane */
    ptrdiff_t stride;     /* from lane to lane */
    const float *window;
    ptrdiff_t length; /* of a frame and of the window */
    ptrdiff_t offset; /* of the window in the FFT's input, of which the rest is zeros */
    /* NULL, or a value for each lane: what replaces its frame's first sample, and what then comes off every sample. */
    const float *firsts, *levels;
} mels_frames;

/* The values of the option `power`. A complex bin takes two floats, or two rows of a tile. */
typedef enum mels_bin_form { MELS_COMPLEX, MELS_MAGNITUDE, MELS_POWER } mels_bin_form;

/* How a real frame's bins are made from a complex transform. */
typedef struct mels_spectrum {
    ptrdiff_t bins; /* n_fft / 2 + 1 */
    /* NULL: the transform holds the bins. Otherwise it is of sample pairs, at half scale, and these are the parts of
     * exp(-2 pi i k / n_fft) for k up to n_fft / 4, with a margin before them. */
    const float *cosines, *sines;
    mels_bin_form form;
    float eps; /* added to a power before its root is taken */
} mels_spectrum;

/* A resampling filter, laid out for one output in each of MELS_MOST_LANES lanes. */
typedef struct mels_comb {
    mels_polyphase table;    /* without its rows */
    int32_t outputs, inputs; /* of a period, after which the phases repeat */
    int32_t span;            /* the most inputs under a group of outputs */
    const int32_t *starts;   /* the first tap of each output of a period, and of the next period */
    const float *weights;    /* for each group, and each input from its first output's first tap on, a row of lanes */
} mels_comb;

typedef struct mels_kernels {
    const char *name;
    int lanes;

    /* Samples. The mixers read `count` samples of one or two channels, and give their mean. */
    bool (*all_finite)(const float *x, ptrdiff_t count);
    void (*mono_s16)(const int16_t *x, ptrdiff_t count, float *out);
    void (*stereo_s16)(const int16_t *x, ptrdiff_t count, float *out);
    void (*stereo_f32)(const float *x, ptrdiff_t count, float *out);
    void (*round_to_int16)(float *x, ptrdiff_t count);
    void (*amplify)(const float *x, ptrdiff_t count, float gain, float *out); /* `out` may be `x` */
    void (*preemphasize)(float *x, ptrdiff_t count, float coefficient, float previous);

    /* Resampling. `x` is the first tap of the first output, which has that phase. */
    void (*polyphase)(const mels_polyphase *table, const float *x, int32_t phase, ptrdiff_t count, float *out);
    /* The same from output `first` of a period. NULL for kernels with which it would be no faster. */
    void (*comb)(const mels_comb *comb, const float *x, ptrdiff_t first, ptrdiff_t count, float *out);
    /* out[k] = a[k] z[k] + b[k] conj(z[n - k]) for k < count, which is from MELS_MOST_LANES to n; a sign of -1
     * conjugates that. The factors are `count` real parts of a, its imaginary parts, and the same of b. */
    void (*mirror_mix)(const float *z, ptrdiff_t n, const float *factors, ptrdiff_t count, float sign, float *out);
    /* The bits of `transform_one` and then `mirror_mix` with a sign of -1, without storing the transform between them.
     * Its first radix is `lanes`, of which `count` is a multiple. NULL for kernels that lack it. */
    void (*transform_and_mix)(const mels_lane_fft *fft, const float *in, float *scratch, const float *factors,
                              ptrdiff_t count, float *out);

    /* Frames. */
    void (*means)(const mels_frames *frames, int count, float out[MELS_MOST_LANES]);
    float (*energy)(const float *x, ptrdiff_t count, float mean);
    /* out[i] = x[i] - (1 - rest) x[i - 1] from i = 1 on, as precisely as a large mean allows. `out` may be `x`. */
    void (*emphasize)(const float *x, ptrdiff_t count, float rest, float *out);
    /* Writes one lane's frame at its offset in `out`. */
    void (*window)(const mels_frames *frames, int lane, float *out);
    /* `count` complex products, a multiple of 4. `out` may be `a`. */
    void (*complex_product)(const float *a, const float *b, ptrdiff_t count, float *out);
    void (*add_complex_product)(const float *a, const float *b, ptrdiff_t count, float *sums);
    /* A forward complex transform. `in` and `out` have a margin after them, and may be the same. The scratch holds
     * `lanes` slots and a part, rounded up to 8 slots. */
    void (*transform_one)(const mels_lane_fft *fft, const float *in, float *scratch, float *out);
    /* Both arrays have margins. A transform of sample pairs has value 0 repeated at its end. */
    void (*bins_of_one)(const mels_spectrum *spectrum, const float *transform, float *bins);

    /* Tiles. This one gives the bits of `window` and the two above. It reads a frame for every lane, and has read them
     * all before it writes the tile. The scratch holds every part. */
    void (*transform_tile)(const mels_lane_fft *fft, const mels_frames *frames, const mels_spectrum *spectrum,
                           float *scratch, float *tile);
    /* Both write bank->filters rows, rounded up to MELS_BANK_GROUP. A matrix's filters all span every input. */
    void (*apply_bank)(const mels_bank *bank, const float *tile, float *out);
    void (*apply_matrix)(const mels_bank *bank, const float *tile, float *out);
    /* unit * ln(max(v + offset, floor)), for a floor of at least FLT_MIN. */
    void (*logarithm)(float *tile, ptrdiff_t rows, int frames, float offset, float floor, double unit);
    /* v^power, for a power from -100 to 100. It is not finite unless v is finite and not negative. A positive power of
     * 0 is 0. */
    void (*power_of)(float *tile, ptrdiff_t rows, double power);
    /* PCEN's smoother, over an array of frames: each value moves its band's level, and becomes that level plus eps. */
    void (*smooth)(float *frames, ptrdiff_t bands, int count, double weight, double eps, double *levels);
    /* Over an array of frames, one by one: adds each value's distance from its bin's origin, and the square of that. */
    void (*add_moments)(const float *frames, ptrdiff_t bins, int count, const float *origins, double *sums,
                        double *squares);
    /* v * weight + offset, with a tile of weights. */
    void (*weigh)(float *tile, ptrdiff_t rows, const float *weights, float offset);
    bool (*tile_finite)(const float *tile, ptrdiff_t rows, int frames);
    float (*tile_peak)(const float *tile, ptrdiff_t rows, int frames);
    void (*raise_to)(float *tile, ptrdiff_t rows, float floor);
    /* (v - mean[row]) * scale[row] */
    void (*standardize)(float *tile, ptrdiff_t rows, const float *mean, const float *scale);
    void (*affine)(float *tile, ptrdiff_t rows, float scale, float offset);
    /* Between a tile and an array, in which a row is a bin. A tile with the same frame in every lane may be stored as
     * more frames than it has lanes. */
    void (*store)(const float *tile, ptrdiff_t rows, ptrdiff_t frames, float *out, ptrdiff_t frame_stride,
                  ptrdiff_t bin_stride);
    void (*load)(float *tile, ptrdiff_t rows, int frames, const float *in, ptrdiff_t frame_stride,
                 ptrdiff_t bin_stride);
    /* As `store`, for bins of two rows and two floats, and no more frames than lanes. */
    void (*store_complex)(const float *tile, ptrdiff_t bins, int frames, float *out, ptrdiff_t frame_stride,
                          ptrdiff_t bin_stride);
} mels_kernels;

extern const mels_kernels mels_kernels_c, mels_kernels_avx2, mels_kernels_avx512, mels_kernels_neon, mels_kernels_wasm;

/* The sets that this processor can run, best first; NULL past the last. */
const mels_kernels *mels_kernels_at(size_t index);

#endif
