#include "features/workspace.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

static mels_status open_pipelines(mels_workspace *workspace, mels_error *error) {
    const mels_plan *plan = workspace->plan;
    for (int32_t i = 0; i < plan->settings.channels; i++) {
        mels_pipeline *pipeline = &workspace->pipelines[i];
        pipeline->post.plan = plan;
        MELS_TRY(
            mels_resampler_open(&pipeline->signal.resampler, plan->settings.config.resampler, plan->kernels, error));
    }
    return MELS_OK;
}

mels_status mels_workspace_create(const mels_plan *plan, void *block, size_t bytes, mels_workspace **workspace,
                                  mels_error *error) {
    if (workspace)
        *workspace = NULL;
    if (!plan || !workspace)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "mels_workspace_create needs a plan and a place for the workspace");
    if (block && bytes < plan->workspace_bytes)
        return MELS_FAIL(error, MELS_ERR_MEMORY, "the block has %zu bytes, but a workspace for this plan needs %zu",
                         bytes, plan->workspace_bytes);
    void *allocation = block ? NULL : mels_alloc(plan->workspace_bytes);
    if (!block && !allocation)
        return MELS_FAIL(error, MELS_ERR_MEMORY, "out of memory for a workspace of %zu bytes", plan->workspace_bytes);
    mels_arena arena = {.block = mels_align(block ? block : allocation)};
    mels_workspace *made = mels_workspace_carve(&plan->settings, &arena);
    made->allocation = allocation;
    made->plan = mels_plan_hold(plan);
    const mels_status status = open_pipelines(made, error);
    if (status == MELS_OK)
        *workspace = made;
    else
        mels_workspace_destroy(made);
    return status;
}

void mels_workspace_destroy(mels_workspace *workspace) {
    if (!workspace)
        return;
    for (int32_t i = 0; i < workspace->plan->settings.channels; i++)
        mels_resampler_close(&workspace->pipelines[i].signal.resampler);
    for (int i = 0; i < MELS_RATES_KEPT; i++)
        mels_method_release(&workspace->methods[i]);
    mels_plan_destroy(workspace->plan);
    mels_arena_release(&workspace->arena);
    mels_dealloc(workspace->allocation);
}

mels_status mels_workspace_pick_method(mels_workspace *workspace, const mels_ratio *ratio, mels_error *error) {
    mels_method *methods = workspace->methods;
    size_t place = 0;
    while (place < MELS_RATES_KEPT && memcmp(&methods[place].ratio, ratio, sizeof *ratio) != 0)
        place++;
    mels_method picked;
    if (place < MELS_RATES_KEPT) {
        picked = methods[place];
    } else {
        mels_method_release(&methods[--place]);
        MELS_TRY(mels_method_fetch(ratio, workspace->plan->settings.config.low_latency, &workspace->plan->router,
                                   &picked, error));
    }
    memmove(methods + 1, methods, place * sizeof *methods);
    methods[0] = picked;
    return MELS_OK;
}
