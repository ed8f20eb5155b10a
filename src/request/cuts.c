/* The public functions of cuts: parts of a recording that the caller has opened, as sources. */
#include "melstream_cuts.h"

#include "base/memory.h"
#include "base/sized.h"
#include "decode/source.h"
#include "request/part.h"

#include <math.h>

/* It is freed once both it and its clip are closed, in either order. */
struct mels_cuts {
    mels_cuts_spec spec;
    mels_recording recording;
    mels_chunking chunking;
    bool has_clip; /* that is still open */
};

static void note_closed_clip(void *user) {
    mels_cuts *cuts = user;
    cuts->has_clip = false;
    if (!cuts->recording.source)
        mels_dealloc(cuts);
}

static mels_status open_clip(mels_cuts *cuts, mels_part_spec spec, mels_source **clip, mels_error *error) {
    spec.speed = cuts->spec.speed;
    spec.closed = note_closed_clip;
    spec.user = cuts;
    MELS_TRY(mels_part_open(&cuts->recording, &spec, clip, error));
    cuts->has_clip = true;
    return MELS_OK;
}

static bool is_seconds(double seconds) {
    return isfinite(seconds) && seconds >= 0;
}

static mels_status check_spec(mels_cuts_spec *spec, mels_error *error) {
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(spec->recording, &info);
    if (!spec->recording || info.position)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the recording is NULL, or has been read from");
    if (!is_seconds(spec->overlap) || !is_seconds(spec->chunk) || !is_seconds(spec->chunk_step))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the overlap, a chunk and its step must be finite seconds, from 0");
    return mels_part_check_speed(&spec->speed, error);
}

static mels_status open_recording(mels_cuts *cuts, mels_error *error) {
    const mels_cuts_spec *spec = &cuts->spec;
    mels_recording_open(&cuts->recording, spec->recording);
    cuts->chunking = (mels_chunking){spec->chunk, spec->chunk_step ? spec->chunk_step : spec->chunk, 0};
    MELS_TRY(mels_recording_share(&cuts->recording, spec->overlap, 0, error));
    return spec->chunk ? mels_chunking_prepare(&cuts->recording, cuts->chunking, error) : MELS_OK;
}

mels_status mels_cuts_open(const mels_cuts_spec *spec, mels_cuts **cuts, mels_error *error) {
    if (!cuts)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for the cuts is NULL");
    *cuts = NULL;
    mels_cuts_spec ours = MELS_INIT(mels_cuts_spec);
    MELS_TRY(mels_sized_read(&ours, sizeof ours, spec, "mels_cuts_spec", error));
    MELS_TRY(check_spec(&ours, error));
    mels_cuts *made = mels_alloc_zeroed(sizeof *made);
    if (!made)
        return MELS_FAIL_MEMORY(error, "cuts");
    made->spec = ours;
    const mels_status status = open_recording(made, error);
    if (status == MELS_OK) {
        *cuts = made;
    } else {
        mels_error_prefix(error, mels_source_name(ours.recording));
        mels_cuts_close(made);
    }
    return status;
}

void mels_cuts_close(mels_cuts *cuts) {
    if (!cuts)
        return;
    mels_recording_close(&cuts->recording);
    if (!cuts->has_clip)
        mels_dealloc(cuts);
}

static mels_status check_call(const mels_cuts *cuts, mels_source **clip, mels_error *error) {
    if (!cuts || !clip)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the cuts or the place for the clip is NULL");
    *clip = NULL;
    return cuts->has_clip ? MELS_FAIL(error, MELS_ERR_STATE, "close one clip before taking the next") : MELS_OK;
}

mels_status mels_cuts_take(mels_cuts *cuts, double offset, double duration, mels_source **clip, mels_error *error) {
    MELS_TRY(check_call(cuts, clip, error));
    if (!is_seconds(offset) || !isfinite(duration))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT,
                         "cannot take %g s from %g s: both must be finite, and the offset 0 or more", duration, offset);
    const mels_stretch stretch = mels_stretch_narrow(MELS_EVERYTHING, offset, duration, cuts->recording.rate);
    return open_clip(cuts, (mels_part_spec){.stretch = stretch}, clip, error);
}

mels_status mels_cuts_next_chunk(mels_cuts *cuts, double *offset, mels_source **clip, mels_error *error) {
    MELS_TRY(check_call(cuts, clip, error));
    if (!cuts->spec.chunk)
        return MELS_FAIL(error, MELS_ERR_STATE, "the cuts were opened with no length for a chunk");
    mels_report report = {.error = MELS_INIT(mels_error)};
    mels_part_spec spec = {.is_chunk = true, .is_later_chunk = cuts->chunking.index > 0};
    if (mels_chunking_find(&cuts->recording, MELS_EVERYTHING, cuts->chunking, &spec.stretch, &report) != MELS_OK)
        return mels_error_pass_on(error, &report.error, mels_source_name(cuts->spec.recording));
    if (!spec.stretch.length)
        return MELS_OK;
    MELS_TRY(open_clip(cuts, spec, clip, error));
    if (offset)
        *offset = (double)cuts->chunking.index * cuts->chunking.step;
    cuts->chunking.index++;
    return MELS_OK;
}
