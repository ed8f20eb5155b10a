#include "features/passes.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/fpmode.h"
#include "base/sized.h"
#include "clip/clip.h"

#include <assert.h>
#include <inttypes.h>

/* Input goes to the pipelines in pieces of this many values, which stay in the cache from being checked to being used.
 */
enum { PIECE = 8192 };

mels_status mels_passes_open(mels_workspace *workspace, const mels_clip *clip, mels_error *error) {
    const mels_settings *settings = &workspace->plan->settings;
    mels_ratio ratio;
    workspace->phase = MELS_IDLE;
    workspace->clip = *clip;
    MELS_TRY(mels_clip_settle(&workspace->clip, settings, &ratio, error));
    workspace->channels = settings->config.channel == MELS_CHANNEL_ALL ? workspace->clip.channels : 1;
    return mels_workspace_pick_method(workspace, &ratio, error);
}

void mels_passes_rewind(mels_workspace *workspace) {
    const int32_t channel = workspace->plan->settings.config.channel;
    for (int32_t i = 0; i < workspace->channels; i++)
        workspace->skipped = mels_pipeline_rewind(
            &workspace->pipelines[i], &workspace->methods[0], channel == MELS_CHANNEL_ALL ? i : channel,
            workspace->clip.flags & MELS_CLIP_DECODED, workspace->clip.dither_seed);
    workspace->taken = 0;
    workspace->ended = false;
}

void mels_passes_start(mels_workspace *workspace, int64_t limit) {
    const mels_clip *clip = &workspace->clip;
    const int64_t count = clip->frame_count ? mels_min(clip->frame_count, limit) : limit;
    workspace->end_frame = clip->first_frame + mels_min(count, INT64_MAX - clip->first_frame);
    for (int32_t i = 0; i < workspace->channels; i++) {
        workspace->pipelines[i].signal.level = (mels_level){0};
        mels_post_start(&workspace->pipelines[i].post, clip->first_frame, workspace->end_frame);
    }
    workspace->leveling = workspace->plan->settings.config.level != MELS_LEVEL_NONE;
    mels_passes_rewind(workspace);
    workspace->complete = false;
}

void mels_passes_start_midway(mels_workspace *workspace, const mels_config *signal, int64_t frame, int64_t samples) {
    for (int32_t i = 0; i < workspace->channels; i++) {
        workspace->pipelines[i].signal.config = signal;
        mels_post_start_idle(&workspace->pipelines[i].post, frame);
    }
    mels_passes_rewind(workspace);
    workspace->taken = mels_min(workspace->skipped, samples);
    workspace->leveling = workspace->complete = false;
}

void mels_passes_next(mels_workspace *workspace) {
    assert(workspace->complete && mels_passes_measuring(workspace));
    const mels_fpmode mode = mels_fpmode_enter();
    for (int32_t i = 0; i < workspace->channels; i++)
        mels_post_next_pass(&workspace->pipelines[i].post, workspace->clip.first_frame, workspace->end_frame);
    mels_fpmode_leave(mode);
    workspace->refined = 0;
    workspace->complete = false;
}

bool mels_passes_measuring(const mels_workspace *workspace) {
    return workspace->pipelines->post.pass != MELS_PASS_WRITE;
}

static mels_status check_overflow(mels_workspace *workspace, const mels_pipeline *pipeline, mels_error *error) {
    if (!pipeline->post.overflowed)
        return MELS_OK;
    const mels_config *config = &workspace->plan->settings.config;
    workspace->phase = MELS_IDLE;
    mels_error_set(
        error, MELS_ERR_SAMPLE, 0,
        "the features overflow float32 near frame %" PRId64 " (%.2f s): the samples (whose full scale is 1), "
        "gain or out_scale are too large",
        pipeline->post.out / config->stack_hop, (double)pipeline->post.out * config->hop_length / config->sample_rate);
    mels_error_blame(error, mels_settings_overflow_fault(config));
    return MELS_ERR_SAMPLE;
}

/* Gives each pipeline the same input, and its own channel of the output. */
static mels_status run_pipelines(mels_workspace *workspace, mels_samples *input, bool more, mels_view *output,
                                 mels_error *error) {
    const mels_samples given = *input;
    mels_view channel = {0};
    for (int32_t i = 0; i < workspace->channels; i++) {
        *input = given;
        if (output)
            channel = mels_view_channel(output, i);
        mels_pipeline *pipeline = &workspace->pipelines[i];
        workspace->complete = workspace->leveling ? mels_pipeline_measure_level(pipeline, input)
                                                  : mels_pipeline_run(pipeline, input, more, output ? &channel : NULL);
        MELS_TRY(check_overflow(workspace, pipeline, error));
    }
    if (output)
        output->position = channel.position;
    return MELS_OK;
}

