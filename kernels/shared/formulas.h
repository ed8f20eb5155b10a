/* Formulas that the CPU and the GPU must apply alike. */
#ifndef MELS_KERNELS_SHARED_FORMULAS_H
#define MELS_KERNELS_SHARED_FORMULAS_H

#include "melstream.h"
#include "shared/integers.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

/* A delta looks this many frames to each side, unless delta_width says otherwise. */
enum { MELS_DELTA_REACH = 2 };

/* What `normalize` multiplies a bin by, from the sums of its values and of their squares over `frames` frames. */
MELS_ANYWHERE float mels_normal_factor(int32_t normalize, double sum, double squares, double frames, double ddof,
                                       double var_eps, double std_eps) {
    if (normalize == MELS_NORMALIZE_MEAN)
        return 1;
    const double spread = squares - sum / frames * sum;
    const double deviation = sqrt((frames > 1 && spread > 0 ? spread / (frames - ddof) : 0) + var_eps) + std_eps;
    return deviation >= FLT_MIN ? (float)(1 / deviation) : 0;
}

/* Where in a clip of `count` samples the sample at `index` is found, under MELS_PAD_REFLECT or MELS_PAD_SYMMETRIC. */
MELS_ANYWHERE int64_t mels_fold(int64_t index, int64_t count, int32_t pad_mode) {
    const int64_t repeats_ends = pad_mode == MELS_PAD_SYMMETRIC;
    const int64_t period = mels_max(1, 2 * (count - 1 + repeats_ends));
    if (index < 0)
        index = -index - repeats_ends;
    if (index >= period)
        index %= period;
    return index < count ? index : period - repeats_ends - index;
}

#endif
