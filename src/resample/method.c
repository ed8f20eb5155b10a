#include "resample/method.h"

#include "tables/cache.h"

static mels_method method_of(const mels_ratio *ratio, bool low_latency) {
    if (ratio->up == ratio->down)
        return MELS_BY_COPY;
    if (mels_uses_libsamplerate(ratio->resampler))
        return MELS_BY_CONVERTER;
    return !low_latency && mels_block_shape_of(ratio).size_in ? MELS_BY_BLOCKS : MELS_BY_TAPS;
}

mels_status mels_filter_fetch(const mels_ratio *ratio, bool low_latency, mels_filter *filter, mels_error *error) {
    *filter = (mels_filter){.ratio = *ratio, .method = method_of(ratio, low_latency)};
    if (filter->method == MELS_BY_TAPS) {
        filter->taps = mels_polyphase_fetch(ratio, error);
        return filter->taps ? MELS_OK : MELS_ERR_MEMORY;
    }
    if (filter->method == MELS_BY_BLOCKS) {
        filter->blocks = mels_blocks_fetch(ratio, error);
        return filter->blocks ? MELS_OK : MELS_ERR_MEMORY;
    }
    return MELS_OK;
}

void mels_filter_release(mels_filter *filter) {
    mels_table_release(filter->taps);
    mels_table_release(filter->blocks);
    *filter = (mels_filter){0};
}

int64_t mels_filter_lookahead(const mels_ratio *ratio, bool low_latency) {
    const int32_t reach = mels_ratio_lowpass(ratio).reach;
    switch (method_of(ratio, low_latency)) {
    case MELS_BY_COPY:
        return 0;
    case MELS_BY_BLOCKS:
        return mels_block_shape_of(ratio).size_in - reach;
    default:
        return mels_polyphase_taps(reach) - reach + 1;
    }
}
