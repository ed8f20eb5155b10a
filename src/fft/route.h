/* Which FFT takes a transform: the lane FFT, or that of complex.h. Nothing here depends on a timing. */
#ifndef MELS_FFT_ROUTE_H
#define MELS_FFT_ROUTE_H

#include "cpu/kernels.h"
#include "melstream.h"

typedef struct mels_fft_router {
    const mels_kernels *kernels;
    bool only_fftw; /* MELSTREAM_FFT=fftw */
} mels_fft_router;

mels_status mels_fft_router_make(const mels_kernels *kernels, mels_fft_router *router, mels_error *error);

/* Whether the lane FFT takes complex transforms of this size. It has proved as fast as FFTW or faster for every size
 * that it covers, with any kernels. */
bool mels_fft_by_lanes(const mels_fft_router *router, int32_t points);

#endif
