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
    settings->finishing_passes =
        (config->dynamic_range > 0 || config->subtract_max) + (config->normalize != MELS_NORMALIZE_NONE);
    settings->stats_after_stacking = config->stats_count > 2 * (size_t)settings->width;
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
    const double amplitude = fmax(fabs(config->gain) * config->level_target, config->dither) * config->win_length;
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
    if (ours->level_target == 0)
        ours->level_target = 1;
    if (!ours->delta_width)
        ours->delta_width = MELS_DELTA_REACH;
    if (!ours->stack_hop)
        ours->stack_hop = ours->stack;
    place_frames(settings);
    count_widths(settings);
    return mels_config_agree(ours, settings->fft_bins, settings->width, error);
}

int64_t mels_settings_framed(const mels_settings *settings, int64_t samples) {
    const mels_config *config = &settings->config;
    const int64_t spare = samples + settings->left + settings->right - config->win_length;
    return samples > 0 && spare >= 0 ? 1 + spare / config->hop_length - config->drop_last_frame : 0;
}

int64_t mels_settings_extended(const mels_config *config, int64_t samples) {
    const int64_t beyond = mels_max(config->extend_before + samples + config->extend_after - config->extend_least, 0);
    return config->extend_least + (config->extend_multiple ? mels_round_up(beyond, config->extend_multiple) : beyond);
}

int64_t mels_settings_fitted(const mels_config *config, int64_t samples) {
    if (!config->clip_samples)
        return samples;
    return config->clip_fill == MELS_FILL_NONE ? mels_min(samples, config->clip_samples) : config->clip_samples;
}

int64_t mels_settings_padded(const mels_config *config, int64_t framed) {
    const int64_t frames = config->out_frames ? config->out_frames : framed;
    return config->frames_multiple ? mels_round_up(frames, config->frames_multiple) : frames;
}

int64_t mels_settings_stacked(const mels_config *config, int64_t padded) {
    if (config->stack_end != MELS_STACK_DROP)
        return mels_ceil_div(padded, config->stack_hop);
    return mels_max(1 + mels_floor_div(padded + config->stack_left - config->stack, config->stack_hop), 0);
}

mels_extent mels_settings_extent(const mels_settings *settings, int64_t samples) {
    const mels_config *config = &settings->config;
    const int64_t extended = mels_settings_extended(config, samples), kept = mels_settings_fitted(config, extended);
    const int64_t dropped = config->preemphasis_start == MELS_START_DROP;
    const int64_t framed = mels_settings_framed(settings, kept - dropped);
    const int64_t frames = mels_settings_stacked(config, mels_settings_padded(config, framed));
    /* Added zeros count as signal, unless there is nothing else. */
    const int64_t real = samples > 0 ? mels_settings_framed(settings, mels_min(extended, kept) - dropped) : 0;
    const int64_t shown = config->out_frames ? mels_min(real, config->out_frames) : real;
    return (mels_extent){.framed = framed,
                         .frames = frames,
                         .real = mels_min(mels_ceil_div(shown, config->stack_hop), frames),
                         .cut = (samples > 0 && config->extend_before + samples > kept) || shown < real};
}

int64_t mels_settings_lookahead(const mels_settings *settings) {
    const mels_config *config = &settings->config;
    const int64_t hop = config->hop_length;
    /* A frame waits until it is sure to exist, and the first one for the samples that its padding mirrors. */
    const int64_t existence = config->drop_last_frame * hop - settings->right;
    const int64_t mirrored = 2 * (int64_t)settings->left + 1 - config->win_length;
    return mels_max(0, mels_max(existence, mirrored)) + hop * config->delta_width * config->deltas +
           (config->preemphasis_start != MELS_START_ZERO);
}
