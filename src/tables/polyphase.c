#include "tables/polyphase.h"

#include "base/arena.h"
#include "base/bounds.h"
#include "tables/cache.h"

#include <math.h>

/* A table can have half a million weights, and a Bessel function for each would take 40 ms. So a filter's shape is
 * sampled once, DENSITY times for each unit of t, and cubics through those samples give the weights within 1e-9. */
enum { DENSITY = 256 };

/* Blended rows lie 1 / BLEND_DENSITY apart in t, which errs by (pi / BLEND_DENSITY)^2 / 8, or -106 dB. */
enum { BLEND_DENSITY = 512 };

typedef struct shape_key {
    double cutoff, half_width, beta;
} shape_key;

/* I0(sqrt(square)). The series holds for a negative square too. */
static double bessel(double square) {
    double sum = 1, term = 1;
    for (int k = 1; fabs(term) > 1e-17 * sum; k++) {
        term *= square / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

double mels_lowpass_at(const mels_lowpass *lowpass, double t) {
    const double place = t / lowpass->half_width, square = lowpass->beta * lowpass->beta;
    const double window =
        square > 0 ? bessel(square * (1 - place * place)) / bessel(square) : 0.5 + 0.5 * cos(M_PI * place);
    return window * (t == 0 ? lowpass->cutoff : sin(M_PI * lowpass->cutoff * t) / (M_PI * t));
}

/* Sample i is at t = (i - 1) / DENSITY. */
static void *build_shape(const void *context) {
    const shape_key *key = context;
    const mels_lowpass lowpass = {.cutoff = key->cutoff, .half_width = key->half_width, .beta = key->beta};
    const int32_t count = (int32_t)(key->half_width * DENSITY) + 6;
    double *shape = mels_table_alloc((size_t)count * sizeof(double), 0);
    for (int32_t i = 0; shape && i < count; i++)
        shape[i] = mels_lowpass_at(&lowpass, (i - 1.0) / DENSITY);
    return shape;
}

static double interpolate(const double *shape, double t) {
    const double place = t * DENSITY;
    const int32_t below = (int32_t)place;
    const double *y = shape + below, x = place - below;
    const double square = (y[0] + y[2]) / 2 - y[1], cube = (y[3] - y[0]) * (1.0 / 6) + (y[1] - y[2]) / 2;
    return y[1] + x * (y[2] - y[1] - square - cube + x * (square + x * cube));
}

/* The weights for an output that lies `fraction` of a sample past its input. */
static void fill_row(const mels_lowpass *lowpass, const double *shape, double gain, double limit, double fraction,
                     float *row) {
    const int32_t taps = mels_polyphase_taps(lowpass->reach);
    for (int32_t i = 0; i < taps; i++) {
        const double t = fabs(i - (lowpass->reach - 1) - fraction) * lowpass->scale;
        row[i] = i < 2 * lowpass->reach && t < limit ? (float)(gain * interpolate(shape, t)) : 0;
    }
}

static void fill_rows(const mels_ratio *ratio, const mels_lowpass *lowpass, const double *shape, int32_t count,
                      int32_t divisions, float *rows) {
    double gain = lowpass->scale, limit = lowpass->half_width;
    if (ratio->resampler == MELS_RESAMPLER_FFMPEG) {
        /* swresample keeps the tap at the window's very edge, and scales all phases so that the first sums to 1. */
        double sum = 0;
        for (int32_t d = 1 - lowpass->reach; d <= lowpass->reach; d++)
            sum += interpolate(shape, fabs(d * lowpass->scale));
        gain = 1 / sum;
        limit = INFINITY;
    }
    const size_t taps = (size_t)mels_polyphase_taps(lowpass->reach);
    for (int32_t row = 0; row < count; row++)
        fill_row(lowpass, shape, gain, limit, (double)row / divisions, rows + (size_t)row * taps);
}

int32_t mels_polyphase_taps(int32_t reach) {
    return (int32_t)mels_round_up(2 * (int64_t)reach, MELS_TAP_MULTIPLE);
}

static void *build(const void *key) {
    static const mels_table_kind shape_kind = {"a filter's shape", sizeof(shape_key), build_shape, NULL};
    const mels_ratio *ratio = key;
    const mels_lowpass lowpass = mels_ratio_lowpass(ratio);
    const double *shape =
        mels_table_fetch(&shape_kind, &(shape_key){lowpass.cutoff, lowpass.half_width, lowpass.beta}, NULL);
    if (!shape)
        return NULL;
    const int32_t taps = mels_polyphase_taps(lowpass.reach);
    const size_t row_bytes = (size_t)taps * sizeof(float);
    const bool exact = (size_t)ratio->up <= MELS_POLYPHASE_BYTES / row_bytes;
    const int32_t steps = exact ? 0 : (int32_t)ceil(BLEND_DENSITY * lowpass.scale);
    const int32_t count = exact ? ratio->up : steps + 1;
    mels_polyphase *filter = mels_table_alloc(MELS_ALIGNMENT + (size_t)count * row_bytes, 0);
    if (filter) {
        float *rows = (float *)mels_align(filter + 1);
        *filter = (mels_polyphase){ratio->up, ratio->down, lowpass.reach - 1, taps, steps, rows};
        fill_rows(ratio, &lowpass, shape, count, exact ? ratio->up : steps, rows);
    }
    mels_table_release(shape);
    return filter;
}

const mels_polyphase *mels_polyphase_fetch(const mels_ratio *ratio, mels_error *error) {
    static const mels_table_kind kind = {"a resampling filter", sizeof(mels_ratio), build, NULL};
    return mels_table_fetch(&kind, ratio, error);
}
