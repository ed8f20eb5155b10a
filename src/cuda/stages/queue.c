#include "cuda/stages/queue.h"

#include "cuda/state.h"

mels_gpu_piece *mels_gpu_queue_add(mels_gpu_launch *queue, int64_t blocks) {
    queue->first_block[queue->count + 1] = queue->first_block[queue->count] + (int32_t)blocks;
    return &queue->pieces[queue->count++];
}

static size_t shared_bytes(const mels_gpu_plan *plan, mels_gpu_kernel kernel) {
    switch (kernel) {
    case MELS_GPU_FRAME:
        return sizeof(float) * 2 * MELS_GPU_THREADS;
    case MELS_GPU_SPECTRUM:
        return plan->filterbank.filters && !plan->powers ? mels_gpu_power_bytes(plan) : 0;
    case MELS_GPU_PEAK:
        return sizeof(uint32_t);
    case MELS_GPU_WRITE:
        return sizeof(float) * MELS_GPU_SQUARE * MELS_GPU_SQUARE_PITCH;
    default:
        return 0;
    }
}

mels_status mels_gpu_queue_launch(mels_cuda_workspace *workspace, mels_gpu_launch *queue, mels_gpu_kernel kernel,
                                  mels_error *error) {
    if (queue->count == 0)
        return MELS_OK;
    const dim3 grid = {(unsigned)queue->first_block[queue->count], 1, 1}, block = {MELS_GPU_LANES, MELS_GPU_ROWS, 1};
    void *arguments[] = {queue};
    queue->plan = workspace->plan;
    const mels_status status = MELS_CUDA(cudaLaunchKernel(mels_gpu_kernel_address(kernel), grid, block, arguments,
                                                          shared_bytes(&queue->plan, kernel), workspace->stream));
    queue->count = 0;
    return status;
}
