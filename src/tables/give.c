/* The window and the filterbank as plain arrays, for the caller. They are unpacked from the tables that a plan uses. */
#include "base/error.h"
#include "base/fpmode.h"
#include "tables/cache.h"
#include "tables/tables.h"

#include <string.h>

static mels_status check_room(const char *table, const float *values, size_t capacity, size_t count,
                              mels_error *error) {
    if (!values)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for the %s is NULL", table);
    if (capacity < count)
        return MELS_FAIL(error, MELS_ERR_CAPACITY, "the %s has %zu values, but there is room for %zu", table, count,
                         capacity);
    return MELS_OK;
}

mels_status mels_config_window(const mels_config *config, float *values, size_t capacity, mels_error *error) {
    mels_settings settings;
    MELS_TRY(mels_settings_make(config, &settings, error));
    const size_t count = (size_t)settings.config.win_length;
    MELS_TRY(check_room("window", values, capacity, count, error));
    settings.config.stft_norm = MELS_STFT_NORM_NONE;
    const float *window = NULL;
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = mels_window_fetch(&settings.config, 1, &window, error);
    mels_fpmode_leave(mode);
    MELS_TRY(status);
    memcpy(values, window, count * sizeof(float));
    mels_table_release(window);
    return MELS_OK;
}

mels_status mels_config_filterbank(const mels_config *config, float *values, size_t capacity, mels_error *error) {
    mels_settings settings;
    MELS_TRY(mels_settings_make(config, &settings, error));
    const size_t bands = (size_t)settings.config.n_mels, bins = (size_t)settings.fft_bins;
    if (!bands)
        return MELS_FAIL(error, MELS_ERR_CONFIG, "n_mels is 0, so there is no filterbank");
    MELS_TRY(check_room("filterbank", values, capacity, bands * bins, error));
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_bank *bank = mels_filterbank_fetch(&settings.config, error);
    mels_fpmode_leave(mode);
    if (!bank)
        return MELS_ERR_MEMORY;
    memset(values, 0, bands * bins * sizeof(float));
    for (size_t band = 0; band < bands; band++) {
        const mels_bank_group *group = &bank->groups[band / MELS_BANK_GROUP];
        const float *weights = bank->weights + group->offset + band % MELS_BANK_GROUP;
        float *row = values + band * bins + group->start[band % MELS_BANK_GROUP];
        for (ptrdiff_t i = 0; i < group->length; i++)
            row[i] = weights[i * MELS_BANK_GROUP];
    }
    mels_table_release(bank);
    return MELS_OK;
}
