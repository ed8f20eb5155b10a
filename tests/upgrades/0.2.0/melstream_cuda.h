/* melstream on an NVIDIA GPU: libmelstream_cuda. This header is its reference.
 *
 * Settings, clips, outputs and results are those of melstream.h, whose conventions hold here too. A mels_plan of the
 * same settings gives the shapes. Features agree with the CPU's within the tolerance in docs/gpu.md; neither batch
 * mates nor the choice among the three transforms below changes a bit of them.
 *
 * - Loading the library touches no device, and no call ever falls back to the CPU.
 * - Every call leaves the thread's current device as it found it, and so must every callback. None makes a
 *   context on a device other than the workspace's.
 * - No driver, no such device, a failing one, and use in a child forked after CUDA had started all give
 *   MELS_ERR_DEVICE, with a message that says which. Too little memory gives MELS_ERR_MEMORY.
 * - libsamplerate runs on the host, so its converters take no samples that are on the device: MELS_ERR_UNSUPPORTED.
 * - An option that mels_option_info.on_gpu does not mark is refused by name, with MELS_ERR_UNSUPPORTED, unless it is at
 *   its default.
 * - An output's drain may be called before the output is full.
 */
#ifndef MELSTREAM_CUDA_H
#define MELSTREAM_CUDA_H

#include "melstream.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Workspaces ---------------------------------------------------------------------------------------------- */

/* Wherever one is asked for, NULL stands for all the defaults. */
typedef struct mels_cuda_spec {
    size_t size;
    int32_t device; /* as CUDA numbers them */
    int32_t reserved;
    size_t max_device_bytes; /* less means smaller tiles; 0: 128 MiB, or the least that the settings need if more */
} mels_cuda_spec;

/* At most what one workspace takes, whatever the clips' number, lengths and rates. CUDA's context and the code and
 * constants that cuFFT loads come on top. */
typedef struct mels_cuda_memory {
    size_t size;
    size_t device_bytes;
    size_t pinned_bytes;
    size_t host_bytes;
    size_t least_device_bytes; /* the lowest max_device_bytes that these settings accept */
    int64_t tile_frames;       /* frames in one batch of FFTs */
} mels_cuda_memory;

/* Validates settings and reports their memory. It needs no GPU and allocates nothing. `memory` may be NULL. */
MELS_API mels_status mels_cuda_check(const mels_config *config, const mels_cuda_spec *spec, mels_cuda_memory *memory,
                                     mels_error *error);

/* The thread's current device, which is 0 until the thread has chosen another. */
MELS_API mels_status mels_cuda_current_device(int32_t *device, mels_error *error);

/* A device's free and total memory, as its driver counts them for all processes. */
MELS_API mels_status mels_cuda_device_memory(int32_t device, size_t *free_bytes, size_t *total_bytes,
                                             mels_error *error);

/* Settings, their tables and all that a transform mutates; one thread at a time. */
typedef struct mels_cuda_workspace mels_cuda_workspace;

/* Takes all the device and pinned memory that the workspace will ever use, and makes its only cuFFT plan. */
MELS_API mels_status mels_cuda_workspace_create(const mels_config *config, const mels_cuda_spec *spec,
                                                mels_cuda_workspace **workspace, mels_error *error);

/* Waits for the workspace's work and frees it, even if it reports that the device failed meanwhile. It accepts NULL.
 * In a forked child it frees the host's part alone. */
MELS_API mels_status mels_cuda_workspace_destroy(mels_cuda_workspace *workspace, mels_error *error);

/* ---- Batches ------------------------------------------------------------------------------------------------- */
/*     items[i] = MELS_INIT(mels_cuda_item);                   and its samples, count and output
 *     mels_cuda_transform_device(workspace, items, count, stream, &error);
 *
 * Clips may differ in length, rate, channels and format. The arguments of all are checked before any is begun. Among
 * several, an error names its item; after one no output means anything, and the workspace can be used again.
 */

/* The arguments of mels_transform. The structs themselves are in host memory, and are not kept past the call. */
typedef struct mels_cuda_item {
    size_t size;
    const mels_clip *clip; /* may be NULL */
    const void *samples;
    int64_t count;
    const mels_output *output;
    mels_result *result; /* may be NULL */
} mels_cuda_item;

/* Samples and outputs are on the workspace's device, and outputs have no drain. Queues the work on `stream`, a
 * cudaStream_t (NULL: the legacy default stream), after the workspace's earlier work on any stream, and returns with
 * the results filled in. It does not wait for the device, except that a new rate may wait for an earlier filter's
 * upload once the room for filters is used up. A stream that is being captured into a graph is refused.
 *
 * A sample that is not finite, or features that overflow, give NaN in the frames concerned; see mels_cuda_wait. */
MELS_API mels_status mels_cuda_transform_device(mels_cuda_workspace *workspace, const mels_cuda_item *items,
                                                size_t count, void *stream, mels_error *error);

/* The same, but it stops at the settings' rate: each output takes samples, one float for a frame, and needs room for
 * mels_resampled_length of them. Of the settings, only the rate, the resampler and the channel count. */
MELS_API mels_status mels_cuda_resample_device(mels_cuda_workspace *workspace, const mels_cuda_item *items,
                                               size_t count, void *stream, mels_error *error);

/* Waits for all that has been queued. MELS_ERR_SAMPLE if any of it, since the last wait, wrote a
 * feature that is not finite. */
MELS_API mels_status mels_cuda_wait(mels_cuda_workspace *workspace, mels_error *error);

/* Samples and outputs are in any host memory. They pass through two pinned buffers, so that copies overlap work, and
 * the features are complete on return. */
MELS_API mels_status mels_cuda_transform_host(mels_cuda_workspace *workspace, const mels_cuda_item *items, size_t count,
                                              mels_error *error);

/* ---- Clips of unknown length --------------------------------------------------------------------------------- */

typedef struct mels_cuda_reader {
    size_t size;
    /* As mels_source_read, in the clip's format: up to `capacity` samples, and a `*count` of 0 only at the end. Its
     * failure is the transform's. */
    mels_status (*read)(void *user, void *samples, int64_t capacity, int64_t *count, mels_error *error);
    void *user;
    const char *temp_dir; /* where a long clip's samples wait for clip-wide steps; NULL: $TMPDIR, or /tmp */
} mels_cuda_reader;

/* As mels_transform_source, into host memory. `clip` gives the rate, channels and format, and should have
 * MELS_CLIP_DECODED for a file. The device works on one block while the calling thread reads the next. */
MELS_API mels_status mels_cuda_transform_reader(mels_cuda_workspace *workspace, const mels_clip *clip,
                                                const mels_cuda_reader *reader, const mels_output *output,
                                                mels_result *result, mels_error *error);

#ifdef __cplusplus
}
#endif

#endif
