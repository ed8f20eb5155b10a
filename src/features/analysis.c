#include "features/analysis.h"

#include "base/bounds.h"
#include "shared/dither.h"

#include <float.h>
#include <math.h>
#include <string.h>

void mels_analysis_carve(mels_analysis *analysis, const mels_settings *settings, mels_arena *arena) {
    const mels_config *config = &settings->config;
    mels_fft_scratch_carve(&analysis->fft, config->n_fft, arena);
    analysis->spare = mels_arena_floats(arena, config->win_length);
    analysis->bins = mels_arena_zeros(arena, (int64_t)MELS_LANES * (settings->fft_bins + 1) * settings->floats_per_bin);
    analysis->bands = config->n_mels
                          ? mels_arena_zeros(arena, MELS_LANES * mels_round_up(settings->intermediate, MELS_BANK_GROUP))
                          : analysis->bins;
}

/* `out` may be `samples`. */
static void add_dither(const mels_config *config, uint64_t key, const float *samples, float *out) {
    float noise[2];
    for (int32_t i = 0; i < config->win_length; i++) {
        if (i % 2 == 0)
            mels_dither_pair(key, i / 2, noise);
        out[i] = samples[i] + (float)config->dither * noise[i % 2];
    }
}

/* Windows a frame into the FFT's input, and returns its energy if that is wanted. */
static float prepare(const mels_analysis *analysis, const mels_plan *plan, const float *samples) {
    const mels_config *config = &plan->settings.config;
    const mels_kernels *kernels = plan->kernels;
    const int32_t length = config->win_length;
    const float mean = config->remove_dc ? kernels->sum(samples, length) / (float)length : 0;
    const float emphasis = config->preemphasis_scope == MELS_SCOPE_FRAME ? (float)config->preemphasis : 0;
    float *out = analysis->fft.frame + plan->settings.window_offset;
    if (config->remove_dc || emphasis != 0)
        kernels->condition(samples, plan->tables.window, length, mean, emphasis, out);
    else
        kernels->window(samples, plan->tables.window, length, out);
    return config->energy ? kernels->energy(samples, length, mean) : 0;
}

/* Per-channel energy normalization. Its smoother runs from frame to frame, and so across lanes. */
static void pcen(const mels_settings *settings, float *tile, int count, double *levels) {
    const mels_config *config = &settings->config;
    const double weight = mels_settings_pcen_weight(config);
    const float bias = (float)config->pcen_bias, root = (float)config->pcen_power, rest = powf(bias, root);
    for (int32_t band = 0; band < settings->bands; band++, tile += MELS_LANES)
        for (int lane = 0; lane < count; lane++) {
            levels[band] += weight * (tile[lane] - levels[band]);
            const float gain = powf((float)(config->pcen_eps + levels[band]), (float)-config->pcen_gain);
            tile[lane] = powf(tile[lane] * gain + bias, root) - rest;
        }
}

static bool compress(const mels_plan *plan, float *tile, int count, double *levels) {
    const mels_config *config = &plan->settings.config;
    if (config->compress == MELS_COMPRESS_PCEN) {
        pcen(&plan->settings, tile, count, levels);
        return plan->kernels->tile_finite(tile, plan->settings.bands, count);
    }
    if (config->compress != MELS_COMPRESS_NONE)
        plan->kernels->logarithm(tile, plan->settings.bands, (float)config->log_offset, mels_settings_log_floor(config),
                                 mels_settings_log_unit(config));
    return true;
}

/* Fills the tile of bins with their power, or with the complex bins themselves. */
static void transform(const mels_analysis *analysis, const mels_plan *plan, const mels_framer *framer, int count,
                      uint64_t seed, float energies[MELS_LANES]) {
    const mels_settings *settings = &plan->settings;
    const mels_config *config = &settings->config;
    const mels_kernels *kernels = plan->kernels;
    for (int lane = 0; lane < count; lane++) {
        const float *samples = mels_framer_frame(framer, framer->next + lane, analysis->spare);
        if (config->dither != 0) {
            add_dither(config, mels_dither_key(seed, framer->next + lane), samples, analysis->spare);
            samples = analysis->spare;
        }
        energies[lane] = prepare(analysis, plan, samples);
        mels_real_fft_run(plan->fft, kernels, &analysis->fft, lane);
    }
    const mels_spectra spectra = {analysis->fft.rows, analysis->fft.stride, settings->fft_bins, plan->fft->twiddles,
                                  config->power == 0};
    kernels->power(&spectra, analysis->bins);
}

bool mels_analysis_run(const mels_analysis *analysis, const mels_plan *plan, const mels_framer *framer, int count,
                       bool silent, uint64_t seed, double *levels) {
    const mels_settings *settings = &plan->settings;
    const mels_config *config = &settings->config;
    const mels_kernels *kernels = plan->kernels;
    float energies[MELS_LANES] = {0};
    /* Most of a short clip that is filled to 30 s is silence. Its complex bins have zeros of both signs, though. */
    if (silent && config->dither == 0 && config->power != 0)
        memset(analysis->bins, 0, (size_t)settings->fft_bins * MELS_LANES * sizeof(float));
    else
        transform(analysis, plan, framer, count, seed, energies);
    if (config->power == 1)
        kernels->magnitude(analysis->bins, settings->fft_bins, (float)config->magnitude_eps);
    if (config->n_mels)
        kernels->apply_bank(plan->tables.filterbank, analysis->bins, analysis->bands);
    float *energy_row = analysis->bands + (ptrdiff_t)settings->bands * MELS_LANES;
    if (config->energy)
        memcpy(energy_row, energies, sizeof energies);
    /* Before the logarithm, which would make something finite of anything. */
    if (!kernels->tile_finite(analysis->bands, settings->intermediate, count))
        return false;
    if (config->energy)
        kernels->logarithm(energy_row, 1, 0, FLT_EPSILON, 1);
    return compress(plan, analysis->bands, count, levels);
}
