#include "request/recording.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "decode/source.h"

#include <assert.h>
#include <string.h>

enum {
    STEP_BYTES = 32 << 10, /* of reading past audio */
    MOST_OVERLAP_BYTES = 16 << 20,
    /* Offsets and durations are rounded apart, so parts that just touch can overlap by a sample or two. */
    SPARE_SAMPLES = 4,
    LEAST_GAP_SECONDS = 5
};

void mels_recording_open(mels_recording *recording, mels_source *source) {
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    *recording = (mels_recording){.source = source,
                                  .rate = info.sample_rate,
                                  .channels = info.channels,
                                  .format = info.format,
                                  .length = info.length,
                                  .sample_bytes = mels_sample_bytes(info.format, info.channels),
                                  .opened = *mels_source_report(source),
                                  .origin = mels_source_origin(source, 0)};
}

void mels_recording_close(mels_recording *recording) {
    mels_dealloc(recording->ring);
    recording->ring = NULL;
    recording->source = NULL;
}

/* ---- The ring ---- */

mels_status mels_recording_share(mels_recording *recording, double overlap, double needed, mels_error *error) {
    const int64_t sample_bytes = (int64_t)recording->sample_bytes;
    int64_t kept = mels_seconds_to_samples(overlap, recording->rate);
    if (mels_source_can_jump(recording->source))
        kept = mels_min(kept, MOST_OVERLAP_BYTES / sample_bytes);
    kept = mels_max(kept, mels_seconds_to_samples(needed, recording->rate));
    const int64_t capacity = mels_max(kept + SPARE_SAMPLES, STEP_BYTES / sample_bytes);
    if (capacity <= recording->capacity)
        return MELS_OK;
    char *ring = kept <= PTRDIFF_MAX / 2 / sample_bytes ? mels_alloc((size_t)(capacity * sample_bytes)) : NULL;
    if (!ring)
        return MELS_FAIL_MEMORY(error, "the overlap between clips");
    mels_dealloc(recording->ring);
    recording->ring = ring;
    recording->capacity = capacity;
    recording->held = 0;
    return MELS_OK;
}

static char *in_ring(const mels_recording *recording, int64_t position) {
    return recording->ring + (size_t)(position % recording->capacity) * recording->sample_bytes;
}

static int64_t until_ring_wraps(const mels_recording *recording, int64_t position) {
    return recording->capacity - position % recording->capacity;
}

/* `samples` are the `count` that were read last. */
static void keep_in_ring(mels_recording *recording, const char *samples, int64_t count) {
    const int64_t first = recording->position - count;
    for (int64_t at = mels_max(first, recording->position - recording->capacity), step; at < recording->position;
         at += step) {
        step = mels_min(recording->position - at, until_ring_wraps(recording, at));
        memcpy(in_ring(recording, at), samples + (size_t)(at - first) * recording->sample_bytes,
               (size_t)step * recording->sample_bytes);
    }
}

/* ---- Moving the source ---- */

static mels_status note_status(mels_recording *recording, mels_status status, mels_report *report) {
    const mels_report *theirs = mels_source_report(recording->source);
    recording->failed = status != MELS_OK;
    if (recording->failed) {
        report->error = theirs->error;
        report->latest = theirs->latest;
    }
    return status;
}

/* The damage that is new since the source had counted `earlier` belongs to the next `count` samples. */
static void place_damage(mels_recording *recording, int64_t earlier, int64_t count) {
    const mels_report *theirs = mels_source_report(recording->source);
    if (theirs->damage_count <= earlier)
        return;
    recording->first_damage = earlier ? recording->first_damage : recording->position;
    recording->found = theirs->latest;
    recording->damage_start = recording->position;
    recording->damage_end = recording->position + mels_max(count, 1);
}

static mels_status read_on(mels_recording *recording, void *samples, int64_t capacity, int64_t *count,
                           mels_report *report) {
    const int64_t earlier = mels_source_report(recording->source)->damage_count;
    const mels_status status = mels_source_read(recording->source, recording->format, samples, capacity, count, NULL);
    place_damage(recording, earlier, *count);
    recording->has_read = true;
    recording->ended = status == MELS_OK && *count == 0;
    recording->position += *count;
    recording->held = mels_min(recording->held + *count, recording->capacity);
    return note_status(recording, status, report);
}

/* Until `position`, or the end of the audio. */
static mels_status read_into_ring(mels_recording *recording, int64_t position, mels_report *report) {
    while (recording->position < position && !recording->ended) {
        assert(recording->ring);
        const int64_t room = until_ring_wraps(recording, recording->position);
        int64_t count = 0;
        const mels_status status = read_on(recording, in_ring(recording, recording->position),
                                           mels_min(position - recording->position, room), &count, report);
        if (status != MELS_OK) {
            recording->held = 0; /* a read that fails may have written anything */
            return status;
        }
    }
    return MELS_OK;
}

/* Whether reading has met nothing that a fresh opening might not meet. */
static bool is_clean(const mels_recording *recording) {
    const mels_report *now = mels_source_report(recording->source);
    return !recording->failed && now->damage_count == recording->opened.damage_count &&
           !now->doubt[0] == !recording->opened.doubt[0];
}

static mels_status jump(mels_recording *recording, int64_t start, mels_report *report) {
    const bool may_restart = is_clean(recording) && !recording->opened.damage_count;
    const mels_status status = mels_source_jump(recording->source, start, may_restart);
    recording->position = start;
    recording->origin = mels_source_origin(recording->source, start);
    recording->held = recording->damage_end = 0;
    recording->ended = false;
    place_damage(recording, recording->opened.damage_count, 1);
    return note_status(recording, status, report);
}

