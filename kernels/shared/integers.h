/* Integer helpers. */
#ifndef MELS_KERNELS_SHARED_INTEGERS_H
#define MELS_KERNELS_SHARED_INTEGERS_H

#include "shared/anywhere.h"

#include <stdint.h>

MELS_ANYWHERE int64_t mels_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

MELS_ANYWHERE int64_t mels_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

MELS_ANYWHERE int64_t mels_clamp(int64_t value, int64_t low, int64_t high) {
    return mels_min(mels_max(value, low), high);
}

/* These round towards minus and plus infinity, for negative `a` too. `b` is positive. */
MELS_ANYWHERE int64_t mels_floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

MELS_ANYWHERE int64_t mels_ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b > 0);
}

MELS_ANYWHERE int64_t mels_round_up(int64_t a, int64_t multiple) {
    return mels_ceil_div(a, multiple) * multiple;
}

#endif
