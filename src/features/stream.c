/* The public calls of a stream: their arguments and their order. */
#include "base/bounds.h"
#include "base/error.h"
#include "base/fpmode.h"
#include "base/sized.h"
#include "clip/clip.h"
#include "features/passes.h"

#include <inttypes.h>

mels_status mels_reset(mels_workspace *workspace, const mels_clip *clip, mels_error *error) {
    if (!workspace)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the workspace is NULL");
    workspace->phase = MELS_IDLE;
    mels_clip ours;
    MELS_TRY(mels_clip_read(clip, &ours, error));
    MELS_TRY(mels_clip_check_live(&ours, &workspace->plan->settings.config, error));
    MELS_TRY(mels_passes_open(workspace, &ours, error));
    mels_passes_start(workspace, INT64_MAX);
    workspace->unused = (mels_samples){0};
    workspace->phase = MELS_PUSHING;
    return MELS_OK;
}

/* Without a result, what was used and written would be lost. */
static mels_status check_call(const mels_workspace *workspace, const mels_result *result, mels_error *error) {
    if (!workspace)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the workspace is NULL");
    MELS_TRY(mels_sized_check(result, "mels_result", error));
    if (workspace->phase == MELS_IDLE)
        return MELS_FAIL(error, MELS_ERR_STATE, "no stream is open in this workspace: call mels_reset first");
    return MELS_OK;
}

typedef enum frame_kind { INTERMEDIATE, FINAL } frame_kind;

static frame_kind kind_of_pass(const mels_workspace *workspace) {
    return mels_passes_measuring(workspace) ? INTERMEDIATE : FINAL;
}

static mels_status view_of(const mels_workspace *workspace, const mels_output *array, frame_kind kind, mels_view *view,
                           mels_error *error) {
    const mels_settings *settings = &workspace->plan->settings;
    mels_output ours = MELS_INIT(mels_output);
    MELS_TRY(mels_sized_read(&ours, sizeof ours, array, "mels_output", error));
    const int32_t floats = kind == INTERMEDIATE ? settings->intermediate : settings->width * settings->config.stack;
    return mels_view_make(&ours, settings, floats, workspace->channels, view, error);
}

static mels_status check_all(const mels_workspace *workspace, const mels_samples *input, mels_error *error) {
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = mels_samples_check(input, workspace->plan->kernels, workspace->taken, error);
    mels_fpmode_leave(mode);
    return status;
}

mels_status mels_push(mels_workspace *workspace, const void *samples, int64_t count, const mels_output *output,
                      mels_result *result, mels_error *error) {
    MELS_TRY(check_call(workspace, result, error));
    if (workspace->phase != MELS_PUSHING)
        return MELS_FAIL(error, MELS_ERR_STATE, "mels_push cannot follow mels_finish: call mels_reset for a new clip");
    MELS_TRY(mels_samples_given(samples, count, error));
    mels_view view;
    MELS_TRY(view_of(workspace, output, kind_of_pass(workspace), &view, error));
    mels_samples input = {samples, count, workspace->clip.channels, workspace->clip.format};
    /* Checking all of a long buffer again each time that a small output fills would take quadratic time. So the rest of
     * the last push is only checked piece by piece, in case the caller has written over it. */
    const bool resumed = count > 0 && samples == workspace->unused.data && count == workspace->unused.count;
    if (!resumed)
        MELS_TRY(check_all(workspace, &input, error));
    const mels_status status =
        mels_passes_feed(workspace, &input, resumed ? MELS_FEED_CHECK : MELS_FEED_NOW, &view, error);
    workspace->unused = input;
    if (status != MELS_OK && input.count < count)
        workspace->phase = MELS_IDLE;
    MELS_TRY(status);
    mels_passes_report(workspace, (mels_progress){.used = count - input.count, .frames = view.position}, result);
    return MELS_OK;
}

mels_status mels_finish(mels_workspace *workspace, const mels_output *output, mels_result *result, mels_error *error) {
    MELS_TRY(check_call(workspace, result, error));
    if (workspace->phase == MELS_FINALIZING)
        return MELS_FAIL(error, MELS_ERR_STATE,
                         "mels_finish cannot follow mels_finalize: call mels_reset for a new clip");
    mels_view view;
    MELS_TRY(view_of(workspace, output, kind_of_pass(workspace), &view, error));
    workspace->phase = MELS_FINISHING;
    MELS_TRY(mels_passes_finish(workspace, &view, error));
    mels_passes_report(workspace, (mels_progress){.frames = view.position, .done = workspace->complete}, result);
    return MELS_OK;
}

/* Refuses a block that the pass has no place for, and the end of a pass that lacks frames. */
static mels_status check_count(const mels_workspace *workspace, bool fresh_pass, const mels_view *block, int64_t count,
                               mels_error *error) {
    const int64_t total = mels_passes_extent(workspace).framed, given = fresh_pass ? 0 : workspace->refined;
    if (count < 0 || count > (block ? block->capacity : 0))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the count is %" PRId64 ", but the block holds %" PRId64 " frames",
                         count, block ? block->capacity : 0);
    if (block ? given + count > total : given < total)
        return MELS_FAIL(error, MELS_ERR_STATE,
                         "the clip has %" PRId64 " intermediate frames, but this pass is given %" PRId64
                         ": hand back each once, then a NULL block",
                         total, given + count);
    return MELS_OK;
}

mels_status mels_finalize(mels_workspace *workspace, const mels_output *block, int64_t count, const mels_output *output,
                          mels_result *result, mels_error *error) {
    MELS_TRY(check_call(workspace, result, error));
    if (!workspace->plan->settings.finishing_passes)
        return MELS_FAIL(error, MELS_ERR_STATE, "these settings have no clip-wide step, so their frames are final");
    if (workspace->phase == MELS_PUSHING || (workspace->phase == MELS_FINISHING && !workspace->complete))
        return MELS_FAIL(error, MELS_ERR_STATE, "mels_finalize must wait until mels_finish is done");
    mels_view from = {0}, to;
    if (block)
        MELS_TRY(view_of(workspace, block, INTERMEDIATE, &from, error));
    MELS_TRY(view_of(workspace, output, FINAL, &to, error));
    const bool fresh_pass = workspace->complete && mels_passes_measuring(workspace);
    MELS_TRY(check_count(workspace, fresh_pass, block ? &from : NULL, count, error));
    if (fresh_pass)
        mels_passes_next(workspace);
    workspace->phase = MELS_FINALIZING;
    from.capacity = count;
    MELS_TRY(mels_passes_refine(workspace, block ? &from : NULL, &to, error));
    const mels_progress progress = {.used = from.position, .frames = to.position, .done = workspace->complete};
    mels_passes_report(workspace, progress, result);
    return MELS_OK;
}
