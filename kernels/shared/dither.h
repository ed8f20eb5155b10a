/* Dither noise. It is a function of the seed, the frame and the place in the frame, so that neither chunking nor the
 * back end changes it. */
#ifndef MELS_KERNELS_SHARED_DITHER_H
#define MELS_KERNELS_SHARED_DITHER_H

#include "shared/anywhere.h"

#include <math.h>
#include <stdint.h>

/* Value number `index` of the SplitMix64 sequence with that seed. */
MELS_ANYWHERE uint64_t mels_random(uint64_t seed, uint64_t index) {
    uint64_t bits = seed + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

MELS_ANYWHERE uint64_t mels_dither_key(uint64_t seed, int64_t frame) {
    return mels_random(mels_random(seed, 0), (uint64_t)frame);
}

/* Gaussian noise of deviation 1 for samples 2 pair and 2 pair + 1 of a frame, by Box and Muller's method. */
MELS_ANYWHERE void mels_dither_pair(uint64_t key, int32_t pair, float noise[2]) {
    const uint64_t bits = mels_random(key, (uint64_t)pair);
    const float radius = sqrtf(-2 * logf((float)((int32_t)(bits >> 40) + 1) / 16777216));
    const float place = (float)(int32_t)(bits & 0xffffff);
#ifdef __CUDA_ARCH__ /* where sinf keeps an array in slow local memory, for huge angles */
    noise[0] = radius * cospif(place * (2.0f / 16777216));
    noise[1] = radius * sinpif(place * (2.0f / 16777216));
#else
    noise[0] = radius * cosf(place * (6.28318531f / 16777216));
    noise[1] = radius * sinf(place * (6.28318531f / 16777216));
#endif
}

#endif
