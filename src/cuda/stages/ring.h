/* A clip that arrives piece by piece, as one row of floats for each channel that comes out. The newest samples are in
 * memory; older ones that are still needed move to a temporary file. libsamplerate's converters run here. */
#ifndef MELS_CUDA_STAGES_RING_H
#define MELS_CUDA_STAGES_RING_H

#include "base/arena.h"
#include "clip/samples.h"
#include "config/settings.h"
#include "melstream_cuda.h"
#include "resample/libsrc.h"

typedef struct mels_gpu_ring {
    const mels_kernels *kernels;
    int64_t capacity; /* of a row */
    float *rows, *interleaved, *mixed;
    mels_libsrc **converters;
    int32_t converter_count;

    mels_cuda_reader reader;
    mels_samples form; /* what the reader gives */
    mels_ratio ratio;  /* that the converters apply, or 1 to 1 */
    int32_t channel, channels;
    int64_t taken;  /* from the reader */
    int64_t filled; /* samples in each row so far */
    int64_t oldest; /* the first that is in memory */
    int64_t needed; /* the caller's promise to copy none before this one */
    bool ended;
    int file; /* or -1 */
} mels_gpu_ring;

void mels_gpu_ring_carve(mels_gpu_ring *ring, const mels_settings *settings, mels_arena *arena);
uint64_t mels_gpu_ring_converter_bytes(const mels_settings *settings);
mels_status mels_gpu_ring_create(mels_gpu_ring *ring, const mels_settings *settings, const mels_kernels *kernels,
                                 mels_error *error);
void mels_gpu_ring_destroy(mels_gpu_ring *ring);

/* Begins a clip. `channel` is the setting. */
void mels_gpu_ring_open(mels_gpu_ring *ring, const mels_cuda_reader *reader, const mels_clip *clip, int32_t channel,
                        mels_ratio ratio);
void mels_gpu_ring_close(mels_gpu_ring *ring);

/* Reads until the rows have `count` samples, or the clip has ended. */
mels_status mels_gpu_ring_fill(mels_gpu_ring *ring, int64_t count, mels_error *error);

mels_status mels_gpu_ring_copy(const mels_gpu_ring *ring, int32_t row, int64_t first, int64_t count, float *out,
                               mels_error *error);

#endif
