/* mels_resample against the formulas, against libsamplerate, and against what a transform frames. */
#include "cpu/kernels.h"
#include "fft/complex.h"
#include "support/drive.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef MELS_NO_LIBSAMPLERATE
#include <samplerate.h>
#endif

static audio resampled(int32_t resampler, const audio *a, int32_t rate) {
    const int64_t count = mels_resampled_length(resampler, a->clip.sample_rate, rate, a->count);
    REQUIRE_EQUAL(count, reference_length(resampler, a->clip.sample_rate, rate, a->count));
    const audio out = silent_audio(rate, 1, MELS_F32, count);
    REQUIRE_OK(
        mels_resample(resampler, a->clip.sample_rate, rate, a->samples, a->count, out.samples, count, &last_error));
    return out;
}

static void check_formula(rng *r, int32_t resampler, int32_t from, int32_t to, int64_t count) {
    mels_config config = preset_config("torchaudio");
    config.resampler = resampler;
    config.sample_rate = to;
    audio a = noisy_audio(r, from, count);
    describe_case(&config, &a);
    audio got = resampled(resampler, &a, to);
    const wave wanted = reference_signal(&config, &a, 0);
    for (int64_t j = 0; j < wanted.count; j++)
        REQUIRE(fabs(audio_value(&got, j, 0) - wanted.samples[j].value) <= wanted.samples[j].slack,
                "sample %ld of %ld: %.9g, not %.9g give or take %.3g", (long)j, (long)wanted.count,
                audio_value(&got, j, 0), wanted.samples[j].value, wanted.samples[j].slack);
    free(wanted.samples);
    audio_free(&got);
    audio_free(&a);
}

static int32_t random_filter(rng *r) {
    return random_int(r, MELS_RESAMPLER_HQ, MELS_RESAMPLER_FFMPEG);
}

TEST(common_rates_follow_the_formulas) {
    static const int32_t rates[] = {8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000, 96000};
    FOR_ROUNDS(r, 150) {
        const int32_t resampler = random_filter(r), from = RANDOM_PICK(r, rates), to = RANDOM_PICK(r, rates);
        check_formula(r, resampler, from, to, random_int(r, 0, random_one_in(r, 6) ? 40000 : 1500));
    }
}

TEST(so_do_they_with_any_kernels_and_either_fft) {
    static const int32_t rates[] = {8000, 11025, 13000, 16000, 22050, 44100, 48000};
    size_t sets = 1;
    while (mels_kernels_at(sets))
        sets++;
    FOR_ROUNDS(r, 60) {
        setenv("MELSTREAM_ISA", mels_kernels_at((size_t)random_int(r, 0, (int32_t)sets - 1))->name, 1);
        setenv("MELSTREAM_FFT", strcmp(mels_fft_name(), "fftw") == 0 && random_one_in(r, 3) ? "fftw" : "lanes", 1);
        const int32_t resampler = random_filter(r), from = RANDOM_PICK(r, rates), to = RANDOM_PICK(r, rates);
        check_formula(r, resampler, from, to, random_int(r, 0, 3000));
    }
    unsetenv("MELSTREAM_ISA");
    unsetenv("MELSTREAM_FFT");
}

TEST(so_do_clips_shorter_than_the_filter) {
    rng r = {1};
    for (int32_t resampler = 0; resampler <= MELS_RESAMPLER_FFMPEG; resampler++)
        for (int64_t count = 0; count < 110; count++) {
            check_formula(&r, resampler, 44100, 16000, count);
            check_formula(&r, resampler, 8000, 22050, count / 2);
        }
}

TEST(so_do_rates_with_no_common_factor) {
    FOR_ROUNDS(r, 60) {
        const int32_t resampler = random_filter(r), from = random_int(r, 4000, 96000), to = random_int(r, 4000, 48000);
        check_formula(r, resampler, from, to, (int64_t)random_int(r, 0, 400) * from / to);
    }
}

TEST(so_do_the_extreme_rates) {
    static const int32_t pairs[][2] = {{1000, 256000}, {256000, 1000},   {768000, 3000}, {767999, 3001},
                                       {3001, 767999}, {767999, 768000}, {44101, 16000}};
    rng r = {2};
    for (int32_t resampler = 0; resampler <= MELS_RESAMPLER_FFMPEG; resampler++)
        for (size_t i = 0; i < COUNT_OF(pairs); i++)
            check_formula(&r, resampler, pairs[i][0], pairs[i][1], 20 + 20 * (int64_t)pairs[i][0] / pairs[i][1]);
}

