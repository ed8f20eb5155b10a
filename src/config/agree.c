#include "config/agree.h"

#include "base/error.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

#define REFUSE(...) return MELS_FAIL(error, MELS_ERR_CONFIG, __VA_ARGS__)

int32_t mels_config_filter_rate(const mels_config *config) {
    return config->filter_rate ? config->filter_rate : config->sample_rate;
}

double mels_config_nyquist(const mels_config *config) {
    const int32_t rate = mels_config_filter_rate(config);
    return (rate - (config->bin_spacing == MELS_SPACING_LINSPACE ? rate % 2 : 0)) / 2.0;
}

static mels_status check_signal(const mels_config *config, mels_error *error) {
    if (config->level_raise_only && config->level >= MELS_LEVEL_STANDARD)
        REFUSE("level_raise_only needs a level that only scales the clip: peak, max or rms");
    if (config->preemphasis_start != MELS_START_ZERO && config->preemphasis_scope != MELS_SCOPE_SIGNAL)
        REFUSE("preemphasis_start is for the start of the signal: set preemphasis_scope=signal, or "
               "preemphasis_start=zero");
    return MELS_OK;
}

static mels_status check_frames(const mels_config *config, mels_error *error) {
    if (config->win_length > config->n_fft)
        REFUSE("win_length (%d) is more than n_fft (%d): shorten the window or enlarge the FFT", config->win_length,
               config->n_fft);
    if (config->hop_length == 0)
        REFUSE("hop_length 0 means half of win_length, which is 1: set hop_length");
    return MELS_OK;
}

static mels_status check_bands(const mels_config *config, mels_error *error) {
    if (!config->n_mels || config->custom_filterbank)
        return MELS_OK;
    const char *rate = config->filter_rate ? "filter_rate" : "sample_rate";
    if (config->f_min >= config->f_max)
        REFUSE("f_min (%g Hz) must be below f_max (%g Hz at %s %d)", config->f_min, config->f_max, rate,
               mels_config_filter_rate(config));
    if (config->f_max > mels_config_nyquist(config) && config->bin_spacing == MELS_SPACING_EXACT)
        REFUSE("f_max (%g Hz) is above half of %s (%d): lower it, or set bin_spacing=linspace to keep the "
               "empty bands as torchaudio does",
               config->f_max, rate, mels_config_filter_rate(config));
    return MELS_OK;
}

static mels_status check_complex(const mels_config *config, mels_error *error) {
    const struct {
        bool set;
        const char *name, *off;
    } steps[] = {
        {config->n_mels != 0, "n_mels", "0"},
        {config->compress != MELS_COMPRESS_NONE, "compress", "none"},
        {config->dynamic_range != 0, "dynamic_range", "0"},
        {config->deltas != 0, "deltas", "0"},
        {config->normalize != MELS_NORMALIZE_NONE, "normalize", "none"},
        {config->stats != NULL, "stats", "nothing"},
        {config->out_scale != 1, "out_scale", "1"},
        {config->out_offset != 0, "out_offset", "0"},
        {config->out_frames != 0, "out_frames", "0"},
        {config->stack != 1, "stack", "1"},
        {config->stack_hop != 1, "stack_hop", "0"},
        {config->subtract_max != 0, "subtract_max", "false"},
        {config->frames_multiple > 1, "frames_multiple", "0"},
    };
    for (size_t i = 0; config->power == 0 && i < sizeof steps / sizeof *steps; i++)
        if (steps[i].set)
            REFUSE("power 0 gives complex bins, to which %s cannot apply: set %s to %s, or power to 1 or 2",
                   steps[i].name, steps[i].name, steps[i].off);
    return MELS_OK;
}

static mels_status check_output(const mels_config *config, mels_error *error) {
    const bool logarithm = config->compress != MELS_COMPRESS_NONE && config->compress != MELS_COMPRESS_PCEN;
    if (logarithm && config->log_floor < FLT_MIN && config->log_offset < FLT_MIN)
        REFUSE("compress takes a logarithm, which is infinite for silence: set log_floor or log_offset to at least "
               "1.2e-38");
    if (config->n_mfcc > config->n_mels)
        REFUSE("n_mfcc (%d) is more than n_mels (%d), the bands that it is made from", config->n_mfcc, config->n_mels);
    if (config->energy && !config->n_mfcc)
        REFUSE("energy replaces a cepstral coefficient, but n_mfcc is 0: set n_mfcc, or energy to false");
    if (config->lifter != 0 && !config->n_mfcc)
        REFUSE("lifter weighs cepstral coefficients, but n_mfcc is 0: set n_mfcc, or lifter to 0");
    if (config->stack_left >= config->stack)
        REFUSE("stack_left (%d) must be less than stack (%d)", config->stack_left, config->stack);
    if (config->stats && config->normalize != MELS_NORMALIZE_NONE)
        REFUSE("stats takes the place of normalize: set normalize to none, or leave stats out");
    return MELS_OK;
}

static mels_status check_table(const char *name, const float *values, size_t count, int32_t rows, int32_t columns,
                               const char *shape, mels_error *error) {
    if (!values && count)
        REFUSE("%s is NULL, but %s_count is %zu", name, name, count);
    if (values && (count != (size_t)rows * (size_t)columns || !count))
        REFUSE("%s has %zu values, but needs %s: %d x %d", name, count, shape, rows, columns);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            REFUSE("value %zu of %s is not finite", i, name);
    return MELS_OK;
}

static mels_status check_tables(const mels_config *config, int32_t fft_bins, int32_t width, mels_error *error) {
    MELS_TRY(check_table("custom_window", config->custom_window, config->custom_window_count, 1, config->win_length,
                         "one row of win_length", error));
    MELS_TRY(check_table("custom_filterbank", config->custom_filterbank, config->custom_filterbank_count,
                         config->n_mels, fft_bins, "n_mels rows of n_fft / 2 + 1", error));
    if (config->stats_count == 2 * (size_t)width * (size_t)config->stack)
        width *= config->stack;
    MELS_TRY(check_table(
        "stats", config->stats, config->stats_count, 2, width,
        "a mean and a deviation for each bin before stacking or after it (see n_mels, n_mfcc and deltas)", error));
    for (int32_t bin = 0; config->stats && bin < width; bin++)
        if (config->stats[width + bin] < 0)
            REFUSE("the deviation of bin %d in stats is negative: means come first, then deviations", bin);
    return MELS_OK;
}

mels_status mels_config_agree(const mels_config *config, int32_t fft_bins, int32_t width, mels_error *error) {
    MELS_TRY(check_signal(config, error));
    MELS_TRY(check_frames(config, error));
    MELS_TRY(check_complex(config, error));
    MELS_TRY(check_bands(config, error));
    MELS_TRY(check_output(config, error));
    return check_tables(config, fft_bins, width, error);
}
