/* Devices, and what every call goes through. */
#include "inside.h"

#include <pthread.h>
#include <stdlib.h>

standin_controls standin = {.devices = 2, .device_bytes = (size_t)4 << 30, .work_copies = 1};
standin_counts counts;
_Thread_local int current_device;

static _Thread_local bool has_context;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void read_environment(void) {
    standin.all_managed = getenv("STANDIN_ALL_MANAGED") != NULL;
}

bool release_begins(void) {
    pthread_mutex_lock(&lock);
    counts.calls++;
    const int64_t failing = standin.failing_call;
    return !failing || (standin.stays_failed ? counts.calls < failing : counts.calls != failing);
}

bool call_begins(void) {
    const bool sound = release_begins();
    if (!sound)
        pthread_mutex_unlock(&lock);
    return sound;
}

cudaError_t call_ends(cudaError_t code) {
    pthread_mutex_unlock(&lock);
    return code;
}

standin_counts standin_count(void) {
    pthread_mutex_lock(&lock);
    const standin_counts copy = counts;
    pthread_mutex_unlock(&lock);
    return copy;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes);

void *__wrap_malloc(size_t bytes) {
    return call_begins() && call_ends(cudaSuccess) == cudaSuccess ? __real_malloc(bytes) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

cudaError_t cudaGetLastError(void) {
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t code) {
    return code == cudaErrorUnknown ? "a planted failure" : "refused by the stand-in";
}

cudaError_t cudaGetDeviceCount(int *count) {
    CALL(standin.start != cudaSuccess ? standin.start : (*count = standin.devices, cudaSuccess));
}

cudaError_t cudaGetDevice(int *device) {
    CALL((*device = current_device, cudaSuccess));
}

static cudaError_t set_device(int device) {
    if (device < 0 || device >= standin.devices)
        return cudaErrorInvalidDevice;
    current_device = device;
    has_context = true;
    if (device < 2)
        counts.made_current[device]++;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    CALL(set_device(device));
}

int cuCtxGetCurrent(void **context) {
    *context = has_context ? &current_device : NULL;
    return 0;
}

int cuCtxSetCurrent(void *context) {
    if (context)
        return 1;
    has_context = false;
    current_device = 0;
    return 0;
}
