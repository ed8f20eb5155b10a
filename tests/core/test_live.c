/* Live streams: how soon frames come, and what bad samples and calls out of order do. */
#include "base/bounds.h"
#include "support/drive.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

typedef struct live {
    rig rig;
    canvas canvas;
    mels_result result;
    features features;
} live;

static live live_start(const mels_config *config, const audio *a) {
    live l = {.rig = rig_create(config), .result = MELS_INIT(mels_result)};
    describe_case(config, a);
    const int64_t frames = mels_plan_frames(l.rig.plan, a->count, a->clip.sample_rate);
    l.canvas = canvas_create(NULL, &l.rig.info, false, rig_channels(&l.rig, a), frames + 1);
    REQUIRE_OK(mels_reset(l.rig.workspace, &a->clip, &last_error));
    return l;
}

static mels_status push(live *l, const audio *a, int64_t from, int64_t to) {
    const mels_status status =
        mels_push(l->rig.workspace, audio_from(a, from), to - from, &l->canvas.output, &l->result, &last_error);
    if (status == MELS_OK) {
        REQUIRE_EQUAL(l->result.used, to - from);
        canvas_harvest(&l->canvas, l->result.frames, &l->features);
    }
    return status;
}

static mels_status finish(live *l) {
    const mels_status status = mels_finish(l->rig.workspace, &l->canvas.output, &l->result, &last_error);
    if (status == MELS_OK)
        canvas_harvest(&l->canvas, l->result.frames, &l->features);
    return status;
}

static void live_free(live *l) {
    features_free(&l->features);
    canvas_free(&l->canvas);
    rig_free(&l->rig);
}

/* In samples of the input. */
static int64_t window_end(const mels_config *c, int32_t rate, int64_t frame) {
    const int64_t last = frame * stack_hop(c) - c->stack_left + c->stack - 1;
    const int64_t end = mels_max(1, last * hop_length(c) - reference_left(c) + window_length(c));
    return mels_ceil_div(end * rate, c->sample_rate);
}

static int64_t check_latency(const mels_config *config, const audio *a, int64_t chunk) {
    live l = live_start(config, a);
    const int64_t latency = mels_plan_latency(l.rig.plan, a->clip.sample_rate);
    REQUIRE(latency >= 0, "no latency");
    for (int64_t at = 0; at + chunk <= a->count; at += chunk) {
        REQUIRE_OK(push(&l, a, at, at + chunk));
        const int64_t waiting = at + chunk - window_end(config, a->clip.sample_rate, l.features.frames);
        REQUIRE(waiting < latency, "frame %ld has not come %ld samples after its window; the latency is %ld",
                (long)l.features.frames, (long)waiting, (long)latency);
    }
    live_free(&l);
    return latency;
}

TEST(low_latency_holds_a_frame_back_15_ms_at_most) {
    static const int32_t rates[] = {16000, 44100, 48000};
    rng r = {1};
    mels_config config = preset_config("logmel");
    config.low_latency = 1;
    for (config.resampler = 0; config.resampler <= LAST_RESAMPLER; config.resampler++)
        for (size_t i = 0; i < COUNT_OF(rates); i++) {
            audio a = noisy_audio(&r, rates[i], rates[i] / 3);
            const int64_t latency = check_latency(&config, &a, rates[i] / 100);
            REQUIRE(latency * 1000 <= 15 * (int64_t)rates[i], "a latency of %ld samples", (long)latency);
            audio_free(&a);
        }
}

TEST(every_frame_comes_within_the_reported_latency) {
    FOR_ROUNDS(r, 400) {
        settings s = random_settings(r, WITHOUT_CLIP_WIDE | WITHOUT_FILLING);
        audio a = random_audio(r, &s.config);
        check_latency(&s.config, &a, 1 + a.count / 3000);
        audio_free(&a);
        settings_free(&s);
    }
}

TEST(so_it_does_when_resampling_in_blocks) {
    static const int32_t rates[] = {8000, 22050, 44100, 48000};
    rng r = {2};
    const mels_config config = preset_config("logmel");
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        audio a = noisy_audio(&r, rates[i], 2 * (int64_t)rates[i]);
        check_latency(&config, &a, 7);
        audio_free(&a);
    }
}