TEST(positions_do_not_drift) {
    const double hz = 997;
    audio a = silent_audio(44101, 1, MELS_F32, 44101 * scaled(20));
    for (int64_t i = 0; i < a.count; i++)
        ((float *)a.samples)[i] = (float)sin(2 * M_PI * hz * (double)i / 44101);
    audio got = resampled(MELS_RESAMPLER_HQ, &a, 16000);
    for (int64_t j = got.count - 400; j < got.count - 200; j++)
        REQUIRE(fabs(audio_value(&got, j, 0) - sin(2 * M_PI * hz * (double)j / 16000)) < SLACK_INTERPOLATED,
                "sample %ld is off", (long)j);
    audio_free(&got);
    audio_free(&a);
}

#ifndef MELS_NO_LIBSAMPLERATE
TEST(the_three_converters_are_libsamplerates) {
    static const int converters[] = {SRC_SINC_BEST_QUALITY, SRC_SINC_MEDIUM_QUALITY, SRC_SINC_FASTEST};
    static const int32_t rates[] = {8000, 22050, 44100, 44101, 48000};
    FOR_ROUNDS(r, 30) {
        const int32_t quality = random_int(r, 0, 2);
        audio a = noisy_audio(r, RANDOM_PICK(r, rates), 3000);
        const int64_t padded = a.count;
        a.count = random_int(r, 0, 1500);
        for (int64_t i = a.count; i < padded; i++)
            ((float *)a.samples)[i] = 0;
        audio got = resampled(MELS_RESAMPLER_SRC_BEST + quality, &a, 16000);
        audio wanted = silent_audio(16000, 1, MELS_F32, got.count);
        SRC_DATA data = {.data_in = a.samples,
                         .input_frames = padded,
                         .data_out = wanted.samples,
                         .output_frames = wanted.count,
                         .src_ratio = 16000.0 / a.clip.sample_rate};
        REQUIRE_EQUAL(src_simple(&data, converters[quality], 1), 0);
        REQUIRE_EQUAL(data.output_frames_gen, got.count);
        for (int64_t j = 0; j < got.count; j++)
            REQUIRE(audio_value(&got, j, 0) == audio_value(&wanted, j, 0), "sample %ld differs", (long)j);
        audio_free(&wanted);
        audio_free(&got);
        audio_free(&a);
    }
}
#endif

static void check_framed(const mels_config *config, audio a) {
    audio early = resampled(config->resampler, &a, config->sample_rate);
    features wanted = run_fresh(config, &a);
    require_same(run_fresh(config, &early), &wanted, "resampled beforehand");
    features_free(&wanted);
    audio_free(&early);
    audio_free(&a);
}

TEST(a_transform_frames_these_very_samples) {
    FOR_ROUNDS(r, 100) {
        mels_config config = preset_config("logmel");
        config.resampler = random_int(r, MELS_RESAMPLER_HQ, LAST_RESAMPLER);
        const int32_t rate = random_rate(r, &config);
        const int64_t count = random_int(r, 0, config.resampler < MELS_RESAMPLER_SRC_BEST ? 30000 : 2000);
        check_framed(&config, noisy_audio(r, rate, count));
    }
}

/* The middle of a long clip is resampled where it lies, while a transform copies it first. */
TEST(a_transform_frames_those_of_a_long_clip_too) {
    static const int32_t rates[] = {8000, 22050, 44100, 44101, 48000};
    FOR_ROUNDS(r, 20) {
        mels_config config = preset_config("logmel");
        config.resampler = random_filter(r);
        check_framed(&config, noisy_audio(r, RANDOM_PICK(r, rates), random_int(r, 30000, 120000)));
    }
}

TEST(a_lower_rate_can_be_written_over_its_samples) {
    FOR_ROUNDS(r, 10) {
        const int32_t resampler = random_filter(r), rate = random_one_in(r, 2) ? 44100 : 22050;
        audio a = noisy_audio(r, rate, random_int(r, 30000, 90000)), wanted = resampled(resampler, &a, 16000);
        REQUIRE_OK(mels_resample(resampler, rate, 16000, a.samples, a.count, a.samples, a.count, &last_error));
        assert_memory_equal(a.samples, wanted.samples, audio_bytes(&wanted));
        audio_free(&wanted);
        audio_free(&a);
    }
}

