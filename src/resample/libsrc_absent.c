/* A build with MELS_LIBSAMPLERATE=OFF. mels_resampler_check refuses the converters, so none is ever made. */
#include "resample/libsrc.h"

mels_libsrc *mels_libsrc_create(int32_t resampler) {
    (void)resampler;
    return NULL;
}

void mels_libsrc_destroy(mels_libsrc *converter) {
    (void)converter;
}

size_t mels_libsrc_bytes(int32_t resampler) {
    (void)resampler;
    return 0;
}

void mels_libsrc_reset(mels_libsrc *converter) {
    (void)converter;
}

int64_t mels_libsrc_run(mels_libsrc *converter, const mels_ratio *ratio, const float *in, int64_t count, int64_t *used,
                        float *out, int64_t capacity) { // NOLINT(readability-non-const-parameter)
    (void)converter, (void)ratio, (void)in, (void)out, (void)capacity;
    *used = count;
    return 0;
}
