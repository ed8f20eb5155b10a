#include "fft/real.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "fft/lanes.h"
#include "tables/cache.h"

#include <math.h>
#include <string.h>

/* A larger tile would outgrow the second-level cache, so larger frames take the lane FFT one by one. */
enum { LARGEST_TILED = 4096 };

typedef struct real_key {
    const mels_kernels *kernels;
    int32_t size, by_lanes;
} real_key;

static bool may_take_lanes(int32_t size) {
    return size % 2 == 0 && mels_lane_fft_covers(size / 2);
}

static mels_lane_use use_of(int32_t size) {
    return size <= LARGEST_TILED ? MELS_TILES_TOO : MELS_SINGLES_ONLY;
}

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
    float *cosines, *sines, *chirp, *response;
} parts;

static parts carve(const mels_real_fft *shape, mels_arena *arena) {
    parts table;
    table.fft = mels_arena_take(arena, 1, sizeof *table.fft);
    table.cosines = mels_arena_zeros(arena, MELS_MARGIN + shape->size / 4 + 1);
    table.sines = mels_arena_zeros(arena, MELS_MARGIN + shape->size / 4 + 1);
    table.chirp = mels_arena_zeros(arena, shape->padded ? 2 * rounded_points(shape) : 0);
    table.response = mels_arena_floats(arena, 2 * (int64_t)shape->padded);
    return table;
}

static size_t table_bytes(const mels_real_fft *shape) {
    mels_arena arena = {0};
    carve(shape, &arena);
    return (size_t)arena.used;
}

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
    char *memory = mels_alloc_zeroed((size_t)padded * 2 * sizeof(float) + MELS_ALIGNMENT);
    if (!memory)
        return false;
    float *kernel = (float *)mels_align(memory);
    for (int64_t k = 0; k < points; k++) {
        const double turns = (double)(k * k % (2 * points)) / (double)(2 * points);
        set_turn(table->chirp + 2 * k, -turns, 1);
        set_turn(kernel + 2 * k, turns, 1.0 / (double)padded);
        set_turn(kernel + 2 * ((padded - k) % padded), turns, 1.0 / (double)padded);
    }
    mels_fft_run(table->fft->forward, kernel, table->response);
    mels_dealloc(memory);
    return true;
}

static void fill_twiddles(const parts *table) {
    float *cosines = table->cosines + MELS_MARGIN, *sines = table->sines + MELS_MARGIN;
    for (int32_t k = 0; k <= table->fft->size / 4; k++) {
        cosines[k] = (float)cos(2 * M_PI * k / table->fft->size);
        sines[k] = (float)-sin(2 * M_PI * k / table->fft->size);
    }
    table->fft->cosines = cosines;
    table->fft->sines = sines;
}

/* False if memory ran out. */
static bool fill_route(const parts *table, const real_key *key) {
    mels_real_fft *fft = table->fft;
    if (key->by_lanes) {
        fft->lanes = mels_lane_fft_create(fft->points, key->kernels, use_of(fft->size));
        return fft->lanes != NULL;
    }
    fft->chirp = table->chirp;
    fft->response = table->response;
    fft->forward = mels_fft_create(fft->padded ? fft->padded : fft->points, MELS_FORWARD);
    fft->backward = fft->padded ? mels_fft_create(fft->padded, MELS_BACKWARD) : NULL;
    return fft->forward && (!fft->padded || (fft->backward && fill_bluestein(table)));
}

static void dispose(void *table) {
    const mels_real_fft *fft = table;
    mels_lane_fft_destroy(fft->lanes);
    mels_fft_destroy(fft->forward);
    mels_fft_destroy(fft->backward);
}

static void *build(const void *context) {
    const real_key *key = context;
    const mels_real_fft shape = shape_of(key->size);
    const size_t owned = key->by_lanes ? mels_lane_fft_bytes(shape.points) : plan_bytes(&shape);
    mels_arena arena = {.block = mels_table_alloc(table_bytes(&shape), owned)};
    if (!arena.block)
        return NULL;
    const parts table = carve(&shape, &arena);
    *table.fft = shape;
    table.fft->kernels = key->kernels;
    if (shape.size % 2 == 0)
        fill_twiddles(&table);
    if (fill_route(&table, key))
        return table.fft;
    dispose(table.fft);
    mels_table_release(table.fft);
    return NULL;
}

const mels_real_fft *mels_real_fft_fetch(int32_t size, const mels_fft_router *router, mels_error *error) {
    static const mels_table_kind kind = {"an FFT plan", sizeof(real_key), build, dispose};
    const real_key key = {router->kernels, size, size % 2 == 0 && mels_fft_by_lanes(router, size / 2)};
    return mels_table_fetch(&kind, &key, error);
}

