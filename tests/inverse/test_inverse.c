/* The inverse STFT: round trips, its formula, chunking and refusals. */
#include "melstream_inverse.h"
#include "shared/integers.h"
#include "support/drive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static mels_config complex_config(void) {
    mels_config config = preset_config("spectrogram");
    config.power = 0;
    config.layout = MELS_LAYOUT_FRAMES_BINS;
    return config;
}

/* Any hop_length that is accepted, with the largest ones more often. */
static mels_inverse *random_inverse(rng *r, mels_config *config) {
    static const int32_t sizes[] = {1, 2, 3, 4, 37, 74, 255, 400, 401, 512, 802, 1024};
    *config = complex_config();
    config->n_fft = random_one_in(r, 2) ? RANDOM_PICK(r, sizes) : random_int(r, 1, 200);
    config->win_length = random_one_in(r, 2) ? config->n_fft : random_int(r, 1, config->n_fft);
    config->hop_length = random_one_in(r, 4) ? config->win_length : random_int(r, 1, config->win_length);
    config->framing = random_int(r, MELS_FRAMING_CENTER, MELS_FRAMING_KALDI);
    config->pad_mode = random_int(r, MELS_PAD_REFLECT, MELS_PAD_SYMMETRIC);
    config->window = random_int(r, MELS_WINDOW_HANN, MELS_WINDOW_RECTANGULAR);
    config->periodic = random_int(r, 0, 1);
    config->drop_last_frame = random_one_in(r, 4);
    config->stft_norm = random_int(r, MELS_STFT_NORM_NONE, MELS_STFT_NORM_LENGTH);
    config->gain = random_one_in(r, 2) ? 1 : -32768;
    mels_inverse *inverse;
    while (mels_inverse_create(config, NULL, 0, &inverse, NULL) != MELS_OK)
        if (--config->hop_length == 0)
            return random_inverse(r, config);
    describe_case(config, NULL);
    return inverse;
}

static audio full_scale_noise(rng *r, int64_t count) {
    audio a = silent_audio(16000, 1, MELS_F32, count);
    for (int64_t i = 0; i < count; i++)
        ((float *)a.samples)[i] = (float)random_real(r, -1, 1);
    return a;
}

static mels_output frames_from(const features *f, int64_t first) {
    return (mels_output){.size = sizeof(mels_output), .data = features_at(f, first, 0), .capacity = f->frames - first};
}

static float *invert(mels_inverse *inverse, const features *f, int64_t length) {
    float *samples = must_allocate((size_t)length, sizeof *samples);
    const mels_output bins = frames_from(f, 0);
    REQUIRE_OK(mels_inverse_transform(inverse, &bins, f->frames, samples, length, &last_error));
    return samples;
}

TEST(a_round_trip_gives_the_samples_back) {
    FOR_ROUNDS(r, 600) {
        mels_config config;
        mels_inverse *inverse = random_inverse(r, &config);
        /* Centred frames that overlap by three quarters cover both ends well. */
        const bool to_the_ends = config.framing == MELS_FRAMING_CENTER && !config.drop_last_frame &&
                                 4 * config.hop_length <= config.win_length;
        const int64_t margin = to_the_ends ? 0 : 2 * config.n_fft;
        audio a = full_scale_noise(r, 2 * margin + random_int(r, 1, 40 * (int64_t)config.hop_length));
        features f = run_fresh(&config, &a);
        float *samples = invert(inverse, &f, a.count);
        for (int64_t i = margin; i < a.count - margin; i++)
            REQUIRE(fabs(samples[i] - audio_value(&a, i, 0)) < 1e-5, "sample %ld is off by %g", (long)i,
                    samples[i] - audio_value(&a, i, 0));
        free(samples);
        features_free(&f);
        audio_free(&a);
        mels_inverse_destroy(inverse);
    }
}

static features random_frames(rng *r, const mels_config *config, int64_t frames) {
    features f = {.frames = frames, .channels = 1, .width = 2 * (config->n_fft / 2 + 1)};
    f.values = must_allocate((size_t)(frames * f.width), sizeof *f.values);
    for (int64_t i = 0; i < frames * f.width; i++)
        f.values[i] = (float)random_real(r, -1, 1);
    return f;
}

