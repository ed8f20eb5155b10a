#include "cuda/stages/runs.h"

#include "base/fpmode.h"
#include "cuda/stages/queue.h"
#include "cuda/stages/upload.h"

#include <string.h>

/* Keeps a run's arithmetic within 32 bits. */
enum { LONGEST_RUN = 1 << 24 };

static int32_t input_channel(const mels_cuda_workspace *workspace, int32_t channel) {
    const int32_t setting = workspace->settings.config.channel;
    return setting == MELS_CHANNEL_ALL ? channel : setting;
}

mels_gpu_source mels_gpu_clip_source(const mels_cuda_workspace *workspace, const mels_gpu_clip *clip, int32_t channel) {
    return (mels_gpu_source){.data = clip->samples.data,
                             .length = clip->samples.count,
                             .channels = (int16_t)clip->samples.channels,
                             .channel = (int16_t)(clip->samples.channels == 1 ? 0 : input_channel(workspace, channel)),
                             .format = (int16_t)clip->samples.format};
}

static mels_samples part_of(const mels_gpu_clip *clip, mels_gpu_span span) {
    mels_samples part = clip->samples;
    mels_samples_skip(&part, span.first);
    part.count = span.end - span.first;
    return part;
}

mels_status mels_gpu_clip_check(const mels_cuda_workspace *workspace, mels_gpu_clip *clip, int64_t end,
                                mels_error *error) {
    if (end <= clip->checked)
        return MELS_OK;
    const mels_samples part = part_of(clip, (mels_gpu_span){clip->checked, end});
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = mels_samples_check(&part, workspace->host_kernels, clip->checked, error);
    mels_fpmode_leave(mode);
    clip->checked = end;
    return status;
}

/* The copy into pinned memory mixes on the way, so that only one channel crosses the bus. */
static mels_status upload(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int32_t channel, mels_gpu_span span,
                          mels_gpu_source *source, mels_error *error) {
    const int64_t count = span.end - span.first;
    const bool integers =
        clip->place == MELS_GPU_ON_HOST && clip->samples.channels == 1 && clip->samples.format == MELS_S16;
    void *pinned = NULL;
    *source = (mels_gpu_source){
        .origin = span.first, .length = clip->samples.count, .channels = 1, .format = integers ? MELS_S16 : MELS_F32};
    MELS_TRY(
        mels_gpu_upload_take(&workspace->upload, integers ? (count + 1) / 2 : count, &pinned, &source->data, error));
    if (clip->place == MELS_GPU_IN_RING)
        return mels_gpu_ring_copy(&workspace->ring, channel, span.first, count, pinned, error);
    if (clip->clip.first_frame)
        clip->checked = mels_max(clip->checked, span.first);
    MELS_TRY(mels_gpu_clip_check(workspace, clip, span.end, error));
    const mels_samples part = part_of(clip, span);
    const mels_fpmode mode = mels_fpmode_enter();
    if (integers)
        memcpy(pinned, part.data, (size_t)count * sizeof(int16_t));
    else
        mels_samples_mix(&part, workspace->host_kernels, input_channel(workspace, channel), count, pinned);
    mels_fpmode_leave(mode);
    return MELS_OK;
}

static mels_status fetch_filter(mels_cuda_workspace *workspace, const mels_ratio *ratio, mels_polyphase *filter,
                                mels_error *error) {
    *filter = (mels_polyphase){.up = 1, .down = 1};
    if (ratio->up == ratio->down)
        return MELS_OK;
    if (!mels_gpu_filter_find(&workspace->filters, ratio)) {
        MELS_TRY(mels_gpu_runs_flush(workspace, error));
        MELS_TRY(mels_gpu_filter_send(&workspace->filters, ratio, workspace->stream, error));
    }
    *filter = *mels_gpu_filter_find(&workspace->filters, ratio);
    return MELS_OK;
}

/* The most outputs whose inputs fit the upload's room. */
static int64_t outputs_for_room(const mels_cuda_workspace *workspace, const mels_polyphase *filter) {
    const int64_t spare = mels_gpu_upload_room(&workspace->upload) - filter->taps - 4;
    return spare < 0 ? 0 : 1 + mels_scale_down(spare, filter->up, filter->down);
}

static mels_gpu_span inputs_of(const mels_gpu_run *run, int64_t length) {
    const mels_polyphase *filter = &run->filter;
    const int64_t first = run->position - filter->behind;
    const int64_t advance = (run->phase + (int64_t)(run->count - 1) * filter->down) / filter->up;
    return mels_gpu_span_folded((mels_gpu_span){first, first + advance + mels_max(filter->taps, 1)}, length);
}

mels_status mels_gpu_runs_add(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int32_t channel, mels_gpu_span span,
                              float *out, mels_error *error) {
    mels_gpu_run run = {.mirrors = clip->ratio.resampler == MELS_RESAMPLER_FFMPEG};
    MELS_TRY(fetch_filter(workspace, &clip->ratio, &run.filter, error));
    const bool uploads = clip->place != MELS_GPU_ON_DEVICE;
    for (int64_t first = span.first; first < span.end; first += run.count) {
        if (mels_gpu_queue_full(&workspace->runs) || (uploads && outputs_for_room(workspace, &run.filter) == 0))
            MELS_TRY(mels_gpu_runs_flush(workspace, error));
        const int64_t most = uploads ? outputs_for_room(workspace, &run.filter) : LONGEST_RUN;
        run.count = (int32_t)mels_min(mels_min(span.end - first, most), LONGEST_RUN);
        run.position = mels_scale_down(first, run.filter.down, run.filter.up);
        run.column = (int32_t)(first % run.filter.up);
        run.phase = (int32_t)((int64_t)run.column * run.filter.down % run.filter.up);
        run.out = out + (first - span.first);
        if (uploads)
            MELS_TRY(upload(workspace, clip, channel, inputs_of(&run, clip->samples.count), &run.input, error));
        else
            run.input = mels_gpu_clip_source(workspace, clip, channel);
        mels_gpu_queue_add(&workspace->runs, mels_ceil_div(run.count, MELS_GPU_RUN_SAMPLES))->run = run;
    }
    return MELS_OK;
}

mels_status mels_gpu_runs_flush(mels_cuda_workspace *workspace, mels_error *error) {
    MELS_TRY(mels_gpu_upload_send(&workspace->upload, workspace->stream, error));
    MELS_TRY(mels_gpu_queue_launch(workspace, &workspace->runs, MELS_GPU_RESAMPLE, error));
    return mels_gpu_upload_turn(&workspace->upload, workspace->stream, error);
}
