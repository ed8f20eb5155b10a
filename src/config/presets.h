/* The options' defaults, and settings on their way from and to a caller whose struct may be of another release. */
#ifndef MELS_CONFIG_PRESETS_H
#define MELS_CONFIG_PRESETS_H

#include "config/options.h"

/* Copies the caller's struct. Fields of a later release than the caller's get their defaults. */
mels_status mels_config_read(const mels_config *theirs, mels_config *ours, mels_error *error);

/* Fills the caller's struct, unless `ours` needs a field that it lacks. */
mels_status mels_config_write(mels_config *theirs, const mels_config *ours, mels_error *error);

extern const mels_config mels_config_defaults;

bool mels_option_at_default(const mels_option *option, const mels_config *config);

/* The library's own copy of a preset's name, or NULL if there is no such preset. */
const char *mels_preset_named(const char *name);

#endif
