#include "cuts/recording.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "decode/source.h"

#include <assert.h>
#include <string.h>

enum {
    STEP_BYTES = 32 << 10, /* of reading past audio */
    /* Offsets and durations are rounded apart, so clips that just touch can overlap by a sample or two. */
    SPARE_SAMPLES = 4,
    LEAST_GAP_SECONDS = 5
};

mels_status mels_recording_open(mels_recording *recording, mels_source *source, int64_t overlap, mels_error *error) {
    *recording = (mels_recording){.first = source, .current = source, .info = MELS_INIT(mels_source_info)};
    mels_source_describe(source, &recording->info);
    recording->sample_bytes = mels_sample_bytes(recording->info.format, recording->info.channels);
    if (overlap > (int64_t)(PTRDIFF_MAX / 2 / recording->sample_bytes))
        return MELS_FAIL_MEMORY(error, "the overlap between clips");
    recording->capacity = mels_max(overlap + SPARE_SAMPLES, STEP_BYTES / (int64_t)recording->sample_bytes);
    recording->ring = mels_alloc((size_t)recording->capacity * recording->sample_bytes);
    return recording->ring ? MELS_OK : MELS_FAIL_MEMORY(error, "the overlap between clips");
}

static void close_own_source(mels_recording *recording) {
    if (recording->current != recording->first)
        mels_source_close(recording->current);
}

void mels_recording_close(mels_recording *recording) {
    close_own_source(recording);
    mels_dealloc(recording->ring);
}

static char *in_ring(const mels_recording *recording, int64_t position) {
    return recording->ring + (size_t)(position % recording->capacity) * recording->sample_bytes;
}

static int64_t until_ring_wraps(const mels_recording *recording, int64_t position) {
    return recording->capacity - position % recording->capacity;
}

static mels_status read_on(mels_recording *recording, void *samples, int64_t capacity, int64_t *count,
                           mels_report *report) {
    mels_report *theirs = mels_source_report(recording->current);
    const int64_t earlier = theirs->damage_count;
    const mels_status status =
        mels_source_read(recording->current, recording->info.format, samples, capacity, count, NULL);
    if (theirs->damage_count > earlier) {
        recording->found = theirs->latest;
        recording->damage_start = recording->position;
        recording->damage_end = recording->position + mels_max(*count, 1);
    }

    recording->failed = status != MELS_OK;
    if (recording->failed) {
        report->error = theirs->error;
        report->latest = theirs->latest;
    }
    recording->ended = !recording->failed && *count == 0;
    recording->position += *count;
    recording->held = mels_min(recording->held + *count, recording->capacity);
    return status;
}

/* Until `position`, or the end of the audio. */
static mels_status read_into_ring(mels_recording *recording, int64_t position, mels_report *report) {
    while (recording->position < position && !recording->ended) {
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

static mels_status open_again(mels_recording *recording, int64_t start, mels_report *report) {
    mels_source_spec spec = *mels_source_spec_to_reopen(recording->first);
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source *source = NULL;
    spec.name = "opening it again";
    MELS_TRY(mels_source_open(&spec, &source, &report->error));
    mels_source_describe(source, &info);
    if (info.sample_rate != recording->info.sample_rate || info.channels != recording->info.channels ||
        info.format != recording->info.format) {
        mels_source_close(source);
        return MELS_FAIL_RUINED(report, MELS_CAUSE_REWRITTEN, NULL, NULL);
    }
    close_own_source(recording);
    recording->current = source;
    recording->position = start;
    recording->held = recording->damage_end = 0;
    recording->ended = recording->failed = false;
    return mels_source_select(source, start, -1, &report->error);
}

/* Where a format cannot seek, an opening decodes all that comes before `start`. So only a gap that at least doubles the
 * position is jumped, which keeps the total within twice the recording. */
static bool is_worth_a_jump(const mels_recording *recording, int64_t start) {
    const int64_t least = (int64_t)LEAST_GAP_SECONDS * recording->info.sample_rate;
    return !recording->ended && start - recording->position > mels_max(recording->position, least);
}

static mels_status go_to(mels_recording *recording, int64_t start, mels_report *report) {
    const bool is_behind = start < recording->position - recording->held;
    if (!mels_source_spec_to_reopen(recording->first)) {
        if (is_behind && !recording->failed)
            return MELS_FAIL(&report->error, MELS_ERR_STATE,
                             "it can be read only once, and %.3f s lies further back than the overlap",
                             (double)start / recording->info.sample_rate);
        return read_into_ring(recording, recording->failed ? recording->position + 1 : start, report);
    }
    if (is_behind || recording->failed || is_worth_a_jump(recording, start))
        return open_again(recording, start, report);
    const mels_status status = read_into_ring(recording, start, report);
    /* Damage in the gap is no concern of this clip, if the format can seek past it. */
    return status == MELS_ERR_DAMAGED || status == MELS_ERR_SAMPLE ? open_again(recording, start, report) : status;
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
    const char *doubt = mels_source_report(recording->current)->doubt;
    memcpy(report->doubt, doubt, strlen(doubt) + 1);
    const bool touches_damage = *count ? start < recording->damage_end && start + *count > recording->damage_start
                                       : recording->damage_end >= recording->position;
    if (touches_damage && recording->damage_end && !report->damage_count) {
        report->damage = report->latest = recording->found;
        report->damage_count = 1;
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
