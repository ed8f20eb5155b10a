/* The GPU's kernels. They keep to what C and C++ have in common, and use no warp intrinsic, so that the tests can run
 * these very sources on the CPU. Compile them with no fused multiply-add but the explicit ones, and with denormals as
 * zero, as the CPU's kernels run. */
#include "cuda/launch.h"
#include "shared/dither.h"

#include <assert.h>
#include <cuda_runtime.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "common.cuh"
#include "frame.cuh"
#include "measure.cuh"
#include "resample.cuh"
#include "spectrum.cuh"
#include "write.cuh"

static_assert(sizeof(mels_gpu_launch) <= 4096, "a kernel's argument may have 4 KiB");

const void *mels_gpu_kernel_address(mels_gpu_kernel kernel) {
    void (*const kernels[MELS_GPU_KERNELS])(mels_gpu_launch) = {resample_kernel, frame_kernel, spectrum_kernel,
                                                                pcen_kernel,     peak_kernel,  cepstra_kernel,
                                                                moments_kernel,  stats_kernel, write_kernel};
    const void *address = NULL;
    memcpy(&address, &kernels[kernel], sizeof address);
    return address;
}
