/* The tables that settings call for. All are built in double and stored as float. */
#ifndef MELS_TABLES_TABLES_H
#define MELS_TABLES_TABLES_H

#include "config/settings.h"
#include "shared/layouts.h"

typedef struct mels_tables {
    const float *window;         /* win_length weights, with stft_norm folded in */
    const mels_bank *filterbank; /* NULL without n_mels */
    const mels_bank *dct;        /* with the lifter folded in; NULL without n_mfcc */
    const float *stats;          /* means, then as many factors; NULL without stats */
} mels_tables;

/* Fetches them from the cache, and copies the caller's own. The window is multiplied by `window_scale`, a power of two.
 * Release them after a failure too. */
mels_status mels_tables_fetch(const mels_settings *settings, double window_scale, mels_tables *tables,
                              mels_error *error);
void mels_tables_release(mels_tables *tables);

/* At most the bytes that they take. */
uint64_t mels_tables_bytes(const mels_settings *settings);

/* One table each. */
mels_status mels_window_fetch(const mels_config *config, double scale, const float **window, mels_error *error);
const mels_bank *mels_filterbank_fetch(const mels_config *config, mels_error *error);
const mels_bank *mels_dct_fetch(const mels_config *config, mels_error *error);

#endif
