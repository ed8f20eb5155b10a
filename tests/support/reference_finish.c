/* From mel bands to final frames: compression and every step after it. */
#include "base/bounds.h"
#include "support/reference.h"
#include "support/settings.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static estimate *cell(sheet s, int64_t t, int32_t b) {
    return &s.cells[t * s.width + b];
}

static sheet new_sheet(int64_t frames, int32_t width) {
    return (sheet){must_allocate((size_t)(frames * width), sizeof(estimate)), frames, width};
}

static estimate between(double low, double value, double high) {
    return (estimate){value, fmax(high - value, value - low)};
}

static double lowest(estimate x) {
    return fmax(0, x.value - x.slack);
}

static double highest(estimate x) {
    return x.value + x.slack;
}

static void take_logarithm(const mels_config *c, sheet s) {
    const double unit = c->compress == MELS_COMPRESS_LN ? 1 : (c->compress == MELS_COMPRESS_DB ? 10 : 1) / log(10);
    for (estimate *x = s.cells; x < cell(s, s.frames, 0); x++) {
        const estimate y = between(log(fmax(lowest(*x) + c->log_offset, c->log_floor)),
                                   log(fmax(x->value + c->log_offset, c->log_floor)),
                                   log(fmax(highest(*x) + c->log_offset, c->log_floor)));
        *x = (estimate){unit * y.value, unit * (y.slack + SLACK_SUM + 2 * SLACK_ROUNDING * fabs(y.value))};
    }
}

static double pcen(const mels_config *c, double value, double mean) {
    return pow(value / pow(c->pcen_eps + mean, c->pcen_gain) + c->pcen_bias, c->pcen_power);
}

static void apply_pcen(const mels_config *c, sheet s) {
    const double tau = c->pcen_time * c->sample_rate / hop_length(c);
    const double b = (sqrt(1 + 4 * tau * tau) - 1) / (2 * tau * tau);
    for (int32_t band = 0; band < s.width; band++) {
        estimate mean = {1, 0};
        for (int64_t t = 0; t < s.frames; t++) {
            estimate *x = cell(s, t, band);
            mean.value = (1 - b) * mean.value + b * x->value;
            mean.slack = (1 - b) * mean.slack + b * x->slack + SLACK_ROUNDING * mean.value;
            const estimate y = between(pcen(c, lowest(*x), highest(mean)), pcen(c, x->value, mean.value),
                                       pcen(c, highest(*x), lowest(mean)));
            /* A float32 power rounds its exponent, which is as large as the logarithm of the result. */
            const double exponents = 2 + 0.25 * (fabs(log(c->pcen_eps + mean.value)) + fabs(log(y.value)));
            *x = (estimate){y.value - pow(c->pcen_bias, c->pcen_power), y.slack + SLACK_SUM * exponents * y.value};
        }
    }
}

static void apply_peak(const mels_config *c, sheet s) {
    double low = -INFINITY, peak = -INFINITY, high = -INFINITY;
    for (const estimate *x = s.cells; x < cell(s, s.frames, 0); x++) {
        low = fmax(low, x->value - x->slack);
        peak = fmax(peak, x->value);
        high = fmax(high, highest(*x));
    }
    const double range = c->dynamic_range, rounding = SLACK_ROUNDING * (fabs(peak) + range);
    for (estimate *x = s.cells; x < cell(s, s.frames, 0); x++) {
        if (range > 0)
            *x = between(fmax(x->value - x->slack, low - range - rounding), fmax(x->value, peak - range),
                         fmax(highest(*x), high - range + rounding));
        if (c->subtract_max)
            *x = (estimate){x->value - peak,
                            x->slack + between(low, peak, high).slack + SLACK_ROUNDING * fabs(x->value - peak)};
    }
}

static void accumulate(estimate *sum, double weight, estimate x) {
    sum->value += weight * x.value;
    sum->slack += fabs(weight) * (x.slack + SLACK_SUM * fabs(x.value));
}

