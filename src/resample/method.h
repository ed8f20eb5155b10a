/* How one pair of rates is resampled. The method depends on the settings and the rates alone. */
#ifndef MELS_RESAMPLE_FILTER_H
#define MELS_RESAMPLE_FILTER_H

#include "resample/blocks.h"
#include "tables/polyphase.h"

typedef enum mels_method { MELS_BY_COPY, MELS_BY_TAPS, MELS_BY_BLOCKS, MELS_BY_CONVERTER } mels_method;

typedef struct mels_filter {
    mels_ratio ratio;
    mels_method method;
    const mels_polyphase *taps;
    const mels_blocks *blocks;
} mels_filter;

/* Holds the method's table until the release, which also accepts a zeroed filter. */
mels_status mels_filter_fetch(const mels_ratio *ratio, bool low_latency, mels_filter *filter, mels_error *error);
void mels_filter_release(mels_filter *filter);

/* The most inputs past an output's position that the output waits for. */
int64_t mels_filter_lookahead(const mels_ratio *ratio, bool low_latency);

#endif
