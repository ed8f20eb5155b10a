#include "engine/gpu.h"

#include "base/error.h"
#include "os/library.h"

#include <stdatomic.h>

#define BIND(name) mels_library_bind(library, "mels_cuda_" #name, &calls->name)

mels_status mels_cuda_load(mels_cuda_calls *calls, mels_error *error) {
    /* Threads that race here get the same library, so there is no need for a lock. */
    static _Atomic(void *) loaded;
    void *library = atomic_load(&loaded);
    if (!library)
        library = mels_library_load(MELS_CUDA_LIBRARY, "MELSTREAM_CUDA_LIBRARY");
    if (library && BIND(check) && BIND(current_device) && BIND(device_memory) && BIND(workspace_create) &&
        BIND(workspace_destroy) && BIND(transform_device) && BIND(resample_device) && BIND(wait) &&
        BIND(transform_host) && BIND(transform_reader)) {
        atomic_store(&loaded, library);
        return MELS_OK;
    }
    return MELS_FAIL(
        error, MELS_ERR_DEVICE,
        "the GPU back end cannot be loaded (%.700s): it is built only where the CUDA toolkit is found, and "
        "needs cuFFT to run",
        mels_library_problem());
}
