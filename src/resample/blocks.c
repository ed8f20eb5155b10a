#include "resample/blocks.h"

#include "base/arena.h"
#include "base/bounds.h"
#include "tables/cache.h"
#include "tables/polyphase.h"

#include <math.h>
#include <string.h>

/* FFTW has fast code for factors up to 13. The hq filter has fewer than HALF_STEPS half steps to each side. */
enum { FAST_FACTOR = 13, HALF_STEPS = 200 };

mels_block_shape mels_block_shape_of(const mels_ratio *ratio) {
    const int32_t longer = (int32_t)mels_max(ratio->up, ratio->down);
    int32_t periods = 8; /* so that each half size is a multiple of 4 */
    if (ratio->resampler != MELS_RESAMPLER_HQ || periods * longer > MELS_BLOCK_LIMIT ||
        !mels_is_smooth(ratio->up * ratio->down, FAST_FACTOR))
        return (mels_block_shape){0};
    while (2 * periods * longer <= MELS_BLOCK_LIMIT)
        periods *= 2;
    const int32_t reach = mels_ratio_lowpass(ratio).reach;
    const int32_t good = periods - (int32_t)mels_ceil_div(2 * (int64_t)reach, ratio->down);
    if (good < periods / 4)
        return (mels_block_shape){0};
    return (mels_block_shape){periods * ratio->down, periods * ratio->up, good * ratio->down, good * ratio->up, reach};
}

/* The filter's gain at `frequency` cycles for each sample of the lower rate: a cosine series over its values at half
 * steps, summed by Clenshaw's recurrence. */
static double response(const double values[HALF_STEPS], double frequency) {
    const double cosine = cos(M_PI * frequency);
    double next = 0, after = 0;
    for (int i = HALF_STEPS - 1; i > 0; i--) {
        const double now = (values[i] - after) + 2 * cosine * next;
        after = next;
        next = now;
    }
    return values[0] / 2 + cosine * next - after;
}

/* Stores g (1 + s i t) in a and g (1 - s i t) in b, where g = gain exp(i shift) and t = exp(i s angle). With s = -1
 * these untangle a half-size transform, and with s = 1 they prepare one. */
static void set_factors(float *a, float *b, double sign, double angle, double gain, double shift) {
    const double re = gain * cos(shift), im = gain * sin(shift);
    const double turned_re = -sin(angle), turned_im = sign * cos(angle);
    const double cross_re = re * turned_re - im * turned_im, cross_im = re * turned_im + im * turned_re;
    a[0] = (float)(re + cross_re);
    a[1] = (float)(im + cross_im);
    b[0] = (float)(re - cross_re);
    b[1] = (float)(im - cross_im);
}

/* The bins below both rates' Nyquist frequency. The filter is 127 dB down by there. */
static ptrdiff_t kept_bins(const mels_block_shape *shape) {
    return (ptrdiff_t)mels_min(shape->size_in, shape->size_out) / 2;
}

static void fill_factors(const mels_ratio *ratio, mels_blocks *blocks, float *floats) {
    const mels_block_shape *shape = &blocks->shape;
    const mels_lowpass lowpass = mels_ratio_lowpass(ratio);
    double values[HALF_STEPS];
    for (int i = 0; i < HALF_STEPS; i++)
        values[i] = i / 2.0 < lowpass.half_width ? mels_lowpass_at(&lowpass, i / 2.0) : 0;
    const ptrdiff_t kept = kept_bins(shape);
    float *untangle[2] = {floats, floats + 2 * kept};
    float *tangle[2] = {floats + 4 * kept, floats + 4 * kept + shape->size_out};
    for (ptrdiff_t k = 0; k < kept; k++) {
        /* The shift brings the first good output to the front of the block. */
        const double angle = 2 * M_PI * (double)k / shape->size_in;
        const double gain = response(values, (double)k / (double)(2 * kept)) / (2.0 * shape->size_in);
        set_factors(untangle[0] + 2 * k, untangle[1] + 2 * k, -1, angle, gain, angle * shape->reach);
    }
    for (ptrdiff_t k = 0; k < shape->size_out / 2; k++)
        set_factors(tangle[0] + 2 * k, tangle[1] + 2 * k, 1, 2 * M_PI * (double)k / shape->size_out, 1, 0);
    for (int i = 0; i < 2; i++) {
        blocks->untangle[i] = untangle[i];
        blocks->tangle[i] = tangle[i];
    }
}

static void dispose(void *table) {
    const mels_blocks *blocks = table;
    mels_fft_destroy(blocks->forward);
    mels_fft_destroy(blocks->backward);
}

static void *build(const void *key) {
    const mels_block_shape shape = mels_block_shape_of(key);
    const size_t floats = 4 * (size_t)kept_bins(&shape) + 2 * (size_t)shape.size_out;
    mels_blocks *blocks = mels_table_alloc(sizeof *blocks + MELS_ALIGNMENT + floats * sizeof(float),
                                           mels_fft_bytes(shape.size_in / 2) + mels_fft_bytes(shape.size_out / 2));
    if (!blocks)
        return NULL;
    blocks->shape = shape;
    fill_factors(key, blocks, (float *)mels_align(blocks + 1));
    blocks->forward = mels_fft_create(shape.size_in / 2, MELS_FORWARD);
    blocks->backward = mels_fft_create(shape.size_out / 2, MELS_BACKWARD);
    if (blocks->forward && blocks->backward)
        return blocks;
    dispose(blocks);
    mels_table_release(blocks);
    return NULL;
}

const mels_blocks *mels_blocks_fetch(const mels_ratio *ratio, const mels_fft_router *router, mels_error *error) {
    static const mels_table_kind kind = {"a resampling filter", sizeof(mels_ratio), build, dispose};
    (void)router;
    return mels_table_fetch(&kind, ratio, error);
}

void mels_blocks_run(const mels_blocks *blocks, const mels_kernels *kernels, const float *in, float *scratch,
                     float *out) {
    const ptrdiff_t half_in = blocks->shape.size_in / 2, half_out = blocks->shape.size_out / 2;
    const ptrdiff_t kept = kept_bins(&blocks->shape);
    float *tangled = scratch, *bins = scratch + MELS_BLOCK_SCRATCH / 2;
    mels_fft_run(blocks->forward, in, tangled);
    memcpy(tangled + 2 * half_in, tangled, 2 * sizeof(float));
    kernels->mirror_mix(tangled, half_in, blocks->untangle[0], blocks->untangle[1], kept, bins);
    memset(bins + 2 * kept, 0, (size_t)(half_out + 1 - kept) * 2 * sizeof(float));
    kernels->mirror_mix(bins, half_out, blocks->tangle[0], blocks->tangle[1], half_out, tangled);
    mels_fft_run(blocks->backward, tangled, out);
}
