#include "features/stages/moments.h"

void mels_moments_carve(mels_moments *moments, const mels_settings *settings, mels_arena *arena) {
    const int64_t width = settings->config.normalize == MELS_NORMALIZE_NONE ? 0 : settings->width;
    moments->origins = mels_arena_floats(arena, width);
    moments->sums = mels_arena_take(arena, width, sizeof(double));
    moments->squares = mels_arena_take(arena, width, sizeof(double));
    moments->stats = mels_arena_floats(arena, 2 * width);
}

void mels_moments_add(const mels_moments *moments, const mels_kernels *kernels, int32_t width, const float *frames,
                      int64_t first, int count) {
    for (int32_t bin = 0; first == 0 && bin < width; bin++) {
        moments->origins[bin] = frames[bin];
        moments->sums[bin] = moments->squares[bin] = 0;
    }
    kernels->add_moments(frames, width, count, moments->origins, moments->sums, moments->squares);
}

void mels_moments_close(const mels_moments *moments, const mels_settings *settings, int64_t frames) {
    const mels_config *config = &settings->config;
    for (int32_t bin = 0; frames > 0 && bin < settings->width; bin++) {
        moments->stats[bin] = (float)(moments->origins[bin] + moments->sums[bin] / (double)frames);
        moments->stats[settings->width + bin] =
            mels_normal_factor(config->normalize, moments->sums[bin], moments->squares[bin], (double)frames,
                               config->variance == MELS_DDOF_1, config->var_eps, config->std_eps);
    }
}
