/* The resampling filters that are on the device. When their room is used up, all are forgotten. */
#ifndef MELS_CUDA_STAGES_FILTERS_H
#define MELS_CUDA_STAGES_FILTERS_H

#include "cuda/runtime.h"
#include "tables/polyphase.h"

/* Room for the largest filter, or for those of all the usual rates together. */
enum { MELS_GPU_FILTERS = 32, MELS_GPU_FILTER_FLOATS = MELS_POLYPHASE_BYTES / sizeof(float) * 3 / 2 };

typedef struct mels_gpu_filters {
    float *device, *pinned; /* a filter has the same place in both */
    cudaEvent_t sent;       /* after the last upload */
    int64_t used;
    int32_t count;
    mels_polyphase held[MELS_GPU_FILTERS];
} mels_gpu_filters;

/* NULL if it is not on the device. */
const mels_polyphase *mels_gpu_filter_find(const mels_gpu_filters *filters, const mels_ratio *ratio);

/* Puts a filter on the device. It may replace others, so all work that uses them must have been launched. */
mels_status mels_gpu_filter_send(mels_gpu_filters *filters, const mels_ratio *ratio, cudaStream_t stream,
                                 mels_error *error);

#endif
