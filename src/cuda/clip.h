/* One clip on its way through the workspace. */
#ifndef MELS_CUDA_CLIP_H
#define MELS_CUDA_CLIP_H

#include "clip/samples.h"
#include "clip/target.h"
#include "config/rates.h"
#include "cuda/launch.h"
#include "melstream_cuda.h"

typedef enum mels_gpu_place { MELS_GPU_ON_DEVICE, MELS_GPU_ON_HOST, MELS_GPU_IN_RING } mels_gpu_place;

typedef struct mels_gpu_clip {
    mels_clip clip;
    mels_target target;
    mels_gpu_place place; /* of the samples; features go to the host unless it is the device */
    mels_samples samples; /* in the ring, only their count so far means anything */
    mels_ratio ratio;     /* that the device applies */
    int32_t channels;     /* that come out */
    uint32_t item;
    int64_t checked; /* host samples before this one are finite */
    int64_t length;  /* of the samples, at the settings' rate */
    mels_extent extent;
} mels_gpu_clip;

/* Positions from `first` up to `end`. */
typedef struct mels_gpu_span {
    int64_t first, end;
} mels_gpu_span;

/* The positions of a signal of `length` that are read for `span`, if what lies outside it is mirrored. */
static inline mels_gpu_span mels_gpu_span_folded(mels_gpu_span span, int64_t length) {
    const int64_t first = mels_min(span.first, 2 * length - span.end - 1), end = mels_max(span.end, 1 - span.first);
    return (mels_gpu_span){mels_clamp(first, 0, length), mels_clamp(end, 0, length)};
}

/* ---- clip.c ---- */

/* Queues all the work for a clip, and fills in its result. */
mels_status mels_gpu_clip_run(mels_cuda_workspace *workspace, mels_gpu_clip *clip, mels_result *result,
                              mels_error *error);

/* ---- runs.c ---- */

/* One output channel of a clip that is on the device. */
mels_gpu_source mels_gpu_clip_source(const mels_cuda_workspace *workspace, const mels_gpu_clip *clip, int32_t channel);

/* Checks a host clip's samples up to `end`. */
mels_status mels_gpu_clip_check(const mels_cuda_workspace *workspace, mels_gpu_clip *clip, int64_t end,
                                mels_error *error);

/* Queues a span of one channel at the settings' rate, to be written at `out` on the device. */
mels_status mels_gpu_runs_add(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int32_t channel, mels_gpu_span span,
                              float *out, mels_error *error);
mels_status mels_gpu_runs_flush(mels_cuda_workspace *workspace, mels_error *error);

/* ---- tile.c ---- */

/* Queues a span of one channel's frames, whose bands go to the next rows of `held`. */
mels_status mels_gpu_tile_add(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int32_t channel,
                              mels_gpu_span frames, mels_error *error);
mels_status mels_gpu_tile_flush(mels_cuda_workspace *workspace, mels_error *error);

/* Transforms the whole tile in place, whatever part of it is in use. */
mels_status mels_gpu_run_fft(mels_cuda_workspace *workspace, mels_error *error);

#endif
