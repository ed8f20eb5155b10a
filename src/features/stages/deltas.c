#include "features/stages/deltas.h"

#include "base/bounds.h"

#include <string.h>

/* A tile, and the reach of second-order deltas to each side. */
static int64_t ring_frames(const mels_deltas *deltas) {
    return MELS_MOST_LANES + 4 * deltas->reach;
}

void mels_deltas_carve(mels_deltas *deltas, const mels_settings *settings, mels_arena *arena) {
    *deltas = (mels_deltas){
        .width = settings->coefficients, .order = settings->config.deltas, .reach = settings->config.delta_width};
    const int64_t width = deltas->order ? deltas->width : 0;
    deltas->ring = mels_arena_floats(arena, ring_frames(deltas) * width);
    deltas->rows = mels_arena_floats(arena, 3 * width);
}

static float *frame_at(const mels_deltas *deltas, int64_t frame) {
    return deltas->ring + frame % ring_frames(deltas) * deltas->width;
}

void mels_deltas_keep(const mels_deltas *deltas, const float *tile, int lanes, int64_t first, int count) {
    for (int lane = 0; lane < count; lane++) {
        float *frame = frame_at(deltas, first + lane);
        for (ptrdiff_t bin = 0; bin < deltas->width; bin++)
            frame[bin] = tile[bin * lanes + lane];
    }
}

/* A delta is the least-squares slope through the frames around: the sum of k (later - earlier), times this. */
static float slope_unit(const mels_deltas *deltas) {
    return 3.0f / (float)(deltas->reach * (deltas->reach + 1) * (2 * deltas->reach + 1));
}

static void add_difference(float *sums, int k, const float *later, const float *earlier, ptrdiff_t width) {
    for (ptrdiff_t bin = 0; bin < width; bin++)
        sums[bin] += (float)k * (later[bin] - earlier[bin]);
}

static void scale(const float *values, float factor, ptrdiff_t width, float *out, ptrdiff_t step) {
    for (ptrdiff_t bin = 0; bin < width; bin++)
        out[bin * step] = values[bin] * factor;
}

static void first_order(const mels_deltas *deltas, int64_t frame, int64_t last, float *out) {
    memset(out, 0, (size_t)deltas->width * sizeof(float));
    for (int k = 1; k <= deltas->reach; k++)
        add_difference(out, k, frame_at(deltas, mels_min(frame + k, last)), frame_at(deltas, mels_max(frame - k, 0)),
                       deltas->width);
    scale(out, slope_unit(deltas), deltas->width, out, 1);
}

static void make_frame(const mels_deltas *deltas, int64_t frame, int64_t last, float *column, int lanes) {
    const ptrdiff_t width = deltas->width;
    float *sums = deltas->rows, *later = sums + width, *earlier = later + width;
    scale(frame_at(deltas, frame), 1, width, column, lanes);
    first_order(deltas, frame, last, sums);
    scale(sums, 1, width, column + width * lanes, lanes);
    if (deltas->order < 2)
        return;
    memset(sums, 0, (size_t)width * sizeof(float));
    for (int k = 1; k <= deltas->reach; k++) {
        first_order(deltas, mels_min(frame + k, last), last, later);
        first_order(deltas, mels_max(frame - k, 0), last, earlier);
        add_difference(sums, k, later, earlier, width);
    }
    scale(sums, slope_unit(deltas), width, column + 2 * width * lanes, lanes);
}

void mels_deltas_make(const mels_deltas *deltas, int64_t first, int count, int64_t last, float *tile, int lanes) {
    for (int lane = 0; lane < count; lane++)
        make_frame(deltas, first + lane, last, tile + lane, lanes);
}
