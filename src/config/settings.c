#include "config/settings.h"

#include "base/bounds.h"
#include "base/error.h"
#include "config/agree.h"
#include "config/presets.h"
#include "config/rates.h"

#include <float.h>
#include <math.h>

static void place_frames(mels_settings *settings) {
    const mels_config *config = &settings->config;
    const int32_t size = config->n_fft, window = config->win_length, hop = config->hop_length;
    if (config->framing == MELS_FRAMING_KALDI) {
        /* So that there are (samples + hop / 2) / hop frames. */
        settings->left = window / 2 - hop / 2;
        settings->right = window - settings->left - hop + hop / 2;
    } else if (config->framing != MELS_FRAMING_SNIP) {
        /* These pad the FFT's input, in whose middle the window sits. */
        const int32_t padding = config->framing == MELS_FRAMING_CENTER ? size / 2
                                : config->framing == MELS_FRAMING_SAME ? (int32_t)mels_floor_div(size - hop, 2)
                                                                       : 0;
        const int32_t offset = (size - window) / 2;
        settings->left = padding - offset;
        settings->right = padding - (size - window - offset);
        settings->window_offset = config->power == 0 ? offset : 0;
    }
}

static void count_widths(mels_settings *settings) {
    const mels_config *config = &settings->config;
    settings->fft_bins = config->n_fft / 2 + 1;
    settings->floats_per_bin = config->power == 0 ? 2 : 1;
    settings->bands = config->n_mels ? config->n_mels : settings->fft_bins * settings->floats_per_bin;
    settings->intermediate = settings->bands + config->energy;
    settings->coefficients = config->n_mfcc ? config->n_mfcc : settings->bands;
    settings->width = settings->coefficients * (1 + config->deltas);
    settings->channels = config->channel == MELS_CHANNEL_ALL ? config->max_channels : 1;
    settings->finishing_passes = (config->dynamic_range > 0) + (config->normalize != MELS_NORMALIZE_NONE);
}

double mels_settings_log_unit(const mels_config *config) {
    return config->compress == MELS_COMPRESS_DB      ? 10 * M_LOG10E
           : config->compress == MELS_COMPRESS_LOG10 ? M_LOG10E
                                                     : 1;
}

float mels_settings_log_floor(const mels_config *config) {
    return config->log_floor > FLT_MIN ? (float)config->log_floor : FLT_MIN;
}

int mels_settings_overflow_fault(const mels_config *config) {
    /* Audio at full scale has a power of at most (gain * win_length)^2. Below this bound there is room to spare for the
     * filters' sums, so the samples must be far beyond full scale. */
    const double amplitude = fmax(fabs(config->gain), config->dither) * config->win_length;
    const double largest = amplitude * amplitude * fmax(1, fabs(config->out_scale));
    return largest < 1e32 ? MELS_FAULT_INPUT : MELS_FAULT_CALLER;
}

double mels_settings_pcen_weight(const mels_config *config) {
    const double frames = config->pcen_time * config->sample_rate / config->hop_length;
    return 2 / (sqrt(1 + 4 * frames * frames) + 1);
}

mels_status mels_settings_make(const mels_config *config, mels_settings *settings, mels_error *error) {
    *settings = (mels_settings){0};
    mels_config *ours = &settings->config;
    MELS_TRY(mels_config_read(config, ours, error));
    const mels_option *option = NULL;
    for (size_t i = 0; (option = mels_option_by_index(i)) != NULL; i++)
        MELS_TRY(mels_option_check(option, ours, error));
    if (!ours->win_length)
        ours->win_length = ours->n_fft;
    if (!ours->hop_length)
        ours->hop_length = ours->win_length / 2;
    if (ours->f_max <= 0)
        ours->f_max += mels_config_nyquist(ours);
    MELS_TRY(mels_resampler_check(ours->resampler, error));
    place_frames(settings);
    count_widths(settings);
    return mels_config_agree(ours, settings->fft_bins, settings->width, error);
}

int64_t mels_settings_framed(const mels_settings *settings, int64_t samples) {
    const mels_config *config = &settings->config;
    const int64_t spare = samples + settings->left + settings->right - config->win_length;
    return samples > 0 && spare >= 0 ? 1 + spare / config->hop_length - config->drop_last_frame : 0;
}

mels_extent mels_settings_extent(const mels_settings *settings, int64_t samples) {
    const mels_config *config = &settings->config;
    const int64_t kept = config->clip_samples ? config->clip_samples : samples;
    const int64_t framed = mels_settings_framed(settings, kept);
    const int64_t single = config->out_frames ? config->out_frames : framed;
    const int64_t real = mels_settings_framed(settings, mels_min(samples, kept));
    return (mels_extent){.framed = framed,
                         .frames = mels_ceil_div(single, config->stack),
                         .real = mels_ceil_div(mels_min(real, single), config->stack),
                         .cut = samples > kept || real > single};
}

int64_t mels_settings_lookahead(const mels_settings *settings) {
    const mels_config *config = &settings->config;
    const int64_t hop = config->hop_length;
    /* A frame waits until it is sure to exist, and the first one for the samples that its padding mirrors. */
    const int64_t existence = config->drop_last_frame * hop - settings->right;
    const int64_t mirrored = 2 * (int64_t)settings->left + 1 - config->win_length;
    return mels_max(0, mels_max(existence, mirrored)) + hop * MELS_DELTA_REACH * config->deltas;
}
