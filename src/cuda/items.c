#include "cuda/items.h"

#include "base/sized.h"
#include "clip/clip.h"
#include "cuda/clip.h"
#include "cuda/stages/runs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void mels_gpu_name_item(size_t index, mels_error *error) {
    char name[32];
    snprintf(name, sizeof name, "item %zu", index);
    mels_error_prefix(error, name);
}

/* A pointer of the wrong kind would crash the host, or leave the device unusable for the rest of the process. */
static mels_status check_pointer(const mels_cuda_workspace *workspace, const void *pointer, size_t alignment,
                                 bool on_device, const char *name, mels_error *error) {
    struct cudaPointerAttributes attributes;
    if ((uintptr_t)pointer % alignment)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the address of the %s is not a multiple of %zu", name, alignment);
    MELS_TRY(MELS_CUDA(cudaPointerGetAttributes(&attributes, pointer)));
    if (attributes.type == cudaMemoryTypeManaged || (attributes.type != cudaMemoryTypeDevice && !on_device))
        return MELS_OK;
    if (attributes.type != cudaMemoryTypeDevice)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the %s must be in device memory, not the host's", name);
    if (!on_device)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the %s must be in host memory, not the device's", name);
    if (attributes.device != workspace->device)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the %s must be on the workspace's device, %d, not on device %d",
                         name, workspace->device, attributes.device);
    return MELS_OK;
}

static mels_status read_clip(const mels_cuda_workspace *workspace, const mels_clip *theirs, mels_gpu_clip *clip,
                             mels_error *error) {
    MELS_TRY(mels_clip_read(theirs, &clip->clip, error));
    MELS_TRY(mels_clip_settle(&clip->clip, &workspace->settings, &clip->ratio, error));
    clip->channels = workspace->settings.config.channel == MELS_CHANNEL_ALL ? clip->clip.channels : 1;
    clip->samples = (mels_samples){.channels = clip->clip.channels, .format = clip->clip.format};
    return MELS_OK;
}

static bool converts_on_host(const mels_ratio *ratio) {
    return mels_uses_libsamplerate(ratio->resampler) && ratio->up != ratio->down;
}

/* An output of samples, as frames of one float. */
static mels_status read_sample_target(const mels_output *output, mels_gpu_clip *clip, mels_error *error) {
    const mels_settings single = {.config.stack = 1, .width = 1, .floats_per_bin = 1};
    MELS_TRY(mels_target_read(output, &single, clip->channels, &clip->target, error));
    const mels_view *view = &clip->target.view;
    if (view->capacity > 1 && view->frame_stride != 1)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "resampled samples lie side by side, so frame_stride must be 1");
    if (view->capacity < clip->length)
        return MELS_FAIL(error, MELS_ERR_CAPACITY, "the output holds %" PRId64 " samples, but the clip gives %" PRId64,
                         view->capacity, clip->length);
    return MELS_OK;
}

static mels_status read_item(const mels_cuda_workspace *workspace, mels_gpu_task task, const mels_cuda_item *theirs,
                             mels_gpu_clip *clip, mels_result **result, mels_error *error) {
    mels_cuda_item item = MELS_INIT(mels_cuda_item);
    MELS_TRY(mels_sized_read(&item, sizeof item, theirs, "mels_cuda_item", error));
    *result = item.result;
    *clip = (mels_gpu_clip){.place = task == MELS_GPU_TRANSFORM_HOST ? MELS_GPU_ON_HOST : MELS_GPU_ON_DEVICE};
    MELS_TRY(read_clip(workspace, item.clip, clip, error));
    MELS_TRY(mels_samples_given(item.samples, item.count, error));
    clip->samples.data = item.samples;
    clip->samples.count = item.count;
    clip->length = mels_ratio_length(&clip->ratio, item.count);
    if (task == MELS_GPU_RESAMPLE_DEVICE)
        return read_sample_target(item.output, clip, error);
    MELS_TRY(mels_target_read(item.output, &workspace->settings, clip->channels, &clip->target, error));
    return mels_target_check_fit(&clip->target, &clip->clip,
                                 mels_settings_extent(&workspace->settings, clip->length).frames, error);
}

static mels_status check_places(const mels_cuda_workspace *workspace, const mels_gpu_clip *clip, mels_error *error) {
    const bool on_device = clip->place == MELS_GPU_ON_DEVICE;
    if (on_device && clip->target.drain)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "an output on the device cannot have a drain");
    if (on_device && converts_on_host(&clip->ratio))
        return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                         "libsamplerate runs on the host, and these samples are on the device: choose the resampler "
                         "sinc, hq or ffmpeg, or pass samples in host memory");
    const size_t sample_bytes = clip->samples.format == MELS_S16 ? sizeof(int16_t) : sizeof(float);
    if (clip->samples.count > 0)
        MELS_TRY(check_pointer(workspace, clip->samples.data, sample_bytes, on_device, "samples", error));
    if (clip->target.view.capacity > 0)
        MELS_TRY(check_pointer(workspace, clip->target.view.data, sizeof(float), on_device, "output", error));
    return MELS_OK;
}

