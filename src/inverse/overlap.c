#include "inverse/overlap.h"

#include "base/error.h"

#include <assert.h>
#include <float.h>
#include <string.h>

/* The least weight that a sample may get, as a share of the window's mean square. Rounding errors grow with the inverse
 * of its root, and at this share they stay under 1e-5. */
static const double least_weight = 1e-2;

void mels_overlap_carve(mels_overlap *overlap, const mels_settings *settings, mels_arena *arena) {
    /* A frame starts no further than this past the settled samples. */
    const int64_t lead = mels_max(0, mels_max(-settings->left, settings->right));
    *overlap = (mels_overlap){.span = lead + settings->config.win_length};
    overlap->sums = mels_arena_take(arena, overlap->span, sizeof(double));
    overlap->weights = mels_arena_take(arena, overlap->span, sizeof(double));
}

void mels_overlap_reset(mels_overlap *overlap) {
    overlap->origin = overlap->frames = overlap->written = 0;
    memset(overlap->sums, 0, (size_t)overlap->span * sizeof(double));
    memset(overlap->weights, 0, (size_t)overlap->span * sizeof(double));
}

mels_status mels_overlap_check(const mels_overlap *overlap, mels_error *error) {
    const int32_t length = overlap->settings->config.win_length, hop = overlap->settings->config.hop_length;
    double total = 0, least = DBL_MAX;
    for (int32_t phase = 0; phase < hop; phase++) {
        double weight = 0;
        for (int32_t i = phase; i < length; i += hop)
            weight += (double)overlap->window[i] * overlap->window[i];
        total += weight;
        least = weight < least ? weight : least;
    }
    if (least <= least_weight * total / length)
        return MELS_FAIL(error, MELS_ERR_CONFIG,
                         "this window (win_length %d) cannot be inverted at hop_length %d: where frames meet, some "
                         "samples get next to no weight. Shorten hop_length, or take a window that overlaps more",
                         length, hop);
    return MELS_OK;
}

int64_t mels_overlap_length(const mels_settings *settings, int64_t frames) {
    const mels_config *config = &settings->config;
    const int64_t last_start = (frames - 1 + config->drop_last_frame) * config->hop_length - settings->left;
    return frames ? mels_max(0, last_start + config->win_length - settings->right) : 0;
}

static int64_t next_start(const mels_overlap *overlap) {
    return overlap->frames * overlap->settings->config.hop_length - overlap->settings->left;
}

int64_t mels_overlap_settled(const mels_overlap *overlap) {
    return mels_clamp(next_start(overlap), 0, mels_overlap_length(overlap->settings, overlap->frames));
}

static void slide(double *values, int64_t span, int64_t by) {
    memmove(values, values + by, (size_t)(span - by) * sizeof *values);
    memset(values + span - by, 0, (size_t)by * sizeof *values);
}

void mels_overlap_add(mels_overlap *overlap, const float *frame) {
    const mels_settings *settings = overlap->settings;
    const int64_t gone = mels_min(overlap->written - overlap->origin, overlap->span);
    slide(overlap->sums, overlap->span, gone);
    slide(overlap->weights, overlap->span, gone);
    overlap->origin = overlap->written;

    const int64_t start = next_start(overlap) - overlap->origin, length = settings->config.win_length;
    assert(overlap->written == mels_overlap_settled(overlap) && start + length <= overlap->span);
    for (int64_t i = mels_max(0, -start); i < length; i++) {
        const double weight = overlap->window[i];
        overlap->sums[start + i] += weight * frame[settings->window_offset + i];
        overlap->weights[start + i] += weight * weight;
    }
    overlap->frames++;
}

int64_t mels_overlap_write(mels_overlap *overlap, int64_t end, float *samples, int64_t capacity) {
    const int64_t count = mels_clamp(end - overlap->written, 0, capacity), first = overlap->written - overlap->origin;
    const int64_t covered = mels_clamp(overlap->span - first, 0, count);
    const double scale = overlap->settings->config.n_fft * overlap->settings->config.gain;
    for (int64_t i = 0; i < covered; i++) {
        const double weight = overlap->weights[first + i];
        samples[i] = weight > FLT_MIN ? (float)(overlap->sums[first + i] / (weight * scale)) : 0;
    }
    for (int64_t i = covered; i < count; i++)
        samples[i] = 0;
    overlap->written += count;
    return count;
}
