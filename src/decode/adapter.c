#include "decode/adapter.h"

#include "base/bounds.h"
#include "base/fpmode.h"
#include "base/memory.h"
#include "clip/samples.h"
#include "resample/standalone.h"

#include <assert.h>
#include <string.h>

enum { BLOCK = 8192 /* floats */ };

struct mels_adapter {
    mels_selection *selection;
    mels_adaptation how;
    int64_t channels; /* before any copies */
    bool by_speakers;
    bool resamples;
    bool flushed;
    mels_samples waiting; /* in `block`, as the selection gave them */
    float block[BLOCK];
    float plane[BLOCK];
    mels_standalone *resamplers[]; /* one for each channel; given the same counts, they keep in step */
};

int32_t mels_adaptation_channels(const mels_adaptation *how, const mels_decoder *decoder) {
    return how->channel == MELS_CHANNEL_ALL ? decoder->channels : (int32_t)mels_max(how->copies, 1);
}

static bool changes_nothing(const mels_adaptation *how, const mels_decoder *decoder) {
    const bool keeps_channels = how->channel == MELS_CHANNEL_ALL || (decoder->channels == 1 && how->copies <= 1);
    return keeps_channels && how->rate == decoder->rate && !how->rounds && !how->listen;
}

mels_status mels_adapter_create(mels_selection *selection, const mels_adaptation *how, mels_adapter **adapter) {
    const mels_decoder *decoder = selection->decoder;
    const int32_t channels = how->channel == MELS_CHANNEL_ALL ? decoder->channels : 1;
    assert(how->channel < decoder->channels);
    if (changes_nothing(how, decoder))
        return MELS_OK;
    mels_adapter *self = *adapter = mels_alloc(sizeof *self + (size_t)channels * sizeof(mels_standalone *));
    if (!self)
        return MELS_FAIL_MEMORY(&decoder->report->error, "mixing and resampling");
    memset(self, 0, offsetof(mels_adapter, block));
    memset(self->resamplers, 0, (size_t)channels * sizeof(mels_standalone *));
    self->selection = selection;
    self->how = *how;
    self->channels = channels;
    self->by_speakers = how->channel == MELS_CHANNEL_MEAN && how->mixes_as_ffmpeg && decoder->channels > 1 &&
                        decoder->speakers.places[0];
    self->resamples = how->rate != decoder->rate;
    for (int32_t c = 0; self->resamples && c < channels; c++)
        MELS_TRY(mels_standalone_create_as(how->resampler, how->low_latency, decoder->rate, how->rate,
                                           &self->resamplers[c], &decoder->report->error));
    return MELS_OK;
}

void mels_adapter_destroy(mels_adapter *adapter) {
    for (int64_t c = 0; adapter && c < adapter->channels; c++)
        mels_standalone_destroy(adapter->resamplers[c]);
    mels_dealloc(adapter);
}

static mels_status fill_block(mels_adapter *self, int64_t capacity) {
    const mels_decoder *decoder = self->selection->decoder;
    const int32_t format = self->by_speakers ? MELS_F32 : decoder->format;
    self->waiting = (mels_samples){self->block, 0, decoder->channels, format};
    return mels_selection_read(self->selection, format, self->block, mels_min(capacity, BLOCK / decoder->channels),
                               &self->waiting.count);
}

/* One delivered channel of the waiting samples. */
static void take_channel(const mels_adapter *self, int32_t channel, float *plane) {
    if (self->by_speakers) {
        mels_speakers_mix(&self->selection->decoder->speakers, self->waiting.data, self->waiting.count, plane);
        return;
    }
    const mels_fpmode mode = mels_fpmode_enter();
    mels_samples_mix(&self->waiting, self->selection->kernels,
                     self->how.channel == MELS_CHANNEL_ALL ? channel : self->how.channel, self->waiting.count, plane);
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

static mels_status read_resampled(mels_adapter *self, float *samples, int64_t capacity, int64_t *count) {
    if (self->resamples) {
        while (!(*count = drain_resamplers(self, samples, capacity)) && !self->flushed)
            MELS_TRY(feed_resamplers(self));
        return MELS_OK;
    }
    if (self->channels == self->selection->decoder->channels)
        return mels_selection_read(self->selection, MELS_F32, samples, capacity, count);
    MELS_TRY(fill_block(self, capacity));
    take_channel(self, 0, samples);
    *count = self->waiting.count;
    return MELS_OK;
}

/* In place, and so from the back. */
static void repeat_each(float *samples, int64_t count, int32_t copies) {
    for (int64_t i = count * copies - 1; i > 0; i--)
        samples[i] = samples[i / copies];
}

mels_status mels_adapter_read(mels_adapter *adapter, float *samples, int64_t capacity, int64_t *count) {
    const mels_adaptation *how = &adapter->how;
    MELS_TRY(read_resampled(adapter, samples, capacity, count));
    if (how->rounds) {
        const mels_fpmode mode = mels_fpmode_enter();
        adapter->selection->kernels->round_to_int16(samples, (ptrdiff_t)(*count * adapter->channels));
        mels_fpmode_leave(mode);
    }
    if (how->listen)
        MELS_TRY(how->listen(how->user, samples, *count, &adapter->selection->decoder->report->error));
    if (how->channel != MELS_CHANNEL_ALL && how->copies > 1)
        repeat_each(samples, *count, how->copies);
    return MELS_OK;
}
