#ifndef MELS_FEATURES_PLAN_H
#define MELS_FEATURES_PLAN_H

#include "fft/real.h"
#include "tables/tables.h"

#include <stdatomic.h>

struct mels_plan {
    mels_settings settings; /* without the pointers to the caller's tables */
    mels_tables tables;
    const mels_real_fft *fft;
    const mels_kernels *kernels;
    mels_fft_router router;
    size_t workspace_bytes;
    atomic_size_t holders; /* the caller and each workspace */
};

/* Undone by mels_plan_destroy. */
mels_plan *mels_plan_hold(const mels_plan *plan);

#endif
