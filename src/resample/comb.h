/* Short resampling filters in the layout of mels_comb, for the kernels that have a use for it. */
#ifndef MELS_RESAMPLE_COMB_H
#define MELS_RESAMPLE_COMB_H

#include "config/rates.h"
#include "cpu/kernels.h"

/* Whether the filter is short, and its phases are few. */
bool mels_comb_suits(const mels_ratio *ratio);

/* From the cache; NULL if memory ran out. */
const mels_comb *mels_comb_fetch(const mels_ratio *ratio, mels_error *error);

#endif
