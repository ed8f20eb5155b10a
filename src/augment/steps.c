/* Reverberation, noise and gain. */
#include "augment/work.h"

#include "base/error.h"
#include "base/fpmode.h"

#include <math.h>
#include <string.h>

/* The kernel sums in floats, which is exact enough for so many. */
enum { SUMMED_AT_ONCE = 1024 };

static double power_of(const mels_batch_work *work, const float *signal, int32_t channels, int64_t count) {
    double sum = 0;
    for (int32_t channel = 0; channel < channels; channel++)
        for (int64_t first = 0; first < count; first += SUMMED_AT_ONCE)
            sum += work->plan->kernels->energy(signal + channel * work->stride + first,
                                               (ptrdiff_t)mels_min(count - first, SUMMED_AT_ONCE), 0);
    return sum / ((double)count * channels);
}

static void amplify(const mels_batch_work *work, int64_t count, double factor) {
    for (int32_t channel = 0; channel < work->channels; channel++) {
        float *samples = work->signal + channel * work->stride;
        work->plan->kernels->amplify(samples, (ptrdiff_t)count, (float)factor, samples);
    }
}

/* ---- Reverberation ---- */

static int64_t peak_of(const float *response, int64_t taps) {
    int64_t peak = 0;
    float largest = 0;
    for (int64_t i = 0; i < taps; i++)
        if (fabsf(response[i]) > largest) {
            largest = fabsf(response[i]);
            peak = i;
        }
    return peak;
}

static mels_status reverberate(mels_batch_work *work, int64_t taps, int64_t count, mels_error *error) {
    const int64_t peak = peak_of(work->response, taps);
    for (int32_t channel = 0; channel < work->channels; channel++) {
        const mels_convolution one = {work->response, taps,
                                      peak,           work->signal + channel * work->stride,
                                      count,          work->spare + channel * work->stride};
        MELS_TRY(mels_convolve(&work->convolver, work->plan->kernels, &one, error));
    }
    const double before = power_of(work, work->signal, work->channels, count);
    const double after = power_of(work, work->spare, work->channels, count);
    if (after > 0) {
        float *reverberated = work->spare;
        work->spare = work->signal;
        work->signal = reverberated;
        amplify(work, count, sqrt(before / after));
    }
    return MELS_OK;
}

/* ---- Noise ---- */

static void add_scaled(float *restrict to, const float *restrict from, int64_t count, float factor) {
    for (int64_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static void reverse(float *samples, int64_t count) {
    for (int64_t i = 0; i < count / 2; i++) {
        const float first = samples[i];
        samples[i] = samples[count - 1 - i];
        samples[count - 1 - i] = first;
    }
}

/* Turns `length` samples round so that they begin at `start`, and repeats them up to `count`. */
static void repeat(float *samples, int64_t length, int64_t start, int64_t count) {
    reverse(samples, start);
    reverse(samples + start, length - start);
    reverse(samples, length);
    for (int64_t at = length; at < count; at *= 2)
        memcpy(samples + at, samples, (size_t)mels_min(at, count - at) * sizeof(float));
}

/* The spare signal starts with `length` samples of noise. */
static void add_noise(const mels_batch_work *work, const mels_step *step, int64_t length, int64_t count) {
    if (length < count)
        repeat(work->spare, length, (int64_t)(step->position * (double)length), count);
    const double of_noise = power_of(work, work->spare, 1, count);
    if (!(of_noise > 0))
        return;
    const double factor =
        sqrt(power_of(work, work->signal, work->channels, count) / of_noise) * pow(10, -step->amount / 20);
    for (int32_t channel = 0; channel < work->channels; channel++)
        add_scaled(work->signal + channel * work->stride, work->spare, count, (float)factor);
}

/* ---- A step ---- */

/* Only the stretch of a noise that is needed is decoded. */
static mels_status read_audio(const mels_batch_work *work, const mels_step *step, int64_t count, int64_t *length,
                              mels_error *error) {
    const bool is_noise = step->kind == MELS_STEP_NOISE;
    mels_batch_request audio;
    mels_outcome outcome;
    MELS_TRY(mels_batch_request_read(work, step->audio, &audio, error));
    audio.request.flags |= MELS_REQUEST_SIGNAL;
    audio.request.crop = is_noise ? (double)count / work->plan->settings.config.sample_rate : 0;
    audio.request.crop_position = step->position;
    audio.room = is_noise ? work->spare : work->response;
    audio.most_samples = is_noise ? count : work->most_taps;
    audio.room_stride = audio.most_samples + 1;
    const mels_status status = mels_batch_request_run(work, &audio, false, &outcome, error);
    if (status != MELS_OK)
        mels_error_prefix(error, is_noise ? "its noise" : "its response");
    *length = outcome.samples;
    return status;
}

mels_status mels_take_step(mels_batch_work *work, const mels_step *step, int64_t count, mels_error *error) {
    int64_t length = 0;
    if (count && (step->kind == MELS_STEP_REVERB || step->kind == MELS_STEP_NOISE))
        MELS_TRY(read_audio(work, step, count, &length, error));
    mels_status status = MELS_OK;
    const mels_fpmode mode = mels_fpmode_enter();
    if (step->kind == MELS_STEP_REVERB && length)
        status = reverberate(work, length, count, error);
    else if (step->kind == MELS_STEP_NOISE && length)
        add_noise(work, step, length, count);
    else if (step->kind == MELS_STEP_GAIN)
        amplify(work, count, pow(10, step->amount / 20));
    mels_fpmode_leave(mode);
    return status;
}
