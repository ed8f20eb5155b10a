/* Mixing and resampling a selection, by the very arithmetic of a transform. */
#ifndef MELS_DECODE_ADAPTER_H
#define MELS_DECODE_ADAPTER_H

#include "decode/selection.h"

typedef struct mels_adapter mels_adapter;

/* Zero leaves off each step but the first two, which must be given. */
typedef struct mels_adaptation {
    int32_t channel; /* an index, MELS_CHANNEL_MEAN or MELS_CHANNEL_ALL */
    int32_t rate;
    bool mixes_as_ffmpeg; /* in place of the mean of surround sound */
    int32_t resampler;
    bool low_latency;
    bool rounds; /* to 16 bits, after resampling */
    /* Is handed all the samples that come of those steps. Its error is the read's. */
    mels_status (*listen)(void *user, const float *samples, int64_t count, mels_error *error);
    void *user;
    int32_t copies; /* last, one channel is delivered as this many */
} mels_adaptation;

/* The channels that it delivers of the decoder's. */
int32_t mels_adaptation_channels(const mels_adaptation *how, const mels_decoder *decoder);

/* Leaves `*adapter` NULL if there is nothing to do. Destroy it whether or not this succeeds. */
mels_status mels_adapter_create(mels_selection *selection, const mels_adaptation *how, mels_adapter **adapter);
void mels_adapter_destroy(mels_adapter *adapter);

/* Delivers up to `capacity` samples, and none only at the end. */
mels_status mels_adapter_read(mels_adapter *adapter, float *samples, int64_t capacity, int64_t *count);

#endif