static double frame_sample(const float *bins, int64_t size, int64_t n) {
    double sum = 0;
    for (int64_t k = 0; k <= size / 2; k++) {
        const double angle = 2 * M_PI * (double)(k * n) / (double)size;
        sum += (k == 0 || 2 * k == size ? 1 : 2) * (bins[2 * k] * cos(angle) - bins[2 * k + 1] * sin(angle));
    }
    return sum / (double)size;
}

/* No signal has these frames, so a round trip says nothing of them. */
TEST(any_frames_follow_the_formula) {
    enum { FRAMES = 5 };
    FOR_ROUNDS(r, 100) {
        float window[90];
        mels_config config = complex_config();
        const int32_t size = config.n_fft = random_int(r, 1, COUNT_OF(window));
        const int32_t hop = config.hop_length = random_int(r, 1, size);
        for (int32_t i = 0; i < size; i++)
            window[i] = (float)random_real(r, 0.2, 1);
        config.custom_window = window;
        config.custom_window_count = (size_t)size;
        mels_inverse *inverse;
        REQUIRE_OK(mels_inverse_create(&config, NULL, 0, &inverse, &last_error));
        features f = random_frames(r, &config, FRAMES);
        const int64_t length = random_int(r, 0, FRAMES * hop + 2 * size);
        float *samples = invert(inverse, &f, length);
        for (int64_t i = 0; i < length; i++) {
            double sum = 0, weight = 0;
            for (int64_t t = 0, n = i + size / 2; t < FRAMES && n >= 0; t++, n -= hop)
                if (n < size) {
                    sum += window[n] * frame_sample(features_at(&f, t, 0), size, n);
                    weight += (double)window[n] * window[n];
                }
            REQUIRE(fabs(samples[i] - (weight > 0 ? sum / weight : 0)) < 2e-6, "sample %ld at size %d", (long)i, size);
        }
        free(samples);
        features_free(&f);
        mels_inverse_destroy(inverse);
    }
}

/* Returns the samples written. */
static int64_t stream(rng *r, mels_inverse *inverse, const features *f, int64_t length, float *samples, int64_t room) {
    const int64_t most = random_one_in(r, 2) ? 5 : 2000;
    mels_inverse_result result = MELS_INIT(mels_inverse_result);
    int64_t written = 0;
    mels_inverse_reset(inverse);
    for (int64_t t = 0; !result.done; t += result.used, written += result.samples) {
        const mels_output bins = frames_from(f, t);
        const int64_t capacity = mels_min(random_int(r, 0, most), room - written);
        const int64_t count = mels_min(random_int(r, 0, 4), f->frames - t);
        REQUIRE_OK(t < f->frames
                       ? mels_inverse_push(inverse, &bins, count, samples + written, capacity, &result, &last_error)
                       : mels_inverse_finish(inverse, length, samples + written, capacity, &result, &last_error));
    }
    return written;
}

TEST(chunking_changes_no_bit) {
    FOR_ROUNDS(r, 300) {
        mels_config config;
        mels_inverse *inverse = random_inverse(r, &config);
        features f = random_frames(r, &config, random_int(r, 0, 20));
        const int64_t extra = random_one_in(r, 2) ? 0 : random_int(r, 1, 2 * (int64_t)config.n_fft);
        const int64_t length = mels_inverse_length(inverse, f.frames) + extra;
        float *whole = invert(inverse, &f, length), *pieces = must_allocate((size_t)length, sizeof *pieces);
        REQUIRE_EQUAL(stream(r, inverse, &f, extra ? length : -1, pieces, length), length);
        REQUIRE(!memcmp(whole, pieces, (size_t)length * sizeof *whole), "the stream differs");
        float *half = invert(inverse, &f, length / 2);
        REQUIRE(!memcmp(whole, half, (size_t)(length / 2) * sizeof *whole), "a shorter length changes the samples");
        free(half);
        free(pieces);
        free(whole);
        features_free(&f);
        mels_inverse_destroy(inverse);
    }
}

