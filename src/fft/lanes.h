/* Tables and scratch for the FFT of kernels/cpu/lane_fft.h. */
#ifndef MELS_FFT_LANES_H
#define MELS_FFT_LANES_H

#include "cpu/kernels.h"

/* Whether a complex transform of this size has no prime factor above 7. */
bool mels_lane_fft_covers(int32_t points);

/* The shape for single transforms keeps more lanes busy, but cannot take a tile. */
typedef enum mels_lane_use { MELS_TILES_TOO, MELS_SINGLES_ONLY } mels_lane_use;

/* NULL if memory ran out. It serves only these kernels. */
mels_lane_fft *mels_lane_fft_create(int32_t points, const mels_kernels *kernels, mels_lane_use use);
void mels_lane_fft_destroy(mels_lane_fft *fft);

/* Bounds for any kernels: the table's bytes, and the floats of scratch for a tile and for a single transform. */
size_t mels_lane_fft_bytes(int32_t points);
int64_t mels_lane_fft_tile_scratch(int32_t points);
int64_t mels_lane_fft_one_scratch(int32_t points, mels_lane_use use);

#endif
