/* The hq filter by overlap-save: transform a block, weigh its spectrum, and transform back at the other rate's size.
 * For hundreds of taps that is several times as fast as dot products, but it holds a block of input back. */
#ifndef MELS_RESAMPLE_BLOCKS_H
#define MELS_RESAMPLE_BLOCKS_H

#include "config/rates.h"
#include "cpu/kernels.h"
#include "fft/complex.h"
#include "fft/route.h"

/* No block is longer, in or out. */
enum { MELS_BLOCK_LIMIT = 16384 };

/* Block b makes outputs from b * step_out, of `size_in` inputs from b * step_in - reach. Blocks are anchored at the
 * start of the clip, so chunking cannot move them. */
typedef struct mels_block_shape {
    int32_t size_in, size_out; /* 0 if the rates do not suit blocks */
    int32_t step_in, step_out;
    int32_t reach;
} mels_block_shape;

mels_block_shape mels_block_shape_of(const mels_ratio *ratio);

/* A forward transform by one route or the other. */
typedef struct mels_block_fft {
    mels_lane_fft *lanes;
    mels_fft *other;
} mels_block_fft;

typedef struct mels_blocks {
    mels_block_shape shape;
    const mels_kernels *kernels;
    mels_block_fft there, back;
    const float *untangle, *tangle; /* the factors of two mirror_mix calls */
} mels_blocks;

/* From the cache; NULL if memory ran out. */
const mels_blocks *mels_blocks_fetch(const mels_ratio *ratio, const mels_fft_router *router, mels_error *error);

/* In floats, for any block. */
int64_t mels_blocks_scratch(void);

/* `in` and `out` have a margin after them, and are aligned unless the FFT is that of the lanes. `out` gets size_out
 * floats, of which the first step_out are good. */
void mels_blocks_run(const mels_blocks *blocks, const float *in, float *scratch, float *out);

#endif
