#include "cuda/runtime.h"

#include "cuda/context.h"
#include "melstream_cuda.h"
#include "os/system.h"

#include <stdatomic.h>
#include <string.h>

#define AFTER_FORK                                                                                                     \
    "CUDA cannot be used in a child forked after it had started: use spawn, or start CUDA in the child alone"

/* The process that started CUDA, or 0. */
static atomic_int owner;

static int name_length(const char *call) {
    return (int)strcspn(call, "(");
}

static const char *explain(cudaError_t code) {
    switch (code) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
        return "no NVIDIA driver is installed, or it is too old for this build's CUDA";
    case cudaErrorNoDevice:
        return "the NVIDIA driver finds no device; see nvidia-smi and CUDA_VISIBLE_DEVICES";
    case cudaErrorInitializationError:
        return "CUDA did not start. If this process was forked: " AFTER_FORK;
    case cudaErrorNoKernelImageForDevice:
        return "the GPU is too old for this build";
    case cudaErrorMemoryAllocation:
        return "the GPU, or pinned host memory, has too little free: lower max_device_bytes";
    default:
        return "the GPU failed";
    }
}

mels_status mels_gpu_status(cudaError_t code, const char *call, mels_error *error) {
    if (code == cudaSuccess)
        return MELS_OK;
    /* The runtime would otherwise hand the same code to the next one who asks. */
    (void)cudaGetLastError();
    const mels_status status = code == cudaErrorMemoryAllocation ? MELS_ERR_MEMORY : MELS_ERR_DEVICE;
    return MELS_FAIL(error, status, "%s (%.*s: %s)", explain(code), name_length(call), call, cudaGetErrorString(code));
}

mels_status mels_gpu_fft_status(cufftResult code, const char *call, mels_error *error) {
    if (code == CUFFT_SUCCESS)
        return MELS_OK;
    if (code == CUFFT_ALLOC_FAILED)
        return MELS_FAIL(error, MELS_ERR_MEMORY, "the GPU has too little free memory for cuFFT (%.*s)",
                         name_length(call), call);
    return MELS_FAIL(error, MELS_ERR_DEVICE, "cuFFT failed (%.*s: status %d)", name_length(call), call, (int)code);
}

bool mels_gpu_forked(void) {
    const int process = atomic_load(&owner);
    return process != 0 && process != mels_os_process();
}

/* Starts CUDA, which makes no context yet, and notes where the thread is. */
static mels_status look_around(int *count, mels_gpu_visit *visit, mels_error *error) {
    if (mels_gpu_forked())
        return MELS_FAIL(error, MELS_ERR_DEVICE, AFTER_FORK);
    MELS_TRY(MELS_CUDA(cudaGetDeviceCount(count)));
    atomic_store(&owner, mels_os_process());
    *visit = (mels_gpu_visit){.had_context = mels_gpu_has_context()};
    return visit->had_context ? MELS_CUDA(cudaGetDevice(&visit->previous)) : MELS_OK;
}

mels_status mels_gpu_enter(int device, mels_gpu_visit *visit, mels_error *error) {
    int count = 0;
    MELS_TRY(look_around(&count, visit, error));
    if (device < 0 || device >= count)
        return MELS_FAIL(error, MELS_ERR_DEVICE, "there is no CUDA device %d: the driver shows %d, counted from 0",
                         device, count);
    visit->device = device;
    /* Even if it is current: on a new thread this also binds the context, which cuFFT expects. */
    return MELS_CUDA(cudaSetDevice(device));
}

mels_status mels_gpu_leave(const mels_gpu_visit *visit, mels_status status, mels_error *error) {
    if (visit->previous == visit->device)
        return status;
    /* A thread with no context is on device 0, but setting that device would make a context there. */
    if (visit->had_context || !mels_gpu_drop_context())
        MELS_KEEP_FIRST(MELS_CUDA(cudaSetDevice(visit->previous)));
    return status;
}

mels_status mels_cuda_current_device(int32_t *device, mels_error *error) {
    if (!device)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for the device is NULL");
    mels_gpu_visit visit = {0};
    int count = 0;
    MELS_TRY(look_around(&count, &visit, error));
    *device = visit.previous;
    return MELS_OK;
}

mels_status mels_cuda_device_memory(int32_t device, size_t *free_bytes, size_t *total_bytes, mels_error *error) {
    if (!free_bytes || !total_bytes)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for a count of bytes is NULL");
    mels_gpu_visit visit = {0};
    MELS_TRY(mels_gpu_enter(device, &visit, error));
    return mels_gpu_leave(&visit, MELS_CUDA(cudaMemGetInfo(free_bytes, total_bytes)), error);
}
