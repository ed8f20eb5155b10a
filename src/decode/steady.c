#include "decode/steady.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "decode/adapter.h"

#include <math.h>

enum { BLOCK = 4096 /* floats */ };

typedef struct steady {
    mels_decoder decoder;
    mels_selection inner;  /* all of the wrapped decoder */
    mels_adapter *adapter; /* NULL while only the encoding differs */
    float *block;          /* NULL until the first change */
    bool ended;
} steady;

/* A signal beyond the library's limits ends the audio. The change has been reported as damage already. */
static mels_status follow_change(steady *self) {
    mels_decoder *outer = &self->decoder, *inner = self->inner.decoder;
    const mels_change change = inner->change;
    if (!self->block && !(self->block = mels_alloc(BLOCK * sizeof(float))))
        return MELS_FAIL_MEMORY(&outer->report->error, "a change of rate or channels");
    mels_adapter_destroy(self->adapter);
    self->adapter = NULL;
    self->inner.ended = inner->change.is_due = false;
    inner->format = change.format;
    mels_status status = mels_decoder_set_signal(inner, change.rate, change.channels);
    const mels_adaptation how = {.channel = inner->channels == outer->channels ? MELS_CHANNEL_ALL : MELS_CHANNEL_MEAN,
                                 .rate = outer->rate};
    if (status == MELS_OK)
        status = mels_adapter_create(&self->inner, &how, &self->adapter);
    self->ended = status != MELS_OK;
    return status == MELS_ERR_MEMORY ? status : MELS_OK;
}

static mels_status read_changed(steady *self, void *samples, int64_t capacity, int64_t *count) {
    const int64_t channels = self->decoder.channels;
    const int64_t copies = self->inner.decoder->channels == channels ? 1 : channels;
    capacity = mels_min(capacity, BLOCK / channels);
    MELS_TRY(self->adapter ? mels_adapter_read(self->adapter, self->block, capacity, count)
                           : mels_selection_read(&self->inner, MELS_F32, self->block, capacity, count));
    for (int64_t i = 0; i < *count * channels; i++) {
        const float value = self->block[i / copies];
        if (self->decoder.format == MELS_S16)
            ((int16_t *)samples)[i] = (int16_t)roundf(fminf(fmaxf(value * 32768, INT16_MIN), INT16_MAX));
        else
            ((float *)samples)[i] = value;
    }
    return MELS_OK;
}

static mels_status read_steady(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    steady *self = (steady *)decoder;
    mels_decoder *inner = self->inner.decoder;
    while (!self->ended) {
        MELS_TRY(self->block ? read_changed(self, samples, capacity, count)
                             : mels_decoder_read(inner, samples, capacity, count));
        if (*count || !inner->change.is_due)
            break;
        MELS_TRY(follow_change(self));
    }
    return MELS_OK;
}

static mels_status skip_steady(mels_decoder *decoder, int64_t count) {
    mels_decoder *inner = ((steady *)decoder)->inner.decoder;
    if (inner->calls->skip)
        MELS_TRY(inner->calls->skip(inner, mels_min(count, inner->limit)));
    decoder->position = inner->position;
    return MELS_OK;
}

static int64_t origin_steady(const mels_decoder *decoder, int64_t start) {
    const mels_decoder *inner = ((const steady *)decoder)->inner.decoder;
    return inner->calls->origin ? inner->calls->origin(inner, mels_min(start, inner->limit)) : 0;
}

static mels_status restart_steady(mels_decoder *decoder, int64_t start) {
    const steady *self = (const steady *)decoder;
    mels_decoder *inner = self->inner.decoder;
    if (self->block || !inner->calls->restart)
        return MELS_DECLINED;
    MELS_TRY(inner->calls->restart(inner, mels_min(start, inner->limit)));
    decoder->position = inner->position;
    return MELS_OK;
}

static void release_steady(mels_decoder *decoder) {
    steady *self = (steady *)decoder;
    mels_adapter_destroy(self->adapter);
    mels_selection_release(&self->inner);
    mels_dealloc(self->block);
}

mels_status mels_steady_wrap(mels_opening *opening, const mels_kernels *kernels) {
    static const mels_decoder_calls calls = {.read = read_steady,
                                             .skip = skip_steady,
                                             .release = release_steady,
                                             .origin = origin_steady,
                                             .restart = restart_steady};
    steady *self = mels_alloc_zeroed(sizeof *self);
    if (!self)
        return MELS_FAIL_MEMORY(&opening->report->error, "a decoder");
    self->inner = (mels_selection){.decoder = opening->decoder, .kernels = kernels, .end = MELS_MAX_POSITION};
    self->decoder = *opening->decoder;
    self->decoder.calls = &calls;
    self->decoder.limit = MELS_MAX_POSITION;
    self->decoder.cannot_skip = mels_decoder_decodes_all(opening->decoder);
    self->decoder.silence = 0;
    self->decoder.change.is_due = false;
    opening->decoder = &self->decoder;
    return MELS_OK;
}
