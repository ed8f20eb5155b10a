#include "fft/route.h"

#include "base/error.h"
#include "fft/complex.h"
#include "fft/lanes.h"
#include "os/system.h"

#include <string.h>

static bool has_fftw(void) {
    return strcmp(mels_fft_name(), "fftw") == 0;
}

mels_status mels_fft_router_make(const mels_kernels *kernels, mels_fft_router *router, mels_error *error) {
    const char *name = mels_os_variable("MELSTREAM_FFT");
    *router = (mels_fft_router){kernels, name && strcmp(name, "fftw") == 0};
    if (!name || strcmp(name, "lanes") == 0 || (router->only_fftw && has_fftw()))
        return MELS_OK;
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED, "MELSTREAM_FFT is \"%.40s\", but %s", name,
                     has_fftw() ? "must be lanes or fftw" : "this build has no FFTW, so it can only be lanes");
}

bool mels_fft_by_lanes(const mels_fft_router *router, int32_t points) {
    return !router->only_fftw && mels_lane_fft_covers(points);
}