static mels_status run_through_ring(mels_cuda_workspace *workspace, mels_gpu_clip *clip, const mels_cuda_reader *reader,
                                    mels_result *result, mels_error *error) {
    const mels_ratio same = {clip->ratio.resampler, 1, 1};
    const bool converts = converts_on_host(&clip->ratio);
    mels_gpu_ring_open(&workspace->ring, reader, &clip->clip, workspace->settings.config.channel,
                       converts ? clip->ratio : same);
    clip->place = MELS_GPU_IN_RING;
    clip->ratio = converts ? same : clip->ratio;
    const mels_status status = mels_gpu_clip_run(workspace, clip, result, error);
    mels_gpu_ring_close(&workspace->ring);
    return status;
}

static mels_status read_array(void *user, void *samples, int64_t capacity, int64_t *count, mels_error *error) {
    mels_samples *array = user;
    const char *from = array->data;
    (void)error;
    *count = mels_min(capacity, array->count);
    mels_samples_skip(array, *count);
    if (*count > 0)
        memcpy(samples, from, (size_t)((const char *)array->data - from));
    return MELS_OK;
}

static mels_status resample(mels_cuda_workspace *workspace, mels_gpu_clip *clip, mels_result *result,
                            mels_error *error) {
    for (int32_t channel = 0; channel < clip->channels && clip->length > 0; channel++)
        MELS_TRY(mels_gpu_runs_add(workspace, clip, channel, (mels_gpu_span){0, clip->length},
                                   mels_view_channel(&clip->target.view, channel).data, error));
    const mels_result ours = {.size = sizeof ours,
                              .used = clip->samples.count,
                              .frames = clip->length,
                              .real_frames = clip->length,
                              .done = 1};
    mels_sized_write(result, &ours, sizeof ours);
    return MELS_OK;
}

static mels_status take_item(mels_cuda_workspace *workspace, mels_gpu_task task, const mels_cuda_item *item,
                             size_t index, bool queues, mels_error *error) {
    mels_gpu_clip clip;
    mels_result *result = NULL;
    MELS_TRY(read_item(workspace, task, item, &clip, &result, error));
    if (!queues)
        return check_places(workspace, &clip, error);
    clip.item = (uint32_t)index;
    if (task == MELS_GPU_RESAMPLE_DEVICE)
        return resample(workspace, &clip, result, error);
    if (!converts_on_host(&clip.ratio))
        return mels_gpu_clip_run(workspace, &clip, result, error);
    mels_samples array = clip.samples;
    const mels_cuda_reader reader = {.size = sizeof reader, .read = read_array, .user = &array};
    return run_through_ring(workspace, &clip, &reader, result, error);
}

mels_status mels_gpu_items_queue(mels_cuda_workspace *workspace, mels_gpu_task task, const mels_cuda_item *items,
                                 size_t count, mels_error *error) {
    if (count > 0)
        MELS_TRY(mels_sized_check(items, "mels_cuda_item", error));
    if (count >= UINT32_MAX)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "a batch has %zu items, but must have fewer than 2^32", count);
    for (int queues = 0; queues < 2; queues++)
        for (size_t i = 0; i < count; i++) {
            /* The caller's items may be of another release, and so of another size. */
            const mels_cuda_item *item = (const mels_cuda_item *)((const char *)items + i * items->size);
            const mels_status status = take_item(workspace, task, item, i, queues, error);
            /* The device and drains work behind, so their failures are not this item's. */
            if (status != MELS_OK && count > 1 && status != MELS_ERR_DEVICE && status != MELS_ERR_CANCELLED)
                mels_gpu_name_item(i, error);
            MELS_TRY(status);
        }
    return MELS_OK;
}

mels_status mels_gpu_reader_queue(mels_cuda_workspace *workspace, const mels_clip *clip, const mels_cuda_reader *reader,
                                  const mels_output *output, mels_result *result, mels_error *error) {
    mels_cuda_reader ours = MELS_INIT(mels_cuda_reader);
    mels_gpu_clip read = {.place = MELS_GPU_IN_RING};
    MELS_TRY(mels_sized_read(&ours, sizeof ours, reader, "mels_cuda_reader", error));
    if (!ours.read)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the reader's function is NULL");
    MELS_TRY(read_clip(workspace, clip, &read, error));
    MELS_TRY(mels_target_read(output, &workspace->settings, read.channels, &read.target, error));
    MELS_TRY(check_places(workspace, &read, error));
    return run_through_ring(workspace, &read, &ours, result, error);
}
