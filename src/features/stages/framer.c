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
}

float *mels_framer_space(mels_framer *framer, int64_t *room) {
    const mels_settings *settings = framer->settings;
    const int64_t needed = mels_min(frame_start(settings, framer->next), framer->filled - mirrored(settings));
    if (framer->base + framer->capacity - framer->filled < INTAKE / 2 && needed > framer->base) {
        memmove(framer->samples, framer->samples + (needed - framer->base),
                (size_t)(framer->filled - needed) * sizeof(float));
        framer->base = needed;
    }
    *room = framer->base + framer->capacity - framer->filled;
    return framer->samples + (framer->filled - framer->base);
}

void mels_framer_commit(mels_framer *framer, int64_t count, bool ended) {
    assert(!framer->ended && framer->filled + count <= framer->base + framer->capacity);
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
        *out++ = mode == MELS_PAD_ZERO ? 0 : framer->samples[mels_fold(position, framer->filled, mode) - framer->base];
}

const float *mels_framer_frame(const mels_framer *framer, int64_t frame, float *spare) {
    const int64_t start = frame_start(framer->settings, frame), end = start + framer->settings->config.win_length;
    assert(frame >= framer->next && frame < framer->ready);
    if (start >= 0 && end <= framer->filled)
        return framer->samples + (start - framer->base);
    const int64_t first = mels_clamp(0, start, end), last = mels_clamp(framer->filled, start, end);
    pad(framer, start, first, spare);
    if (last > first)
        memcpy(spare + (first - start), framer->samples + (first - framer->base),
               (size_t)(last - first) * sizeof(float));
    pad(framer, last, end, spare + (last - start));
    return spare;
}

const float *mels_framer_tile(const mels_framer *framer, int count, int lanes) {
    const mels_settings *settings = framer->settings;
    const int64_t start = frame_start(settings, framer->next), length = settings->config.win_length;
    const bool unpadded = start >= 0 && frame_start(settings, framer->next + count - 1) + length <= framer->filled;
    const bool readable = frame_start(settings, framer->next + lanes - 1) + length <= framer->base + framer->capacity;
    return unpadded && readable ? framer->samples + (start - framer->base) : NULL;
}
