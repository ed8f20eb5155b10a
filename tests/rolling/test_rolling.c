/* A rolling window gives the features of its stretch of audio, however that came. */
#include "melstream_rolling.h"
#include "support/drive.h"

#include <math.h>
#include <string.h>

static mels_rolling_info info_of(const mels_rolling *window) {
    mels_rolling_info info = MELS_INIT(mels_rolling_info);
    mels_rolling_describe(window, &info);
    return info;
}

static features features_of(rng *r, const rig *g, const audio *a, mels_rolling *window) {
    const mels_rolling_info info = info_of(window);
    canvas c = canvas_create(r, &g->info, false, rig_channels(g, a), info.frames + random_int(r, 0, 2));
    mels_result result = MELS_INIT(mels_result);
    REQUIRE_OK(mels_rolling_features(window, &c.output, &result, &last_error));
    REQUIRE_EQUAL(result.frames, info.frames);
    REQUIRE_EQUAL(result.real_frames, info.real_frames);
    REQUIRE(info.frames <= info.most_frames, "there are more frames than most_frames");
    features got = {.channels = c.channels,
                    .width = c.bins * c.floats_per_bin,
                    .real_frames = result.real_frames,
                    .filled_frames = result.filled_frames,
                    .warnings = result.warnings};
    canvas_harvest(&c, result.frames, &got);
    canvas_require_blank(&c);
    canvas_free(&c);
    return got;
}

/* Pushes the samples from `at` to `end` in pieces of all sizes. Asking for features meanwhile must change nothing. */
static void push(rng *r, const rig *g, mels_rolling *window, const audio *a, int64_t at, int64_t end) {
    for (int64_t count; at < end; at += count) {
        count = random_int(r, 0, random_int(r, 0, 2) ? end - at : (end - at) / 8 + 1);
        REQUIRE_OK(mels_rolling_push(window, a->clip.format, audio_from(a, at), count, &last_error));
        if (!random_int(r, 0, 7)) {
            features unused = features_of(r, g, a, window);
            features_free(&unused);
        }
    }
}

static audio stretch_of(const audio *a, int64_t start, int64_t end) {
    return (audio){a->clip, (void *)audio_from(a, start), end - start};
}

/* NULL if the settings cut a clip of that length. */
static mels_rolling *window_of(const rig *g, const audio *a, int64_t samples) {
    mels_rolling *window = NULL;
    const double seconds = (double)samples / g->config.sample_rate;
    const mels_status status = mels_rolling_create(g->plan, &a->clip, seconds, &window, &last_error);
    if (status != MELS_OK)
        REQUIRE_ERROR(status, MELS_ERR_CONFIG, "would lose its latest audio");
    return window;
}

TEST(until_it_is_full_it_gives_the_bits_of_the_whole_clip) {
    int64_t tried = 0;
    FOR_ROUNDS(r, 500) {
        settings s = random_settings(r, WITHOUT_LEVEL);
        audio a = random_audio(r, &s.config);
        rig g = rig_create(&s.config);
        const int64_t length =
            mels_resampled_length(s.config.resampler, a.clip.sample_rate, s.config.sample_rate, a.count);
        mels_rolling *window = window_of(&g, &a, length + hop_length(&s.config));
        const int64_t stops[] = {0, random_int(r, 0, a.count), a.count};
        for (size_t i = 0; window && i < COUNT_OF(stops); i++, tried++) {
            push(r, &g, window, &a, i ? stops[i - 1] : 0, stops[i]);
            const audio so_far = stretch_of(&a, 0, stops[i]);
            features whole = run_whole(NULL, &g, &so_far);
            require_same(features_of(r, &g, &a, window), &whole, "in a window");
            features_free(&whole);
        }
        mels_rolling_destroy(window);
        rig_free(&g);
        audio_free(&a);
        settings_free(&s);
    }
    REQUIRE(tried > 0, "every window was refused");
}

