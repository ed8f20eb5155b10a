/* How the tables that kernels read lie in memory. */
#ifndef MELS_KERNELS_SHARED_LAYOUTS_H
#define MELS_KERNELS_SHARED_LAYOUTS_H

#include <stdint.h>

enum { MELS_BANK_GROUP = 4, MELS_TAP_MULTIPLE = 8 };

/* Filters go in groups, so that a kernel has several sums in flight. Those of a group are padded with zeros to one
 * length, and never reach past the last input. */
typedef struct mels_bank_group {
    int32_t start[MELS_BANK_GROUP]; /* each filter's first input */
    int32_t length;
    int32_t offset; /* filter f weighs input start[f] + i by weights[offset + i * MELS_BANK_GROUP + f] */
} mels_bank_group;

/* A matrix stored as each row's non-zero band: a mel filterbank or a DCT. */
typedef struct mels_bank {
    int32_t filters;
    int32_t empty_filters;
    int32_t weight_count;
    const mels_bank_group *groups; /* filters / MELS_BANK_GROUP, rounded up */
    const float *weights;
} mels_bank;

/* A resampling filter. Output j has phase p = j * down mod up, and its taps begin at input j * down / up - behind. */
typedef struct mels_polyphase {
    int32_t up;
    int32_t down;
    int32_t behind;
    int32_t taps; /* 2 (behind + 1), and zeros up to a multiple of MELS_TAP_MULTIPLE */
    /* 0: there are `up` rows, one for each phase. Otherwise there are steps + 1 rows, and phase p lies at p * steps /
     * up, between two rows that are blended linearly. */
    int32_t steps;
    const float *rows;
} mels_polyphase;

#endif