TEST(the_length_is_the_shortest_that_gives_the_frames) {
    FOR_ROUNDS(r, 200) {
        mels_config config;
        mels_inverse *inverse = random_inverse(r, &config);
        rig g = rig_create(&config);
        const int64_t frames = random_int(r, 3, 100), length = mels_inverse_length(inverse, frames);
        REQUIRE_EQUAL(mels_plan_frames(g.plan, length, 0), frames);
        REQUIRE_EQUAL(mels_plan_frames(g.plan, length - 1, 0), frames - 1);
        REQUIRE_EQUAL(mels_inverse_length(inverse, 0), 0);
        REQUIRE_EQUAL(mels_inverse_length(inverse, -1), -1);
        REQUIRE_EQUAL(mels_inverse_length(inverse, INT64_MAX), -1);
        rig_free(&g);
        mels_inverse_destroy(inverse);
    }
}

TEST(what_cannot_be_undone_is_refused_by_name) {
    static const char *const refused[][2] = {
        {"power", "2"},        {"level", "peak"}, {"extend_before", "1"}, {"dither", "1"},       {"remove_dc", "true"},
        {"preemphasis", ".9"}, {"gain", "0"},     {"hop_length", "401"},  {"hop_length", "400"}, {"hop_length", "390"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        mels_config config = complex_config();
        mels_inverse *inverse;
        REQUIRE_OK(mels_config_set(&config, refused[i][0], refused[i][1], &last_error));
        REQUIRE_ERROR(mels_inverse_create(&config, NULL, 0, &inverse, &last_error), MELS_ERR_CONFIG, refused[i][0]);
        REQUIRE(!inverse, "a refused inverse is not NULL");
    }
}

TEST(a_bad_call_leaves_the_stream_as_it_was) {
    const mels_config config = complex_config();
    mels_inverse *inverse;
    REQUIRE_OK(mels_inverse_create(&config, NULL, 0, &inverse, &last_error));
    features f = random_frames(&(rng){0}, &config, 4);
    float *whole = invert(inverse, &f, 600), samples[600], *bin = features_at(&f, 3, 0) + 7, good = *bin;
    const mels_output bins = frames_from(&f, 0);
    mels_inverse_result result = MELS_INIT(mels_inverse_result);
    mels_error *e = &last_error;
    REQUIRE_ERROR(mels_inverse_push(inverse, &bins, 4, samples, 600, &result, e), MELS_ERR_STATE, "reset");
    mels_inverse_reset(inverse);
    *bin = NAN;
    REQUIRE_ERROR(mels_inverse_push(inverse, &bins, 4, samples, 600, &result, e), MELS_ERR_SAMPLE, "frame 3 NaN");
    *bin = good;
    REQUIRE_ERROR(mels_inverse_push(inverse, &bins, 5, samples, 600, &result, e), MELS_ERR_ARGUMENT, "count");
    REQUIRE_ERROR(mels_inverse_push(inverse, NULL, 4, samples, 600, &result, e), MELS_ERR_ARGUMENT, "mels_output");
    REQUIRE_ERROR(mels_inverse_push(inverse, &bins, 4, NULL, 600, &result, e), MELS_ERR_ARGUMENT, "room");
    REQUIRE_ERROR(mels_inverse_push(inverse, &bins, 4, samples, 600, NULL, e), MELS_ERR_ARGUMENT, "result");
    REQUIRE_ERROR(mels_inverse_push(NULL, &bins, 4, samples, 600, &result, e), MELS_ERR_ARGUMENT, "NULL");
    REQUIRE_OK(mels_inverse_push(inverse, &bins, 4, samples, 600, &result, e));
    REQUIRE_EQUAL(result.samples, 600);
    assert_memory_equal(samples, whole, sizeof samples);
    REQUIRE_ERROR(mels_inverse_finish(inverse, 599, samples, 600, &result, e), MELS_ERR_ARGUMENT, "599 600");
    free(whole);
    features_free(&f);
    mels_inverse_destroy(inverse);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_round_trip_gives_the_samples_back),
        cmocka_unit_test(any_frames_follow_the_formula),
        cmocka_unit_test(chunking_changes_no_bit),
        cmocka_unit_test(the_length_is_the_shortest_that_gives_the_frames),
        cmocka_unit_test(what_cannot_be_undone_is_refused_by_name),
        cmocka_unit_test(a_bad_call_leaves_the_stream_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
