/* Between host and device. Each direction has two sides, so that the host works on one while the other is copied. */
#ifndef MELS_CUDA_STAGING_H
#define MELS_CUDA_STAGING_H

#include "clip/target.h"
#include "cuda/runtime.h"
#include "melstream_cuda.h"

typedef struct mels_gpu_staging {
    float *device[2], *pinned[2];
    cudaEvent_t filled[2], emptied[2]; /* its buffer on the device */
    cudaStream_t stream;               /* for the copies */
    int64_t floats, used;
    int side;
} mels_gpu_staging;

/* ---- upload.c ---- */

int64_t mels_gpu_upload_room(const mels_gpu_staging *upload);

/* Takes room for `floats`: the host writes to `*pinned` what kernels will find at `*device`. */
mels_status mels_gpu_upload_take(mels_gpu_staging *upload, int64_t floats, void **pinned, const void **device,
                                 mels_error *error);

/* These go before and after the launch on `stream` that reads what was taken. */
mels_status mels_gpu_upload_send(mels_gpu_staging *upload, cudaStream_t stream, mels_error *error);
mels_status mels_gpu_upload_turn(mels_gpu_staging *upload, cudaStream_t stream, mels_error *error);

/* ---- download.c ---- */

enum { MELS_GPU_DELIVERIES = 64 };

/* Frames on their way to a caller's output, whose view is at their position. */
typedef struct mels_gpu_delivery {
    mels_target target;
    mels_view staged;
    int32_t channels;
} mels_gpu_delivery;

typedef struct mels_gpu_deliveries {
    int32_t count;
    mels_gpu_delivery list[MELS_GPU_DELIVERIES];
} mels_gpu_deliveries;

/* Takes room for up to `frames` frames of the target, and gives the device memory that they are to be written to. A
 * capacity of 0 means that this side is full. */
mels_view mels_gpu_download_take(mels_cuda_workspace *workspace, const mels_target *target, int32_t channels,
                                 int64_t frames);

/* After the launches that write this side: starts its copy, and delivers the other side, which is used next. */
mels_status mels_gpu_download_turn(mels_cuda_workspace *workspace, mels_error *error);

#endif
