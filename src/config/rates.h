/* A resampler between two rates: its filter's shape and reach, and the lengths that it gives. */
#ifndef MELS_CONFIG_RATES_H
#define MELS_CONFIG_RATES_H

#include "melstream.h"

#include <stdbool.h>

/* Output j lies at input position j * down / up. */
typedef struct mels_ratio {
    int32_t resampler;
    int32_t up, down; /* with no common factor */
} mels_ratio;

/* Refuses an unknown resampler, and one that this build lacks. */
mels_status mels_resampler_check(int32_t resampler, mels_error *error);

/* Refuses a resampler or rates outside the limits. */
mels_status mels_ratio_make(int32_t resampler, int32_t source_rate, int32_t target_rate, mels_ratio *ratio,
                            mels_error *error);

static inline bool mels_uses_libsamplerate(int32_t resampler) {
    return resampler >= MELS_RESAMPLER_SRC_BEST;
}

/* value * numerator / denominator, rounded down or up, for results that fit although the product might not. */
int64_t mels_scale_down(int64_t value, int32_t numerator, int32_t denominator);
int64_t mels_scale_up(int64_t value, int32_t numerator, int32_t denominator);

/* The samples that `count` become. */
int64_t mels_ratio_length(const mels_ratio *ratio, int64_t count);

/* A windowed sinc. An input at distance d from the output weighs, with t = d * scale,
 *     scale * cutoff * sinc(cutoff * t) * window(t / half_width)   for |t| < half_width. */
typedef struct mels_lowpass {
    double scale;
    double cutoff;
    double half_width;
    double beta;   /* of a Kaiser window; 0: a Hann window */
    int32_t reach; /* the filter covers at most this many inputs to each side */
} mels_lowpass;

/* For libsamplerate's converters, only the reach means anything. */
mels_lowpass mels_ratio_lowpass(const mels_ratio *ratio);

/* The longest reach for any source rate within the limits. */
int32_t mels_longest_reach(int32_t resampler, int32_t target_rate);

#endif
