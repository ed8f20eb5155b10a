/* From a signal to mel bands: framing, the steps within a frame, the DFT and the filterbank. */
#include "base/bounds.h"
#include "support/reference.h"
#include "support/settings.h"

#include <math.h>
#include <stdlib.h>

typedef struct phasor {
    double re, im;
} phasor;

static int32_t window_offset(const mels_config *c) {
    return (c->n_fft - window_length(c)) / 2;
}

static bool pads_whole_fft(const mels_config *c) {
    return c->framing == MELS_FRAMING_CENTER || c->framing == MELS_FRAMING_NONE || c->framing == MELS_FRAMING_SAME;
}

/* What the first three framings add on each side of a signal that is cut into frames of n_fft. */
static int64_t margin(const mels_config *c) {
    if (c->framing == MELS_FRAMING_SAME)
        return mels_floor_div(c->n_fft - hop_length(c), 2);
    return c->framing == MELS_FRAMING_CENTER ? c->n_fft / 2 : 0;
}

int64_t reference_left(const mels_config *c) {
    if (pads_whole_fft(c))
        return margin(c) - window_offset(c);
    return c->framing == MELS_FRAMING_KALDI ? window_length(c) / 2 - hop_length(c) / 2 : 0;
}

int64_t reference_frames(const mels_config *c, int64_t samples) {
    const int64_t hop = hop_length(c), span = pads_whole_fft(c) ? c->n_fft - 2 * margin(c) : window_length(c);
    const int64_t frames =
        c->framing == MELS_FRAMING_KALDI ? (samples + hop / 2) / hop : 1 + mels_floor_div(samples - span, hop);
    return samples ? mels_max(0, frames - c->drop_last_frame) : 0;
}

estimate reference_padded(wave signal, int64_t i, int32_t pad_mode) {
    const int repeat = pad_mode == MELS_PAD_SYMMETRIC;
    while (i < 0 || i >= signal.count) {
        if (pad_mode == MELS_PAD_ZERO)
            return (estimate){0, 0};
        i = signal.count == 1 ? 0 : i < 0 ? -i - repeat : 2 * (signal.count - 1) + repeat - i;
    }
    return signal.samples[i];
}

static double window_at(const mels_config *c, int32_t n) {
    const int32_t length = window_length(c);
    if (c->custom_window)
        return c->custom_window[n];
    if (length == 1 || c->window == MELS_WINDOW_RECTANGULAR)
        return 1;
    const double angle = 2 * M_PI * n / (c->periodic ? length : length - 1), hann = 0.5 - 0.5 * cos(angle);
    switch (c->window) {
    case MELS_WINDOW_HAMMING:
        return 0.54 - 0.46 * cos(angle);
    case MELS_WINDOW_POVEY:
        return pow(hann, 0.85);
    case MELS_WINDOW_BLACKMAN:
        return 0.42 - 0.5 * cos(angle) + 0.08 * cos(2 * angle);
    default:
        return hann;
    }
}

/* With stft_norm folded in. */
static double *make_window(const mels_config *c) {
    const int32_t length = window_length(c);
    double *window = must_allocate((size_t)length, sizeof *window), squares = 0;
    for (int32_t n = 0; n < length; n++) {
        window[n] = window_at(c, n);
        squares += window[n] * window[n];
    }
    for (int32_t n = 0; c->stft_norm != MELS_STFT_NORM_NONE && n < length; n++)
        window[n] /= sqrt(c->stft_norm == MELS_STFT_NORM_WINDOW ? squares : c->n_fft);
    return window;
}

static void remove_dc(estimate *x, int32_t count) {
    estimate mean = {0, 0};
    for (int32_t n = 0; n < count; n++) {
        mean.value += x[n].value / count;
        mean.slack += (x[n].slack + 2 * SLACK_ROUNDING * fabs(x[n].value)) / count;
    }
    for (int32_t n = 0; n < count; n++)
        x[n] = (estimate){x[n].value - mean.value, x[n].slack + mean.slack};
}

static estimate log_energy(const estimate *x, int32_t count) {
    double sum = 0, slack = 0;
    for (int32_t n = 0; n < count; n++) {
        sum += x[n].value * x[n].value;
        slack += (2 * fabs(x[n].value) + x[n].slack) * x[n].slack;
    }
    const double value = log(fmax(sum, 0x1p-23));
    const double spread = log(fmax(sum + slack, 0x1p-23) / fmax(sum - slack, 0x1p-23));
    return (estimate){value, spread + SLACK_SUM * (2 + fabs(value))};
}

