/* Controls the stand-ins for CUDA and cuFFT.
 *
 * They refuse what the real ones refuse, and also what would there be undefined, such as a host pointer in a launch.
 * Work on a stream runs as late as the rules allow, so a missing wait gives wrong numbers. Fresh device memory and
 * shared memory hold NaN. They say nothing of warps, of the real cuFFT's rounding, or of speed. */
#ifndef MELS_STANDIN_H
#define MELS_STANDIN_H

#include <cuda_runtime.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* Set these while no other thread is in a call. */
typedef struct standin_controls {
    cudaError_t start; /* what cudaGetDeviceCount gives */
    int devices;
    size_t device_bytes;
    bool real_threads;      /* a thread for each of a block's, where otherwise one does the whole block's work */
    uint32_t eager_streams; /* bit n: the work of stream n runs as early as the rules allow */
    int work_copies;        /* cuFFT's work area, in copies of the data */
    bool capturing;
    bool late_uploads;    /* pageable memory too is read only when its copy runs */
    bool all_managed;     /* any memory passes for the device's. STANDIN_ALL_MANAGED in the environment sets it. */
    int64_t failing_call; /* if `calls` reaches it, that call fails; so do all later ones if `stays_failed` */
    bool stays_failed;
} standin_controls;

typedef struct standin_counts {
    int64_t calls;      /* to CUDA, to cuFFT, and to malloc from the back end */
    int64_t acquired;   /* device and pinned blocks, streams, events and plans */
    int64_t live;       /* those of them that have not been given back */
    int64_t host_waits; /* calls that would block until the device has caught up */
    int64_t launches, ffts;
    size_t device_bytes, pinned_bytes; /* live */
    int64_t made_current[2];           /* for the first two devices; it gives them a context */
} standin_counts;

extern standin_controls standin;
standin_counts standin_count(void);

/* The driver's own calls. The second takes NULL alone. */
int cuCtxGetCurrent(void **context);
int cuCtxSetCurrent(void *context);

/* One of the kernels, by its mels_gpu_kernel. */
const void *standin_kernel(int kernel);

#pragma GCC visibility pop

#endif
