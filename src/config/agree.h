/* The rules that tie one setting to another. Each message names the options involved. */
#ifndef MELS_CONFIG_AGREE_H
#define MELS_CONFIG_AGREE_H

#include "melstream.h"

/* The rate that the mel filters are built for. */
int32_t mels_config_filter_rate(const mels_config *config);

/* The frequency that the last FFT bin would have for an even n_fft. */
double mels_config_nyquist(const mels_config *config);

/* Refuses settings that contradict each other. Each is within its own range, and those that 0 stands in for are worked
 * out. `fft_bins` and `width` are those of mels_settings. */
mels_status mels_config_agree(const mels_config *config, int32_t fft_bins, int32_t width, mels_error *error);

#endif
