#include "resample/method.h"

#include "resample/comb.h"
#include "tables/cache.h"

static mels_means means_of(const mels_ratio *ratio, bool low_latency) {
    if (ratio->up == ratio->down)
        return MELS_BY_COPY;
    if (mels_uses_libsamplerate(ratio->resampler))
        return MELS_BY_CONVERTER;
    return !low_latency && mels_block_shape_of(ratio).size_in ? MELS_BY_BLOCKS : MELS_BY_TAPS;
}

mels_status mels_method_fetch(const mels_ratio *ratio, bool low_latency, const mels_fft_router *router,
                              mels_method *method, mels_error *error) {
    *method = (mels_method){.ratio = *ratio, .by = means_of(ratio, low_latency)};
    if (method->by == MELS_BY_TAPS && router->kernels->comb && mels_comb_suits(ratio)) {
        method->comb = mels_comb_fetch(ratio, error);
        method->taps = method->comb ? &method->comb->table : NULL;
        return method->comb ? MELS_OK : MELS_ERR_MEMORY;
    }
    if (method->by == MELS_BY_TAPS) {
        method->taps = mels_polyphase_fetch(ratio, error);
        return method->taps ? MELS_OK : MELS_ERR_MEMORY;
    }
    if (method->by == MELS_BY_BLOCKS) {
        method->blocks = mels_blocks_fetch(ratio, router, error);
        return method->blocks ? MELS_OK : MELS_ERR_MEMORY;
    }
    return MELS_OK;
}

void mels_method_release(mels_method *method) {
    mels_table_release(method->comb ? (const void *)method->comb : method->taps);
    mels_table_release(method->blocks);
    *method = (mels_method){0};
}

int64_t mels_method_lookahead(const mels_ratio *ratio, bool low_latency) {
    const int32_t reach = mels_ratio_lowpass(ratio).reach;
    switch (means_of(ratio, low_latency)) {
    case MELS_BY_COPY:
        return 0;
    case MELS_BY_BLOCKS:
        return mels_block_shape_of(ratio).size_in - reach;
    default:
        return mels_polyphase_taps(reach) - reach + 1;
    }
}
