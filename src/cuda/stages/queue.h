/* Gathers pieces of work for one launch, so that many clips cost no more launches than one. */
#ifndef MELS_CUDA_STAGES_QUEUE_H
#define MELS_CUDA_STAGES_QUEUE_H

#include "cuda/launch.h"
#include "melstream_cuda.h"

static inline bool mels_gpu_queue_full(const mels_gpu_launch *queue) {
    return queue->count == MELS_GPU_PIECES;
}

/* The place for one more piece, of at least one block, in a queue that is not full. */
mels_gpu_piece *mels_gpu_queue_add(mels_gpu_launch *queue, int64_t blocks);

/* Launches the kernel on the pieces, if there are any, and empties the queue. */
mels_status mels_gpu_queue_launch(mels_cuda_workspace *workspace, mels_gpu_launch *queue, mels_gpu_kernel kernel,
                                  mels_error *error);

#endif
