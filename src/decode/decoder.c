#include "decode/decoder.h"

#include "base/bounds.h"
#include "base/memory.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void *mels_decoder_create(mels_opening *opening, size_t bytes, const mels_decoder_calls *calls) {
    assert(bytes >= sizeof(mels_decoder));
    mels_decoder_destroy(opening->decoder);
    mels_decoder *decoder = opening->decoder = mels_alloc_zeroed(bytes);
    if (!decoder) {
        (void)MELS_FAIL_MEMORY(&opening->report->error, "a decoder");
        return NULL;
    }
    *decoder = (mels_decoder){
        .calls = calls, .input = opening->input, .report = opening->report, .length = -1, .limit = MELS_MAX_POSITION};
    snprintf(decoder->codec, sizeof decoder->codec, "%s", opening->name);
    return decoder;
}

void mels_decoder_destroy(mels_decoder *decoder) {
    if (decoder && decoder->calls->release)
        decoder->calls->release(decoder);
    mels_dealloc(decoder);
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
    decoder->speakers = mels_speakers_of_mask(0, channels);
    return MELS_OK;
}

/* Padding is decoded too, and dropped, since some damage shows only at the end. */
static mels_status read_codec(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    if (decoder->position < decoder->limit)
        return decoder->calls->read(decoder, samples, mels_min(capacity, decoder->limit - decoder->position), count);
    for (int64_t padding = 1; padding || decoder->silence;) {
        padding = decoder->silence = 0;
        MELS_TRY(decoder->calls->read(decoder, samples, capacity, &padding));
    }
    return MELS_OK;
}

mels_status mels_decoder_read(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    assert(capacity > 0);
    *count = 0;
    if (!mels_decoder_is_paused(decoder))
        MELS_TRY(read_codec(decoder, samples, capacity, count));
    if (!*count && decoder->silence) {
        decoder->silence = mels_clamp(decoder->limit - decoder->position, 0, decoder->silence);
        *count = mels_min(capacity, decoder->silence);
        decoder->silence -= *count;
        memset(samples, 0, (size_t)*count * mels_sample_bytes(decoder->format, decoder->channels));
    }
    assert(*count >= 0 && *count <= capacity);
    decoder->position += *count;
    return MELS_OK;
}

mels_status mels_decoder_skip_on(mels_decoder *decoder, int64_t start) {
    return start < decoder->position ? MELS_DECLINED : decoder->calls->skip(decoder, start);
}

mels_status mels_decoder_damage(mels_decoder *decoder, mels_cause cause, const char *words) {
    const mels_damage damage = mels_damage_of(cause, mels_decoder_seconds(decoder), NULL, words);
    return mels_report_damage(decoder->report, &damage);
}

/* `position` may lie ahead of the decoder's, or count from the start of a later part of the file. */
mels_status mels_decoder_ended_early(mels_decoder *decoder, int64_t position, int64_t promised) {
    const double seconds = (double)mels_max(position, decoder->position) / decoder->rate;
    mels_damage damage = mels_damage_of_numbers(MELS_CAUSE_FEWER_SAMPLES, seconds, position, promised);
    damage.rate = decoder->rate;
    return mels_report_damage(decoder->report, &damage);
}

mels_status mels_decoder_change(mels_decoder *decoder, int64_t rate, int64_t channels, int32_t format) {
    decoder->change = (mels_change){rate, channels, format, .is_due = true};
    decoder->limit = MELS_MAX_POSITION;
    if (rate == decoder->rate && channels == decoder->channels)
        return mels_decoder_damage(decoder, MELS_CAUSE_NEW_ENCODING, NULL);
    const double seconds = mels_decoder_seconds(decoder);
    const mels_damage damage =
        rate != decoder->rate ? mels_damage_of_numbers(MELS_CAUSE_NEW_RATE, seconds, decoder->rate, rate)
                              : mels_damage_of_numbers(MELS_CAUSE_NEW_CHANNELS, seconds, decoder->channels, channels);
    return mels_report_damage(decoder->report, &damage);
}

/* A few forged bytes could otherwise stand for days of silence. */
void mels_decoder_fill_hole(mels_decoder *decoder, int64_t samples) {
    enum { LONGEST_S = 60 };
    assert(decoder->report->damage_count > 0);
    if (samples <= (int64_t)LONGEST_S * decoder->rate)
        decoder->silence += mels_max(samples, 0);
    else
        mels_report_unfilled(decoder->report, (double)samples / decoder->rate, mels_decoder_seconds(decoder));
}
