#include "features/stages/level.h"

#include <float.h>
#include <math.h>

void mels_level_add(mels_level *level, const float *samples, int64_t count) {
    mels_level sums = *level;
    if (sums.count == 0 && count > 0)
        sums.origin = sums.lowest = sums.highest = samples[0];
    for (int64_t i = 0; i < count; i++) {
        const double distance = samples[i] - sums.origin;
        sums.sum += distance;
        sums.squares += distance * distance;
        sums.lowest = samples[i] < sums.lowest ? samples[i] : sums.lowest;
        sums.highest = samples[i] > sums.highest ? samples[i] : sums.highest;
    }
    sums.count += count;
    *level = sums;
}

void mels_level_close(mels_level *level, const mels_config *config) {
    const double count = fmax((double)level->count, 1), shift = level->sum / count, mean = level->origin + shift;
    const double variance = fmax(level->squares / count - shift * shift, 0), eps = config->level_eps;
    const double lowest = level->lowest, highest = level->highest, half_range = (highest - lowest + eps) / 2;
    const struct {
        double offset, divisor;
    } measures[] = {[MELS_LEVEL_PEAK] = {0, fmax(-lowest, highest) + eps},
                    [MELS_LEVEL_MAX] = {0, highest + eps},
                    [MELS_LEVEL_RMS] = {0, sqrt(variance + mean * mean) + eps},
                    [MELS_LEVEL_STANDARD] = {mean, sqrt(variance + eps)},
                    [MELS_LEVEL_RANGE] = {lowest + half_range, half_range}};
    const double divisor = measures[config->level].divisor;
    /* Silence has no level, and is not scaled. */
    const double factor = fabs(divisor) >= FLT_MIN ? config->level_target / divisor : 1;
    level->offset = (float)measures[config->level].offset;
    level->factor = config->level_raise_only && factor < 1 ? 1 : (float)fmax(fmin(factor, FLT_MAX), -FLT_MAX);
}

void mels_level_apply(const mels_level *level, float *samples, int64_t count) {
    const float offset = level->offset, factor = level->factor;
    for (int64_t i = 0; i < count; i++)
        samples[i] = (samples[i] - offset) * factor;
}