TEST(a_push_with_a_non_finite_sample_is_refused_whole) {
    static const float poisons[] = {NAN, INFINITY, -INFINITY};
    FOR_ROUNDS(r, 200) {
        settings s = random_settings(r, WITHOUT_CLIP_WIDE | WITHOUT_FILLING);
        s.config.channel = MELS_CHANNEL_MEAN;
        audio a = noisy_audio(r, random_rate(r, &s.config), random_int(r, 2, 1500));
        a.clip.channels = 2;
        a.count /= 2;
        features wanted = run_fresh(&s.config, &a);
        live l = live_start(&s.config, &a);
        const int64_t split = random_int(r, 0, a.count - 1), bad = random_int(r, split, a.count - 1);
        float *value = (float *)a.samples + 2 * bad + random_int(r, 0, 1);
        const float good = *value;
        char position[24];
        snprintf(position, sizeof position, "%ld", (long)bad);
        REQUIRE_OK(push(&l, &a, 0, split));
        *value = RANDOM_PICK(r, poisons);
        REQUIRE_ERROR(push(&l, &a, split, a.count), MELS_ERR_SAMPLE, position);
        canvas_require_blank(&l.canvas);
        *value = good;
        REQUIRE_OK(push(&l, &a, split, a.count));
        REQUIRE_OK(finish(&l));
        REQUIRE_EQUAL(l.features.frames, wanted.frames);
        require_slice(&l.features, &wanted, 0, "after a refused push");
        *value = RANDOM_PICK(r, poisons);
        REQUIRE_ERROR(mels_transform(l.rig.workspace, &a.clip, a.samples, a.count, &l.canvas.output, NULL, &last_error),
                      MELS_ERR_SAMPLE, position);
        live_free(&l);
        features_free(&wanted);
        audio_free(&a);
        settings_free(&s);
    }
}

TEST(so_is_a_clip_whose_bad_sample_lies_in_no_frame) {
    mels_config config = preset_config("parakeet");
    config.framing = MELS_FRAMING_NONE;
    rig g = rig_create(&config);
    audio a = silent_audio(16000, 1, MELS_F32, 1000);
    canvas c = canvas_create(NULL, &g.info, false, 1, 10);
    for (int64_t bad = 0; bad < a.count; bad += a.count - 1) {
        ((float *)a.samples)[0] = 0;
        ((float *)a.samples)[bad] = NAN;
        REQUIRE_ERROR(mels_transform(g.workspace, NULL, a.samples, a.count, &c.output, NULL, &last_error),
                      MELS_ERR_SAMPLE, "");
    }
    canvas_free(&c);
    audio_free(&a);
    rig_free(&g);
}

static audio loud_audio(rng *r, const mels_config *config) {
    const int32_t rate = random_rate(r, config);
    audio a = noisy_audio(r, rate, (int64_t)(config->n_fft + 3 * hop_length(config)) * rate / config->sample_rate + 1);
    const float level = (float)pow(10, random_real(r, 8, 38.5));
    const int sparseness = random_one_in(r, 2) ? 1 : 100;
    for (int64_t i = 0; i < a.count; i++)
        if (random_one_in(r, sparseness))
            ((float *)a.samples)[i] *= level;
    return a;
}

/* Whether it was refused. */
static bool check_loud(rng *r, const mels_config *config) {
    audio a = loud_audio(r, config), quiet = noisy_audio(r, config->sample_rate, 700);
    features wanted = run_fresh(config, &quiet), got = {0};
    rig g = rig_create(config);
    describe_case(config, &a);
    canvas c = canvas_create(r, &g.info, false, 1, mels_plan_frames(g.plan, a.count, a.clip.sample_rate));
    const mels_status status = mels_transform(g.workspace, &a.clip, a.samples, a.count, &c.output, NULL, &last_error);
    if (status == MELS_OK) {
        canvas_harvest(&c, c.output.capacity, &got);
        for (int64_t i = 0; i < got.frames * got.width; i++)
            REQUIRE(isfinite(got.values[i]), "float %ld is %g", (long)i, got.values[i]);
    } else {
        REQUIRE_ERROR(status, MELS_ERR_SAMPLE, "");
    }
    require_same(run_whole(r, &g, &quiet), &wanted, "after loud samples");
    features_free(&got);
    features_free(&wanted);
    canvas_free(&c);
    rig_free(&g);
    audio_free(&quiet);
    audio_free(&a);
    return status != MELS_OK;
}

TEST(huge_samples_give_an_error_or_finite_features) {
    int64_t refused = 0, cases = 0;
    FOR_ROUNDS(r, 700) {
        settings s = random_settings(r, 0);
        s.config.channel = MELS_CHANNEL_MEAN;
        refused += check_loud(r, &s.config);
        cases++;
        settings_free(&s);
    }
    REQUIRE(cases < 20 || (refused > 0 && refused < cases), "%ld of %ld were refused", (long)refused, (long)cases);
}

