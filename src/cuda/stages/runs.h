/* Runs of samples: mixed to one channel, and resampled on the device. */
#ifndef MELS_CUDA_STAGES_RUNS_H
#define MELS_CUDA_STAGES_RUNS_H

#include "cuda/state.h"

/* One output channel of a clip that is on the device. */
mels_gpu_source mels_gpu_clip_source(const mels_cuda_workspace *workspace, const mels_gpu_clip *clip, int32_t channel);

/* Checks a host clip's samples up to `end`. */
mels_status mels_gpu_clip_check(const mels_cuda_workspace *workspace, mels_gpu_clip *clip, int64_t end,
                                mels_error *error);

/* Queues a span of one channel at the settings' rate, to be written at `out` on the device. */
mels_status mels_gpu_runs_add(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int32_t channel, mels_gpu_span span,
                              float *out, mels_error *error);
mels_status mels_gpu_runs_flush(mels_cuda_workspace *workspace, mels_error *error);

#endif
