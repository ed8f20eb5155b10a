/* How large each buffer of a workspace is, and where it lies. */
#ifndef MELS_CUDA_SIZES_H
#define MELS_CUDA_SIZES_H

#include "cuda/state.h"

/* The largest tiles within the cap, and what they take. */
mels_status mels_gpu_choose_sizes(const mels_settings *settings, size_t max_device_bytes, mels_gpu_sizes *sizes,
                                  mels_cuda_memory *memory, mels_error *error);

/* Lays the buffers out in workspace->blocks, or measures them if those have no memory. */
void mels_gpu_carve(mels_cuda_workspace *workspace);

/* The most samples that a run of frames reads beyond its hops, with what the padding mirrors. */
int64_t mels_gpu_frame_span(const mels_settings *settings);

/* The frames to each side of a frame that its deltas read. */
int64_t mels_gpu_halo(const mels_settings *settings);

#endif
