#include "features/stages/stacker.h"

#include <assert.h>
#include <string.h>

int64_t mels_stacker_first(const mels_config *config, int64_t row) {
    return mels_max(row * config->stack_hop - config->stack_left, 0);
}

int64_t mels_stacker_end(const mels_config *config, int64_t end_row) {
    return end_row > 0 ? (end_row - 1) * config->stack_hop - config->stack_left + config->stack : 0;
}

void mels_stacker_carve(mels_stacker *stacker, const mels_settings *settings, mels_arena *arena) {
    stacker->settings = settings;
    stacker->ring = mels_arena_floats(arena, (int64_t)settings->config.stack * settings->width);
    stacker->is_filling = mels_arena_take(arena, settings->config.stack, sizeof(bool));
}

static int64_t slot_of(const mels_stacker *stacker, int64_t frame) {
    return frame % stacker->settings->config.stack;
}

static float *frame_at(const mels_stacker *stacker, int64_t frame) {
    return stacker->ring + slot_of(stacker, frame) * stacker->settings->width;
}

void mels_stacker_keep(const mels_stacker *stacker, int64_t frame, const float *values, ptrdiff_t step) {
    float *kept = frame_at(stacker, frame);
    for (ptrdiff_t bin = 0; bin < stacker->settings->width; bin++)
        kept[bin] = values[bin * step];
    stacker->is_filling[slot_of(stacker, frame)] = false;
}

void mels_stacker_fill(const mels_stacker *stacker, int64_t frame) {
    const float fill = (float)stacker->settings->config.out_fill;
    mels_stacker_keep(stacker, frame, &fill, 0);
    stacker->is_filling[slot_of(stacker, frame)] = true;
}

void mels_stacker_repeat(const mels_stacker *stacker, int64_t frame) {
    assert(frame > 0);
    memmove(frame_at(stacker, frame), frame_at(stacker, frame - 1), (size_t)stacker->settings->width * sizeof(float));
    memmove(stacker->is_filling + slot_of(stacker, frame), stacker->is_filling + slot_of(stacker, frame - 1),
            sizeof(bool));
}

static bool write_standardized(const mels_settings *settings, const float *values, const float *means, float *out,
                               ptrdiff_t step) {
    const float *factors = means + (ptrdiff_t)settings->width * settings->config.stack;
    const float scale = (float)settings->config.out_scale, offset = (float)settings->config.out_offset;
    for (ptrdiff_t bin = 0; bin < settings->width; bin++) {
        const float value = (values[bin] - means[bin]) * factors[bin] * scale + offset;
        if (!isfinite(value))
            return false;
        out[bin * step] = value;
    }
    return true;
}

bool mels_stacker_write(mels_stacker *stacker, int64_t frame, const float *stats, mels_view *output) {
    const mels_settings *settings = stacker->settings;
    const ptrdiff_t width = settings->width, stack = settings->config.stack, step = (ptrdiff_t)output->bin_stride;
    if (frame + 1 != mels_stacker_end(&settings->config, stacker->row + 1))
        return true;
    assert(mels_view_room(output) > 0);
    for (ptrdiff_t place = 0; place < stack; place++) {
        const int64_t joined = mels_max(frame + 1 - stack + place, 0);
        const float *values = frame_at(stacker, joined);
        float *out = mels_view_frame(output) + place * width * step;
        if (stats && !stacker->is_filling[slot_of(stacker, joined)]) {
            if (!write_standardized(settings, values, stats + place * width, out, step))
                return false;
        } else {
            for (ptrdiff_t bin = 0; bin < width; bin++)
                out[bin * step] = values[bin];
        }
    }
    stacker->row++;
    output->position++;
    return true;
}