static sheet cepstrum(const mels_config *c, sheet s, const estimate *energy) {
    const sheet out = new_sheet(s.frames, c->n_mfcc);
    for (int32_t k = 0; k < c->n_mfcc; k++) {
        const double lift = c->lifter > 0 ? 1 + c->lifter / 2 * sin(M_PI * k / c->lifter) : 1;
        for (int32_t m = 0; m < s.width; m++) {
            const double weight = lift * sqrt((k ? 2.0 : 1.0) / s.width) * cos(M_PI * k * (m + 0.5) / s.width);
            /* A floor makes many terms equal, and then a running sum rounds the same way each time. The constant is
             * for a cosine that is 0 only up to a double's rounding. */
            const double extra = fabs(weight) * SLACK_ROUNDING * s.width / 16 + 1e-12;
            for (int64_t t = 0; t < s.frames; t++) {
                accumulate(cell(out, t, k), weight, *cell(s, t, m));
                cell(out, t, k)->slack += extra * fabs(cell(s, t, m)->value);
            }
        }
    }
    for (int64_t t = 0; c->energy && t < s.frames; t++)
        *cell(out, t, 0) = energy[t];
    free(s.cells);
    return out;
}

static sheet append_deltas(const mels_config *c, sheet s) {
    const sheet out = new_sheet(s.frames, s.width * (1 + c->deltas));
    const int reach = c->delta_width ? c->delta_width : 2;
    const double squares = reach * (reach + 1) * (2 * reach + 1) / 3.0;
    for (int32_t b = 0; b < out.width; b++)
        for (int64_t t = 0; t < s.frames; t++) {
            if (b < s.width)
                *cell(out, t, b) = *cell(s, t, b);
            for (int j = -reach; b >= s.width && j <= reach; j++)
                accumulate(cell(out, t, b), j / squares, *cell(out, mels_clamp(t + j, 0, s.frames - 1), b - s.width));
        }
    free(s.cells);
    return out;
}

static void subtract_mean(sheet s, int32_t b) {
    estimate mean = {0, 0};
    for (int64_t t = 0; t < s.frames; t++) {
        mean.value += cell(s, t, b)->value / (double)s.frames;
        mean.slack += cell(s, t, b)->slack / (double)s.frames;
    }
    for (int64_t t = 0; t < s.frames; t++) {
        estimate *x = cell(s, t, b);
        x->value -= mean.value;
        x->slack = s.frames == 1 ? 0 : x->slack + mean.slack + SLACK_ROUNDING * (fabs(mean.value) + fabs(x->value));
    }
}

static void divide_by_deviation(const mels_config *c, sheet s, int32_t b) {
    const int64_t freedom = s.frames - (c->variance == MELS_DDOF_1);
    double variance = 0, wobble = 0;
    for (int64_t t = 0; t < s.frames; t++) {
        variance += pow(cell(s, t, b)->value, 2) / (double)freedom;
        wobble += pow(cell(s, t, b)->slack, 2) / (double)freedom;
    }
    const double divisor = sqrt(variance + c->var_eps) + c->std_eps;
    const double least = sqrt(pow(fmax(0, sqrt(variance) - sqrt(wobble)), 2) + c->var_eps) + c->std_eps;
    for (int64_t t = 0; t < s.frames; t++) {
        estimate *x = cell(s, t, b);
        const double value = divisor > 0 ? x->value / divisor : 0;
        /* Whatever the rounding, no value lies more than sqrt(T) deviations from the mean. */
        const double slack = least > 0 ? (fabs(x->value) + x->slack) / least - fabs(value) : INFINITY;
        *x = (estimate){value, fmin(slack, 2 * sqrt((double)s.frames)) + SLACK_SUM * fabs(value)};
    }
}

static void normalise(const mels_config *c, sheet s) {
    for (int32_t b = 0; c->normalize != MELS_NORMALIZE_NONE && b < s.width; b++) {
        subtract_mean(s, b);
        if (c->normalize == MELS_NORMALIZE_MEAN_STD && s.frames > 1)
            divide_by_deviation(c, s, b);
    }
}

static sheet channel_features(const mels_config *c, const audio *a, int32_t channel) {
    const wave signal = reference_signal(c, a, channel);
    estimate *energy = must_allocate((size_t)reference_frames(c, signal.count), sizeof *energy);
    sheet s = reference_spectrum(c, signal, energy);
    if (c->compress == MELS_COMPRESS_PCEN)
        apply_pcen(c, s);
    else if (c->compress != MELS_COMPRESS_NONE)
        take_logarithm(c, s);
    apply_peak(c, s);
    if (c->n_mfcc)
        s = cepstrum(c, s, energy);
    s = append_deltas(c, s);
    normalise(c, s);
    free(energy);
    free(signal.samples);
    return s;
}

static estimate apply_stats(const mels_config *c, estimate x, int32_t b) {
    const size_t width = c->stats_count / 2, column = (size_t)b % width;
    const double mean = c->stats[column], deviation = c->stats[width + column], scale = deviation ? 1 / deviation : 0;
    const double rounding = 2 * SLACK_ROUNDING * (fabs(x.value) + fabs(mean));
    return (estimate){(x.value - mean) * scale, (x.slack + rounding) * scale};
}