TEST(a_sample_that_is_not_finite_is_named_wherever_it_lies) {
    static const int32_t rates[] = {8000, 16000, 44100, 44101, 48000, 768000};
    static const float bad[] = {NAN, INFINITY, -INFINITY};
    FOR_ROUNDS(r, 100) {
        const int32_t resampler = random_filter(r), rate = RANDOM_PICK(r, rates);
        audio in = silent_audio(rate, 1, MELS_F32, random_int(r, 100, 70000));
        audio out = silent_audio(16000, 1, MELS_F32, mels_resampled_length(resampler, rate, 16000, in.count));
        const int64_t place = in.count - random_int(r, 1, random_one_in(r, 4) ? 100 : in.count);
        ((float *)in.samples)[place] = RANDOM_PICK(r, bad);
        char number[24];
        snprintf(number, sizeof number, "%ld", (long)place);
        REQUIRE_ERROR(mels_resample(resampler, rate, 16000, in.samples, in.count, out.samples, out.count, &last_error),
                      MELS_ERR_SAMPLE, number);
        audio_free(&out);
        audio_free(&in);
    }
}

TEST(bad_requests_are_refused) {
    float in[100] = {0}, out[200];
    const int32_t hq = MELS_RESAMPLER_HQ;
    REQUIRE_ERROR(mels_resample(hq, 8000, 16000, in, 100, out, 199, &last_error), MELS_ERR_CAPACITY, "200");
    REQUIRE_ERROR(mels_resample(6, 8000, 16000, in, 100, out, 200, &last_error), MELS_ERR_ARGUMENT, "resampler");
    REQUIRE_ERROR(mels_resample(hq, 999, 1000, in, 100, out, 200, &last_error), MELS_ERR_ARGUMENT, "999");
    REQUIRE_ERROR(mels_resample(hq, 8000, 16000, NULL, 100, out, 200, &last_error), MELS_ERR_ARGUMENT, "");
    REQUIRE_ERROR(mels_resample(hq, 8000, 16000, in, 100, NULL, 200, &last_error), MELS_ERR_ARGUMENT, "");
    REQUIRE_ERROR(mels_resample(hq, 8000, 16000, in, -1, out, 200, &last_error), MELS_ERR_ARGUMENT, "");
    REQUIRE_OK(mels_resample(hq, 8000, 16000, NULL, 0, NULL, 0, &last_error));
    in[57] = NAN;
    REQUIRE_ERROR(mels_resample(hq, 8000, 16000, in, 100, out, 200, &last_error), MELS_ERR_SAMPLE, "57");
    for (size_t i = 0; i < COUNT_OF(in); i++)
        in[i] = 3.4e38f;
    REQUIRE_ERROR(mels_resample(hq, 8000, 16000, in, 100, out, 200, &last_error), MELS_ERR_SAMPLE, "");
    REQUIRE_EQUAL(mels_resampled_length(-1, 8000, 16000, 1), -1);
    REQUIRE_EQUAL(mels_resampled_length(hq, 1000, 256001, 1), -1);
    REQUIRE_EQUAL(mels_resampled_length(hq, 16000, 0, 1), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(common_rates_follow_the_formulas),
        cmocka_unit_test(so_do_they_with_any_kernels_and_either_fft),
        cmocka_unit_test(so_do_clips_shorter_than_the_filter),
        cmocka_unit_test(so_do_rates_with_no_common_factor),
        cmocka_unit_test(so_do_the_extreme_rates),
        cmocka_unit_test(positions_do_not_drift),
#ifndef MELS_NO_LIBSAMPLERATE
        cmocka_unit_test(the_three_converters_are_libsamplerates),
#endif
        cmocka_unit_test(a_transform_frames_these_very_samples),
        cmocka_unit_test(a_transform_frames_those_of_a_long_clip_too),
        cmocka_unit_test(a_lower_rate_can_be_written_over_its_samples),
        cmocka_unit_test(a_sample_that_is_not_finite_is_named_wherever_it_lies),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