/* The resampler's rounding depends on where a clip begins, so the whole stream's frames are the exact measure here. */
TEST(at_any_rate_it_keeps_the_last_frames_of_the_stream) {
    FOR_ROUNDS(r, 300) {
        settings s = random_settings(r, WITHOUT_LEVEL | WITHOUT_CLIP_WIDE | WITHOUT_PCEN | WITHOUT_LIBSAMPLERATE |
                                            WITHOUT_FILLING | WITHOUT_CPU_ONLY);
        s.config.deltas = 0;
        s.config.stack = 1;
        s.config.stats = NULL;
        s.config.stats_count = 0;
        const int32_t rate = random_rate(r, &s.config), hop = hop_length(&s.config);
        audio a = random_audio_of(r, &s.config, rate, random_int(r, 0, 60000));
        rig g = rig_create(&s.config);
        mels_rolling *window = window_of(&g, &a, random_int(r, hop, 40 * hop + s.config.n_fft));
        push(r, &g, window, &a, 0, a.count);
        features whole = run_whole(NULL, &g, &a), got = features_of(r, &g, &a, window);
        const int64_t first = llround(info_of(window).start * s.config.sample_rate / hop);
        REQUIRE(!got.frames || first + got.frames == whole.frames, "the window does not reach the stream's end");
        require_slice(&got, &whole, first, "in a window");
        features_free(&got);
        features_free(&whole);
        mels_rolling_destroy(window);
        rig_free(&g);
        audio_free(&a);
        settings_free(&s);
    }
}

/* Where the window starts after `count` samples and a drop of that many hops. */
static int64_t expected_start(int64_t count, int64_t kept, int64_t dropped, int64_t hop) {
    const int64_t first = (count > kept ? (count - kept + hop - 1) / hop : 0) + dropped;
    return (first < count / hop ? first : count / hop) * hop;
}

/* With silence around the start, the first frames are those of a padded clip too. */
TEST(once_it_has_moved_it_gives_the_bits_of_its_stretch) {
    FOR_ROUNDS(r, 600) {
        settings s = random_settings(r, WITHOUT_LEVEL | WITHOUT_DITHER);
        const int64_t hop = hop_length(&s.config), reach = 3 * (s.config.n_fft + hop);
        const int64_t kept = random_int(r, hop, 50 * hop + reach),
                      dropped = random_one_in(r, 2) ? 0 : random_int(r, 0, 60);
        audio a = random_audio_of(r, &s.config, s.config.sample_rate, random_int(r, 0, 4 * kept));
        const int64_t start = expected_start(a.count, kept, dropped, hop);
        for (int64_t i = start > reach ? start - reach : 0; i < start + reach && i < a.count; i++)
            memset((void *)audio_from(&a, i), 0, sample_bytes(&a.clip));
        rig g = rig_create(&s.config);
        mels_rolling *window = window_of(&g, &a, kept);
        if (window) {
            push(r, &g, window, &a, 0, a.count);
            REQUIRE_OK(mels_rolling_drop(window, (double)(dropped * hop) / s.config.sample_rate, &last_error));
            REQUIRE(info_of(window).start == (double)start / s.config.sample_rate, "it starts elsewhere");
            const audio stretch = stretch_of(&a, start, a.count);
            features whole = run_whole(NULL, &g, &stretch);
            require_same(features_of(r, &g, &a, window), &whole, "in a window");
            features_free(&whole);
        }
        mels_rolling_destroy(window);
        rig_free(&g);
        audio_free(&a);
        settings_free(&s);
    }
}

static mels_status create(mels_config config, const mels_clip *clip, double seconds) {
    rig g = rig_create(&config);
    mels_rolling *window = NULL;
    const mels_status status = mels_rolling_create(g.plan, clip, seconds, &window, &last_error);
    REQUIRE_EQUAL(window != NULL, status == MELS_OK);
    mels_rolling_destroy(window);
    rig_free(&g);
    return status;
}

