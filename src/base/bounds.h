/* The limits of the public interface, and integer helpers. */
#ifndef MELS_BASE_BOUNDS_H
#define MELS_BASE_BOUNDS_H

#include "shared/integers.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MELS_MIN_RATE = 1000,
    MELS_MAX_RATE = 768000,
    MELS_MAX_RATIO = 256,
    MELS_MAX_CHANNELS = 1024,
    MELS_MAX_FFT = 65536,
    MELS_MAX_MELS = 4096,
    MELS_MAX_STACK = 1024,
    MELS_MAX_DELTA_WIDTH = 16
};

/* Positions stay below this, so that one times MELS_MAX_RATIO fits 64 bits with room to spare. At the highest rate it
 * is 371 years. */
#define MELS_MAX_POSITION (INT64_C(1) << 53)

/* Whether `size` has no prime factor above `largest`. */
static inline bool mels_is_smooth(int32_t size, int32_t largest) {
    for (int32_t factor = 2; factor <= largest; factor++)
        while (size % factor == 0)
            size /= factor;
    return size == 1;
}

#endif
