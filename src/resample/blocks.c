#include "resample/blocks.h"

#include "base/arena.h"
#include "base/bounds.h"
#include "fft/lanes.h"
#include "tables/cache.h"
#include "tables/polyphase.h"

#include <assert.h>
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

/* Stores g (1 + s i t) in a and g (1 - s i t) in b, whose imaginary parts lie `apart` further on, where g = gain exp(i
 * shift) and t = exp(i s angle). With s = -1 these untangle a half-size transform, and with s = 1 they prepare one. */
static void set_factors(float *a, float *b, ptrdiff_t apart, double sign, double angle, double gain, double shift) {
    const double re = gain * cos(shift), im = gain * sin(shift);
    const double turned_re = -sin(angle), turned_im = sign * cos(angle);
    const double cross_re = re * turned_re - im * turned_im, cross_im = re * turned_im + im * turned_re;
    a[0] = (float)(re + cross_re);
    a[apart] = (float)(im + cross_im);
    b[0] = (float)(re - cross_re);
    b[apart] = (float)(im - cross_im);
}

/* The bins below both rates' Nyquist frequency. The filter is 127 dB down by there. */
static ptrdiff_t kept_bins(const mels_block_shape *shape) {
    return (ptrdiff_t)mels_min(shape->size_in, shape->size_out) / 2;
}

/* The way back is a forward transform too, of its input in reverse order. So the first mix conjugates its bins, and the
 * second has the factors of value half_out - k, changed about. */
static void fill_factors(const mels_ratio *ratio, mels_blocks *blocks, float *floats) {
    const mels_block_shape *shape = &blocks->shape;
    const mels_lowpass lowpass = mels_ratio_lowpass(ratio);
    double values[HALF_STEPS];
    for (int i = 0; i < HALF_STEPS; i++)
        values[i] = i / 2.0 < lowpass.half_width ? mels_lowpass_at(&lowpass, i / 2.0) : 0;
    const ptrdiff_t kept = kept_bins(shape), half_out = shape->size_out / 2;
    float *untangle = floats, *tangle = floats + 4 * kept;
    for (ptrdiff_t k = 0; k < kept; k++) {
        /* The shift brings the first good output to the front of the block. */
        const double angle = 2 * M_PI * (double)k / shape->size_in;
        const double gain = response(values, (double)k / (double)(2 * kept)) / (2.0 * shape->size_in);
        set_factors(untangle + k, untangle + 2 * kept + k, kept, -1, angle, gain, angle * shape->reach);
    }
    for (ptrdiff_t k = 0; k < half_out; k++)
        set_factors(tangle + 2 * half_out + k, tangle + k, half_out, 1,
                    M_PI * (double)(half_out - k) / (double)half_out, 1, 0);
    blocks->untangle = untangle;
    blocks->tangle = tangle;
}

typedef struct blocks_key {
    const mels_kernels *kernels;
    mels_ratio ratio;
    int32_t by_lanes;
} blocks_key;

static size_t fft_bytes(const blocks_key *key, int32_t size) {
    return key->by_lanes ? mels_lane_fft_bytes(size / 2) : mels_fft_bytes(size / 2);
}

/* False if memory ran out. */
static bool create_fft(const blocks_key *key, int32_t size, mels_block_fft *fft) {
    if (key->by_lanes)
        fft->lanes = mels_lane_fft_create(size / 2, key->kernels, MELS_SINGLES_ONLY);
    else
        fft->other = mels_fft_create(size / 2, MELS_FORWARD);
    return fft->lanes || fft->other;
}

static void dispose(void *table) {
    const mels_blocks *blocks = table;
    mels_lane_fft_destroy(blocks->there.lanes);
    mels_lane_fft_destroy(blocks->back.lanes);
    mels_fft_destroy(blocks->there.other);
    mels_fft_destroy(blocks->back.other);
}