TEST(a_power_that_overflows_is_an_error_in_every_preset) {
    static const float levels[] = {1e25f, FLT_MAX};
    rng r = {3};
    for (size_t i = 0; preset_name(i); i++)
        for (size_t level = 0; level < COUNT_OF(levels); level++) {
            const mels_config config = preset_config(preset_name(i));
            audio a = noisy_audio(&r, config.sample_rate, 4000);
            ((float *)a.samples)[2000] = levels[level];
            rig g = rig_create(&config);
            canvas c = canvas_create(NULL, &g.info, false, 1, mels_plan_frames(g.plan, a.count, 0));
            REQUIRE_ERROR(mels_transform(g.workspace, NULL, a.samples, a.count, &c.output, NULL, &last_error),
                          MELS_ERR_SAMPLE, "");
            canvas_free(&c);
            rig_free(&g);
            audio_free(&a);
        }
}

TEST(calls_out_of_order_are_refused) {
    const mels_config config = preset_config("logmel");
    audio a = silent_audio(16000, 1, MELS_F32, 1000);
    live l = live_start(&config, &a);
    REQUIRE_OK(push(&l, &a, 0, a.count));
    REQUIRE_OK(finish(&l));
    REQUIRE_ERROR(push(&l, &a, 0, a.count), MELS_ERR_STATE, "mels_reset");
    REQUIRE_OK(finish(&l));
    REQUIRE(l.result.done && !l.result.frames, "a finished stream gave more");
    REQUIRE(mels_finalize(l.rig.workspace, &l.canvas.output, 0, &l.canvas.output, &l.result, &last_error) != MELS_OK,
            "finalized a stream with no clip-wide step");
    live_free(&l);
    audio_free(&a);
}

TEST(clip_wide_steps_are_refused_live_and_finalized_only_after_the_end) {
    static const char *const cases[][2] = {{"whisper", "dynamic_range intermediate"},
                                           {"parakeet", "normalize intermediate"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const mels_config config = preset_config(cases[i][0]);
        rig g = rig_create(&config);
        REQUIRE_ERROR(mels_reset(g.workspace, NULL, &last_error), MELS_ERR_CONFIG, cases[i][1]);
        mels_clip clip = MELS_INIT(mels_clip);
        clip.flags = MELS_CLIP_INTERMEDIATE;
        REQUIRE_OK(mels_reset(g.workspace, &clip, &last_error));
        canvas block = canvas_create(NULL, &g.info, true, 1, 4), out = canvas_create(NULL, &g.info, false, 1, 4);
        mels_result result = MELS_INIT(mels_result);
        REQUIRE_ERROR(mels_finalize(g.workspace, &block.output, 1, &out.output, &result, &last_error), MELS_ERR_STATE,
                      "mels_finish");
        REQUIRE_OK(mels_reset(g.workspace, &clip, &last_error));
        REQUIRE_OK(mels_finish(g.workspace, &block.output, &result, &last_error));
        REQUIRE(mels_finalize(g.workspace, &block.output, 1, &out.output, &result, &last_error) != MELS_OK,
                "took back a frame that it never gave");
        canvas_free(&block);
        canvas_free(&out);
        rig_free(&g);
    }
}

TEST(a_plan_describes_its_settings_and_whether_they_run_live) {
    FOR_ROUNDS(r, 300) {
        settings s = random_settings(r, 0);
        rig g = rig_create(&s.config);
        REQUIRE_EQUAL(!g.info.is_live, has_clip_wide_steps(&s.config));
        REQUIRE_EQUAL(g.info.win_length, window_length(&s.config));
        REQUIRE_EQUAL(g.info.hop_length, hop_length(&s.config));
        REQUIRE_EQUAL(g.info.sample_rate, s.config.sample_rate);
        REQUIRE_EQUAL(g.info.max_channels, s.config.channel == MELS_CHANNEL_ALL ? s.config.max_channels : 1);
        REQUIRE_EQUAL(g.info.layout, s.config.layout);
        rig_free(&g);
        settings_free(&s);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(low_latency_holds_a_frame_back_15_ms_at_most),
        cmocka_unit_test(every_frame_comes_within_the_reported_latency),
        cmocka_unit_test(so_it_does_when_resampling_in_blocks),
        cmocka_unit_test(a_push_with_a_non_finite_sample_is_refused_whole),
        cmocka_unit_test(so_is_a_clip_whose_bad_sample_lies_in_no_frame),
        cmocka_unit_test(huge_samples_give_an_error_or_finite_features),
        cmocka_unit_test(a_power_that_overflows_is_an_error_in_every_preset),
        cmocka_unit_test(calls_out_of_order_are_refused),
        cmocka_unit_test(clip_wide_steps_are_refused_live_and_finalized_only_after_the_end),
        cmocka_unit_test(a_plan_describes_its_settings_and_whether_they_run_live),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
