#include "encode/job.h"

#include "base/bounds.h"
#include "base/error.h"

#include <math.h>
#include <string.h>

_Static_assert((int)MELS_JOB_BLOCK >= (int)MELS_MAX_CHANNELS, "a block holds an instant");

static double value_at(const mels_encode_spec *spec, int64_t instant, int64_t channel) {
    const int64_t at =
        spec->channel_stride ? channel * spec->channel_stride + instant : instant * spec->channels + channel;
    if (spec->format == MELS_S16)
        return ((const int16_t *)spec->samples)[at] / 32768.0;
    return spec->format == MELS_F32 ? (double)((const float *)spec->samples)[at] : ((const double *)spec->samples)[at];
}

mels_status mels_job_take(mels_job *job, double values[MELS_JOB_BLOCK], int64_t *count, mels_error *error) {
    const mels_encode_spec *spec = &job->spec;
    *count = mels_min(spec->count - job->taken, MELS_JOB_BLOCK / spec->channels);
    for (int64_t instant = job->taken; instant < job->taken + *count; instant++) {
        for (int channel = 0; channel < spec->channels; channel++) {
            const double value = value_at(spec, instant, channel);
            if (!isfinite(value))
                return MELS_FAIL(error, MELS_ERR_SAMPLE, "sample %lld of channel %d is %s", (long long)instant, channel,
                                 isnan(value) ? "NaN" : "infinite");
            *values++ = value;
        }
    }
    job->taken += *count;
    return MELS_OK;
}

mels_status mels_job_take_integers(mels_job *job, int bits, int32_t values[MELS_JOB_BLOCK], int64_t *count,
                                   mels_error *error) {
    double exact[MELS_JOB_BLOCK] = {0};
    MELS_TRY(mels_job_take(job, exact, count, error));
    const double scale = ldexp(1, bits - 1);
    for (int64_t i = 0; i < *count * job->spec.channels; i++) {
        const double scaled = exact[i] * scale;
        values[i] = (int32_t)lrint(scaled < -scale ? -scale : scaled > scale - 1 ? scale - 1 : scaled);
    }
    return MELS_OK;
}

bool mels_job_write(mels_job *job, const void *data, size_t bytes) {
    if (job->at > job->size || bytes > job->capacity - job->at) {
        job->overflowed = true;
        return false;
    }
    memcpy(job->file + job->at, data, bytes);
    job->at += bytes;
    if (job->at > job->size)
        job->size = job->at;
    return true;
}
