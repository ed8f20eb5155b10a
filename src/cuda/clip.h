/* One clip on its way through the workspace. */
#ifndef MELS_CUDA_CLIP_H
#define MELS_CUDA_CLIP_H

#include "cuda/state.h"

/* Queues all the work for a clip, and fills in its result. */
mels_status mels_gpu_clip_run(mels_cuda_workspace *workspace, mels_gpu_clip *clip, mels_result *result,
                              mels_error *error);

#endif
