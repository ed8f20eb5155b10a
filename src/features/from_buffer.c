/* A whole clip from a buffer. Clip-wide steps finish in the output itself where it can hold the intermediate frames,
 * or else in the workspace; for a clip too long for that, they run over the samples again. */
#include "base/error.h"
#include "clip/clip.h"
#include "features/whole.h"

/* Lays the intermediate frames over the final ones that they will become; false if they do not fit. A frame is never
 * written before it has been read, since the last stage only lags. */
static bool overlay(const mels_whole *whole, const mels_extent *extent, mels_view *held) {
    const mels_settings *settings = &whole->workspace->plan->settings;
    const int32_t stack = settings->config.stack;
    *held = whole->target.view;
    held->capacity = extent->framed;
    held->frame_stride /= stack;
    const bool evenly_spaced =
        stack == 1 || whole->target.view.frame_stride == held->bin_stride * settings->width * stack;
    const bool side_by_side = settings->config.stack_hop == stack && !settings->config.stack_left;
    return evenly_spaced && side_by_side && settings->intermediate <= settings->width &&
           extent->framed <= extent->frames * stack && extent->frames <= whole->target.view.capacity;
}

/* Lays them in the workspace, bin by bin as tiles are; false if they do not fit. */
static bool hold(const mels_workspace *workspace, const mels_extent *extent, mels_view *held) {
    const int64_t row = mels_row_stride(extent->framed), bins = workspace->plan->settings.intermediate;
    if (row > workspace->held_floats / (bins * workspace->channels))
        return false;
    *held = (mels_view){workspace->held, extent->framed, 1, row, row * bins, 0};
    return true;
}

static mels_status run_once(mels_whole *whole, mels_samples input, mels_view held, mels_error *error) {
    mels_workspace *workspace = whole->workspace;
    mels_pipeline_borrow(workspace->pipelines, &input);
    MELS_TRY(mels_passes_feed(workspace, &input, MELS_FEED_CLIP, &held, error));
    MELS_TRY(mels_whole_finish_held(whole, &held, error));
    held.capacity = held.position;
    while (mels_passes_measuring(workspace)) {
        mels_passes_next(workspace);
        held.position = 0;
        MELS_TRY(mels_whole_refine(whole, &held, error));
        MELS_TRY(mels_whole_refine(whole, NULL, error));
    }
    return MELS_OK;
}

static mels_status run_each_pass(mels_whole *whole, mels_samples input, mels_error *error) {
    for (;;) {
        mels_pipeline_borrow(whole->workspace->pipelines, &input);
        MELS_TRY(mels_whole_feed(whole, input, error));
        MELS_TRY(mels_whole_finish(whole, error));
        if (!mels_passes_measuring(whole->workspace))
            return MELS_OK;
        mels_passes_next(whole->workspace);
        mels_passes_rewind(whole->workspace);
    }
}

mels_status mels_transform(mels_workspace *workspace, const mels_clip *clip, const void *samples, int64_t count,
                           const mels_output *output, mels_result *result, mels_error *error) {
    if (!workspace)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the workspace is NULL");
    mels_clip ours;
    mels_whole whole;
    MELS_TRY(mels_clip_read(clip, &ours, error));
    MELS_TRY(mels_samples_given(samples, count, error));
    MELS_TRY(mels_whole_open(&whole, workspace, &ours, output, error));
    const mels_extent extent =
        mels_settings_extent(&workspace->plan->settings, mels_ratio_length(&workspace->methods[0].ratio, count));
    MELS_TRY(mels_target_check_fit(&whole.target, &workspace->clip, extent.frames, error));
    const mels_samples input = {samples, count, workspace->clip.channels, workspace->clip.format};
    if (workspace->leveling) {
        mels_samples measured = input;
        MELS_TRY(mels_passes_feed(workspace, &measured, MELS_FEED_CLIP, NULL, error));
        MELS_TRY(mels_passes_close_level(workspace, error));
    }
    mels_view held;
    if (mels_passes_measuring(workspace) && (overlay(&whole, &extent, &held) || hold(workspace, &extent, &held)))
        MELS_TRY(run_once(&whole, input, held, error));
    else
        MELS_TRY(run_each_pass(&whole, input, error));
    return mels_whole_close(&whole, 0, result, error);
}
