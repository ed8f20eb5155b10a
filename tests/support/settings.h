/* Valid settings for property tests. */
#ifndef MELS_TESTS_SETTINGS_H
#define MELS_TESTS_SETTINGS_H

#include "melstream.h"
#include "soak/random.h"

/* What a test cannot use. */
enum {
    WITHOUT_DITHER = 1,
    WITHOUT_CLIP_WIDE = 2,
    WITHOUT_PCEN = 4,
    WITHOUT_LIBSAMPLERATE = 8,
    WITHOUT_FILLING = 16, /* clip_samples, out_frames, frames_multiple and the extend_ options */
    WITHOUT_ALL_CHANNELS = 32,
    WITHOUT_LEVEL = 64, /* which no stream takes */
    WITHOUT_CPU_ONLY = 128
};

/* A config with room for the caller's tables that it points to. Release it with settings_free. */
typedef struct settings {
    mels_config config;
    float *window;
    float *filterbank;
    float *stats;
} settings;

/* Draws every option. Sizes are mostly small, so that a round is quick. */
settings random_settings(rng *r, unsigned without);
void settings_free(settings *s);

/* NULL names the default. It aborts on an unknown name. */
mels_config preset_config(const char *name);

/* The name of preset `index`, or NULL past the last. */
const char *preset_name(size_t index);

/* Writes the options that differ from the preset `torchaudio` as the command's flags. */
void settings_text(const mels_config *config, char *text, size_t bytes);

int32_t window_length(const mels_config *config);
int32_t hop_length(const mels_config *config);
int32_t stack_hop(const mels_config *config);

/* Bins in a frame before stacking. */
int32_t frame_width(const mels_config *config);

/* Whether every option that the GPU back end refuses is at its default. */
bool suits_gpu(const mels_config *config);

bool has_clip_wide_steps(const mels_config *config);

#endif
