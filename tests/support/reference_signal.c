/* From a clip's samples to the signal that is framed: mixing, resampling, rounding, level, gain, length and
 * pre-emphasis. */
#include "base/bounds.h"
#include "support/reference.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct filter {
    int32_t resampler;
    int64_t up, down; /* L and M: output j lies at input position j M / L */
    double ratio;     /* the lower rate over the source's */
    double cutoff;
    double width;   /* half the length, in periods of the lower rate */
    int64_t before; /* taps before the output's position */
    int64_t taps;
} filter;

static filter design(int32_t resampler, int32_t source_rate, int32_t target_rate) {
    int64_t gcd = source_rate;
    for (int64_t other = target_rate; other;) {
        const int64_t rest = gcd % other;
        gcd = other;
        other = rest;
    }
    filter f = {.resampler = resampler, .up = target_rate / gcd, .down = source_rate / gcd};
    f.ratio = fmin(source_rate, target_rate) / source_rate;
    if (resampler == MELS_RESAMPLER_FFMPEG) {
        f.cutoff = fmin(0.97 * target_rate / source_rate, 1);
        f.taps = mels_round_up((int64_t)ceil(32 / f.cutoff), 2);
        f.before = (f.taps - 1) / 2;
        return f;
    }
    f.cutoff = resampler == MELS_RESAMPLER_SINC ? 0.99 : 0.956872;
    f.width = resampler == MELS_RESAMPLER_SINC ? 6 / 0.99 : f.down == 3 && f.up == 1 ? 96.835 : 97.25;
    f.before = (int64_t)ceil(f.width / f.ratio);
    f.taps = 2 * f.before + 2;
    return f;
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-12 * sum; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

/* Of the input sample that lies `d` samples from the output. Kaiser windows are not yet divided by their constant. */
static double weight(const filter *f, double d) {
    if (f->resampler == MELS_RESAMPLER_FFMPEG)
        return sinc(f->cutoff * d) * bessel_i0(9 * sqrt(fmax(0, 1 - pow(2 * d / (double)f->taps, 2))));
    const double t = d * f->ratio, x = t / f->width;
    if (fabs(t) >= f->width)
        return 0;
    const double taper =
        f->resampler == MELS_RESAMPLER_SINC ? pow(cos(M_PI * x / 2), 2) : bessel_i0(13.04 * sqrt(1 - x * x));
    return f->ratio * f->cutoff * sinc(f->cutoff * t) * taper;
}

static double divisor(const filter *f) {
    if (f->resampler != MELS_RESAMPLER_FFMPEG)
        return f->resampler == MELS_RESAMPLER_HQ ? bessel_i0(13.04) : 1;
    double sum = 0;
    for (int64_t i = 0; i < f->taps; i++)
        sum += weight(f, (double)(i - f->before));
    return sum;
}

int64_t reference_length(int32_t resampler, int32_t source_rate, int32_t target_rate, int64_t count) {
    const filter f = design(resampler, source_rate, target_rate);
    if (resampler != MELS_RESAMPLER_FFMPEG || source_rate == target_rate || count <= f.taps)
        return mels_ceil_div(count * f.up, f.down);
    assert(f.up > 0);
    const int64_t unpadded = mels_ceil_div((count + f.before - f.taps + 1) * f.up, f.down);
    const int64_t padding = (mels_min(count + f.before - unpadded * f.down / f.up, f.taps) + 1) / 2;
    return mels_ceil_div((count + f.before + padding - f.taps + 1) * f.up, f.down);
}

static double extended(const filter *f, wave in, int64_t i) {
    if (f->resampler != MELS_RESAMPLER_FFMPEG)
        return i < 0 || i >= in.count ? 0 : in.samples[i].value;
    return reference_padded(in, i, i < 0 ? MELS_PAD_REFLECT : MELS_PAD_SYMMETRIC).value;
}

static void convolve(const filter *f, wave in, wave out) {
    double *weights = must_allocate((size_t)f->taps, sizeof *weights);
    const double scale = 1 / divisor(f);
    for (int64_t first = 0; first < mels_min(f->up, out.count); first++) {
        const double fraction = (double)(first * f->down % f->up) / (double)f->up;
        for (int64_t i = 0; i < f->taps; i++)
            weights[i] = scale * weight(f, (double)(i - f->before) - fraction);
        for (int64_t j = first; j < out.count; j += f->up) {
            const int64_t start = j * f->down / f->up - f->before;
            double sum = 0;
            for (int64_t i = 0; i < f->taps; i++)
                sum += weights[i] * extended(f, in, start + i);
            out.samples[j].value = sum;
        }
    }
    free(weights);
}

static void borrow_converter(int32_t resampler, int32_t source_rate, int32_t target_rate, wave in, wave out) {
    float *x = must_allocate((size_t)in.count, sizeof *x), *y = must_allocate((size_t)out.count, sizeof *y);
    for (int64_t i = 0; i < in.count; i++)
        x[i] = (float)in.samples[i].value;
    if (mels_resample(resampler, source_rate, target_rate, x, in.count, y, out.count, NULL) != MELS_OK)
        abort();
    for (int64_t j = 0; j < out.count; j++)
        out.samples[j].value = y[j];
    free(x);
    free(y);
}

static wave new_wave(int64_t count) {
    return (wave){must_allocate((size_t)count, sizeof(estimate)), count};
}

wave reference_resample(int32_t resampler, int32_t source_rate, int32_t target_rate, wave in) {
    const wave out = new_wave(reference_length(resampler, source_rate, target_rate, in.count));
    const filter f = design(resampler, source_rate, target_rate);
    double peak = 0, inherited = 0;
    for (int64_t i = 0; i < in.count; i++) {
        peak = fmax(peak, fabs(in.samples[i].value));
        inherited = fmax(inherited, in.samples[i].slack);
    }
    if (resampler >= MELS_RESAMPLER_SRC_BEST)
        borrow_converter(resampler, source_rate, target_rate, in, out);
    else
        convolve(&f, in, out);
    /* The library pads its rows of taps, which may take a table over 2 MiB that is just under it here. */
    const bool interpolated = f.up * (f.taps + 16) * (int64_t)sizeof(float) > (2 << 20);
    for (int64_t j = 0; j < out.count; j++)
        out.samples[j].slack = inherited + peak * (interpolated ? SLACK_INTERPOLATED : SLACK_RESAMPLER);
    return out;
}

static wave mix(const audio *a, int32_t channel) {
    const wave out = new_wave(a->count);
    const int32_t first = channel < 0 ? 0 : channel, channels = channel < 0 ? a->clip.channels : 1;
    for (int64_t i = 0; i < a->count; i++)
        for (int32_t c = first; c < first + channels; c++) {
            const double share = audio_value(a, i, c) / channels;
            out.samples[i].value += share;
            out.samples[i].slack += (channels - 1) * SLACK_ROUNDING * fabs(share);
        }
    return out;
}

static double to_int16(double value) {
    return fmax(-32768, fmin(32767, nearbyint(value * 32768))) / 32768;
}

/* A sample within its slack of a boundary may round either way. */
static estimate rounded(estimate x) {
    const double value = to_int16(x.value);
    return (estimate){value, fmax(to_int16(x.value + x.slack) - value, value - to_int16(x.value - x.slack))};
}

static void bring_to_level(const mels_config *config, wave w) {
    const int64_t count =
        config->clip_samples ? mels_clamp(config->clip_samples - config->extend_before, 0, w.count) : w.count;
    double low = INFINITY, high = -INFINITY, mean = 0, squares = 0, variance = 0, slack = 0;
    for (int64_t i = 0; i < count; i++) {
        low = fmin(low, w.samples[i].value);
        high = fmax(high, w.samples[i].value);
        mean += w.samples[i].value / (double)count;
        squares += pow(w.samples[i].value, 2) / (double)count;
        slack = fmax(slack, w.samples[i].slack);
    }
    for (int64_t i = 0; i < count; i++)
        variance += pow(w.samples[i].value - mean, 2) / (double)count;
    const double eps = config->level_eps, target = config->level_target ? config->level_target : 1;
    const double divisors[] = {
        1, fmax(-low, high) + eps, high + eps, sqrt(squares) + eps, sqrt(variance + eps), (high - low + eps) / 2};
    const double divisor = divisors[config->level];
    const double offset = config->level == MELS_LEVEL_STANDARD ? mean
                          : config->level == MELS_LEVEL_RANGE  ? low + divisor
                                                               : 0;
    /* No measure moves further than the samples do. */
    const double doubt = fmin(slack / fmax(fabs(divisor) - slack, FLT_MIN), 1e6) + 2 * SLACK_ROUNDING;
    double factor = fabs(divisor) < FLT_MIN ? 1 : target / divisor;
    factor = config->level_raise_only ? fmax(factor, 1) : factor;
    const double shifted = config->level >= MELS_LEVEL_STANDARD ? slack + SLACK_ROUNDING * fabs(offset) : 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = (w.samples[i].value - offset) * factor;
        w.samples[i] =
            (estimate){value, (w.samples[i].slack + shifted) * fabs(factor) * (1 + doubt) + fabs(value) * doubt};
    }
}

