#include "config/rates.h"

#include "base/bounds.h"
#include "base/error.h"

#include <math.h>

static int32_t common_factor(int32_t a, int32_t b) {
    while (b) {
        const int32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

mels_status mels_resampler_check(int32_t resampler, mels_error *error) {
    if (resampler < 0 || resampler > MELS_RESAMPLER_SRC_FASTEST)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "resampler %d is not one of the MELS_RESAMPLER_ values", resampler);
#ifdef MELS_NO_LIBSAMPLERATE
    static const char *const names[] = {"src-best", "src-medium", "src-fastest"};
    if (mels_uses_libsamplerate(resampler))
        return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                         "resampler %s needs libsamplerate, which this build of melstream lacks: use hq, or build it "
                         "with MELS_LIBSAMPLERATE=ON",
                         names[resampler - MELS_RESAMPLER_SRC_BEST]);
#endif
    return MELS_OK;
}

mels_status mels_ratio_make(int32_t resampler, int32_t source_rate, int32_t target_rate, mels_ratio *ratio,
                            mels_error *error) {
    MELS_TRY(mels_resampler_check(resampler, error));
    const int32_t low = (int32_t)mels_min(source_rate, target_rate), high = (int32_t)mels_max(source_rate, target_rate);
    if (low < MELS_MIN_RATE || high > MELS_MAX_RATE)
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT, "the sample rate is %d Hz, but must be from %d to %d",
                               low < MELS_MIN_RATE ? low : high, MELS_MIN_RATE, MELS_MAX_RATE);
    if (high > low * MELS_MAX_RATIO)
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT, "the sample rates %d and %d Hz are more than %d to 1 apart",
                               source_rate, target_rate, MELS_MAX_RATIO);
    const int32_t factor = common_factor(source_rate, target_rate);
    *ratio = (mels_ratio){resampler, target_rate / factor, source_rate / factor};
    return MELS_OK;
}

int64_t mels_scale_down(int64_t value, int32_t numerator, int32_t denominator) {
    return value / denominator * numerator + mels_floor_div(value % denominator * numerator, denominator);
}

int64_t mels_scale_up(int64_t value, int32_t numerator, int32_t denominator) {
    return -mels_scale_down(-value, numerator, denominator);
}

/* swresample makes every output whose taps it has, then flushes by mirroring half of the samples still in hand. */
static int64_t ffmpeg_length(const mels_ratio *ratio, int64_t count, int64_t reach) {
    const int64_t before_flush = mels_scale_up(count - reach, ratio->up, ratio->down);
    const int64_t in_hand = count + reach - 1 - mels_scale_down(before_flush, ratio->down, ratio->up);
    const int64_t mirrored = (mels_min(in_hand, 2 * reach) + 1) / 2;
    return mels_scale_up(count + mirrored - reach, ratio->up, ratio->down);
}

int64_t mels_ratio_length(const mels_ratio *ratio, int64_t count) {
    if (ratio->up == ratio->down)
        return count;
    if (ratio->resampler == MELS_RESAMPLER_FFMPEG) {
        const int64_t reach = mels_ratio_lowpass(ratio).reach;
        if (count > 2 * reach)
            return ffmpeg_length(ratio, count, reach);
    }
    return mels_scale_up(count, ratio->up, ratio->down);
}

int64_t mels_resampled_length(int32_t resampler, int32_t source_rate, int32_t target_rate, int64_t count) {
    mels_ratio ratio;
    if (count < 0 || count > MELS_MAX_POSITION ||
        mels_ratio_make(resampler, source_rate, target_rate, &ratio, NULL) != MELS_OK)
        return -1;
    return mels_ratio_length(&ratio, count);
}

mels_lowpass mels_ratio_lowpass(const mels_ratio *ratio) {
    const double step = (double)ratio->up / ratio->down;
    mels_lowpass lowpass = {.scale = fmin(step, 1), .cutoff = 1};
    switch (ratio->resampler) {
    case MELS_RESAMPLER_SINC:
        lowpass.cutoff = 0.99;
        lowpass.half_width = 6 / 0.99;
        break;
    case MELS_RESAMPLER_HQ: /* fitted to soxr's HQ filter, which is a little shorter at 3 to 1 */
        lowpass.cutoff = 0.956872;
        lowpass.half_width = ratio->up == 1 && ratio->down == 3 ? 96.835 : 97.25;
        lowpass.beta = 13.04;
        break;
    case MELS_RESAMPLER_FFMPEG: /* 32 taps at its cutoff, rounded up to an even count that the window spans */
        lowpass.scale = fmin(0.97 * ratio->up / ratio->down, 1);
        lowpass.reach = ((int32_t)ceil(32 / lowpass.scale) + 1) / 2;
        lowpass.half_width = lowpass.reach * lowpass.scale;
        lowpass.beta = 9;
        return lowpass;
    default: { /* libsamplerate's half lengths are 142.9, 45.7 and 19.3, and it asks for a sample or two more */
        static const double half_widths[] = {146, 49, 23};
        lowpass.half_width = half_widths[ratio->resampler - MELS_RESAMPLER_SRC_BEST];
    }
    }
    lowpass.reach = (int32_t)ceil(lowpass.half_width / lowpass.scale);
    return lowpass;
}

int32_t mels_longest_reach(int32_t resampler, int32_t target_rate) {
    const mels_ratio steepest = {resampler, target_rate,
                                 (int32_t)mels_min(MELS_MAX_RATE, (int64_t)target_rate * MELS_MAX_RATIO)};
    /* One more, since the same ratio in lowest terms may round the other way. */
    return mels_ratio_lowpass(&steepest).reach + 1;
}
