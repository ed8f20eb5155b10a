/* Samples from the host to the device. */
#ifndef MELS_CUDA_STAGES_UPLOAD_H
#define MELS_CUDA_STAGES_UPLOAD_H

#include "cuda/staging.h"

int64_t mels_gpu_upload_room(const mels_gpu_staging *upload);

/* Takes room for `floats`: the host writes to `*pinned` what kernels will find at `*device`. */
mels_status mels_gpu_upload_take(mels_gpu_staging *upload, int64_t floats, void **pinned, const void **device,
                                 mels_error *error);

/* These go before and after the launch on `stream` that reads what was taken. */
mels_status mels_gpu_upload_send(mels_gpu_staging *upload, cudaStream_t stream, mels_error *error);
mels_status mels_gpu_upload_turn(mels_gpu_staging *upload, cudaStream_t stream, mels_error *error);

#endif
