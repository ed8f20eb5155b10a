#include "decode/decoder.h"

#include "base/bounds.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void *mels_decoder_create(mels_opening *opening, size_t bytes, const mels_decoder_calls *calls) {
    assert(bytes >= sizeof(mels_decoder));
    mels_decoder_destroy(opening->decoder);
    mels_decoder *decoder = opening->decoder = calloc(1, bytes);
    if (!decoder) {
        (void)MELS_FAIL_MEMORY(&opening->report->error, "a decoder");
        return NULL;
    }
    *decoder = (mels_decoder){.calls = calls, .input = opening->input, .report = opening->report, .length = -1};
    snprintf(decoder->codec, sizeof decoder->codec, "%s", opening->name);
    return decoder;
}

void mels_decoder_destroy(mels_decoder *decoder) {
    if (decoder && decoder->calls->release)
        decoder->calls->release(decoder);
    free(decoder);
}

mels_status mels_decoder_set_signal(mels_decoder *decoder, int64_t rate, int64_t channels) {
    mels_error *error = &decoder->report->error;
    if (rate < MELS_MIN_RATE || rate > MELS_MAX_RATE)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "its sample rate is %" PRId64 " Hz, and must be from %d to %d", rate,
                         MELS_MIN_RATE, MELS_MAX_RATE);
    if (channels < 1 || channels > MELS_MAX_CHANNELS)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "it has %" PRId64 " channels, and must have from 1 to %d", channels,
                         MELS_MAX_CHANNELS);
    decoder->rate = (int32_t)rate;
    decoder->channels = (int32_t)channels;
    return MELS_OK;
}

mels_status mels_decoder_read(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    assert(capacity > 0);
    *count = 0;
    MELS_TRY(decoder->calls->read(decoder, samples, capacity, count));
    assert(*count >= 0 && *count <= capacity);
    decoder->position += *count;
    return MELS_OK;
}

mels_status mels_decoder_ended_early(mels_decoder *decoder, int64_t position, int64_t promised) {
    return mels_damage(decoder->report,
                       "truncated: it holds %" PRId64 " of the %" PRId64 " samples that its header promises (%.3f of "
                       "%.3f s)",
                       position, promised, (double)position / decoder->rate, (double)promised / decoder->rate);
}
