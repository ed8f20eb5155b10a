#include "features/stages/analysis.h"

#include "base/bounds.h"
#include "shared/dither.h"

#include <float.h>
#include <math.h>
#include <string.h>

static ptrdiff_t staged_stride(const mels_config *config) {
    return (ptrdiff_t)mels_row_stride(config->win_length);
}

/* Buffers that are never in use together share their memory, so that more of a tile stays in the first-level cache. */
void mels_analysis_carve(mels_analysis *analysis, const mels_settings *settings, mels_arena *arena) {
    const mels_config *config = &settings->config;
    const int64_t bin_rows = (int64_t)settings->fft_bins * settings->floats_per_bin + config->energy;
    const int64_t band_rows = config->n_mels ? mels_round_up(settings->intermediate, MELS_BANK_GROUP) : 0;
    const int64_t pcen_rows = config->compress == MELS_COMPRESS_PCEN ? settings->bands : 0;
    mels_fft_scratch_carve(&analysis->fft, config->n_fft, config->power, MELS_MOST_LANES * band_rows, arena);
    analysis->bins = mels_arena_zeros(arena, MELS_MOST_LANES * mels_max(bin_rows, staged_stride(config)));
    analysis->bands = config->n_mels ? analysis->fft.work : analysis->bins;
    analysis->smoothed = mels_arena_zeros(arena, MELS_MOST_LANES * pcen_rows);
    analysis->gains = mels_arena_zeros(arena, MELS_MOST_LANES * pcen_rows);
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

/* Finds the frames where they lie, or else copies them to the tile of bins, to be padded or dithered. */
static mels_frames find_frames(const mels_analysis *analysis, const mels_plan *plan, const mels_framer *framer,
                               int count, uint64_t seed) {
    const mels_config *config = &plan->settings.config;
    mels_frames frames = {.samples = mels_framer_tile(framer, count, plan->kernels->lanes),
                          .stride = config->hop_length,
                          .window = plan->tables.window,
                          .length = config->win_length,
                          .offset = plan->settings.window_offset};
    /* With gaps between the frames, their stretch of signal might not fit there to be pre-emphasized. */
    if (frames.samples && config->dither == 0 && frames.stride <= frames.length)
        return frames;
    frames.samples = analysis->bins;
    frames.stride = staged_stride(config);
    for (int lane = 0; lane < count; lane++) {
        float *staged = analysis->bins + lane * frames.stride;
        const float *samples = mels_framer_frame(framer, framer->next + lane, staged);
        if (config->dither != 0)
            add_dither(config, mels_dither_key(seed, framer->next + lane), samples, staged);
        else if (samples != staged)
            memcpy(staged, samples, (size_t)frames.length * sizeof(float));
    }
    return frames;
}

/* A value for each frame of a tile. */
typedef struct frame_values {
    float firsts[MELS_MOST_LANES], levels[MELS_MOST_LANES], energies[MELS_MOST_LANES];
} frame_values;

/* Kaldi takes a frame's mean off, measures its energy, and pre-emphasizes it with x[-1] = x[0]. Here the stretch of
 * signal under all the frames is pre-emphasized once, and what that leaves of each mean comes off afterwards. */
static void condition(const mels_analysis *analysis, const mels_plan *plan, int count, mels_frames *frames,
                      frame_values *values) {
    const mels_config *config = &plan->settings.config;
    const mels_kernels *kernels = plan->kernels;
    const float rest = config->preemphasis_scope == MELS_SCOPE_FRAME ? (float)(1 - config->preemphasis) : 1;
    if (config->remove_dc)
        kernels->means(frames, count, values->levels);
    for (int lane = 0; config->energy && lane < count; lane++)
        values->energies[lane] =
            kernels->energy(frames->samples + lane * frames->stride, frames->length, values->levels[lane]);
    if (!config->remove_dc && rest == 1)
        return;
    for (int lane = 0; lane < count; lane++) {
        values->firsts[lane] = frames->samples[lane * frames->stride] * rest;
        values->levels[lane] *= rest;
    }
    frames->firsts = values->firsts;
    frames->levels = values->levels;
    if (rest != 1) {
        kernels->emphasize(frames->samples, (count - 1) * frames->stride + frames->length, rest, analysis->bins);
        frames->samples = analysis->bins;
    }
}

static void transform(const mels_analysis *analysis, const mels_plan *plan, const mels_framer *framer, int count,
                      uint64_t seed, frame_values *values) {
    const mels_config *config = &plan->settings.config;
    mels_frames frames = find_frames(analysis, plan, framer, count, seed);
    condition(analysis, plan, count, &frames, values);
    mels_real_fft_run(plan->fft, &analysis->fft, &frames, count, config->power, (float)config->magnitude_eps,
                      analysis->bins);
}

static void fill_silence(const mels_plan *plan, float *bins) {
    const mels_config *config = &plan->settings.config;
    memset(bins, 0, (size_t)plan->settings.fft_bins * (size_t)plan->kernels->lanes * sizeof(float));
    if (config->power == MELS_MAGNITUDE)
        plan->kernels->affine(bins, plan->settings.fft_bins, 1, sqrtf((float)config->magnitude_eps));
}

/* Per-channel energy normalization. Its smoother runs from frame to frame, so it takes them out of the tile. */
static void pcen(const mels_analysis *analysis, const mels_plan *plan, int count, double *levels) {
    const mels_config *config = &plan->settings.config;
    const mels_kernels *kernels = plan->kernels;
    const ptrdiff_t bands = plan->settings.bands;
    kernels->store(analysis->bands, bands, count, analysis->smoothed, bands, 1);
    kernels->smooth(analysis->smoothed, bands, count, mels_settings_pcen_weight(config), config->pcen_eps, levels);
    kernels->load(analysis->gains, bands, count, analysis->smoothed, bands, 1);
    kernels->power_of(analysis->gains, bands, -config->pcen_gain);
    kernels->weigh(analysis->bands, bands, analysis->gains, (float)config->pcen_bias);
    kernels->power_of(analysis->bands, bands, config->pcen_power);
    /* By the same kernel, so that silence gives exactly 0. */
    float rest[MELS_MOST_LANES] = {(float)config->pcen_bias};
    kernels->power_of(rest, 1, config->pcen_power);
    kernels->affine(analysis->bands, bands, 1, -rest[0]);
}

static bool compress(const mels_analysis *analysis, const mels_plan *plan, int count, double *levels) {
    const mels_config *config = &plan->settings.config;
    if (config->compress == MELS_COMPRESS_PCEN) {
        pcen(analysis, plan, count, levels);
        return plan->kernels->tile_finite(analysis->bands, plan->settings.bands, count);
    }
    if (config->compress != MELS_COMPRESS_NONE)
        plan->kernels->logarithm(analysis->bands, plan->settings.bands, count, (float)config->log_offset,
                                 mels_settings_log_floor(config), mels_settings_log_unit(config));
    return true;
}

/* The complex bins of silence have zeros of both signs, which only the transform gives. */
static bool knows_silence(const mels_config *config) {
    return config->dither == 0 && config->power != MELS_COMPLEX;
}

bool mels_analysis_repeats_silence(const mels_config *config) {
    return knows_silence(config) && config->compress != MELS_COMPRESS_PCEN;
}

bool mels_analysis_run(const mels_analysis *analysis, const mels_plan *plan, const mels_framer *framer, int count,
                       bool silent, uint64_t seed, double *levels) {
    const mels_settings *settings = &plan->settings;
    const mels_config *config = &settings->config;
    const mels_kernels *kernels = plan->kernels;
    frame_values values = {0};
    if (silent && knows_silence(config))
        fill_silence(plan, analysis->bins);
    else
        transform(analysis, plan, framer, count, seed, &values);
    if (config->n_mels)
        kernels->apply_bank(plan->tables.filterbank, analysis->bins, analysis->bands);
    float *energy_row = analysis->bands + (ptrdiff_t)settings->bands * kernels->lanes;
    if (config->energy)
        memcpy(energy_row, values.energies, (size_t)kernels->lanes * sizeof(float));
    /* Before the logarithm, which would make something finite of anything. */
    if (!kernels->tile_finite(analysis->bands, settings->intermediate, count))
        return false;
    if (config->energy)
        kernels->logarithm(energy_row, 1, count, 0, FLT_EPSILON, 1);
    return compress(analysis, plan, count, levels);
}
