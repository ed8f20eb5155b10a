/* The public functions of cuts. A clip is a source whose decoder reads a stretch of the recording. */
#include "melstream_cuts.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "base/sized.h"
#include "cuts/recording.h"
#include "decode/source.h"

#include <math.h>
#include <string.h>

enum { MOST_OVERLAP_BYTES = 16 << 20 };

struct mels_cuts {
    mels_cuts_spec spec;
    mels_recording recording;
    int32_t rate;       /* that the clips claim */
    int64_t chunks;     /* taken so far */
    int64_t chunks_end; /* the sample after them */
    bool has_clip;      /* that is still open */
};

typedef struct clip_decoder {
    mels_decoder decoder;
    mels_cuts *cuts;
    int64_t start, length;
} clip_decoder;

static mels_status read_clip(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    const clip_decoder *clip = (clip_decoder *)decoder;
    mels_recording *recording = &clip->cuts->recording;
    const int64_t wanted = mels_min(capacity, clip->length - decoder->position);
    if (wanted <= 0)
        return MELS_OK;
    return mels_recording_read(recording, clip->start + decoder->position, samples, wanted, count, decoder->report);
}

/* The next read finds its own way there. */
static mels_status skip_in_clip(mels_decoder *decoder, int64_t count) {
    decoder->position = mels_min(count, ((clip_decoder *)decoder)->length);
    return MELS_OK;
}

static void release_clip(mels_decoder *decoder) {
    ((clip_decoder *)decoder)->cuts->has_clip = false;
}

static int64_t to_samples(const mels_cuts *cuts, double seconds) {
    return mels_min(mels_seconds_to_samples(seconds, cuts->recording.info.sample_rate), MELS_MAX_POSITION / 2);
}

static mels_status make_clip(mels_cuts *cuts, int64_t start, int64_t length, mels_source **source, mels_error *error) {
    static const mels_decoder_calls calls = {.read = read_clip, .skip = skip_in_clip, .release = release_clip};
    const mels_source_info *info = &cuts->recording.info;
    const mels_decoder *theirs = mels_source_decoder(cuts->spec.recording);
    clip_decoder *clip = mels_alloc(sizeof *clip);
    if (!clip)
        return MELS_FAIL_MEMORY(error, "a clip");
    *clip = (clip_decoder){.cuts = cuts, .start = start, .length = length};
    clip->decoder = (mels_decoder){.calls = &calls,
                                   .rate = cuts->rate,
                                   .channels = info->channels,
                                   .speakers = theirs->speakers,
                                   .limit = MELS_MAX_POSITION,
                                   .format = info->format,
                                   .is_integer = true, /* the recording has checked its samples */
                                   .length = info->length < 0 ? -1 : mels_clamp(info->length - start, 0, length)};
    memcpy(clip->decoder.codec, theirs->codec, sizeof theirs->codec);
    const mels_status status = mels_source_derive(cuts->spec.recording, &clip->decoder, source, error);
    cuts->has_clip = status == MELS_OK;
    if (!cuts->has_clip)
        mels_dealloc(clip);
    return status;
}

static bool is_seconds(double seconds) {
    return isfinite(seconds) && seconds >= 0;
}

static mels_status check_spec(const mels_cuts_spec *spec, mels_error *error) {
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(spec->recording, &info);
    if (!spec->recording || info.position)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the recording is NULL, or has been read from");
    if (spec->speed != 0 && !(spec->speed >= 0.1 && spec->speed <= 10))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "speed is %g, and must be from 0.1 to 10", spec->speed);
    if (!is_seconds(spec->overlap) || !is_seconds(spec->chunk) || !is_seconds(spec->chunk_step))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the overlap, a chunk and its step must be finite seconds, from 0");
    const double least = fmin(spec->chunk, spec->chunk_step ? spec->chunk_step : spec->chunk);
    if (spec->chunk && least * info.sample_rate < 1)
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT, "%s: a chunk or a step of %g s is less than a sample",
                               info.name, least);
    return MELS_OK;
}

static mels_status open_recording(mels_cuts *cuts, mels_error *error) {
    mels_cuts_spec *spec = &cuts->spec;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(spec->recording, &info);
    spec->chunk_step = spec->chunk_step ? spec->chunk_step : spec->chunk;
    /* The product of two decimals can fall just short of the whole number that it stands for. */
    cuts->rate = (int32_t)(info.sample_rate * (spec->speed ? spec->speed : 1) + 1e-6);
    int64_t overlap = mels_seconds_to_samples(spec->overlap, info.sample_rate);
    if (mels_source_spec_to_reopen(spec->recording))
        overlap = mels_min(overlap, MOST_OVERLAP_BYTES / (int64_t)mels_sample_bytes(info.format, info.channels));
    overlap = mels_max(overlap, mels_seconds_to_samples(spec->chunk - spec->chunk_step, info.sample_rate));
    return mels_recording_open(&cuts->recording, spec->recording, overlap, error);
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
    if (status == MELS_OK)
        *cuts = made;
    else
        mels_cuts_close(made);
    return status;
}

void mels_cuts_close(mels_cuts *cuts) {
    if (cuts)
        mels_recording_close(&cuts->recording);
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
    return make_clip(cuts, to_samples(cuts, offset), duration < 0 ? MELS_MAX_POSITION / 2 : to_samples(cuts, duration),
                     clip, error);
}

mels_status mels_cuts_next_chunk(mels_cuts *cuts, double *offset, mels_source **clip, mels_error *error) {
    MELS_TRY(check_call(cuts, clip, error));
    if (!cuts->spec.chunk)
        return MELS_FAIL(error, MELS_ERR_STATE, "the cuts were opened with no length for a chunk");
    const double seconds = (double)cuts->chunks * cuts->spec.chunk_step;
    const int64_t start = to_samples(cuts, seconds), length = to_samples(cuts, cuts->spec.chunk);
    mels_report report = {.error = MELS_INIT(mels_error)};
    bool has_more = false;
    const mels_status status =
        mels_recording_reaches(&cuts->recording, start, mels_max(start, cuts->chunks_end), &has_more, &report);
    if (status != MELS_OK) {
        mels_error_set(error, status, 0, "%s", report.error.message);
        if (error)
            error->os_error = report.error.os_error;
        mels_error_blame(error, (int)report.error.fault);
        mels_error_prefix(error, cuts->recording.info.name);
        return status;
    }
    if (!has_more)
        return MELS_OK;
    MELS_TRY(make_clip(cuts, start, length, clip, error));
    cuts->chunks++;
    cuts->chunks_end = start + length;
    if (offset)
        *offset = seconds;
    return MELS_OK;
}
