/* How one pair of rates is resampled. The method depends on the settings and the rates alone. */
#ifndef MELS_RESAMPLE_METHOD_H
#define MELS_RESAMPLE_METHOD_H

#include "resample/blocks.h"
#include "tables/polyphase.h"

typedef enum mels_means { MELS_BY_COPY, MELS_BY_TAPS, MELS_BY_BLOCKS, MELS_BY_CONVERTER } mels_means;

typedef struct mels_method {
    mels_ratio ratio;
    mels_means by;
    const mels_polyphase *taps;
    const mels_comb *comb; /* or NULL; `taps` then lies in it */
    const mels_blocks *blocks;
} mels_method;

/* Holds the method's table until the release, which also accepts a zeroed method. */
mels_status mels_method_fetch(const mels_ratio *ratio, bool low_latency, const mels_fft_router *router,
                              mels_method *method, mels_error *error);
void mels_method_release(mels_method *method);

/* The most inputs past an output's position that the output waits for. */
int64_t mels_method_lookahead(const mels_ratio *ratio, bool low_latency);

#endif