static void *build(const void *context) {
    const blocks_key *key = context;
    const mels_block_shape shape = mels_block_shape_of(&key->ratio);
    assert(kept_bins(&shape) >= MELS_MOST_LANES);
    const size_t floats = 4 * (size_t)kept_bins(&shape) + 2 * (size_t)shape.size_out;
    mels_blocks *blocks = mels_table_alloc(sizeof *blocks + MELS_ALIGNMENT + floats * sizeof(float),
                                           fft_bytes(key, shape.size_in) + fft_bytes(key, shape.size_out));
    if (!blocks)
        return NULL;
    *blocks = (mels_blocks){.shape = shape, .kernels = key->kernels};
    fill_factors(&key->ratio, blocks, (float *)mels_align(blocks + 1));
    if (create_fft(key, shape.size_in, &blocks->there) && create_fft(key, shape.size_out, &blocks->back))
        return blocks;
    dispose(blocks);
    mels_table_release(blocks);
    return NULL;
}

/* The lane FFT would leave most lanes idle without a factor of 8. */
static bool by_lanes(const mels_fft_router *router, int32_t size) {
    return size % 16 == 0 && mels_fft_by_lanes(router, size / 2);
}

const mels_blocks *mels_blocks_fetch(const mels_ratio *ratio, const mels_fft_router *router, mels_error *error) {
    static const mels_table_kind kind = {"a resampling filter", sizeof(blocks_key), build, dispose};
    const mels_block_shape shape = mels_block_shape_of(ratio);
    const blocks_key key = {router->kernels, *ratio,
                            by_lanes(router, shape.size_in) && by_lanes(router, shape.size_out)};
    return mels_table_fetch(&kind, &key, error);
}

/* The scratch holds a transform, and then the bins or the lane FFT's slots, which are at worst half empty. */
enum { TRANSFORM_FLOATS = MELS_BLOCK_LIMIT + MELS_MARGIN };

int64_t mels_blocks_scratch(void) {
    return TRANSFORM_FLOATS + 2 * mels_lane_fft_one_scratch(MELS_BLOCK_LIMIT / 2, MELS_SINGLES_ONLY);
}

static void transform(const mels_blocks *blocks, const mels_block_fft *fft, const float *in, float *slots, float *out) {
    if (fft->lanes)
        blocks->kernels->transform_one(fft->lanes, in, slots, out);
    else
        mels_fft_run(fft->other, in, out);
}

/* Puts the block's weighed bins in one of the two arrays, and returns that one. */
static float *find_bins(const mels_blocks *blocks, const float *in, float *first, float *second) {
    const mels_kernels *kernels = blocks->kernels;
    const mels_lane_fft *lanes = blocks->there.lanes;
    const ptrdiff_t half_in = blocks->shape.size_in / 2, kept = kept_bins(&blocks->shape);
    if (lanes && kernels->transform_and_mix && half_in % kernels->lanes == 0 && kept % kernels->lanes == 0) {
        kernels->transform_and_mix(lanes, in, second, blocks->untangle, kept, first);
        return first;
    }
    transform(blocks, &blocks->there, in, second, first);
    memcpy(first + 2 * half_in, first, 2 * sizeof(float));
    kernels->mirror_mix(first, half_in, blocks->untangle, kept, -1, second);
    return second;
}

void mels_blocks_run(const mels_blocks *blocks, const float *in, float *scratch, float *out) {
    const ptrdiff_t half_out = blocks->shape.size_out / 2, kept = kept_bins(&blocks->shape);
    float *slots = scratch + TRANSFORM_FLOATS, *bins = find_bins(blocks, in, scratch, slots);
    memset(bins + 2 * kept, 0, (size_t)(half_out + 1 - kept) * 2 * sizeof(float));
    /* `out` is free until the last transform, which may work in place. */
    float *tangled = bins == scratch ? out : scratch;
    blocks->kernels->mirror_mix(bins, half_out, blocks->tangle, half_out, 1, tangled);
    transform(blocks, &blocks->back, tangled, slots, out);
}
