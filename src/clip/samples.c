#include "clip/samples.h"

#include "base/bounds.h"
#include "base/error.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

mels_status mels_samples_given(const void *data, int64_t count, mels_error *error) {
    if (count < 0 || count > MELS_MAX_POSITION)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the count of samples is %" PRId64 ", but must be from 0 to 2^53",
                         count);
    if (count > 0 && !data)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the samples are NULL, but their count is %" PRId64, count);
    return MELS_OK;
}

mels_status mels_samples_check(const mels_samples *samples, const mels_kernels *kernels, int64_t position,
                               mels_error *error) {
    const float *values = samples->data;
    if (samples->format != MELS_F32 || kernels->all_finite(values, (ptrdiff_t)(samples->count * samples->channels)))
        return MELS_OK;
    int64_t index = 0;
    while (index + 1 < samples->count * samples->channels && isfinite(values[index]))
        index++;
    const char *what = isnan(values[index]) ? "NaN" : "infinite";
    position += index / samples->channels;
    if (samples->channels == 1)
        return MELS_FAIL(error, MELS_ERR_SAMPLE, "sample %" PRId64 " is %s; samples must be finite", position, what);
    return MELS_FAIL(error, MELS_ERR_SAMPLE, "sample %" PRId64 " of channel %d is %s; samples must be finite", position,
                     (int)(index % samples->channels), what);
}

void mels_samples_skip(mels_samples *samples, int64_t count) {
    const int64_t bytes = samples->format == MELS_S16 ? sizeof(int16_t) : sizeof(float);
    if (count > 0)
        samples->data = (const char *)samples->data + count * samples->channels * bytes;
    samples->count -= count;
}

static float value_at(const mels_samples *samples, int64_t index) {
    return samples->format == MELS_S16 ? (float)((const int16_t *)samples->data)[index] * 0x1p-15f
                                       : ((const float *)samples->data)[index];
}

void mels_samples_mix(const mels_samples *samples, const mels_kernels *kernels, int32_t channel, int64_t count,
                      float *out) {
    const int32_t channels = samples->channels;
    const bool integers = samples->format == MELS_S16;
    if (count == 0)
        return;
    if (channels == 1 && integers) {
        kernels->mono_s16(samples->data, (ptrdiff_t)count, out);
    } else if (channels == 1) {
        memcpy(out, samples->data, (size_t)count * sizeof(float));
    } else if (channel != MELS_CHANNEL_MEAN) {
        for (int64_t i = 0; i < count; i++)
            out[i] = value_at(samples, i * channels + channel);
    } else if (channels == 2 && integers) {
        kernels->stereo_s16(samples->data, (ptrdiff_t)count, out);
    } else if (channels == 2) {
        kernels->stereo_f32(samples->data, (ptrdiff_t)count, out);
    } else {
        for (int64_t i = 0; i < count; i++) {
            float sum = value_at(samples, i * channels);
            for (int32_t c = 1; c < channels; c++)
                sum += value_at(samples, i * channels + c);
            out[i] = sum / (float)channels;
        }
    }
}
