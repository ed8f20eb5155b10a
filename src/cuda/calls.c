/* The public calls that do work: their order on the device, and what is left of it after a failure. */
#include "cuda/items.h"
#include "cuda/stages/download.h"
#include "cuda/stages/round.h"
#include "cuda/stages/runs.h"

#include <inttypes.h>

static mels_status enter(const mels_cuda_workspace *workspace, mels_gpu_visit *visit, mels_error *error) {
    if (!workspace)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the workspace is NULL");
    return mels_gpu_enter(workspace->device, visit, error);
}

/* Work goes to `stream` from here on, after all the workspace's earlier work. */
static mels_status begin(mels_cuda_workspace *workspace, cudaStream_t stream, int fault, mels_error *error) {
    workspace->stream = stream;
    workspace->plan.fault = workspace->faults + fault;
    return MELS_CUDA(cudaStreamWaitEvent(stream, workspace->done, 0));
}

static mels_status launch_the_rest(mels_cuda_workspace *workspace, mels_error *error) {
    MELS_TRY(mels_gpu_round_flush(workspace, error));
    MELS_TRY(mels_gpu_runs_flush(workspace, error));
    return MELS_CUDA(cudaEventRecord(workspace->done, workspace->stream));
}

/* After a failure nothing that was launched may still be using the buffers when the next call fills them. */
static mels_status settle(mels_cuda_workspace *workspace, mels_status status, mels_error *error) {
    if (status == MELS_OK)
        return status;
    mels_gpu_round_abandon(workspace);
    MELS_KEEP_FIRST(MELS_CUDA(cudaStreamSynchronize(workspace->upload.stream)));
    MELS_KEEP_FIRST(MELS_CUDA(cudaStreamSynchronize(workspace->stream)));
    MELS_KEEP_FIRST(MELS_CUDA(cudaStreamSynchronize(workspace->download.stream)));
    return status;
}

static mels_status refuse_capture(cudaStream_t stream, mels_error *error) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    MELS_TRY(MELS_CUDA(cudaStreamIsCapturing(stream, &capture)));
    if (capture == cudaStreamCaptureStatusNone)
        return MELS_OK;
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                     "the stream is being captured into a graph, whose replay would share the workspace unordered");
}

static mels_status on_device(mels_cuda_workspace *workspace, mels_gpu_task task, const mels_cuda_item *items,
                             size_t count, cudaStream_t stream, mels_error *error) {
    mels_gpu_visit visit = {0};
    MELS_TRY(enter(workspace, &visit, error));
    mels_status status = refuse_capture(stream, error);
    if (status != MELS_OK)
        return mels_gpu_leave(&visit, status, error);
    status = begin(workspace, stream, MELS_GPU_DEVICE_FAULT, error);
    if (status == MELS_OK)
        status = mels_gpu_items_queue(workspace, task, items, count, error);
    if (status == MELS_OK)
        status = launch_the_rest(workspace, error);
    return mels_gpu_leave(&visit, settle(workspace, status, error), error);
}

mels_status mels_cuda_transform_device(mels_cuda_workspace *workspace, const mels_cuda_item *items, size_t count,
                                       void *stream, mels_error *error) {
    return on_device(workspace, MELS_GPU_TRANSFORM_DEVICE, items, count, stream, error);
}

mels_status mels_cuda_resample_device(mels_cuda_workspace *workspace, const mels_cuda_item *items, size_t count,
                                      void *stream, mels_error *error) {
    return on_device(workspace, MELS_GPU_RESAMPLE_DEVICE, items, count, stream, error);
}

static mels_status clear_fault(const mels_cuda_workspace *workspace, mels_error *error) {
    return MELS_CUDA(cudaMemsetAsync(workspace->plan.fault, 0, sizeof(uint32_t), workspace->stream));
}

/* Waits for the stream. `*item` is 1 more than the last item that wrote a feature that is not finite, or 0. */
static mels_status read_fault(const mels_cuda_workspace *workspace, uint32_t *item, mels_error *error) {
    MELS_TRY(MELS_CUDA(cudaMemcpyAsync(workspace->fault_seen, workspace->plan.fault, sizeof *item,
                                       cudaMemcpyDeviceToHost, workspace->stream)));
    MELS_TRY(MELS_CUDA(cudaStreamSynchronize(workspace->stream)));
    *item = *workspace->fault_seen;
    return MELS_OK;
}

static mels_status wait_for_device(mels_cuda_workspace *workspace, mels_error *error) {
    uint32_t item = 0;
    MELS_TRY(begin(workspace, workspace->own_stream, MELS_GPU_DEVICE_FAULT, error));
    MELS_TRY(read_fault(workspace, &item, error));
    if (!item)
        return MELS_OK;
    MELS_TRY(clear_fault(workspace, error));
    return MELS_FAIL(error, MELS_ERR_SAMPLE,
                     "item %" PRIu32
                     " of a batch gave features that are not finite: a sample is NaN or infinite, or the "
                     "samples (whose full scale is 1), gain or out_scale are too large",
                     item - 1);
}

mels_status mels_cuda_wait(mels_cuda_workspace *workspace, mels_error *error) {
    mels_gpu_visit visit = {0};
    MELS_TRY(enter(workspace, &visit, error));
    return mels_gpu_leave(&visit, settle(workspace, wait_for_device(workspace, error), error), error);
}

static mels_status begin_on_host(mels_cuda_workspace *workspace, mels_error *error) {
    MELS_TRY(begin(workspace, workspace->own_stream, MELS_GPU_HOST_FAULT, error));
    return clear_fault(workspace, error);
}

static mels_status end_on_host(mels_cuda_workspace *workspace, size_t count, mels_error *error) {
    uint32_t item = 0;
    MELS_TRY(launch_the_rest(workspace, error));
    MELS_TRY(read_fault(workspace, &item, error));
    if (!item)
        return mels_gpu_download_turn(workspace, error);
    mels_error_set(
        error, MELS_ERR_SAMPLE, 0,
        "the features overflow float32: the samples (whose full scale is 1), gain or out_scale are too large");
    mels_error_blame(error, mels_settings_overflow_fault(&workspace->settings.config));
    if (count > 1)
        mels_gpu_name_item(item - 1, error);
    return MELS_ERR_SAMPLE;
}

mels_status mels_cuda_transform_host(mels_cuda_workspace *workspace, const mels_cuda_item *items, size_t count,
                                     mels_error *error) {
    mels_gpu_visit visit = {0};
    MELS_TRY(enter(workspace, &visit, error));
    mels_status status = begin_on_host(workspace, error);
    if (status == MELS_OK)
        status = mels_gpu_items_queue(workspace, MELS_GPU_TRANSFORM_HOST, items, count, error);
    if (status == MELS_OK)
        status = end_on_host(workspace, count, error);
    return mels_gpu_leave(&visit, settle(workspace, status, error), error);
}

mels_status mels_cuda_transform_reader(mels_cuda_workspace *workspace, const mels_clip *clip,
                                       const mels_cuda_reader *reader, const mels_output *output, mels_result *result,
                                       mels_error *error) {
    mels_gpu_visit visit = {0};
    MELS_TRY(enter(workspace, &visit, error));
    mels_status status = begin_on_host(workspace, error);
    if (status == MELS_OK)
        status = mels_gpu_reader_queue(workspace, clip, reader, output, result, error);
    if (status == MELS_OK)
        status = end_on_host(workspace, 1, error);
    return mels_gpu_leave(&visit, settle(workspace, status, error), error);
}
