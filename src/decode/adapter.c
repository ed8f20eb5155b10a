#include "decode/adapter.h"

#include "base/bounds.h"
#include "base/fpmode.h"
#include "base/memory.h"
#include "clip/samples.h"
#include "resample/standalone.h"

#include <assert.h>

enum { BLOCK = 8192 /* floats */ };

struct mels_adapter {
    mels_selection *selection;
    int64_t channels; /* as delivered */
    bool resamples;
    bool flushed;
    mels_samples waiting; /* in `block`, as the selection gave them */
    float block[BLOCK];
    float plane[BLOCK];
    mels_standalone *resamplers[]; /* one for each channel; given the same counts, they keep in step */
};

mels_status mels_adapter_create(mels_selection *selection, int32_t channels, int32_t rate, int32_t resampler,
                                mels_adapter **adapter) {
    const mels_decoder *decoder = selection->decoder;
    assert(channels == 1 || channels == decoder->channels);
    mels_adapter *self = *adapter = mels_alloc_zeroed(sizeof *self + (size_t)channels * sizeof(mels_standalone *));
    if (!self)
        return MELS_FAIL_MEMORY(&decoder->report->error, "mixing and resampling");
    self->selection = selection;
    self->channels = channels;
    self->resamples = rate != decoder->rate;
    for (int32_t c = 0; self->resamples && c < channels; c++)
        MELS_TRY(mels_standalone_create(resampler, decoder->rate, rate, &self->resamplers[c], &decoder->report->error));
    return MELS_OK;
}

void mels_adapter_destroy(mels_adapter *adapter) {
    for (int64_t c = 0; adapter && c < adapter->channels; c++)
        mels_standalone_destroy(adapter->resamplers[c]);
    mels_dealloc(adapter);
}

static mels_status fill_block(mels_adapter *self, int64_t capacity) {
    const mels_decoder *decoder = self->selection->decoder;
    self->waiting = (mels_samples){self->block, 0, decoder->channels, decoder->format};
    return mels_selection_read(self->selection, decoder->format, self->block,
                               mels_min(capacity, BLOCK / decoder->channels), &self->waiting.count);
}

/* One delivered channel of the waiting samples, by the very arithmetic of a transform. */
static void take_channel(const mels_adapter *self, int32_t channel, float *plane) {
    const mels_fpmode mode = mels_fpmode_enter();
    mels_samples_mix(&self->waiting, self->selection->kernels, self->channels == 1 ? MELS_CHANNEL_MEAN : channel,
                     self->waiting.count, plane);
    mels_fpmode_leave(mode);
}

static mels_status feed_resamplers(mels_adapter *self) {
    if (!self->waiting.count) {
        MELS_TRY(fill_block(self, BLOCK));
        self->flushed = self->waiting.count == 0;
    }
    int64_t taken = 0;
    for (int32_t c = 0; c < self->channels; c++) {
        take_channel(self, c, self->plane);
        if (self->flushed)
            mels_standalone_end(self->resamplers[c]);
        else
            taken = mels_standalone_write(self->resamplers[c], self->plane, self->waiting.count);
    }
    mels_samples_skip(&self->waiting, taken);
    return MELS_OK;
}

static int64_t drain_resamplers(mels_adapter *self, float *samples, int64_t capacity) {
    if (self->channels == 1)
        return mels_standalone_read(self->resamplers[0], samples, capacity);
    int64_t count = 0;
    for (int64_t c = 0; c < self->channels; c++) {
        count = mels_standalone_read(self->resamplers[c], self->plane, mels_min(capacity, BLOCK));
        for (int64_t i = 0; i < count; i++)
            samples[i * self->channels + c] = self->plane[i];
    }
    return count;
}

mels_status mels_adapter_read(mels_adapter *adapter, float *samples, int64_t capacity, int64_t *count) {
    if (!adapter->resamples) {
        MELS_TRY(fill_block(adapter, capacity));
        take_channel(adapter, 0, samples);
        *count = adapter->waiting.count;
        return MELS_OK;
    }
    while (!(*count = drain_resamplers(adapter, samples, capacity)) && !adapter->flushed)
        MELS_TRY(feed_resamplers(adapter));
    return MELS_OK;
}
