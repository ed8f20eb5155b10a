#include "features/whole.h"

#include "base/error.h"
#include "clip/clip.h"

mels_status mels_whole_open(mels_whole *whole, mels_workspace *workspace, const mels_clip *clip,
                            const mels_output *output, mels_error *error) {
    *whole = (mels_whole){.workspace = workspace};
    MELS_TRY(mels_passes_open(workspace, clip, error));
    MELS_TRY(mels_target_read(output, &workspace->plan->settings, workspace->channels, &whole->target, error));
    mels_passes_start(workspace, mels_target_limit(&whole->target));
    return MELS_OK;
}

static mels_status drain(mels_whole *whole, mels_error *error) {
    if (!whole->target.drain)
        return MELS_OK;
    MELS_TRY(mels_target_drain(&whole->target, whole->target.view.position, error));
    whole->drained += whole->target.view.position;
    whole->target.view.position = 0;
    return MELS_OK;
}

static mels_status drain_if_full(mels_whole *whole, mels_error *error) {
    return mels_view_room(&whole->target.view) == 0 ? drain(whole, error) : MELS_OK;
}

/* A pass that measures has nothing for the caller. */
static mels_view *view_of(mels_whole *whole) {
    return mels_passes_measuring(whole->workspace) ? NULL : &whole->target.view;
}

mels_status mels_whole_feed(mels_whole *whole, mels_samples input, mels_error *error) {
    while (input.count > 0) {
        MELS_TRY(drain_if_full(whole, error));
        MELS_TRY(mels_passes_feed(whole->workspace, &input, MELS_FEED_CLIP, view_of(whole), error));
    }
    return MELS_OK;
}

mels_status mels_whole_finish(mels_whole *whole, mels_error *error) {
    do {
        MELS_TRY(drain_if_full(whole, error));
        MELS_TRY(mels_passes_finish(whole->workspace, view_of(whole), error));
    } while (!whole->workspace->complete);
    return MELS_OK;
}

mels_status mels_whole_finish_held(mels_whole *whole, mels_view *held, mels_error *error) {
    for (int32_t i = 0; i < whole->workspace->channels; i++)
        whole->workspace->pipelines[i].omits_padding = true;
    return mels_passes_finish(whole->workspace, held, error);
}

static mels_status refine(mels_whole *whole, mels_view *block, mels_error *error) {
    while (block ? mels_view_room(block) > 0 : !whole->workspace->complete) {
        MELS_TRY(drain_if_full(whole, error));
        MELS_TRY(mels_passes_refine(whole->workspace, block, &whole->target.view, error));
    }
    return MELS_OK;
}

mels_status mels_whole_refine(mels_whole *whole, mels_view *block, mels_error *error) {
    if (!block)
        MELS_TRY(refine(whole, &(mels_view){.capacity = whole->workspace->pipelines->omitted}, error));
    return refine(whole, block, error);
}

mels_status mels_whole_close(mels_whole *whole, uint32_t warnings, mels_result *result, mels_error *error) {
    const mels_extent extent = mels_passes_extent(whole->workspace);
    MELS_TRY(mels_target_check_fit(&whole->target, &whole->workspace->clip, extent.frames, error));
    MELS_TRY(drain(whole, error));
    const int64_t frames = whole->drained + whole->target.view.position;
    if (mels_clip_in_range(&whole->workspace->clip, extent.real) > frames)
        warnings |= MELS_WARN_CUT;
    const mels_progress progress = {
        .used = whole->workspace->taken, .frames = frames, .warnings = warnings, .done = true};
    mels_passes_report(whole->workspace, progress, result);
    return MELS_OK;
}