int64_t reference_extended(const mels_config *config, int64_t samples) {
    int64_t length = mels_max(config->extend_before + samples + config->extend_after, config->extend_least);
    while (config->extend_multiple && (length - config->extend_least) % config->extend_multiple)
        length++;
    return length;
}

static wave extend(const mels_config *config, wave in) {
    const wave out = new_wave(reference_extended(config, in.count));
    for (int64_t i = 0; i < in.count; i++)
        out.samples[config->extend_before + i] = in.samples[i];
    return out;
}

static wave fit(const mels_config *config, wave in) {
    int64_t kept = mels_min(in.count, config->clip_samples);
    const wave out = new_wave(config->clip_fill == MELS_FILL_NONE ? kept : config->clip_samples);
    if (config->clip_fill == MELS_FILL_REPEAT && kept)
        kept *= out.count / kept;
    for (int64_t i = 0; i < kept && in.count; i++)
        out.samples[i] = in.samples[i % in.count];
    return out;
}

static wave emphasized(const mels_config *config, wave in) {
    const int64_t dropped = config->preemphasis_start == MELS_START_DROP;
    const int32_t start = config->preemphasis_start == MELS_START_REFLECT ? MELS_PAD_REFLECT : MELS_PAD_ZERO;
    const wave out = new_wave(mels_max(in.count - dropped, 0));
    for (int64_t i = 0; i < out.count; i++) {
        const estimate x = in.samples[i + dropped], past = reference_padded(in, i + dropped - 1, start);
        out.samples[i] = x;
        out.samples[i].value -= config->preemphasis * past.value;
        if (config->preemphasis != 0)
            out.samples[i].slack += past.slack + SLACK_ROUNDING * (fabs(x.value) + fabs(past.value));
    }
    return out;
}

static wave replace(wave old, wave fresh) {
    free(old.samples);
    return fresh;
}

wave reference_signal(const mels_config *config, const audio *a, int32_t channel) {
    wave w = mix(a, channel);
    if (a->clip.sample_rate != config->sample_rate)
        w = replace(w, reference_resample(config->resampler, a->clip.sample_rate, config->sample_rate, w));
    for (int64_t i = 0; config->round_to_int16 && (a->clip.flags & MELS_CLIP_DECODED) && i < w.count; i++)
        w.samples[i] = rounded(w.samples[i]);
    if (config->level != MELS_LEVEL_NONE)
        bring_to_level(config, w);
    for (int64_t i = 0; i < w.count; i++)
        w.samples[i] = (estimate){w.samples[i].value * config->gain, w.samples[i].slack * fabs(config->gain)};
    w = replace(w, extend(config, w));
    if (config->clip_samples)
        w = replace(w, fit(config, w));
    return config->preemphasis_scope == MELS_SCOPE_SIGNAL ? replace(w, emphasized(config, w)) : w;
}
