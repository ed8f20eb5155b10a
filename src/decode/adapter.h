/* Mixing and resampling a selection, for those who read the samples themselves. */
#ifndef MELS_DECODE_ADAPTER_H
#define MELS_DECODE_ADAPTER_H

#include "decode/selection.h"

typedef struct mels_adapter mels_adapter;

/* Delivers `channels` (the selection's, or one) at `rate`. Destroy `*adapter` whether or not this succeeds. */
mels_status mels_adapter_create(mels_selection *selection, int32_t channels, int32_t rate, int32_t resampler,
                                mels_adapter **adapter);
void mels_adapter_destroy(mels_adapter *adapter);

/* Delivers up to `capacity` samples, and none only at the end. */
mels_status mels_adapter_read(mels_adapter *adapter, float *samples, int64_t capacity, int64_t *count);

#endif
