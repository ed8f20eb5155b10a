#include "features/deltas.h"

#include "base/bounds.h"
#include "config/settings.h"

/* A tile, and the reach of second-order deltas to each side. */
enum { RING = MELS_MOST_LANES + 4 * MELS_DELTA_REACH, TAPS = 2 * MELS_DELTA_REACH + 1 };

void mels_deltas_carve(mels_deltas *deltas, int32_t width, int32_t order, mels_arena *arena) {
    *deltas = (mels_deltas){mels_arena_floats(arena, order ? (int64_t)RING * width : 0), width, order};
}

static float *frame_at(const mels_deltas *deltas, int64_t frame) {
    return deltas->ring + frame % RING * deltas->width;
}

void mels_deltas_keep(const mels_deltas *deltas, const float *tile, int lanes, int64_t first, int count) {
    for (int lane = 0; lane < count; lane++) {
        float *frame = frame_at(deltas, first + lane);
        for (ptrdiff_t bin = 0; bin < deltas->width; bin++)
            frame[bin] = tile[bin * lanes + lane];
    }
}

static void find_neighbours(const mels_deltas *deltas, int64_t frame, int64_t last, const float *frames[TAPS]) {
    for (int i = 0; i < TAPS; i++)
        frames[i] = frame_at(deltas, mels_clamp(frame + i - MELS_DELTA_REACH, 0, last));
}

/* The least-squares slope through five values, given their differences across the middle one. */
static float slope(float near, float far) {
    return (near + 2 * far) * 0.1f;
}

static float delta(const float *const frames[TAPS], ptrdiff_t bin) {
    return slope(frames[3][bin] - frames[1][bin], frames[4][bin] - frames[0][bin]);
}

static void make_frame(const mels_deltas *deltas, int64_t frame, int64_t last, float *column, int lanes) {
    const ptrdiff_t width = deltas->width;
    const float *around[TAPS][TAPS];
    for (int i = 0; i < TAPS; i++)
        find_neighbours(deltas, mels_clamp(frame + i - MELS_DELTA_REACH, 0, last), last, around[i]);
    for (ptrdiff_t bin = 0; bin < width; bin++) {
        column[bin * lanes] = around[2][2][bin];
        column[(width + bin) * lanes] = delta(around[2], bin);
    }
    for (ptrdiff_t bin = 0; deltas->order == 2 && bin < width; bin++)
        column[(2 * width + bin) * lanes] =
            slope(delta(around[3], bin) - delta(around[1], bin), delta(around[4], bin) - delta(around[0], bin));
}

void mels_deltas_make(const mels_deltas *deltas, int64_t first, int count, int64_t last, float *tile, int lanes) {
    for (int lane = 0; lane < count; lane++)
        make_frame(deltas, first + lane, last, tile + lane, lanes);
}
