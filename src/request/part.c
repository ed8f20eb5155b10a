#include "request/part.h"

#include "base/memory.h"
#include "decode/source.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct part_decoder {
    mels_decoder decoder;
    mels_recording *recording;
    mels_part_spec spec;
    bool has_begun, is_as_fresh;
    int64_t found_length; /* once the audio has ended within the stretch; else -1 */
} part_decoder;

/* Beginning waits for the first read, since a range of frames moves the start. */
static mels_status begin(part_decoder *part) {
    const mels_stretch stretch = part->spec.stretch;
    const mels_stretch rest = {stretch.start + part->decoder.position, stretch.length - part->decoder.position};
    part->has_begun = true;
    return part->spec.is_chunk ? MELS_OK
                               : mels_recording_begin(part->recording, rest, &part->is_as_fresh, part->decoder.report);
}

static mels_status read_part(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    part_decoder *part = (part_decoder *)decoder;
    const int64_t start = part->spec.stretch.start + decoder->position;
    const int64_t wanted = mels_min(capacity, part->spec.stretch.length - decoder->position);
    const bool is_first = !part->has_begun;
    if (!part->recording->source)
        return MELS_FAIL(&decoder->report->error, MELS_ERR_STATE, "the cuts that it was taken from are closed");
    if (wanted <= 0)
        return MELS_OK;
    if (is_first)
        MELS_TRY(begin(part));
    MELS_TRY(mels_recording_read(part->recording, start, samples, wanted, count, decoder->report));
    if (part->is_as_fresh)
        mels_recording_warn_of_all(part->recording, decoder->report);
    else if (part->spec.is_chunk)
        mels_recording_warn_within(part->recording, (mels_stretch){start, *count}, decoder->report);
    else
        mels_recording_warn_until(part->recording, (mels_stretch){start, *count}, decoder->report);
    if (!*count) {
        const bool skipped_the_end = is_first && decoder->length >= 0 && decoder->length < decoder->position;
        part->found_length = skipped_the_end ? decoder->length : decoder->position;
    }
    return part->spec.watch ? part->spec.watch(part->spec.user, decoder->position + *count, &decoder->report->error)
                            : MELS_OK;
}

static mels_status skip_in_part(mels_decoder *decoder, int64_t count) {
    decoder->position = mels_min(count, ((part_decoder *)decoder)->spec.stretch.length);
    return MELS_OK;
}

static void release_part(mels_decoder *decoder) {
    const mels_part_spec *spec = &((part_decoder *)decoder)->spec;
    if (spec->closed)
        spec->closed(spec->user);
}

mels_status mels_part_check_speed(double *speed, mels_error *error) {
    *speed = *speed == 0 ? 1 : *speed;
    if (!(*speed >= 0.1 && *speed <= 10))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "speed is %g, and must be from 0.1 to 10", *speed);
    return MELS_OK;
}

int32_t mels_part_rate(int32_t rate, double speed) {
    /* The product of two decimals can fall just short of the whole number that it stands for. */
    return (int32_t)(rate * speed + 1e-6);
}

mels_status mels_part_open(mels_recording *recording, const mels_part_spec *spec, mels_source **part,
                           mels_error *error) {
    static const mels_decoder_calls calls = {.read = read_part, .skip = skip_in_part, .release = release_part};
    const mels_decoder *theirs = mels_source_decoder(recording->source);
    part_decoder *self = mels_alloc(sizeof *self);
    if (!self)
        return MELS_FAIL_MEMORY(error, "a clip");
    *self = (part_decoder){.recording = recording, .spec = *spec, .found_length = -1};
    self->decoder = (mels_decoder){.calls = &calls,
                                   .rate = mels_part_rate(recording->rate, spec->speed),
                                   .channels = recording->channels,
                                   .speakers = theirs->speakers,
                                   .limit = MELS_MAX_POSITION,
                                   .format = recording->format,
                                   .is_integer = true, /* the recording has checked its samples */
                                   .length = mels_stretch_within(spec->stretch, recording->length)};
    memcpy(self->decoder.codec, theirs->codec, sizeof theirs->codec);
    mels_report warnings = {.error = MELS_INIT(mels_error)};
    if (!spec->is_later_chunk)
        mels_recording_warn_of_opening(recording, &warnings);
    const mels_derivation derivation = {.decoder = &self->decoder,
                                        .report = &warnings,
                                        .adaptation = spec->adaptation,
                                        .max_seconds = spec->max_seconds,
                                        .spent = spec->spent};
    return mels_source_derive(recording->source, &derivation, part, error);
}

int64_t mels_part_position(const mels_source *part) {
    return mels_source_decoder(part)->position;
}

int64_t mels_part_length(const mels_source *part) {
    const part_decoder *self = (const part_decoder *)mels_source_decoder(part);
    const mels_decoder *decoder = &self->decoder;
    if (self->found_length >= 0)
        return self->found_length;
    if (decoder->position == self->spec.stretch.length)
        return decoder->position;
    return decoder->length >= decoder->position ? decoder->length : -1;
}

/* ---- Chunks ---- */

mels_status mels_chunking_prepare(mels_recording *recording, mels_chunking chunking, mels_error *error) {
    const double least = fmin(chunking.length, chunking.step);
    if (least * recording->rate < 1)
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT, "a chunk or a step of %g s is less than a sample", least);
    return mels_recording_share(recording, 0, fmax(chunking.length - chunking.step, 0), error);
}

static mels_stretch chunk_at(mels_stretch whole, mels_chunking chunking, int64_t index, int32_t rate) {
    return mels_stretch_narrow(whole, fmin((double)index * chunking.step, DBL_MAX), chunking.length, rate);
}

mels_status mels_chunking_find(mels_recording *recording, mels_stretch whole, mels_chunking chunking,
                               mels_stretch *chunk, mels_report *report) {
    *chunk = chunk_at(whole, chunking, chunking.index, recording->rate);
    if (!whole.length)
        return MELS_OK;
    int64_t first_new = chunk->start;
    bool is_as_fresh = false, is_there = false;
    if (chunking.index)
        first_new =
            mels_max(first_new, mels_stretch_end(chunk_at(whole, chunking, chunking.index - 1, recording->rate)));
    else
        MELS_TRY(mels_recording_begin(recording, *chunk, &is_as_fresh, report));
    /* Past the stretch's end, a look at its last sample shows whether the audio ends sooner. */
    const int64_t probed = mels_min(first_new, mels_stretch_end(whole) - 1);
    MELS_TRY(mels_recording_reaches(recording, mels_min(chunk->start, probed), probed, &is_there, report));
    if (is_there && probed == first_new)
        return MELS_OK;
    const bool jumped_the_end = !recording->held && recording->length >= 0 && recording->length < recording->position;
    const int64_t end = jumped_the_end ? recording->length : recording->position;
    *chunk = (mels_stretch){whole.start + mels_stretch_within(whole, end), 0};
    return MELS_OK;
}
