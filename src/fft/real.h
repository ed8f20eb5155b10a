/* From real frames of any size to a tile of their bins, with no allocation.
 *
 * An even frame is read as half as many complex values, whose transform the kernels untangle. An odd frame gets a full
 * complex transform. The route, which is the lane FFT or that of complex.h, depends on the size and MELSTREAM_FFT
 * alone. Sizes with a large prime factor go through Bluestein's method, as a convolution over a power of two. */
#ifndef MELS_FFT_REAL_H
#define MELS_FFT_REAL_H

#include "base/arena.h"
#include "fft/complex.h"
#include "fft/route.h"

typedef struct mels_real_fft {
    int32_t size;
    int32_t points;               /* of the complex transform */
    int32_t padded;               /* of Bluestein's convolution, or 0 */
    const float *cosines, *sines; /* for mels_spectrum */
    const mels_kernels *kernels;
    mels_lane_fft *lanes; /* or NULL, and then: */
    mels_fft *forward, *backward;
    const float *chirp, *response; /* Bluestein's */
} mels_real_fft;

/* From the cache; NULL if memory ran out. */
const mels_real_fft *mels_real_fft_fetch(int32_t size, const mels_fft_router *router, mels_error *error);

/* A bound for either route. */
uint64_t mels_real_fft_bytes(int32_t size);

/* The route's name. */
const char *mels_real_fft_name(const mels_real_fft *fft);

/* What the window must be multiplied by: untangling leaves out a halving. */
static inline double mels_real_fft_scale(int32_t size) {
    return size % 2 ? 1 : 0.5;
}

typedef struct mels_fft_scratch {
    float *work;  /* the slots of a tile, or of one frame and then a row of bins for each; free between runs */
    float *frame; /* one windowed frame, among zeros that stay */
    float *transform, *spread, *padded, *product;
} mels_fft_scratch;

/* `work` gets at least `work_floats`, for the caller's own use. */
void mels_fft_scratch_carve(mels_fft_scratch *scratch, int32_t size, mels_bin_form form, int64_t work_floats,
                            mels_arena *arena);

/* Fills a tile from `count` frames. Those of the other lanes may be read too. The tile may overlap the frames. */
void mels_real_fft_run(const mels_real_fft *fft, const mels_fft_scratch *scratch, const mels_frames *frames, int count,
                       mels_bin_form form, float eps, float *tile);

#endif
