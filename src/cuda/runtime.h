/* CUDA's and cuFFT's statuses as ours, and the thread's current device. */
#ifndef MELS_CUDA_RUNTIME_H
#define MELS_CUDA_RUNTIME_H

#include "base/error.h"

#include <cuda_runtime.h>
#include <cufft.h>
#include <stdbool.h>

/* `call` is the text of the call; the message takes the function's name from it. */
mels_status mels_gpu_status(cudaError_t code, const char *call, mels_error *error);
mels_status mels_gpu_fft_status(cufftResult code, const char *call, mels_error *error);

/* These need `error` in scope. */
#define MELS_CUDA(call) mels_gpu_status(call, #call, error)
#define MELS_CUFFT(call) mels_gpu_fft_status(call, #call, error)

/* For clean-up that goes on after a failure, and reports the first. It needs `status` and `error` in scope. */
#define MELS_KEEP_FIRST(step)                                                                                          \
    do {                                                                                                               \
        mels_error *const reported = error;                                                                            \
        error = status == MELS_OK ? error : NULL;                                                                      \
        const mels_status next = (step);                                                                               \
        error = reported;                                                                                              \
        status = status == MELS_OK ? next : status;                                                                    \
    } while (0)

/* Whether this is a child that was forked after its parent had used CUDA through this library. */
bool mels_gpu_forked(void);

typedef struct mels_gpu_visit {
    int device, previous;
    bool had_context;
} mels_gpu_visit;

/* Makes `device` current, or says why it cannot be used. */
mels_status mels_gpu_enter(int device, mels_gpu_visit *visit, mels_error *error);

/* Ends a visit whose work gave `status`, and returns the first failure. */
mels_status mels_gpu_leave(const mels_gpu_visit *visit, mels_status status, mels_error *error);

#endif
