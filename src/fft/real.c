#include "fft/real.h"

#include "base/bounds.h"
#include "tables/cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static mels_real_fft shape_of(int32_t size) {
    mels_real_fft fft = {.size = size, .points = size % 2 ? size : size / 2};
    if (!mels_is_smooth(fft.points, MELS_LARGEST_FACTOR))
        for (fft.padded = 1; fft.padded < 2 * fft.points - 1;)
            fft.padded *= 2;
    return fft;
}

/* The kernels take complex values four at a time. */
static int64_t rounded_points(const mels_real_fft *fft) {
    return mels_round_up(fft->points, 4);
}

typedef struct parts {
    mels_real_fft *fft;
    float *twiddles, *chirp, *response;
} parts;

static parts carve(const mels_real_fft *shape, char *table, uint64_t *bytes) {
    const int64_t twiddles = mels_round_up(2 * ((int64_t)shape->size / 4 + 2), 16);
    const int64_t chirp = shape->padded ? mels_round_up(2 * rounded_points(shape), 16) : 0;
    *bytes = MELS_ALIGNMENT + (uint64_t)(twiddles + chirp + 2 * (int64_t)shape->padded) * sizeof(float);
    if (!table)
        return (parts){0};
    float *floats = (float *)(table + MELS_ALIGNMENT);
    return (parts){(mels_real_fft *)table, floats, floats + twiddles, floats + twiddles + chirp};
}

_Static_assert(sizeof(mels_real_fft) <= MELS_ALIGNMENT, "the arrays follow at that offset");

static size_t plan_bytes(const mels_real_fft *shape) {
    return shape->padded ? 2 * mels_fft_bytes(shape->padded) : mels_fft_bytes(shape->points);
}

static void set_turn(float *value, double turns, double scale) {
    value[0] = (float)(scale * cos(2 * M_PI * turns));
    value[1] = (float)(scale * sin(2 * M_PI * turns));
}

/* The chirp is exp(-pi i k^2 / points), and the response is the transform of its conjugate, scaled for the way back. */
static bool fill_bluestein(const parts *table) {
    const int64_t points = table->fft->points, padded = table->fft->padded;
    char *memory = calloc((size_t)padded * 2 * sizeof(float) + MELS_ALIGNMENT, 1);
    if (!memory)
        return false;
    float *kernel = (float *)mels_align(memory);
    memset(table->chirp, 0, (size_t)rounded_points(table->fft) * 2 * sizeof(float));
    for (int64_t k = 0; k < points; k++) {
        const double turns = (double)(k * k % (2 * points)) / (double)(2 * points);
        set_turn(table->chirp + 2 * k, -turns, 1);
        set_turn(kernel + 2 * k, turns, 1.0 / (double)padded);
        set_turn(kernel + 2 * ((padded - k) % padded), turns, 1.0 / (double)padded);
    }
    mels_fft_run(table->fft->forward, kernel, table->response);
    free(memory);
    return true;
}

static void dispose(void *table) {
    const mels_real_fft *fft = table;
    mels_fft_destroy(fft->forward);
    mels_fft_destroy(fft->backward);
}

static void *build(const void *key) {
    const mels_real_fft shape = shape_of(*(const int32_t *)key);
    uint64_t bytes = 0;
    carve(&shape, NULL, &bytes);
    const parts table = carve(&shape, mels_table_alloc((size_t)bytes, plan_bytes(&shape)), &bytes);
    mels_real_fft *fft = table.fft;
    if (!fft)
        return NULL;
    *fft = shape;
    fft->twiddles = shape.size % 2 ? NULL : table.twiddles;
    for (int64_t k = 0; k < shape.size / 4 + 2; k++)
        set_turn(table.twiddles + 2 * k, -(double)k / shape.size, 1);
    fft->chirp = table.chirp;
    fft->response = table.response;
    fft->forward = mels_fft_create(shape.padded ? shape.padded : shape.points, MELS_FORWARD);
    fft->backward = shape.padded ? mels_fft_create(shape.padded, MELS_BACKWARD) : NULL;
    if (fft->forward && (!shape.padded || (fft->backward && fill_bluestein(&table))))
        return fft;
    dispose(fft);
    mels_table_release(fft);
    return NULL;
}

const mels_real_fft *mels_real_fft_fetch(int32_t size, mels_error *error) {
    static const mels_table_kind kind = {"an FFT plan", sizeof size, build, dispose};
    return mels_table_fetch(&kind, &size, error);
}

uint64_t mels_real_fft_bytes(int32_t size) {
    const mels_real_fft shape = shape_of(size);
    uint64_t bytes = 0;
    carve(&shape, NULL, &bytes);
    return bytes + plan_bytes(&shape) + MELS_TABLE_OVERHEAD;
}

void mels_fft_scratch_carve(mels_fft_scratch *scratch, int32_t size, mels_arena *arena) {
    const mels_real_fft shape = shape_of(size);
    const int64_t floats = 2 * rounded_points(&shape);
    /* An odd number of cache lines, so that the rows' columns fall into different sets. */
    scratch->stride = (ptrdiff_t)mels_round_up(floats + 8, 16) | 16;
    scratch->frame = mels_arena_zeros(arena, floats);
    scratch->rows = mels_arena_zeros(arena, MELS_LANES * scratch->stride);
    scratch->spread = mels_arena_zeros(arena, size % 2 ? floats : 0);
    scratch->padded = mels_arena_floats(arena, 2 * (int64_t)shape.padded);
    scratch->product = mels_arena_floats(arena, 2 * (int64_t)shape.padded);
}

static void bluestein(const mels_real_fft *fft, const mels_kernels *kernels, const mels_fft_scratch *scratch,
                      const float *in, float *out) {
    const ptrdiff_t points = (ptrdiff_t)rounded_points(fft);
    kernels->complex_product(in, fft->chirp, points, scratch->padded);
    memset(scratch->padded + 2 * points, 0, (size_t)(fft->padded - points) * 2 * sizeof(float));
    mels_fft_run(fft->forward, scratch->padded, scratch->product);
    kernels->complex_product(scratch->product, fft->response, fft->padded, scratch->product);
    mels_fft_run(fft->backward, scratch->product, scratch->padded);
    kernels->complex_product(scratch->padded, fft->chirp, points, out);
}

void mels_real_fft_run(const mels_real_fft *fft, const mels_kernels *kernels, const mels_fft_scratch *scratch,
                       int lane) {
    const float *in = scratch->frame;
    float *out = scratch->rows + lane * scratch->stride;
    if (!fft->twiddles) {
        for (ptrdiff_t i = 0; i < fft->size; i++)
            scratch->spread[2 * i] = in[i];
        in = scratch->spread;
    }
    if (fft->padded)
        bluestein(fft, kernels, scratch, in, out);
    else
        mels_fft_run(fft->forward, in, out);
    memcpy(out + (ptrdiff_t)2 * fft->points, out, 2 * sizeof(float));
}
