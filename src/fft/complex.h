/* Complex transforms that run without allocating and need no scratch: by FFTW (fftw.c), or in a build without it by
 * plain C (plain.c). */
#ifndef MELS_FFT_COMPLEX_H
#define MELS_FFT_COMPLEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct mels_fft mels_fft;

enum { MELS_FORWARD = -1, MELS_BACKWARD = 1 };

/* FFTW allocates while it runs most sizes with a prime factor above this. */
enum { MELS_LARGEST_FACTOR = 31 };

/* `size` has no prime factor above MELS_LARGEST_FACTOR. NULL if memory ran out, though FFTW aborts if one of its own
 * allocations fails. */
mels_fft *mels_fft_create(int32_t size, int direction);
void mels_fft_destroy(mels_fft *fft);

/* "fftw" or "plain". */
const char *mels_fft_name(void);

/* A bound on what a plan keeps. */
size_t mels_fft_bytes(int32_t size);

/* Unscaled. The arrays are distinct and aligned to MELS_ALIGNMENT; `in` is left as it was. Any thread may call it. */
void mels_fft_run(const mels_fft *fft, const float *in, float *out);

#endif
