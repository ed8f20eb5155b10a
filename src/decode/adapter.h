/* Mixing and resampling a track, for those who read the samples themselves. */
#ifndef MELS_DECODE_ADAPTER_H
#define MELS_DECODE_ADAPTER_H

#include "decode/selection.h"

typedef struct mels_converter mels_converter;

/* Delivers `channels` (the track's, or one) at `rate`. Destroy `*converter` whether or not this succeeds. */
mels_status mels_converter_create(mels_track *track, int32_t channels, int32_t rate, int32_t resampler,
                                  mels_converter **converter);
void mels_converter_destroy(mels_converter *converter);

/* Delivers up to `capacity` samples, and none only at the end. */
mels_status mels_converter_read(mels_converter *converter, float *samples, int64_t capacity, int64_t *count);

#endif
