#include "decode/selection.h"

#include "base/bounds.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Values in one step: few enough to be checked while they are still in the cache, and for cancelling to be prompt. */
enum { STEP_VALUES = 65536 };

static mels_status need_scratch(mels_track *track) {
    if (!track->scratch)
        track->scratch = malloc(MELS_TRACK_SCRATCH * sizeof(float));
    return track->scratch ? MELS_OK : MELS_FAIL_MEMORY(&track->decoder->report->error, "decoding");
}

static mels_status decode(mels_track *track, void *samples, int64_t capacity, int64_t *count) {
    mels_decoder *decoder = track->decoder;
    mels_input_cancelled(decoder->input);
    MELS_TRY(decoder->input->failure.status);
    MELS_TRY(mels_decoder_read(decoder, samples, capacity, count));
    track->ended = *count == 0;
    return decoder->input->failure.status;
}

static mels_status go_to_start(mels_track *track) {
    mels_decoder *decoder = track->decoder;
    track->started = true;
    if (track->start && decoder->calls->skip)
        MELS_TRY(decoder->calls->skip(decoder, track->start));
    while (decoder->position < track->start && !track->ended) {
        MELS_TRY(need_scratch(track));
        int64_t count;
        MELS_TRY(decode(track, track->scratch,
                        mels_min(track->start - decoder->position, MELS_TRACK_SCRATCH / decoder->channels), &count));
    }
    return MELS_OK;
}

/* `samples` are the `count` that the decoder gave last. */
static mels_status check_finite(const mels_track *track, float *samples, int64_t count) {
    mels_decoder *decoder = track->decoder;
    const int64_t values = count * decoder->channels;
    if (decoder->is_integer || decoder->format == MELS_S16 || track->kernels->all_finite(samples, (ptrdiff_t)values))
        return MELS_OK;
    for (int64_t i = 0; i < values; i++) {
        if (isfinite(samples[i]))
            continue;
        const int64_t position = decoder->position - count + i / decoder->channels;
        if (mels_damage(decoder->report, "sample %" PRId64 " of channel %" PRId64 ", at %.3f s, is not finite (%s)",
                        position, i % decoder->channels, (double)position / decoder->rate,
                        isnan(samples[i]) ? "NaN" : "infinite") != MELS_OK)
            return decoder->report->error.status = MELS_ERR_SAMPLE;
        samples[i] = 0;
    }
    return MELS_OK;
}

static mels_status read_widened(mels_track *track, float *samples, int64_t capacity, int64_t *count) {
    const int64_t channels = track->decoder->channels;
    MELS_TRY(need_scratch(track));
    MELS_TRY(decode(track, track->scratch, mels_min(capacity, (int64_t)2 * MELS_TRACK_SCRATCH / channels), count));
    track->kernels->mono_s16(track->scratch, (ptrdiff_t)(*count * channels), samples);
    return MELS_OK;
}

mels_status mels_track_read(mels_track *track, int32_t format, void *samples, int64_t capacity, int64_t *count) {
    mels_decoder *decoder = track->decoder;
    *count = 0;
    if (!track->started)
        MELS_TRY(go_to_start(track));
    capacity = mels_min(mels_min(capacity, STEP_VALUES / decoder->channels), track->end - decoder->position);
    if (track->ended || capacity <= 0)
        return MELS_OK;
    if (format != decoder->format)
        return read_widened(track, samples, capacity, count);
    MELS_TRY(decode(track, samples, capacity, count));
    return check_finite(track, samples, *count);
}

int64_t mels_track_length(const mels_track *track) {
    const int64_t length = track->decoder->length;
    return length < 0 ? -1 : mels_max(mels_min(length, track->end) - track->start, 0);
}

void mels_track_release(mels_track *track) {
    mels_decoder_destroy(track->decoder);
    free(track->scratch);
}
