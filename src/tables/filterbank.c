/* Mel filterbanks, and the caller's own. */
#include "base/error.h"
#include "config/agree.h"
#include "tables/bank.h"
#include "tables/cache.h"
#include "tables/tables.h"

#include <math.h>

typedef struct mel_key {
    double f_min, f_max;
    double span; /* bin k lies at k * span / divisions Hz */
    int64_t divisions;
    int32_t bins, filters;
    int32_t scale, triangles, norm, shape;
    int32_t rate, size; /* these place the corners of MELS_SHAPE_FLOOR */
} mel_key;

/* Slaney's scale is linear up to 1 kHz, which is mel 15, and from there 27 mels span a factor of 6.4. */
static double to_mel(const mel_key *key, double hz) {
    if (key->scale == MELS_SCALE_HTK)
        return 2595 * log10(1 + hz / 700);
    return hz < 1000 ? 3 * hz / 200 : 15 + 27 * log(hz / 1000) / log(6.4);
}

static double to_hz(const mel_key *key, double mel) {
    if (key->scale == MELS_SCALE_HTK)
        return 700 * (pow(10, mel / 2595) - 1);
    return mel < 15 ? 200 * mel / 3 : 1000 * pow(6.4, (mel - 15) / 27);
}

/* Filter m rises from corner m to corner m + 1, and falls to corner m + 2. The outermost are exact, so that no rounding
 * lets a bin at f_min or f_max into a filter. */
static double corner(const mel_key *key, int32_t index, int32_t unit) {
    if (index == 0 || index == key->filters + 1) {
        const double hz = index ? key->f_max : key->f_min;
        return unit == MELS_TRIANGLES_HZ ? hz : to_mel(key, hz);
    }
    const double low = to_mel(key, key->f_min), high = to_mel(key, key->f_max);
    const double mel = low + (high - low) * index / (key->filters + 1);
    return unit == MELS_TRIANGLES_HZ ? to_hz(key, mel) : mel;
}

static double bin_place(const mel_key *key, int32_t bin) {
    if (key->shape == MELS_SHAPE_FLOOR)
        return bin;
    const double hz = bin * key->span / (double)key->divisions;
    return key->triangles == MELS_TRIANGLES_HZ ? hz : to_mel(key, hz);
}

/* The number of bins that lie below `place`. */
static int32_t bins_below(const mel_key *key, double place) {
    int32_t low = 0, high = key->bins;
    while (low < high) {
        const int32_t middle = (low + high) / 2;
        if (bin_place(key, middle) < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* In the unit of bin_place. */
typedef struct triangle {
    double low, peak, high;
} triangle;

static double floored_corner(const mel_key *key, int32_t index) {
    return floor((key->size + 1) * corner(key, index, MELS_TRIANGLES_HZ) / key->rate);
}

static triangle triangle_of(const mel_key *key, int32_t filter) {
    if (key->shape == MELS_SHAPE_FLOOR)
        return (triangle){floored_corner(key, filter), floored_corner(key, filter + 1),
                          floored_corner(key, filter + 2)};
    const double low = corner(key, filter, key->triangles), peak = corner(key, filter + 1, key->triangles);
    return (triangle){low, peak,
                      key->shape == MELS_SHAPE_SYMMETRIC ? 2 * peak - low : corner(key, filter + 2, key->triangles)};
}

static mels_band mel_band(const void *context, int32_t filter) {
    const mel_key *key = context;
    const triangle sides = triangle_of(key, filter);
    const int32_t end = bins_below(key, sides.high);
    int32_t start = bins_below(key, sides.low);
    /* A bin on the low corner has no weight, unless that is the peak too. */
    start += bin_place(key, start) <= sides.low && sides.low < sides.peak;
    return (mels_band){start < end ? start : end, end};
}

static double mel_weight(const void *context, int32_t filter, int32_t bin) {
    const mel_key *key = context;
    const triangle sides = triangle_of(key, filter);
    const double place = bin_place(key, bin);
    const double weight = place < sides.peak ? (place - sides.low) / (sides.peak - sides.low)
                                             : (sides.high - place) / (sides.high - sides.peak);
    if (key->norm == MELS_MEL_NORM_NONE)
        return weight;
    return weight * 2 / (corner(key, filter + 2, MELS_TRIANGLES_HZ) - corner(key, filter, MELS_TRIANGLES_HZ));
}

static void *build(const void *context) {
    const mel_key *key = context;
    return mels_bank_pack(&(mels_matrix){key->filters, key->bins, key, mel_band, mel_weight});
}

static double custom_weight(const void *context, int32_t filter, int32_t bin) {
    const mels_config *config = context;
    return config->custom_filterbank[(size_t)filter * (size_t)(config->n_fft / 2 + 1) + (size_t)bin];
}

static mels_band custom_band(const void *context, int32_t filter) {
    mels_band band = {0, ((const mels_config *)context)->n_fft / 2 + 1};
    while (band.end > 0 && custom_weight(context, filter, band.end - 1) == 0)
        band.end--;
    while (band.start < band.end && custom_weight(context, filter, band.start) == 0)
        band.start++;
    return band;
}

const mels_bank *mels_filterbank_fetch(const mels_config *config, mels_error *error) {
    static const mels_table_kind kind = {"a filterbank", sizeof(mel_key), build, NULL};
    const int32_t bins = config->n_fft / 2 + 1;
    if (config->custom_filterbank) {
        const mels_bank *bank =
            mels_bank_pack(&(mels_matrix){config->n_mels, bins, config, custom_band, custom_weight});
        if (!bank)
            (void)MELS_FAIL_MEMORY(error, kind.name);
        return bank;
    }
    /* torchaudio spreads the bins from 0 to half the rate, which is true only of an even n_fft. */
    const bool linspace = config->bin_spacing == MELS_SPACING_LINSPACE && bins > 1;
    const mel_key key = {.f_min = config->f_min,
                         .f_max = config->f_max,
                         .span = linspace ? mels_config_nyquist(config) : mels_config_filter_rate(config),
                         .divisions = linspace ? bins - 1 : config->n_fft,
                         .bins = bins,
                         .filters = config->n_mels,
                         .scale = config->mel_scale,
                         .triangles = config->mel_triangles,
                         .norm = config->mel_norm,
                         .shape = config->mel_shape,
                         .rate = mels_config_filter_rate(config),
                         .size = config->n_fft};
    return mels_table_fetch(&kind, &key, error);
}
