#include "cuda/context.h"

#include "os/library.h"

#include <stdatomic.h>
#include <stddef.h>

#ifndef MELS_CUDA_DRIVER
#define MELS_CUDA_DRIVER "libcuda.so.1"
#endif

static bool bind(const char *name, void *function) {
    static _Atomic(void *) found;
    void *driver = atomic_load(&found);
    if (!driver) {
        driver = mels_library_loaded(MELS_CUDA_DRIVER);
        atomic_store(&found, driver);
    }
    return driver && mels_library_bind(driver, name, function);
}

bool mels_gpu_has_context(void) {
    int (*get_current)(void **context) = NULL;
    void *context = NULL;
    return !bind("cuCtxGetCurrent", &get_current) || get_current(&context) != 0 || context;
}

bool mels_gpu_drop_context(void) {
    int (*set_current)(void *context) = NULL;
    return bind("cuCtxSetCurrent", &set_current) && set_current(NULL) == 0;
}