static int64_t padded_frames(const mels_config *c, int64_t frames) {
    return mels_round_up(c->out_frames ? c->out_frames : frames, mels_max(c->frames_multiple, 1));
}

/* Bin `b` of a final frame. */
static estimate final_value(const mels_config *c, sheet s, int64_t row, int32_t b) {
    int64_t t = mels_max(row * stack_hop(c) - c->stack_left + b / s.width, 0);
    if (c->stack_end == MELS_STACK_EDGE)
        t = mels_min(t, padded_frames(c, s.frames) - 1);
    if (t >= s.frames || (c->out_frames && t >= c->out_frames))
        return (estimate){(float)c->out_fill, 0};
    const estimate x = c->stats ? apply_stats(c, *cell(s, t, b % s.width), b) : *cell(s, t, b % s.width);
    const double scaled = x.value * c->out_scale;
    const double rounding = 2 * SLACK_ROUNDING * (fabs(scaled) + fabs(c->out_offset));
    return (estimate){scaled + c->out_offset, x.slack * fabs(c->out_scale) + rounding};
}

static int64_t frames_of_signal(const mels_config *c, int64_t samples) {
    return reference_frames(c, mels_max(samples - (c->preemphasis_start == MELS_START_DROP), 0));
}

static int64_t cut_to_clip(const mels_config *c, int64_t samples) {
    return c->clip_samples ? mels_min(samples, c->clip_samples) : samples;
}

int64_t reference_frame_count(const mels_config *c, int32_t sample_rate, int64_t count) {
    const int64_t samples = reference_extended(c, reference_length(c->resampler, sample_rate, c->sample_rate, count));
    const bool fills = c->clip_samples && c->clip_fill != MELS_FILL_NONE;
    const int64_t frames = padded_frames(c, frames_of_signal(c, fills ? c->clip_samples : cut_to_clip(c, samples)));
    /* A row must start within the frames, or with `drop` end within them. */
    const int64_t starts = c->stack_end == MELS_STACK_DROP ? frames + c->stack_left - c->stack + 1 : frames;
    return mels_ceil_div(mels_max(starts, 0), stack_hop(c));
}

static void count_real_frames(const mels_config *c, const audio *a, reference *ref) {
    const int64_t samples = reference_length(c->resampler, a->clip.sample_rate, c->sample_rate, a->count);
    const int64_t kept = samples ? cut_to_clip(c, reference_extended(c, samples)) : 0;
    const int64_t frames = frames_of_signal(c, kept), shown = c->out_frames ? mels_min(frames, c->out_frames) : frames;
    const bool cut = (samples && kept < c->extend_before + samples) || shown < frames;
    ref->real_frames = mels_min(mels_ceil_div(shown, stack_hop(c)), ref->frames);
    ref->warnings = (cut ? MELS_WARN_CUT : 0) | (ref->real_frames ? 0 : MELS_WARN_NO_FRAMES);
}

reference reference_features(const mels_config *c, const audio *a) {
    const bool all = c->channel == MELS_CHANNEL_ALL;
    reference ref = {.frames = reference_frame_count(c, a->clip.sample_rate, a->count),
                     .channels = all ? a->clip.channels : 1,
                     .width = frame_width(c) * c->stack * (c->power ? 1 : 2)};
    ref.cells = must_allocate((size_t)(ref.frames * ref.channels * ref.width), sizeof *ref.cells);
    for (int32_t channel = 0; channel < ref.channels; channel++) {
        const sheet s = channel_features(c, a, all ? channel : c->channel);
        for (int64_t t = 0; t < ref.frames; t++)
            for (int32_t b = 0; b < ref.width; b++)
                ref.cells[(t * ref.channels + channel) * ref.width + b] = final_value(c, s, t, b);
        free(s.cells);
    }
    count_real_frames(c, a, &ref);
    return ref;
}

void reference_free(reference *ref) {
    free(ref->cells);
}

double reference_distance(const reference *ref, const features *f, int64_t *worst_cell) {
    double worst = 0;
    *worst_cell = 0;
    for (int64_t i = 0; i < ref->frames * ref->channels * ref->width; i++) {
        const double error = fabs(f->values[i] - ref->cells[i].value) / (ref->cells[i].slack + 1e3 * FLT_MIN);
        if (!(error <= worst)) {
            worst = isnan(error) ? INFINITY : error;
            *worst_cell = i;
        }
    }
    return worst;
}
