#include "features/stages/framer.h"

#include "base/bounds.h"
#include "cpu/kernels.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Samples taken at a time: enough to make moving the rest cheap, and few enough to stay in the first-level cache. */
enum { INTAKE = 4096 };

/* The samples at the end of the signal that padding on the right may mirror. */
static int64_t mirrored(const mels_settings *settings) {
    return mels_max(settings->right, 0) + 1;
}

static int64_t frame_start(const mels_settings *settings, int64_t frame) {
    return frame * settings->config.hop_length - settings->left;
}

void mels_framer_carve(mels_framer *framer, const mels_settings *settings, mels_arena *arena) {
    const int64_t tile = (int64_t)MELS_MOST_LANES * settings->config.hop_length + settings->config.win_length;
    framer->settings = settings;
    framer->capacity = tile + abs(settings->left) + abs(settings->right) + INTAKE;
    framer->samples = mels_arena_floats(arena, framer->capacity);
}

int64_t mels_framer_first_sample(const mels_settings *settings, int64_t frame) {
    return mels_max(frame_start(settings, frame) - 2 * mirrored(settings), 0);
}

void mels_framer_start(mels_framer *framer, int64_t position, int64_t frame) {
    framer->base = framer->filled = position;
    framer->next = frame;
    framer->ready = 0;
    framer->ended = false;
    framer->lent = NULL;
}

void mels_framer_borrow(mels_framer *framer, const float *samples, int64_t count) {
    framer->lent = framer->filled < count ? samples : NULL;
    framer->lent_count = count;
}

static const float *sample_at(const mels_framer *framer, int64_t position) {
    return framer->lent ? framer->lent + position : framer->samples + (position - framer->base);
}

/* The position at which the memory under the samples ends. */
static int64_t memory_end(const mels_framer *framer) {
    return framer->lent ? framer->lent_count : framer->base + framer->capacity;
}

/* Moves the samples from `first` on to the front of the framer's own memory. */
static void keep_from(mels_framer *framer, int64_t first) {
    assert(framer->filled - first <= framer->capacity);
    memmove(framer->samples, sample_at(framer, first), (size_t)(framer->filled - first) * sizeof(float));
    framer->base = first;
    framer->lent = NULL;
}

float *mels_framer_space(mels_framer *framer, int64_t *room) {
    const mels_settings *settings = framer->settings;
    const int64_t needed = mels_min(frame_start(settings, framer->next), framer->filled - mirrored(settings));
    if (framer->lent || (memory_end(framer) - framer->filled < INTAKE / 2 && needed > framer->base))
        keep_from(framer, mels_max(needed, framer->base));
    *room = memory_end(framer) - framer->filled;
    return framer->samples + (framer->filled - framer->base);
}

void mels_framer_commit(mels_framer *framer, int64_t count, bool ended) {
    assert(!framer->ended && framer->filled + count <= memory_end(framer));
    const mels_settings *settings = framer->settings;
    framer->filled += count;
    framer->ended = ended;
    framer->ready = mels_settings_framed(settings, framer->filled);
    if (ended)
        return;
    /* Until the end is known, a frame needs all its own samples, and those that the left padding mirrors. */
    const int64_t covered =
        mels_floor_div(framer->filled + settings->left - settings->config.win_length, settings->config.hop_length) + 1;
    framer->ready = framer->filled > settings->left ? mels_clamp(covered, 0, framer->ready) : 0;
}

static void pad(const mels_framer *framer, int64_t first, int64_t end, float *out) {
    const int32_t mode = framer->settings->config.pad_mode;
    for (int64_t position = first; position < end; position++)
        *out++ = mode == MELS_PAD_ZERO ? 0 : *sample_at(framer, mels_fold(position, framer->filled, mode));
}

const float *mels_framer_frame(const mels_framer *framer, int64_t frame, float *spare) {
    const int64_t start = frame_start(framer->settings, frame), end = start + framer->settings->config.win_length;
    assert(frame >= framer->next && frame < framer->ready);
    if (start >= 0 && end <= framer->filled)
        return sample_at(framer, start);
    const int64_t first = mels_clamp(0, start, end), last = mels_clamp(framer->filled, start, end);
    pad(framer, start, first, spare);
    if (last > first)
        memcpy(spare + (first - start), sample_at(framer, first), (size_t)(last - first) * sizeof(float));
    pad(framer, last, end, spare + (last - start));
    return spare;
}

const float *mels_framer_tile(const mels_framer *framer, int count, int lanes) {
    const mels_settings *settings = framer->settings;
    const int64_t start = frame_start(settings, framer->next), length = settings->config.win_length;
    const bool unpadded = start >= 0 && frame_start(settings, framer->next + count - 1) + length <= framer->filled;
    const bool readable = frame_start(settings, framer->next + lanes - 1) + length <= memory_end(framer);
    return unpadded && readable ? sample_at(framer, start) : NULL;
}