uint64_t mels_real_fft_bytes(int32_t size) {
    const mels_real_fft shape = shape_of(size);
    const size_t by_lanes = may_take_lanes(size) ? mels_lane_fft_bytes(shape.points) : 0, other = plan_bytes(&shape);
    return table_bytes(&shape) + (by_lanes > other ? by_lanes : other) + MELS_TABLE_OVERHEAD;
}

const char *mels_real_fft_name(const mels_real_fft *fft) {
    return fft->lanes ? "lanes" : mels_fft_name();
}

static int64_t bin_floats(int32_t size, mels_bin_form form) {
    return ((int64_t)size / 2 + 1) * (form == MELS_COMPLEX ? 2 : 1);
}

/* A row has a margin before it. */
static ptrdiff_t row_stride(int32_t size, mels_bin_form form) {
    return (ptrdiff_t)mels_row_stride(bin_floats(size, form) + MELS_MARGIN);
}

static int64_t rows_floats(int32_t size, mels_bin_form form) {
    return MELS_MOST_LANES * row_stride(size, form) + MELS_MARGIN;
}

void mels_fft_scratch_carve(mels_fft_scratch *scratch, int32_t size, mels_bin_form form, int64_t work_floats,
                            mels_arena *arena) {
    const mels_real_fft shape = shape_of(size);
    const int64_t floats = 2 * rounded_points(&shape) + MELS_MARGIN;
    const int64_t one = may_take_lanes(size) ? mels_lane_fft_one_scratch(shape.points, use_of(size)) : 0;
    const int64_t tile = may_take_lanes(size) && size <= LARGEST_TILED ? mels_lane_fft_tile_scratch(shape.points) : 0;
    scratch->work = mels_arena_zeros(arena, mels_max(mels_max(rows_floats(size, form) + one, tile), work_floats));
    scratch->frame = mels_arena_zeros(arena, floats);
    scratch->transform = mels_arena_zeros(arena, MELS_MARGIN + floats + 2);
    scratch->spread = mels_arena_zeros(arena, size % 2 ? floats : 0);
    scratch->padded = mels_arena_floats(arena, 2 * (int64_t)shape.padded);
    scratch->product = mels_arena_floats(arena, 2 * (int64_t)shape.padded);
}

static void bluestein(const mels_real_fft *fft, const mels_fft_scratch *scratch, const float *in, float *out) {
    const mels_kernels *kernels = fft->kernels;
    const ptrdiff_t points = (ptrdiff_t)rounded_points(fft);
    kernels->complex_product(in, fft->chirp, points, scratch->padded);
    memset(scratch->padded + 2 * points, 0, (size_t)(fft->padded - points) * 2 * sizeof(float));
    mels_fft_run(fft->forward, scratch->padded, scratch->product);
    kernels->complex_product(scratch->product, fft->response, fft->padded, scratch->product);
    mels_fft_run(fft->backward, scratch->product, scratch->padded);
    kernels->complex_product(scratch->padded, fft->chirp, points, out);
}

/* The complex transform of the scratch's frame. */
static const float *transform_frame(const mels_real_fft *fft, const mels_fft_scratch *scratch, float *slots) {
    const float *in = scratch->frame;
    float *out = scratch->transform + MELS_MARGIN;
    if (fft->size % 2) {
        for (ptrdiff_t i = 0; i < fft->size; i++)
            scratch->spread[2 * i] = in[i];
        in = scratch->spread;
    }
    if (fft->lanes)
        fft->kernels->transform_one(fft->lanes, in, slots, out);
    else if (fft->padded)
        bluestein(fft, scratch, in, out);
    else
        mels_fft_run(fft->forward, in, out);
    memcpy(out + (ptrdiff_t)2 * fft->points, out, 2 * sizeof(float));
    return out;
}

void mels_real_fft_run(const mels_real_fft *fft, const mels_fft_scratch *scratch, const mels_frames *frames, int count,
                       mels_bin_form form, float eps, float *tile) {
    const mels_kernels *kernels = fft->kernels;
    const mels_spectrum spectrum = {fft->size / 2 + 1, fft->cosines, fft->sines, form, eps};
    /* A tile takes the same time however few frames it has. */
    const bool few = 4 * count <= kernels->lanes;
    if (fft->lanes && fft->size <= LARGEST_TILED && !few) {
        kernels->transform_tile(fft->lanes, frames, &spectrum, scratch->work, tile);
        return;
    }
    const ptrdiff_t stride = row_stride(fft->size, form);
    float *rows = scratch->work + MELS_MARGIN, *slots = scratch->work + rows_floats(fft->size, form);
    for (int lane = 0; lane < count; lane++) {
        kernels->window(frames, lane, scratch->frame);
        kernels->bins_of_one(&spectrum, transform_frame(fft, scratch, slots), rows + lane * stride);
    }
    kernels->load(tile, (ptrdiff_t)bin_floats(fft->size, form), few ? count : kernels->lanes, rows, stride, 1);
}