static void emphasise(estimate *x, int32_t count, double amount) {
    for (int32_t n = count - 1; n >= 0; n--) {
        const estimate past = x[n ? n - 1 : 0];
        x[n].slack += past.slack + SLACK_ROUNDING * (fabs(x[n].value) + fabs(past.value));
        x[n].value -= amount * past.value;
    }
}

/* Cooley and Tukey's split by the smallest factor. `roots` holds the n * stride roots of unity; `spare` holds n. */
static void dft(const double *in, int64_t n, int64_t stride, const phasor *roots, phasor *out, phasor *spare) {
    if (n == 1) {
        out[0] = (phasor){in[0], 0};
        return;
    }
    int64_t radix = 2;
    while (n % radix)
        radix++;
    const int64_t part = n / radix;
    for (int64_t p = 0; p < radix; p++)
        dft(in + p * stride, part, stride * radix, roots, spare + p * part, out + p * part);
    for (int64_t k = 0, within = 0; k < n; k++, within = within + 1 < part ? within + 1 : 0) {
        phasor sum = {0, 0};
        for (int64_t p = 0, turn = 0; p < radix; p++, turn += turn + k < n ? k : k - n) {
            const phasor x = spare[p * part + within], w = roots[turn * stride];
            sum.re += x.re * w.re - x.im * w.im;
            sum.im += x.re * w.im + x.im * w.re;
        }
        out[k] = sum;
    }
}

typedef struct analyser {
    const mels_config *config;
    double *window, *input;
    estimate *frame;
    phasor *roots, *bins, *spare;
} analyser;

static analyser analyser_create(const mels_config *c) {
    const size_t n = (size_t)c->n_fft;
    analyser a = {.config = c, .window = make_window(c), .input = must_allocate(n, sizeof(double))};
    a.frame = must_allocate(n, sizeof(estimate));
    a.roots = must_allocate(3 * n, sizeof(phasor));
    a.bins = a.roots + n;
    a.spare = a.bins + n;
    for (int32_t k = 0; k < c->n_fft; k++)
        a.roots[k] = (phasor){cos(2 * M_PI * k / c->n_fft), -sin(2 * M_PI * k / c->n_fft)};
    return a;
}

/* Fills a->bins and returns the slack that they all share. */
static double analyse(const analyser *a, wave signal, int64_t t, estimate *energy) {
    const mels_config *c = a->config;
    const int32_t length = window_length(c), offset = pads_whole_fft(c) ? window_offset(c) : 0;
    const int64_t start = t * hop_length(c) - reference_left(c);
    for (int32_t n = 0; n < length; n++)
        a->frame[n] = reference_padded(signal, start + n, c->pad_mode);
    if (c->remove_dc)
        remove_dc(a->frame, length);
    *energy = log_energy(a->frame, length);
    if (c->preemphasis_scope == MELS_SCOPE_FRAME && c->preemphasis != 0)
        emphasise(a->frame, length, c->preemphasis);
    double inherited = 0, squares = 0;
    for (int32_t n = 0; n < length; n++) {
        const double x = a->input[offset + n] = a->frame[n].value * a->window[n];
        /* The constant covers a window whose ends are zero only up to a double's rounding. */
        inherited += a->frame[n].slack * fabs(a->window[n]) + 1e-13 * fabs(a->frame[n].value);
        squares += x * x;
    }
    dft(a->input, c->n_fft, 1, a->roots, a->bins, a->spare);
    double peak = 0;
    for (int32_t k = 0; k <= c->n_fft / 2; k++)
        peak = fmax(peak, a->bins[k].re * a->bins[k].re + a->bins[k].im * a->bins[k].im);
    /* Rounded twiddle factors leak a little of a strong tone into other bins. */
    return inherited + SLACK_FFT * sqrt(squares) + SLACK_ROUNDING * sqrt(peak);
}

static void store_bin(const mels_config *c, phasor bin, double shared, estimate *out) {
    const double power = bin.re * bin.re + bin.im * bin.im, size = sqrt(power);
    const double slack = shared + 4 * SLACK_ROUNDING * size;
    if (c->power == 0) {
        out[0] = (estimate){bin.re, slack};
        out[1] = (estimate){bin.im, slack};
    } else if (c->power == 1) {
        const double value = sqrt(power + c->magnitude_eps);
        out[0] = (estimate){value, slack + SLACK_ROUNDING * value};
    } else {
        out[0] = (estimate){power, (2 * size + slack) * slack};
    }
}

static double to_mel(const mels_config *c, double hz) {
    if (c->mel_scale == MELS_SCALE_HTK)
        return 2595 * log10(1 + hz / 700);
    return hz < 1000 ? 3 * hz / 200 : 15 + 27 * log(hz / 1000) / log(6.4);
}

