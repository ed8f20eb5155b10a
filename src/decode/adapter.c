#include "decode/adapter.h"

#include "base/bounds.h"
#include "base/fpmode.h"
#include "clip/samples.h"
#include "resample/standalone.h"

#include <stdlib.h>

enum { BLOCK = 8192 /* floats */ };

struct mels_converter {
    mels_track *track;
    int64_t channels; /* as delivered */
    bool resamples;
    bool flushed;
    mels_samples waiting; /* in `block`, as the track gave them */
    float block[BLOCK];
    float plane[BLOCK];
    mels_standalone *resamplers[]; /* one for each channel; given the same counts, they keep in step */
};

mels_status mels_converter_create(mels_track *track, int32_t channels, int32_t rate, int32_t resampler,
                                  mels_converter **converter) {
    const mels_decoder *decoder = track->decoder;
    mels_converter *self = *converter = calloc(1, sizeof *self + (size_t)channels * sizeof(mels_standalone *));
    if (!self)
        return MELS_FAIL_MEMORY(&decoder->report->error, "mixing and resampling");
    self->track = track;
    self->channels = channels;
    self->resamples = rate != decoder->rate;
    for (int32_t c = 0; self->resamples && c < channels; c++)
        MELS_TRY(mels_standalone_create(resampler, decoder->rate, rate, &self->resamplers[c], &decoder->report->error));
    return MELS_OK;
}

void mels_converter_destroy(mels_converter *converter) {
    for (int64_t c = 0; converter && c < converter->channels; c++)
        mels_standalone_destroy(converter->resamplers[c]);
    free(converter);
}

static mels_status fill_block(mels_converter *self, int64_t capacity) {
    const mels_decoder *decoder = self->track->decoder;
    self->waiting = (mels_samples){self->block, 0, decoder->channels, decoder->format};
    return mels_track_read(self->track, decoder->format, self->block, mels_min(capacity, BLOCK / decoder->channels),
                           &self->waiting.count);
}

/* One delivered channel of the waiting samples, by the very arithmetic of a transform. */
static void take_channel(const mels_converter *self, int32_t channel, float *plane) {
    const mels_fpmode mode = mels_fpmode_enter();
    mels_samples_mix(&self->waiting, self->track->kernels, self->channels == 1 ? MELS_CHANNEL_MEAN : channel,
                     self->waiting.count, plane);
    mels_fpmode_leave(mode);
}

static mels_status feed_resamplers(mels_converter *self) {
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

static int64_t drain_resamplers(mels_converter *self, float *samples, int64_t capacity) {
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

mels_status mels_converter_read(mels_converter *converter, float *samples, int64_t capacity, int64_t *count) {
    if (!converter->resamples) {
        MELS_TRY(fill_block(converter, capacity));
        take_channel(converter, 0, samples);
        *count = converter->waiting.count;
        return MELS_OK;
    }
    while (!(*count = drain_resamplers(converter, samples, capacity)) && !converter->flushed)
        MELS_TRY(feed_resamplers(converter));
    return MELS_OK;
}
