#include "fft/lanes.h"

#include "base/arena.h"
#include "base/bounds.h"
#include "base/memory.h"

#include <assert.h>
#include <math.h>
#include <string.h>

bool mels_lane_fft_covers(int32_t points) {
    return mels_is_smooth(points, 7);
}

/* Two 4s are faster than an 8 and a 2. With 8 lanes a butterfly of 8 overflows the registers, so three 4s are also
 * faster than two 8s. */
static bool takes_eight(int32_t points, int32_t lanes) {
    int twos = 0;
    for (; points % 2 == 0; points /= 2)
        twos++;
    return twos >= 3 && (lanes > 8 ? twos != 4 : twos % 2);
}

/* Largest first; returns their count. */
static int32_t find_radices(int32_t points, int32_t lanes, int32_t *radices) {
    int32_t count = 0;
    for (int32_t radix = 8; radix > 1; radix--)
        while (radix == 8 ? takes_eight(points, lanes) : radix != 6 && points % radix == 0) {
            radices[count++] = radix;
            points /= radix;
        }
    return count;
}

/* A single transform has a part in each lane, so it likes a large radix first. A tile is fastest if the last is 4, or
 * else 8 or 5, since the kernels untangle those without a pass of their own. */
static void order_for_tiles(int32_t *radices, int32_t count) {
    int32_t last = 0;
    for (int32_t i = 0; i < count; i++)
        if (radices[i] == 4 || (radices[i] == 5 && radices[last] != 8))
            last = i;
    const int32_t radix = radices[last];
    memmove(radices + last, radices + last + 1, (size_t)(count - 1 - last) * sizeof *radices);
    radices[count - 1] = radix;
}

/* The passes, without their twiddles. */
static mels_lane_fft shape_of(int32_t points, int32_t lanes, mels_lane_use use) {
    int32_t radices[MELS_MOST_PASSES] = {1};
    mels_lane_fft fft = {.points = points};
    if (use == MELS_SINGLES_ONLY && points % 8 == 0) {
        radices[0] = points % lanes == 0 ? lanes : 8;
        fft.pass_count = 1 + find_radices(points / radices[0], lanes, radices + 1);
    } else {
        fft.pass_count = (int32_t)mels_max(find_radices(points, lanes, radices), 1);
        order_for_tiles(radices, fft.pass_count);
    }
    for (int32_t i = 0, span = points; i < fft.pass_count; span /= radices[i++])
        fft.passes[i] = (mels_fft_pass){radices[i], span / radices[i], i ? fft.passes[0].span / span : 1, NULL};
    return fft;
}

static void set_twiddle(float *re, float *im, int64_t turns, int64_t size) {
    const double angle = -2 * M_PI * (double)(turns % size) / (double)size;
    *re = (float)cos(angle);
    *im = (float)sin(angle);
}

static float *fill_pass(mels_fft_pass *pass, float *twiddles) {
    pass->twiddles = twiddles;
    for (int64_t j = 0; j < pass->span; j++)
        for (int64_t k = 1; k < pass->radix; k++, twiddles += 2)
            set_twiddle(twiddles, twiddles + 1, j * k, (int64_t)pass->radix * pass->span);
    return twiddles;
}

static void fill_across(const mels_lane_fft *fft, int32_t lanes, float *twiddles) {
    for (int64_t first = 0; first < fft->passes[0].span; first += lanes)
        for (int64_t k = 1; k < fft->passes[0].radix; k++, twiddles += (ptrdiff_t)2 * lanes)
            for (int32_t lane = 0; lane < lanes; lane++)
                set_twiddle(twiddles + lane, twiddles + lanes + lane, (first + lane) * k, fft->points);
}

/* An output's digits, in the passes' radices, say where it went at each pass. */
static int32_t slot_of(const mels_lane_fft *fft, int32_t output) {
    int32_t slot = 0;
    for (int32_t i = 0; i < fft->pass_count; i++) {
        slot += output % fft->passes[i].radix * fft->passes[i].span;
        output /= fft->passes[i].radix;
    }
    return slot;
}

/* The passes' twiddles number points - 1 in all, and those across are the first pass's with one more group. */
static int64_t across_floats(int32_t points) {
    return mels_round_up(2 * ((int64_t)points + (int64_t)MELS_MOST_LANES * MELS_MOST_LANES), MELS_MOST_LANES);
}

size_t mels_lane_fft_bytes(int32_t points) {
    return sizeof(mels_lane_fft) + MELS_ALIGNMENT +
           (size_t)(across_floats(points) + 2 * (int64_t)points) * sizeof(float) +
           ((size_t)points + 1) * sizeof(int32_t);
}

mels_lane_fft *mels_lane_fft_create(int32_t points, const mels_kernels *kernels, mels_lane_use use) {
    assert(mels_lane_fft_covers(points) && points <= MELS_MAX_FFT / 2);
    mels_lane_fft *fft = mels_alloc(mels_lane_fft_bytes(points));
    if (!fft)
        return NULL;
    *fft = shape_of(points, kernels->lanes, use);
    float *across = (float *)mels_align(fft + 1), *next = across + across_floats(points);
    fill_across(fft, kernels->lanes, across);
    for (int32_t i = 0; i < fft->pass_count; i++)
        next = fill_pass(&fft->passes[i], next);
    int32_t *places = (int32_t *)next;
    for (int32_t output = 0; output <= points; output++)
        places[output] = 2 * kernels->lanes * slot_of(fft, output);
    fft->places = places;
    fft->twiddles_across = across;
    return fft;
}

void mels_lane_fft_destroy(mels_lane_fft *fft) {
    mels_dealloc(fft);
}

int64_t mels_lane_fft_tile_scratch(int32_t points) {
    return (int64_t)2 * MELS_MOST_LANES * points;
}

int64_t mels_lane_fft_one_scratch(int32_t points, mels_lane_use use) {
    /* With half the lanes the first radix may be half as large, but so are the slots. */
    return (int64_t)2 * MELS_MOST_LANES * (shape_of(points, MELS_MOST_LANES, use).passes[0].span + MELS_MOST_LANES + 8);
}
