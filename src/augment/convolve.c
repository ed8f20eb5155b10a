/* Uniformly partitioned overlap-save: the response is cut into parts of HOP taps, and each block of output is one
 * inverse transform of the sum, over the parts, of a part's transform times that of an earlier block of the signal.
 *
 * The response is real, so a complex transform carries two real signals at once: the first half of x in its real parts,
 * and the second half in its imaginary parts. */
#include "augment/convolve.h"

#include "base/bounds.h"
#include "fft/lanes.h"
#include "tables/cache.h"

#include <string.h>

/* With these, a second of response at 16 kHz and its history stay in the second-level cache. */
enum { HOP = 4096, POINTS = 2 * HOP, FLOATS = 2 * POINTS, STRIDE = FLOATS + MELS_MARGIN };

/* ---- The FFT's table ---- */

static void *build(const void *key) {
    mels_lane_fft **table = mels_table_alloc(sizeof(mels_lane_fft *), mels_lane_fft_bytes(POINTS));
    if (table && (*table = mels_lane_fft_create(POINTS, *(const mels_kernels *const *)key, MELS_SINGLES_ONLY)))
        return table;
    mels_table_release(table);
    return NULL;
}

static void dispose(void *table) {
    mels_lane_fft_destroy(*(mels_lane_fft **)table);
}

/* ---- Blocks ---- */

void mels_convolver_carve(mels_convolver *convolver, int64_t most_taps, mels_arena *arena) {
    const int64_t parts = mels_ceil_div(most_taps, HOP);
    convolver->response = mels_arena_floats(arena, parts * STRIDE);
    convolver->history = mels_arena_floats(arena, parts * STRIDE);
    convolver->block = mels_arena_floats(arena, parts ? STRIDE : 0);
    convolver->slots = mels_arena_floats(arena, parts ? mels_lane_fft_one_scratch(POINTS, MELS_SINGLES_ONLY) : 0);
}

/* Puts x[first + i] into every other float of `to`, with zeros for what lies outside x. */
static void spread(const float *restrict x, int64_t count, int64_t first, float *restrict to) {
    for (int64_t i = 0; i < POINTS; i++)
        to[2 * i] = first + i >= 0 && first + i < count ? x[first + i] : 0;
}

static void load_block(const mels_convolution *work, int64_t first, int64_t apart, float *restrict block) {
    if (first < 0 || first + apart + POINTS > work->count) {
        spread(work->x, work->count, first, block);
        spread(work->x, work->count, first + apart, block + 1);
        return;
    }
    const float *restrict real = work->x + first, *restrict imaginary = real + apart;
    for (int64_t i = 0; i < POINTS; i++) {
        block[2 * i] = real[i];
        block[2 * i + 1] = imaginary[i];
    }
}

/* A forward transform is the inverse in reverse order, so the block's second half, which is the good one, is read
 * backwards from its middle. */
static void store_half(const float *restrict block, int64_t count, float *restrict out) {
    for (int64_t i = 0; i < mels_min(count, HOP); i++)
        out[i] = block[2 * (HOP - i)];
}

static void convolve(const mels_convolver *room, const mels_kernels *kernels, const mels_lane_fft *fft,
                     const mels_convolution *work) {
    const int64_t parts = mels_ceil_div(mels_min(work->taps, work->count + work->shift), HOP);
    const int64_t blocks = mels_ceil_div(work->count, POINTS), apart = blocks * HOP;
    for (int64_t part = 0; part < parts; part++) {
        float *transform = room->response + part * STRIDE;
        memset(transform, 0, STRIDE * sizeof(float));
        for (int64_t i = 0; i < mels_min(work->taps - part * HOP, HOP); i++)
            transform[2 * i] = work->h[part * HOP + i] * (1.0F / POINTS);
        kernels->transform_one(fft, transform, room->slots, transform);
    }
    memset(room->block + FLOATS, 0, MELS_MARGIN * sizeof(float));
    for (int64_t block = 1 - parts; block < blocks; block++) {
        load_block(work, work->shift + (block - 1) * HOP, apart, room->block);
        kernels->transform_one(fft, room->block, room->slots, room->history + (block + parts) % parts * STRIDE);
        if (block < 0)
            continue;
        kernels->complex_product(room->response, room->history + block % parts * STRIDE, POINTS, room->block);
        for (int64_t part = 1; part < parts; part++)
            kernels->add_complex_product(room->response + part * STRIDE,
                                         room->history + (block - part + parts) % parts * STRIDE, POINTS, room->block);
        kernels->transform_one(fft, room->block, room->slots, room->block);
        const int64_t first = block * HOP;
        store_half(room->block, work->count - first, work->out + first);
        if (first + apart < work->count)
            store_half(room->block + 1, work->count - first - apart, work->out + first + apart);
    }
}

mels_status mels_convolve(const mels_convolver *convolver, const mels_kernels *kernels, const mels_convolution *work,
                          mels_error *error) {
    static const mels_table_kind kind = {"an FFT plan", sizeof(const mels_kernels *), build, dispose};
    const mels_lane_fft *const *fft = mels_table_fetch(&kind, (const void *)&kernels, error);
    if (!fft)
        return MELS_ERR_MEMORY;
    convolve(convolver, kernels, *fft, work);
    mels_table_release((const void *)fft);
    return MELS_OK;
}