TEST(refusals_give_the_reason) {
    mels_config leveled = preset_config("whisper");
    leveled.level = MELS_LEVEL_PEAK;
    REQUIRE_ERROR(create(leveled, NULL, 30), MELS_ERR_CONFIG, "level every push");
    REQUIRE_OK(create(preset_config("whisper-30s"), NULL, 30));
    REQUIRE_ERROR(create(preset_config("whisper-30s"), NULL, 30.01), MELS_ERR_CONFIG, "clip_samples after 30");
    REQUIRE_ERROR(create(preset_config("ast"), NULL, 30), MELS_ERR_CONFIG, "out_frames after 10.26");
    REQUIRE_OK(create(preset_config("ast"), NULL, 10.26));
    const double lengths[] = {0, 0.009, -1, NAN, INFINITY, 1e9};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        REQUIRE_ERROR(create(preset_config("whisper"), NULL, lengths[i]), MELS_ERR_ARGUMENT, "seconds hop");
    const mels_clip ranged = {.size = sizeof ranged, .first_frame = 1}, slow = {.size = sizeof slow, .sample_rate = 1};
    REQUIRE_ERROR(create(preset_config(NULL), &ranged, 1), MELS_ERR_ARGUMENT, "range");
    REQUIRE(create(preset_config(NULL), &slow, 1) != MELS_OK, "a rate of 1 Hz is taken");
    REQUIRE_ERROR(mels_rolling_create(NULL, NULL, 1, NULL, &last_error), MELS_ERR_ARGUMENT, "plan");
    REQUIRE_ERROR(mels_rolling_push(NULL, MELS_F32, NULL, 0, &last_error), MELS_ERR_ARGUMENT, "NULL");
    REQUIRE_ERROR(mels_rolling_drop(NULL, 0, &last_error), MELS_ERR_ARGUMENT, "NULL");
}

TEST(a_bad_call_leaves_the_window_as_it_was_but_an_overflow_ends_it) {
    const mels_config config = preset_config("whisper");
    rig g = rig_create(&config);
    static float samples[8000], frames[10 * 80];
    const mels_output small = {.size = sizeof small, .data = frames, .capacity = 10};
    mels_rolling *window = NULL;
    REQUIRE_OK(mels_rolling_create(g.plan, NULL, 2, &window, &last_error));
    REQUIRE_OK(mels_rolling_push(window, MELS_F32, samples, 8000, &last_error));
    samples[7999] = NAN;
    REQUIRE_ERROR(mels_rolling_push(window, MELS_F32, samples, 8000, &last_error), MELS_ERR_SAMPLE, "15999");
    REQUIRE_ERROR(mels_rolling_push(window, 7, samples, 1, &last_error), MELS_ERR_ARGUMENT, "format");
    REQUIRE_ERROR(mels_rolling_drop(window, NAN, &last_error), MELS_ERR_ARGUMENT, "dropped");
    REQUIRE_ERROR(mels_rolling_features(window, &small, NULL, &last_error), MELS_ERR_CAPACITY, "50");
    REQUIRE_OK(mels_rolling_drop(window, 0.4, &last_error));
    REQUIRE_OK(mels_rolling_features(window, &small, NULL, &last_error));
    REQUIRE(info_of(window).start == 0.4 && info_of(window).end == 0.5, "the window has moved");
    samples[7999] = samples[100] = 1e30F;
    REQUIRE_ERROR(mels_rolling_push(window, MELS_F32, samples, 8000, &last_error), MELS_ERR_SAMPLE, "overflow");
    REQUIRE_ERROR(mels_rolling_features(window, &small, NULL, &last_error), MELS_ERR_STATE, "another");
    mels_rolling_destroy(window);
    rig_free(&g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(until_it_is_full_it_gives_the_bits_of_the_whole_clip),
        cmocka_unit_test(at_any_rate_it_keeps_the_last_frames_of_the_stream),
        cmocka_unit_test(once_it_has_moved_it_gives_the_bits_of_its_stretch),
        cmocka_unit_test(refusals_give_the_reason),
        cmocka_unit_test(a_bad_call_leaves_the_window_as_it_was_but_an_overflow_ends_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
