#include "cuda/plan.h"

#include "base/fpmode.h"
#include "tables/bank.h"
#include "tables/tables.h"

#include <math.h>

void mels_gpu_describe(const mels_settings *settings, mels_gpu_plan *plan) {
    const mels_config *config = &settings->config;
    const bool by_frame = config->preemphasis_scope == MELS_SCOPE_FRAME;
    const mels_fpmode mode = mels_fpmode_enter();
    *plan = (mels_gpu_plan){.n_fft = config->n_fft,
                            .win_length = config->win_length,
                            .hop_length = config->hop_length,
                            .left = settings->left,
                            .window_offset = settings->window_offset,
                            .pad_mode = config->pad_mode,
                            .remove_dc = config->remove_dc,
                            .energy = config->energy,
                            .points = config->n_fft % 2 ? config->n_fft : config->n_fft / 2,
                            .fft_bins = settings->fft_bins,
                            .power = config->power,
                            .bands = settings->bands,
                            .intermediate = settings->intermediate,
                            .compress = config->compress,
                            .coefficients = settings->coefficients,
                            .width = settings->width,
                            .floats_per_bin = settings->floats_per_bin,
                            .normalize = config->normalize,
                            .out_frames = config->out_frames,
                            .stack = config->stack,
                            .gain = (float)config->gain,
                            .signal_emphasis = by_frame ? 0 : (float)config->preemphasis,
                            .frame_emphasis = by_frame ? (float)config->preemphasis : 0,
                            .dither = (float)config->dither,
                            .magnitude_eps = (float)config->magnitude_eps,
                            .log_offset = (float)config->log_offset,
                            .log_floor = mels_settings_log_floor(config),
                            .log_unit = (float)mels_settings_log_unit(config),
                            .pcen_gain = (float)config->pcen_gain,
                            .pcen_bias = (float)config->pcen_bias,
                            .pcen_power = (float)config->pcen_power,
                            .dynamic_range = (float)config->dynamic_range,
                            .out_scale = (float)config->out_scale,
                            .out_offset = (float)config->out_offset,
                            .out_fill = (float)config->out_fill,
                            .limits_range = config->dynamic_range != 0,
                            .pcen_weight = mels_settings_pcen_weight(config),
                            .pcen_eps = config->pcen_eps,
                            .var_eps = config->var_eps,
                            .std_eps = config->std_eps};
    mels_fpmode_leave(mode);
}

/* Returns the copy, or NULL after a failure, which it keeps in `*status`. */
static const void *send(mels_cuda_workspace *workspace, const void *table, int64_t count, size_t item_bytes,
                        mels_status *status, mels_error *error) {
    if (!table || *status != MELS_OK)
        return NULL;
    void *copy = mels_arena_take(&workspace->tables, count, item_bytes);
    *status =
        MELS_CUDA(cudaMemcpyAsync(copy, table, (size_t)count * item_bytes, cudaMemcpyHostToDevice, workspace->stream));
    return copy;
}

static mels_bank send_bank(mels_cuda_workspace *workspace, const mels_bank *bank, mels_status *status,
                           mels_error *error) {
    if (!bank)
        return (mels_bank){0};
    mels_bank copy = *bank;
    copy.groups = send(workspace, bank->groups, mels_bank_groups(bank->filters), sizeof *bank->groups, status, error);
    copy.weights = send(workspace, bank->weights, bank->weight_count, sizeof(float), status, error);
    return copy;
}

/* They are made in the filters' pinned memory, which is free until the workspace has been created. */
static const float *send_twiddles(mels_cuda_workspace *workspace, mels_status *status, mels_error *error) {
    const int64_t size = workspace->plan.n_fft, count = size / 4 + 1;
    float *twiddles = workspace->filters.pinned;
    const mels_fpmode mode = mels_fpmode_enter();
    for (int64_t k = 0; k < count; k++) {
        twiddles[2 * k] = (float)cos(2 * M_PI * (double)k / (double)size);
        twiddles[2 * k + 1] = (float)-sin(2 * M_PI * (double)k / (double)size);
    }
    mels_fpmode_leave(mode);
    return send(workspace, twiddles, 2 * count, sizeof(float), status, error);
}

mels_status mels_gpu_send_tables(mels_cuda_workspace *workspace, mels_error *error) {
    mels_gpu_plan *plan = &workspace->plan;
    const bool halved = plan->points != plan->n_fft;
    mels_tables tables;
    mels_status status = mels_tables_fetch(&workspace->settings, halved ? 0.5 : 1, &tables, error);
    plan->window = send(workspace, tables.window, plan->win_length, sizeof(float), &status, error);
    plan->twiddles = halved ? send_twiddles(workspace, &status, error) : NULL;
    plan->filterbank = send_bank(workspace, tables.filterbank, &status, error);
    plan->dct = send_bank(workspace, tables.dct, &status, error);
    plan->stats = send(workspace, tables.stats, 2 * (int64_t)plan->width, sizeof(float), &status, error);
    /* The copies may still be reading the tables. */
    MELS_KEEP_FIRST(MELS_CUDA(cudaStreamSynchronize(workspace->stream)));
    mels_tables_release(&tables);
    return status;
}