static double to_hz(const mels_config *c, double mel) {
    if (c->mel_scale == MELS_SCALE_HTK)
        return 700 * (pow(10, mel / 2595) - 1);
    return mel < 15 ? 200 * mel / 3 : 1000 * pow(6.4, (mel - 15) / 27);
}

static void make_floored_filter(const mels_config *c, double rate, const double hz[3], double norm, estimate *weights) {
    double p[3];
    for (int i = 0; i < 3; i++) /* the constant undoes the rounding of a corner's way through mel */
        p[i] = floor((c->n_fft + 1) * hz[i] / rate + 1e-9);
    for (int32_t k = 0; k <= c->n_fft / 2; k++) {
        const double height = k < p[0] || k >= p[2] ? 0
                              : k < p[1]            ? (k - p[0]) / (p[1] - p[0])
                                                    : (p[2] - k) / (p[2] - p[1]);
        weights[k] = (estimate){norm * height, 0};
    }
}

static void make_filter(const mels_config *c, int32_t m, estimate *weights) {
    const int32_t rate = c->filter_rate ? c->filter_rate : c->sample_rate, last = c->n_fft / 2,
                  whole_nyquist = rate / 2;
    const bool linspace = c->bin_spacing == MELS_SPACING_LINSPACE, in_mel = c->mel_triangles == MELS_TRIANGLES_MEL;
    const double nyquist = linspace ? whole_nyquist : rate / 2.0;
    const double spacing = linspace && last ? nyquist / last : (double)rate / c->n_fft;
    const double low = to_mel(c, c->f_min), high = to_mel(c, c->f_max > 0 ? c->f_max : nyquist + c->f_max);
    double mel[3], hz[3];
    for (int i = 0; i < 3; i++) {
        mel[i] = low + (high - low) * (m + i) / (c->n_mels + 1);
        hz[i] = to_hz(c, mel[i]);
    }
    const double *p = in_mel ? mel : hz, norm = c->mel_norm == MELS_MEL_NORM_SLANEY ? 2 / (hz[2] - hz[0]) : 1;
    if (c->mel_shape == MELS_SHAPE_FLOOR) {
        make_floored_filter(c, rate, hz, norm, weights);
        return;
    }
    const double edge = 1e-11; /* a bin that lies on a corner has a weight of 0 only up to a double's rounding */
    for (int32_t k = 0; k <= last; k++) {
        const double u = in_mel ? to_mel(c, k * spacing) : k * spacing;
        const double height = c->mel_shape == MELS_SHAPE_SYMMETRIC
                                  ? 1 - fabs(u - p[1]) / (p[1] - p[0])
                                  : fmin((u - p[0]) / (p[1] - p[0]), (p[2] - u) / (p[2] - p[1]));
        weights[k] = (estimate){norm * fmax(0, height), height > -edge ? norm * edge : 0};
    }
}

static sheet apply_filterbank(const mels_config *c, sheet bins) {
    const sheet out = {must_allocate((size_t)(bins.frames * c->n_mels), sizeof(estimate)), bins.frames, c->n_mels};
    estimate *weights = must_allocate((size_t)bins.width, sizeof *weights);
    for (int32_t m = 0; m < c->n_mels; m++) {
        if (!c->custom_filterbank)
            make_filter(c, m, weights);
        for (int32_t k = 0; k < bins.width; k++) {
            const estimate w =
                c->custom_filterbank ? (estimate){c->custom_filterbank[m * bins.width + k], 0} : weights[k];
            for (int64_t t = 0; (w.value != 0 || w.slack != 0) && t < bins.frames; t++) {
                const estimate bin = bins.cells[t * bins.width + k];
                estimate *band = &out.cells[t * out.width + m];
                band->value += w.value * bin.value;
                band->slack += fabs(w.value) * (bin.slack + SLACK_SUM * bin.value) + w.slack * (bin.value + bin.slack);
            }
        }
    }
    free(weights);
    free(bins.cells);
    return out;
}

sheet reference_spectrum(const mels_config *c, wave signal, estimate *energy) {
    const int64_t bins = c->n_fft / 2 + 1, floats = c->power ? 1 : 2, frames = reference_frames(c, signal.count);
    const sheet out = {must_allocate((size_t)(frames * bins * floats), sizeof(estimate)), frames,
                       (int32_t)(bins * floats)};
    const analyser a = analyser_create(c);
    for (int64_t t = 0; t < frames; t++) {
        const double shared = analyse(&a, signal, t, &energy[t]);
        for (int64_t k = 0; k < bins; k++)
            store_bin(c, a.bins[k], shared, &out.cells[t * out.width + k * floats]);
    }
    free(a.window);
    free(a.input);
    free(a.frame);
    free(a.roots);
    return c->n_mels ? apply_filterbank(c, out) : out;
}
