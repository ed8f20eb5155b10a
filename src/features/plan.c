#include "features/plan.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/isa.h"
#include "base/memory.h"
#include "base/sized.h"
#include "clip/clip.h"
#include "features/workspace.h"
#include "tables/cache.h"

#include <inttypes.h>
#include <stdlib.h>

static mels_status measure(const mels_settings *settings, size_t *workspace_bytes, mels_error *error) {
    const uint64_t bytes = mels_workspace_measure(settings);
    if (bytes > PTRDIFF_MAX)
        return MELS_FAIL(error, MELS_ERR_MEMORY, "these settings need %" PRIu64 " bytes, more than can be addressed",
                         bytes);
    *workspace_bytes = (size_t)bytes;
    return MELS_OK;
}

mels_status mels_config_check(const mels_config *config, mels_memory *memory, mels_error *error) {
    mels_settings settings;
    mels_memory ours = MELS_INIT(mels_memory);
    MELS_TRY(mels_settings_make(config, &settings, error));
    MELS_TRY(measure(&settings, &ours.workspace_bytes, error));
    ours.table_bytes =
        (size_t)(sizeof(mels_plan) + mels_tables_bytes(&settings) + mels_real_fft_bytes(settings.config.n_fft));
    if (mels_uses_libsamplerate(settings.config.resampler))
        ours.converter_bytes = (size_t)settings.channels * mels_libsrc_bytes(settings.config.resampler);
    else
        ours.filter_bytes = MELS_POLYPHASE_BYTES + MELS_ALIGNMENT + MELS_TABLE_OVERHEAD;
    mels_sized_write(memory, &ours, sizeof ours);
    return MELS_OK;
}

static mels_status fill(mels_plan *plan, const mels_config *config, mels_error *error) {
    MELS_TRY(mels_settings_make(config, &plan->settings, error));
    MELS_TRY(measure(&plan->settings, &plan->workspace_bytes, error));
    MELS_TRY(mels_isa_choose(&plan->kernels, error));
    MELS_TRY(mels_fft_router_make(plan->kernels, &plan->router, error));
    mels_config *ours = &plan->settings.config;
    MELS_TRY(mels_tables_fetch(&plan->settings, mels_real_fft_scale(ours->n_fft), &plan->tables, error));
    ours->custom_window = ours->custom_filterbank = ours->stats = NULL;
    plan->fft = mels_real_fft_fetch(ours->n_fft, &plan->router, error);
    return plan->fft ? MELS_OK : MELS_ERR_MEMORY;
}

mels_status mels_plan_create(const mels_config *config, mels_plan **plan, mels_error *error) {
    if (!plan)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for the plan is NULL");
    *plan = mels_alloc(sizeof **plan);
    if (!*plan)
        return MELS_FAIL_MEMORY(error, "a plan");
    **plan = (mels_plan){.holders = 1};
    const mels_status status = fill(*plan, config, error);
    if (status != MELS_OK) {
        mels_plan_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

mels_plan *mels_plan_hold(const mels_plan *plan) {
    mels_plan *held = (mels_plan *)plan;
    atomic_fetch_add(&held->holders, 1);
    return held;
}

void mels_plan_destroy(mels_plan *plan) {
    if (!plan || atomic_fetch_sub(&plan->holders, 1) > 1)
        return;
    mels_tables_release(&plan->tables);
    mels_table_release(plan->fft);
    mels_dealloc(plan);
}

void mels_plan_describe(const mels_plan *plan, mels_plan_info *info) {
    if (!plan)
        return;
    const mels_settings *settings = &plan->settings;
    const mels_plan_info ours = {.size = sizeof ours,
                                 .bins = settings->width / settings->floats_per_bin * settings->config.stack,
                                 .floats_per_bin = settings->floats_per_bin,
                                 .win_length = settings->config.win_length,
                                 .hop_length = settings->config.hop_length,
                                 .empty_filters = plan->tables.filterbank ? plan->tables.filterbank->empty_filters : 0,
                                 .finishing_passes = settings->finishing_passes,
                                 .intermediate_bins = settings->intermediate / settings->floats_per_bin,
                                 .layout = settings->config.layout,
                                 .isa = plan->kernels->name,
                                 .workspace_bytes = plan->workspace_bytes,
                                 .sample_rate = settings->config.sample_rate,
                                 .max_channels = settings->channels,
                                 .fft = mels_real_fft_name(plan->fft),
                                 .is_live = !settings->finishing_passes && settings->config.level == MELS_LEVEL_NONE,
                                 .stack_hop = settings->config.stack_hop};
    mels_sized_write(info, &ours, sizeof ours);
}

static bool find_ratio(const mels_plan *plan, int32_t sample_rate, mels_ratio *ratio) {
    const mels_config *config = &plan->settings.config;
    return mels_ratio_make(config->resampler, sample_rate ? sample_rate : config->sample_rate, config->sample_rate,
                           ratio, NULL) == MELS_OK;
}

static mels_extent extent_of(const mels_plan *plan, int64_t samples, int32_t sample_rate) {
    mels_ratio ratio;
    if (!plan || samples < 0 || samples > MELS_MAX_POSITION || !find_ratio(plan, sample_rate, &ratio))
        return (mels_extent){.framed = -1, .frames = -1};
    return mels_settings_extent(&plan->settings, mels_ratio_length(&ratio, samples));
}

int64_t mels_plan_frames(const mels_plan *plan, int64_t samples, int32_t sample_rate) {
    return extent_of(plan, samples, sample_rate).frames;
}

int64_t mels_plan_intermediate_frames(const mels_plan *plan, int64_t samples, int32_t sample_rate) {
    return extent_of(plan, samples, sample_rate).framed;
}

mels_status mels_plan_check_clip(const mels_plan *plan, const mels_clip *clip, mels_error *error) {
    if (!plan)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the plan is NULL");
    mels_clip ours;
    mels_ratio ratio;
    MELS_TRY(mels_clip_read(clip, &ours, error));
    return mels_clip_settle(&ours, &plan->settings, &ratio, error);
}

int64_t mels_plan_latency(const mels_plan *plan, int32_t sample_rate) {
    mels_ratio ratio;
    if (!plan || !find_ratio(plan, sample_rate, &ratio))
        return -1;
    return mels_scale_up(mels_settings_lookahead(&plan->settings), ratio.down, ratio.up) +
           mels_method_lookahead(&ratio, plan->settings.config.low_latency);
}
