/* Features from the device to the host. */
#ifndef MELS_CUDA_STAGES_DOWNLOAD_H
#define MELS_CUDA_STAGES_DOWNLOAD_H

#include "cuda/state.h"

/* Takes room for up to `frames` frames of the target, and gives the device memory that they are to be written to. A
 * capacity of 0 means that this side is full. */
mels_view mels_gpu_download_take(mels_cuda_workspace *workspace, const mels_target *target, int32_t channels,
                                 int64_t frames);

/* After the launches that write this side: starts its copy, and delivers the other side, which is used next. */
mels_status mels_gpu_download_turn(mels_cuda_workspace *workspace, mels_error *error);

#endif
