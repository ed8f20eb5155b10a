#include "tables/tables.h"

#include "base/error.h"
#include "base/fpmode.h"
#include "tables/bank.h"
#include "tables/cache.h"

#include <float.h>

static mels_status copy_stats(const mels_settings *settings, const float **stats, mels_error *error) {
    const size_t width = settings->config.stats_count / 2;
    float *table = mels_table_alloc(2 * width * sizeof(float), 0);
    if (!table)
        return MELS_FAIL_MEMORY(error, "the statistics");
    for (size_t bin = 0; bin < width; bin++) {
        const float deviation = settings->config.stats[width + bin];
        table[bin] = settings->config.stats[bin];
        table[width + bin] = deviation >= FLT_MIN ? 1 / deviation : 0;
    }
    *stats = table;
    return MELS_OK;
}

static mels_status fetch_all(const mels_settings *settings, double window_scale, mels_tables *tables,
                             mels_error *error) {
    const mels_config *config = &settings->config;
    MELS_TRY(mels_window_fetch(config, window_scale, &tables->window, error));
    tables->filterbank = config->n_mels ? mels_filterbank_fetch(config, error) : NULL;
    if (config->n_mels && !tables->filterbank)
        return MELS_ERR_MEMORY;
    tables->dct = config->n_mfcc ? mels_dct_fetch(config, error) : NULL;
    if (config->n_mfcc && !tables->dct)
        return MELS_ERR_MEMORY;
    return config->stats ? copy_stats(settings, &tables->stats, error) : MELS_OK;
}

mels_status mels_tables_fetch(const mels_settings *settings, double window_scale, mels_tables *tables,
                              mels_error *error) {
    *tables = (mels_tables){0};
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = fetch_all(settings, window_scale, tables, error);
    mels_fpmode_leave(mode);
    return status;
}

void mels_tables_release(mels_tables *tables) {
    mels_table_release(tables->window);
    mels_table_release(tables->filterbank);
    mels_table_release(tables->dct);
    mels_table_release(tables->stats);
    *tables = (mels_tables){0};
}

uint64_t mels_tables_bytes(const mels_settings *settings) {
    const mels_config *config = &settings->config;
    const int64_t filter_groups = mels_bank_groups(config->n_mels), dct_groups = mels_bank_groups(config->n_mfcc);
    /* A bin lies in at most two triangles, so the groups' lengths add up to at most twice the bins. */
    const int64_t filter_steps = (config->custom_filterbank ? filter_groups : 2) * settings->fft_bins;
    return ((uint64_t)config->win_length + config->stats_count) * sizeof(float) +
           mels_bank_bytes(filter_groups, filter_steps) + mels_bank_bytes(dct_groups, dct_groups * config->n_mels) +
           (uint64_t)4 * MELS_TABLE_OVERHEAD;
}
