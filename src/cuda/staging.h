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

#endif
