/* The units of work: a clip, a span of its samples or frames, and the segments of a round. */
#ifndef MELS_CUDA_WORK_H
#define MELS_CUDA_WORK_H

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

enum { MELS_GPU_SEGMENTS = 128 };

/* What a segment's frames add to the statistics of its clip. */
enum { MELS_GPU_FINDS_PEAK = 1, MELS_GPU_FINDS_MOMENTS = 2 };

typedef struct mels_gpu_segment {
    mels_gpu_span held;     /* frames before stacking, with those that deltas read */
    mels_gpu_span measured; /* among them, for `finds` */
    mels_gpu_span written;  /* final frames */
    int64_t next_held;      /* where the clip's next segment will begin */
    unsigned finds;

    /* The round fills these in. */
    mels_target target; /* at the position of written.first */
    bool to_host;
    int64_t framed;
    int32_t row, slot, channels;
    uint32_t item;
} mels_gpu_segment;

typedef struct mels_gpu_round {
    int32_t count;
    int64_t rows, slots; /* in use */
    mels_gpu_segment segments[MELS_GPU_SEGMENTS];
} mels_gpu_round;

#endif
