/* Validated settings, and the geometry that follows from them. */
#ifndef MELS_CONFIG_SETTINGS_H
#define MELS_CONFIG_SETTINGS_H

#include "base/bounds.h"
#include "melstream.h"
#include "shared/formulas.h"

#include <stdbool.h>

typedef struct mels_settings {
    mels_config config; /* with the values in force of those options where 0 stands for another */
    /* Frame t starts at sample t * hop_length - left, and frames may reach `right` samples past the end. */
    int32_t left, right;
    int32_t window_offset; /* of the window in the FFT's input; it matters to complex bins alone */
    int32_t fft_bins;
    /* Floats in a frame, from step to step. */
    int32_t bands;        /* after the filterbank */
    int32_t intermediate; /* the same, and the log energy if it is wanted */
    int32_t coefficients; /* after the DCT */
    int32_t width;        /* with deltas, before stacking */
    int32_t floats_per_bin;
    int32_t channels;         /* the most channels that come out */
    int32_t finishing_passes; /* one for the peak, and one for the moments */
    bool stats_after_stacking;
} mels_settings;

/* Validates. The settings still point to the caller's own tables. */
mels_status mels_settings_make(const mels_config *config, mels_settings *settings, mels_error *error);

/* What a natural logarithm is multiplied by, and the least that it is taken of. */
double mels_settings_log_unit(const mels_config *config);
float mels_settings_log_floor(const mels_config *config);

/* Whose fault it is when features overflow: a MELS_FAULT_. */
int mels_settings_overflow_fault(const mels_config *config);

/* The share of a new frame in PCEN's smoother. */
double mels_settings_pcen_weight(const mels_config *config);

/* Whether a clip that is shorter than clip_samples is filled with repeats of itself. */
static inline bool mels_settings_repeats(const mels_config *config) {
    return config->clip_samples && config->clip_fill == MELS_FILL_REPEAT;
}

/* The samples that the extend_ options make of `samples`. */
int64_t mels_settings_extended(const mels_config *config, int64_t samples);

/* And those that clip_samples makes of them. INT64_MAX stands for a length that is not known yet. */
int64_t mels_settings_fitted(const mels_config *config, int64_t samples);

/* The frames that out_frames and frames_multiple make of `framed`. */
int64_t mels_settings_padded(const mels_config *config, int64_t framed);

/* The final frames that stacking makes of those. */
int64_t mels_settings_stacked(const mels_config *config, int64_t padded);

/* The frames that framing makes of `samples` samples. */
int64_t mels_settings_framed(const mels_settings *settings, int64_t samples);

/* What becomes of a clip. */
typedef struct mels_extent {
    int64_t framed; /* frames out of framing, after clip_samples */
    int64_t frames; /* final ones, after out_frames and stack */
    int64_t real;   /* those of them that are not filling */
    bool cut;       /* clip_samples or out_frames left audio out */
} mels_extent;

/* `samples` counts at the settings' rate. */
mels_extent mels_settings_extent(const mels_settings *settings, int64_t samples);

/* The most samples past the end of a frame's window that framing and deltas wait for. */
int64_t mels_settings_lookahead(const mels_settings *settings);

#endif