static void advance(mels_workspace *workspace, mels_samples *input, int64_t count) {
    mels_samples_skip(input, count);
    workspace->taken += count;
}

static mels_status feed(mels_workspace *workspace, mels_samples *input, unsigned how, mels_view *output,
                        mels_error *error) {
    advance(workspace, input, mels_clamp(workspace->skipped - workspace->taken, 0, input->count));
    mels_samples piece;
    do {
        piece = *input;
        const int64_t count = piece.count = mels_min(input->count, PIECE / input->channels);
        if (how & MELS_FEED_CHECK)
            MELS_TRY(mels_samples_check(&piece, workspace->plan->kernels, workspace->taken, error));
        const bool more = how & MELS_FEED_MORE || count < input->count;
        MELS_TRY(run_pipelines(workspace, &piece, more, output, error));
        advance(workspace, input, count - piece.count);
        /* Past a range of frames, nothing more needs a look. */
        if (workspace->complete && workspace->clip.frame_count)
            advance(workspace, input, input->count);
    } while (input->count > 0 && piece.count == 0);
    return MELS_OK;
}

mels_status mels_passes_feed(mels_workspace *workspace, mels_samples *input, unsigned how, mels_view *output,
                             mels_error *error) {
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = feed(workspace, input, how, output, error);
    mels_fpmode_leave(mode);
    return status;
}

mels_status mels_passes_finish(mels_workspace *workspace, mels_view *output, mels_error *error) {
    for (int32_t i = 0; i < workspace->channels && !workspace->ended; i++)
        mels_signal_end(&workspace->pipelines[i].signal, workspace->taken);
    workspace->ended = true;
    mels_samples none = {.channels = 1};
    return mels_passes_feed(workspace, &none, MELS_FEED_NOW, output, error);
}

mels_status mels_passes_close_level(mels_workspace *workspace, mels_error *error) {
    MELS_TRY(mels_passes_finish(workspace, NULL, error));
    assert(workspace->leveling && workspace->complete);
    const mels_fpmode mode = mels_fpmode_enter();
    for (int32_t i = 0; i < workspace->channels; i++)
        mels_level_close(&workspace->pipelines[i].signal.level, &workspace->plan->settings.config);
    mels_fpmode_leave(mode);
    workspace->leveling = workspace->complete = false;
    mels_passes_rewind(workspace);
    return MELS_OK;
}

static mels_status refine(mels_workspace *workspace, mels_view *block, mels_view *output, mels_error *error) {
    mels_view from = {0}, to = {0};
    for (int32_t i = 0; i < workspace->channels; i++) {
        mels_pipeline *pipeline = &workspace->pipelines[i];
        to = mels_view_channel(output, i);
        if (block) {
            from = mels_view_channel(block, i);
            mels_pipeline_refine(pipeline, &from, &to);
        } else {
            mels_post_end(&pipeline->post, workspace->refined);
            workspace->complete = mels_post_flush(&pipeline->post, &to);
        }
        MELS_TRY(check_overflow(workspace, pipeline, error));
    }
    output->position = to.position;
    if (block) {
        workspace->refined += from.position - block->position;
        block->position = from.position;
    }
    return MELS_OK;
}

mels_status mels_passes_refine(mels_workspace *workspace, mels_view *block, mels_view *output, mels_error *error) {
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = refine(workspace, block, output, error);
    mels_fpmode_leave(mode);
    return status;
}

mels_extent mels_passes_extent(const mels_workspace *workspace) {
    return mels_settings_extent(&workspace->plan->settings,
                                mels_ratio_length(&workspace->methods[0].ratio, workspace->taken));
}

void mels_passes_report(const mels_workspace *workspace, mels_progress progress, mels_result *result) {
    if (!result)
        return;
    const mels_extent extent = mels_passes_extent(workspace);
    const int64_t written = workspace->pipelines->post.stacker.row - workspace->clip.first_frame;
    mels_result ours = mels_clip_result(&workspace->clip, &extent, written, workspace->ended);
    ours.used = progress.used;
    ours.frames = progress.frames;
    ours.warnings |= progress.warnings;
    ours.done = progress.done;
    mels_sized_write(result, &ours, sizeof ours);
}
