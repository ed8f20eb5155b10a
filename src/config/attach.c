#include "config/attach.h"

#include "base/bounds.h"
#include "base/error.h"
#include "config/presets.h"

#include <string.h>

const char *const mels_own_table_names[MELS_OWN_TABLES] = {"custom_window", "custom_filterbank", "stats"};

mels_own_table mels_own_table_named(const char *name) {
    int table = 0;
    while (table < MELS_OWN_TABLES && strcmp(name, mels_own_table_names[table]) != 0)
        table++;
    return (mels_own_table)table;
}

mels_floats mels_own_table_get(const mels_config *config, mels_own_table table) {
    const mels_floats all[MELS_OWN_TABLES] = {{config->custom_window, config->custom_window_count},
                                              {config->custom_filterbank, config->custom_filterbank_count},
                                              {config->stats, config->stats_count}};
    return all[table];
}

void mels_own_table_set(mels_config *config, mels_own_table table, mels_floats floats) {
    const float **values[MELS_OWN_TABLES] = {&config->custom_window, &config->custom_filterbank, &config->stats};
    size_t *counts[MELS_OWN_TABLES] = {&config->custom_window_count, &config->custom_filterbank_count,
                                       &config->stats_count};
    *values[table] = floats.values;
    *counts[table] = floats.count;
}

bool mels_is_given(const char *const *given, const char *name) {
    for (; given && *given; given++)
        if (mels_same_name(*given, name))
            return true;
    return false;
}

#define REFUSE(...) return MELS_FAIL(error, MELS_ERR_CONFIG, __VA_ARGS__)

static mels_status fit_window(mels_config *config, size_t rows, size_t columns, const char *const *given,
                              mels_error *error) {
    if ((rows != 1 && columns != 1) || rows * columns > MELS_MAX_FFT)
        REFUSE("custom_window has shape (%zu, %zu), but a window has one axis, of at most %d values", rows, columns,
               MELS_MAX_FFT);
    if (!mels_is_given(given, "win_length"))
        config->win_length = (int32_t)(rows * columns);
    return MELS_OK;
}

static mels_status fit_filterbank(mels_config *config, size_t rows, size_t columns, const char *const *given,
                                  mels_error *error) {
    const size_t bins = (size_t)config->n_fft / 2 + 1;
    if (columns != bins || rows > MELS_MAX_MELS)
        REFUSE("custom_filterbank has shape (%zu, %zu), but n_fft %d needs (bands, %zu), with at most %d bands%s", rows,
               columns, config->n_fft, bins, MELS_MAX_MELS, rows == bins ? "; it is transposed, so transpose it" : "");
    if (!mels_is_given(given, "n_mels"))
        config->n_mels = (int32_t)rows;
    return MELS_OK;
}

static mels_status fit_stats(mels_config *config, size_t rows, size_t columns, const char *const *given,
                             mels_error *error) {
    if (rows != 2)
        REFUSE("stats has shape (%zu, %zu), but must be (2, bins), as `melstream stats` writes it%s", rows, columns,
               columns == 2 ? "; it is transposed, so transpose it" : "");
    /* A preset's normalize gives way. The user's own stays, and is then refused as a contradiction. */
    if (!mels_is_given(given, "normalize"))
        config->normalize = MELS_NORMALIZE_NONE;
    return MELS_OK;
}

mels_status mels_config_attach(mels_config *config, const char *table, const float *values, size_t rows, size_t columns,
                               const char *const *given, mels_error *error) {
    static mels_status (*const fit[MELS_OWN_TABLES])(mels_config *, size_t, size_t, const char *const *,
                                                     mels_error *) = {fit_window, fit_filterbank, fit_stats};
    mels_config ours;
    MELS_TRY(mels_config_read(config, &ours, error));
    const mels_own_table which = table ? mels_own_table_named(table) : MELS_OWN_TABLES;
    if (which == MELS_OWN_TABLES)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "a table is custom_window, custom_filterbank or stats");
    if (!values || !rows || !columns)
        REFUSE("%s is empty", table);
    if (rows > SIZE_MAX / sizeof(float) / columns)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "no array has the shape (%zu, %zu)", rows, columns);
    MELS_TRY(fit[which](&ours, rows, columns, given, error));
    mels_own_table_set(&ours, which, (mels_floats){values, rows * columns});
    return mels_config_write(config, &ours, error);
}
