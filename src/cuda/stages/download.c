#include "cuda/stages/download.h"

#include <string.h>

static int64_t frame_floats(const mels_settings *settings) {
    return (int64_t)settings->width * settings->config.stack;
}

mels_view mels_gpu_download_take(mels_cuda_workspace *workspace, const mels_target *target, int32_t channels,
                                 int64_t frames) {
    mels_gpu_staging *download = &workspace->download;
    mels_gpu_deliveries *deliveries = &workspace->deliveries[download->side];
    const int64_t floats = frame_floats(&workspace->settings), per_bin = workspace->settings.floats_per_bin;
    frames = mels_min(frames, (download->floats - download->used) / (channels * floats));
    if (frames == 0 || deliveries->count == MELS_GPU_DELIVERIES)
        return (mels_view){0};
    /* In the target's order, so that the host copies whole lines. */
    const bool by_bin = target->view.frame_stride == per_bin;
    mels_view staged = {.data = download->pinned[download->side] + download->used,
                        .capacity = frames,
                        .frame_stride = by_bin ? per_bin : floats,
                        .bin_stride = by_bin ? frames * per_bin : per_bin,
                        .channel_stride = frames * floats};
    deliveries->list[deliveries->count++] = (mels_gpu_delivery){*target, staged, channels};
    staged.data = download->device[download->side] + download->used;
    download->used += channels * frames * floats;
    return staged;
}

/* `count` bins, `from_step` and `to_step` floats apart. */
static void copy_line(const float *from, int64_t from_step, float *to, int64_t to_step, int64_t count,
                      int64_t per_bin) {
    if (from_step == per_bin && to_step == per_bin) {
        memcpy(to, from, (size_t)(count * per_bin) * sizeof(float));
        return;
    }
    for (int64_t i = 0; i < count; i++)
        for (int64_t part = 0; part < per_bin; part++)
            to[i * to_step + part] = from[i * from_step + part];
}

static void copy_frames(const mels_settings *settings, mels_view from, mels_view to, int64_t frames) {
    const int64_t per_bin = settings->floats_per_bin, bins = frame_floats(settings) / per_bin;
    const float *source = mels_view_frame(&from);
    float *place = mels_view_frame(&to);
    if (from.frame_stride == per_bin)
        for (int64_t bin = 0; bin < bins; bin++)
            copy_line(source + bin * from.bin_stride, per_bin, place + bin * to.bin_stride, to.frame_stride, frames,
                      per_bin);
    else
        for (int64_t frame = 0; frame < frames; frame++)
            copy_line(source + frame * from.frame_stride, per_bin, place + frame * to.frame_stride, to.bin_stride, bins,
                      per_bin);
}

static mels_status deliver(const mels_settings *settings, mels_gpu_delivery *delivery, mels_error *error) {
    mels_view *from = &delivery->staged, *to = &delivery->target.view;
    if (delivery->target.drain)
        to->position = 0;
    while (mels_view_room(from) > 0) {
        const int64_t frames = mels_min(mels_view_room(from), mels_view_room(to));
        for (int32_t channel = 0; channel < delivery->channels; channel++)
            copy_frames(settings, mels_view_channel(from, channel), mels_view_channel(to, channel), frames);
        from->position += frames;
        MELS_TRY(mels_target_drain(&delivery->target, frames, error));
    }
    return MELS_OK;
}

static mels_status start_copy(const mels_gpu_staging *download, cudaStream_t stream, mels_error *error) {
    const int side = download->side;
    MELS_TRY(MELS_CUDA(cudaEventRecord(download->filled[side], stream)));
    MELS_TRY(MELS_CUDA(cudaStreamWaitEvent(download->stream, download->filled[side], 0)));
    MELS_TRY(
        MELS_CUDA(cudaMemcpyAsync(download->pinned[side], download->device[side],
                                  (size_t)download->used * sizeof(float), cudaMemcpyDeviceToHost, download->stream)));
    return MELS_CUDA(cudaEventRecord(download->emptied[side], download->stream));
}

mels_status mels_gpu_download_turn(mels_cuda_workspace *workspace, mels_error *error) {
    mels_gpu_staging *download = &workspace->download;
    if (download->used > 0)
        MELS_TRY(start_copy(download, workspace->stream, error));
    download->side ^= 1;
    download->used = 0;
    mels_gpu_deliveries *deliveries = &workspace->deliveries[download->side];
    if (deliveries->count > 0)
        MELS_TRY(MELS_CUDA(cudaEventSynchronize(download->emptied[download->side])));
    for (int32_t i = 0; i < deliveries->count; i++)
        MELS_TRY(deliver(&workspace->settings, &deliveries->list[i], error));
    deliveries->count = 0;
    return MELS_OK;
}