/* A decoder that cannot restart is opened again, and may then count all that comes before `start`. So it jumps only a
 * gap that at least doubles the position, which keeps the total within twice the recording. */
static bool is_worth_a_jump(const mels_recording *recording, int64_t start) {
    const mels_decoder *decoder = mels_source_decoder(recording->source);
    if (recording->ended || mels_decoder_decodes_all(decoder) || decoder->calls->origin)
        return false;
    const int64_t least = (int64_t)LEAST_GAP_SECONDS * recording->rate;
    return start - recording->position > mels_max(decoder->calls->restart ? 0 : recording->position, least);
}

static mels_status go_to(mels_recording *recording, int64_t start, mels_report *report) {
    const bool is_behind = start < recording->position - recording->held;
    if (!mels_source_can_jump(recording->source)) {
        if (recording->failed)
            return note_status(recording, mels_source_report(recording->source)->error.status, report);
        if (is_behind)
            return MELS_FAIL_INPUT(&report->error, MELS_ERR_STATE,
                                   "it can be read only once, and %.3f s lies further back than the overlap",
                                   (double)start / recording->rate);
        return read_into_ring(recording, start, report);
    }
    const bool has_no_way = start > recording->position && !recording->ring;
    if (is_behind || has_no_way || recording->failed || is_worth_a_jump(recording, start))
        return jump(recording, start, report);
    const mels_status status = read_into_ring(recording, start, report);
    /* Damage in the gap is no concern of this part, if the format can seek past it. */
    return status == MELS_ERR_DAMAGED || status == MELS_ERR_SAMPLE ? jump(recording, start, report) : status;
}

/* Whether a fresh opening would have met all that the source has met, by the time that it had read the stretch. */
static bool would_meet_the_same(const mels_recording *recording, mels_stretch stretch) {
    return is_clean(recording) || (mels_decoder_decodes_all(mels_source_decoder(recording->source)) &&
                                   recording->position <= mels_stretch_end(stretch));
}

mels_status mels_recording_begin(mels_recording *recording, mels_stretch stretch, bool *is_as_fresh,
                                 mels_report *report) {
    const bool can_jump = mels_source_can_jump(recording->source);
    /* What is skipped of a pipe is gone, so it is not skipped if a later part may go back into it. */
    *is_as_fresh = can_jump || (!recording->has_read && (!recording->ring || !stretch.start));
    if (!*is_as_fresh || (!recording->has_read && !recording->position && !stretch.start))
        return go_to(recording, stretch.start, report);
    if (recording->has_read && would_meet_the_same(recording, stretch) &&
        mels_source_origin(recording->source, stretch.start) == recording->origin) {
        MELS_TRY(go_to(recording, stretch.start, report));
        if (would_meet_the_same(recording, stretch))
            return MELS_OK;
    }
    return jump(recording, stretch.start, report);
}

/* ---- Reading ---- */

mels_status mels_recording_read(mels_recording *recording, int64_t start, void *samples, int64_t capacity,
                                int64_t *count, mels_report *report) {
    *count = 0;
    MELS_TRY(go_to(recording, start, report));
    if (start < recording->position) {
        assert(start >= recording->position - recording->held);
        *count = mels_min(mels_min(capacity, recording->position - start), until_ring_wraps(recording, start));
        memcpy(samples, in_ring(recording, start), (size_t)*count * recording->sample_bytes);
    } else if (!recording->ended) {
        MELS_TRY(read_on(recording, samples, capacity, count, report));
        keep_in_ring(recording, samples, *count);
    }
    return MELS_OK;
}

mels_status mels_recording_reaches(mels_recording *recording, int64_t start, int64_t position, bool *reaches,
                                   mels_report *report) {
    assert(start <= position && position - start < recording->capacity);
    MELS_TRY(go_to(recording, start, report));
    MELS_TRY(read_into_ring(recording, position + 1, report));
    *reaches = recording->position > position;
    return MELS_OK;
}

/* ---- Warnings ---- */

/* `damage` may be NULL. */
static void warn(mels_report *report, const mels_damage *damage, const char *doubt) {
    if (*doubt)
        mels_doubt(report, "%s", doubt);
    if (damage) {
        report->damage = *damage;
        report->damage_count = 1;
    }
}

void mels_recording_warn_of_opening(const mels_recording *recording, mels_report *report) {
    warn(report, recording->opened.damage_count ? &recording->opened.damage : NULL, recording->opened.doubt);
}

void mels_recording_warn_of_all(const mels_recording *recording, mels_report *report) {
    const mels_report *theirs = mels_source_report(recording->source);
    warn(report, theirs->damage_count ? &theirs->damage : NULL, theirs->doubt);
}

void mels_recording_warn_within(const mels_recording *recording, mels_stretch read, mels_report *report) {
    const bool touches = read.length
                             ? read.start < recording->damage_end && mels_stretch_end(read) > recording->damage_start
                             : recording->damage_end >= recording->position;
    warn(report, touches && recording->damage_end && !report->damage_count ? &recording->found : NULL,
         mels_source_report(recording->source)->doubt);
}

void mels_recording_warn_until(const mels_recording *recording, mels_stretch read, mels_report *report) {
    const mels_damage *first = &mels_source_report(recording->source)->damage;
    /* Samples are checked only where they are delivered. */
    if (first->kind != MELS_DAMAGED_SAMPLE && (!read.length || recording->first_damage < mels_stretch_end(read)))
        mels_recording_warn_of_all(recording, report);
    else
        mels_recording_warn_within(recording, read, report);
}
