#include "request/stretch.h"

#include "base/error.h"

#include <math.h>

/* In seconds. It is Kaldi's limit. */
#define MOST_SHORTFALL 0.5

mels_stretch mels_stretch_narrow(mels_stretch outer, double offset, double duration, int32_t rate) {
    const int64_t skipped = mels_min(mels_seconds_to_samples(offset, rate), outer.length);
    const int64_t rest = outer.length - skipped;
    return (mels_stretch){outer.start + skipped,
                          duration < 0 ? rest : mels_min(mels_seconds_to_samples(duration, rate), rest)};
}

static double duration_or_all(double duration) {
    return duration ? duration : -1;
}

/* Samples are counted as seconds at 1 Hz. */
static int32_t inner_rate(const mels_request *request, int32_t rate) {
    return request->flags & MELS_REQUEST_INNER_IN_SAMPLES ? 1 : rate;
}

mels_stretch mels_stretch_of(const mels_request *request, int32_t rate, int64_t length) {
    const bool means_all = request->flags & MELS_REQUEST_ROUNDED_DURATION && length >= 0 &&
                           request->offset + request->duration > (double)length / rate - MELS_ROUNDING_SECONDS;
    const mels_stretch segment = mels_stretch_narrow(MELS_EVERYTHING, request->offset,
                                                     means_all ? -1 : duration_or_all(request->duration), rate);
    return mels_stretch_narrow(segment, request->inner_offset, duration_or_all(request->inner_duration),
                               inner_rate(request, rate));
}

mels_stretch mels_stretch_crop(mels_stretch stretch, const mels_request *request, int32_t rate, int64_t there) {
    const int64_t length = mels_seconds_to_samples(request->crop * request->speed, rate);
    const int64_t latest = mels_max(there - length, 0);
    const int64_t skipped = mels_min((int64_t)(request->crop_position * (double)(latest + 1)), latest);
    return (mels_stretch){stretch.start + skipped, mels_min(length, stretch.length - skipped)};
}

/* The seconds of the segment's stated duration that the inner stretch takes; negative if it states none. */
static double seconds_asked(const mels_request *request, int32_t rate) {
    const double unit = (double)inner_rate(request, rate) / rate;
    const double rest = duration_or_all(request->duration) - request->inner_offset * unit;
    return request->inner_duration ? fmin(rest, request->inner_duration * unit) : rest;
}

mels_status mels_stretch_judge(mels_stretch stretch, const mels_request *request, int64_t there, mels_outcome *outcome,
                               mels_error *error) {
    if (there < 0 || there >= stretch.length)
        return MELS_OK;
    const double asked = seconds_asked(request, outcome->input_rate), seconds = (double)there / outcome->input_rate;
    const bool starts_late = request->offset > 0 && !there && !request->inner_offset;
    outcome->shortfall = fmax(asked - seconds, 0);
    outcome->warnings |= starts_late || outcome->shortfall > MELS_ROUNDING_SECONDS ? MELS_WARN_SHORT : 0;
    if (!(request->flags & MELS_REQUEST_STRICT))
        return MELS_OK;
    if (starts_late)
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT, "the segment starts at %g s, after the audio has ended",
                               request->offset);
    if (outcome->shortfall > MOST_SHORTFALL && !(outcome->warnings & MELS_WARN_DAMAGED))
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT, "%g s are asked for, but the audio ends after %g s of them",
                               asked, seconds);
    return MELS_OK;
}
