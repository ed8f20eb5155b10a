/* The tile: windowed frames, one batch of FFTs, and their bands. */
#ifndef MELS_CUDA_STAGES_TILE_H
#define MELS_CUDA_STAGES_TILE_H

#include "cuda/state.h"

/* Queues a span of one channel's frames, whose bands go to the next rows of `held`. */
mels_status mels_gpu_tile_add(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int32_t channel,
                              mels_gpu_span frames, mels_error *error);
mels_status mels_gpu_tile_flush(mels_cuda_workspace *workspace, mels_error *error);

/* Transforms the whole tile in place, whatever part of it is in use. */
mels_status mels_gpu_run_fft(mels_cuda_workspace *workspace, mels_error *error);

#endif
