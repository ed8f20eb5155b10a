/* The data of a GPU workspace. Work passes through it in stages, each of which fills a fixed buffer and launches when
 * it is full:
 *
 *   ring, staging   host samples, through two pinned buffers
 *   runs            resampled audio, in `signal`
 *   tile            windowed frames, one batch of FFTs, and their bands in `held`
 *   round           the steps after that, for all the held frames, up to the output
 *   staging         features for the host, through two more pinned buffers
 *
 * All kernels run on one stream, so a device buffer can be filled again as soon as its reader has been launched. */
#ifndef MELS_CUDA_STATE_H
#define MELS_CUDA_STATE_H

#include "base/arena.h"
#include "cuda/launch.h"
#include "cuda/stages/filters.h"
#include "cuda/stages/ring.h"
#include "cuda/staging.h"
#include "cuda/work.h"

/* Every buffer's size follows from the settings and tile_rows. */
typedef struct mels_gpu_sizes {
    int64_t tile_rows, held_rows;
    int64_t slots; /* channels of clips that can share a round */
    int64_t signal_floats, upload_floats, download_floats;
    int64_t work_bytes; /* cuFFT's */
} mels_gpu_sizes;

typedef struct mels_gpu_blocks {
    mels_arena device, pinned, host;
} mels_gpu_blocks;

enum { MELS_GPU_DEVICE_FAULT, MELS_GPU_HOST_FAULT, MELS_GPU_FAULTS };

struct mels_cuda_workspace {
    mels_settings settings;
    const mels_kernels *host_kernels;
    mels_gpu_sizes sizes;
    int device;
    mels_gpu_blocks blocks;
    void *host_allocation;

    mels_gpu_plan plan;
    mels_arena tables;
    void *fft_work;
    cufftHandle fft;
    bool has_fft;
    float *signal;
    uint32_t *faults, *fault_seen; /* on the device, and pinned */

    cudaStream_t own_stream;
    cudaStream_t stream; /* of the call in progress */
    cudaEvent_t done;    /* after the last call's work */

    mels_gpu_filters filters;
    mels_gpu_ring ring;
    mels_gpu_staging upload, download;
    mels_gpu_deliveries deliveries[2];
    mels_gpu_launch runs, framings, tracks; /* pieces that wait for their launch */
    int64_t signal_used;
    mels_gpu_round round;
};

#endif
