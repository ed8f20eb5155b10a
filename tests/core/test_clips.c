/* Whole-clip calls: outputs that are too small, ranges of frames, padding, and drains that cancel. */
#include "base/bounds.h"
#include "support/drive.h"

#include <string.h>

typedef struct scene {
    settings settings;
    rig rig;
    audio audio;
    features whole;
} scene;

static scene random_scene(rng *r, unsigned without) {
    scene s = {.settings = random_settings(r, without)};
    s.rig = rig_create(&s.settings.config);
    s.audio = random_audio(r, &s.settings.config);
    s.whole = run_whole(NULL, &s.rig, &s.audio);
    return s;
}

static void scene_free(scene *s) {
    features_free(&s->whole);
    audio_free(&s->audio);
    rig_free(&s->rig);
    settings_free(&s->settings);
}

static mels_status transform_into(const scene *s, const canvas *c) {
    return mels_transform(s->rig.workspace, &s->audio.clip, s->audio.samples, s->audio.count, &c->output, NULL,
                          &last_error);
}

static void require_part(features part, const scene *s, int64_t first, int64_t frames, const char *how) {
    REQUIRE_EQUAL(part.frames, frames);
    require_slice(&part, &s->whole, first, how);
    REQUIRE_EQUAL(part.real_frames, mels_clamp(s->whole.real_frames - first, 0, frames));
    REQUIRE_EQUAL(part.filled_frames, frames - part.real_frames);
    features_free(&part);
}

TEST(an_output_that_is_one_frame_short_is_refused) {
    FOR_ROUNDS(r, 150) {
        scene s = random_scene(r, 0);
        if (s.whole.frames) {
            canvas c = canvas_create(r, &s.rig.info, false, s.whole.channels, s.whole.frames - 1);
            REQUIRE_ERROR(transform_into(&s, &c), MELS_ERR_CAPACITY, "");
            canvas_require_blank(&c);
            canvas_free(&c);
            require_same(run_whole(r, &s.rig, &s.audio), &s.whole, "after the refusal");
        }
        scene_free(&s);
    }
}

TEST(cutting_to_fit_keeps_the_first_frames_and_warns) {
    FOR_ROUNDS(r, 700) {
        scene s = random_scene(r, 0);
        const int64_t capacity = random_int(r, 0, s.whole.frames + 2);
        s.audio.clip.flags |= MELS_CLIP_CUT_TO_FIT;
        const features cut = run_into(r, &s.rig, &s.audio, capacity);
        if (capacity < s.whole.real_frames)
            REQUIRE(cut.warnings & MELS_WARN_CUT, "no warning for %ld frames of %ld", (long)capacity,
                    (long)s.whole.real_frames);
        else if (!(s.whole.warnings & MELS_WARN_CUT))
            REQUIRE(!(cut.warnings & MELS_WARN_CUT), "a warning, but %ld frames hold all the audio", (long)capacity);
        require_part(cut, &s, 0, mels_min(capacity, s.whole.frames), "cut to fit");
        scene_free(&s);
    }
}

static void check_range(rng *r, scene *s) {
    const int64_t first = random_int(r, 0, s->whole.frames + 1);
    const int64_t count = random_one_in(r, 4) ? 0 : random_int(r, 1, random_one_in(r, 2) ? 3 : s->whole.frames + 2);
    const int64_t frames = mels_clamp(s->whole.frames - first, 0, count ? count : INT64_MAX);
    s->audio.clip.first_frame = first;
    s->audio.clip.frame_count = count;
    require_part(run_into(r, &s->rig, &s->audio, frames), s, first, frames, "a range");
    require_part(run_drained(r, &s->rig, &s->audio), s, first, frames, "a drained range");
    require_part(run_stream(r, &s->rig, &s->audio), s, first, frames, "a streamed range");
}

TEST(a_range_is_that_slice_of_the_whole) {
    FOR_ROUNDS(r, 700) {
        scene s = random_scene(r, WITHOUT_CLIP_WIDE | WITHOUT_PCEN);
        check_range(r, &s);
        scene_free(&s);
    }
}

TEST(so_is_a_range_deep_in_a_long_clip) {
    FOR_ROUNDS(r, 40) {
        scene s = {.settings =
                       random_settings(r, WITHOUT_CLIP_WIDE | WITHOUT_PCEN | WITHOUT_LIBSAMPLERATE | WITHOUT_FILLING)};
        mels_config *config = &s.settings.config;
        config->hop_length = hop_length(config) + 60;
        s.rig = rig_create(config);
        s.audio = random_audio_of(r, config, random_rate(r, config), random_int(r, 40000, 90000));
        s.whole = run_whole(NULL, &s.rig, &s.audio);
        check_range(r, &s);
        scene_free(&s);
    }
}

TEST(a_range_far_past_the_end_is_empty) {
    rng r = {1};
    scene s = random_scene(&r, WITHOUT_CLIP_WIDE | WITHOUT_PCEN);
    s.audio.clip.first_frame = INT64_C(1) << 33;
    require_part(run_into(&r, &s.rig, &s.audio, 1), &s, s.audio.clip.first_frame, 0, "past the end");
    scene_free(&s);
}

TEST(a_range_is_refused_where_frames_depend_on_the_whole_past) {
    static const char *const cases[][2] = {
        {"librosa-pcen", "pcen"}, {"whisper", "dynamic_range"}, {"parakeet", "normalize"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const mels_config config = preset_config(cases[i][0]);
        scene s = {.rig = rig_create(&config), .audio = silent_audio(16000, 1, MELS_F32, 8000)};
        canvas c = canvas_create(NULL, &s.rig.info, false, 1, 100);
        s.audio.clip.first_frame = 1;
        REQUIRE_ERROR(transform_into(&s, &c), MELS_ERR_CONFIG, cases[i][1]);
        canvas_free(&c);
        scene_free(&s);
    }
}

/* Zeros that come as samples take every step, frame by frame, so they show what the shortcut for padding must give. */
static void check_padding(rng *r, const mels_config *config, int64_t count, int64_t padded_count) {
    scene s = {.rig = rig_create(config), .audio = random_audio_of(r, config, config->sample_rate, count)};
    audio padded = silent_audio(config->sample_rate, s.audio.clip.channels, s.audio.clip.format, padded_count);
    padded.clip = s.audio.clip;
    memcpy(padded.samples, s.audio.samples, audio_bytes(&s.audio));
    features wanted = run_whole(NULL, &s.rig, &padded);
    s.whole = run_whole(r, &s.rig, &s.audio);
    REQUIRE_EQUAL(s.whole.frames, wanted.frames);
    require_slice(&s.whole, &wanted, 0, "padded");
    require_same(run_drained(r, &s.rig, &s.audio), &s.whole, "padded and drained");
    require_same(run_stream(r, &s.rig, &s.audio), &s.whole, "padded and streamed");
    const int64_t capacity = random_int(r, 0, wanted.frames);
    s.audio.clip.flags |= MELS_CLIP_CUT_TO_FIT;
    require_part(run_into(r, &s.rig, &s.audio, capacity), &s, 0, capacity, "padded and cut to fit");
    features_free(&wanted);
    audio_free(&padded);
    scene_free(&s);
}

TEST(long_padding_gives_the_bits_of_zeros_in_the_audio) {
    FOR_ROUNDS(r, 400) {
        settings s = random_settings(r, WITHOUT_FILLING | WITHOUT_LEVEL);
        const int32_t hop = hop_length(&s.config), count = random_int(r, 1, s.config.n_fft + 20 * hop);
        const int32_t padded_count = count + random_int(r, 1, 2 * s.config.n_fft + 90 * hop);
        *(random_one_in(r, 2) ? &s.config.clip_samples : &s.config.extend_least) = padded_count;
        check_padding(r, &s.config, count, padded_count);
        settings_free(&s);
    }
    const mels_config whisper = preset_config("whisper-30s");
    check_padding(&(rng){1}, &whisper, 80000, whisper.clip_samples);
}

/* One channel of floats at the plan's rate is framed where it lies, while a stream copies it. */
TEST(samples_that_are_read_in_place_give_the_bits_of_a_stream) {
    FOR_ROUNDS(r, 200) {
        scene s = {.settings = random_settings(r, WITHOUT_LEVEL | WITHOUT_ALL_CHANNELS)};
        mels_config *config = &s.settings.config;
        config->channel = config->extend_before = 0;
        config->gain = 1;
        config->preemphasis_scope = MELS_SCOPE_FRAME;
        config->preemphasis_start = MELS_START_ZERO;
        s.rig = rig_create(config);
        const int32_t longest = random_one_in(r, 8) ? 20000 : config->n_fft + 50 * hop_length(config);
        s.audio = noisy_audio(r, config->sample_rate, random_int(r, 0, longest));
        s.whole = run_stream(r, &s.rig, &s.audio);
        require_same(run_whole(r, &s.rig, &s.audio), &s.whole, "in place");
        require_same(run_drained(r, &s.rig, &s.audio), &s.whole, "in place and drained");
        if (!has_clip_wide_steps(config) && config->compress != MELS_COMPRESS_PCEN)
            check_range(r, &s);
        scene_free(&s);
    }
}

static int refuse(void *user, int64_t frames) {
    (void)frames;
    return ++*(int *)user;
}

TEST(a_drain_can_cancel) {
    FOR_ROUNDS(r, 100) {
        scene s = random_scene(r, 0);
        canvas c = canvas_create(r, &s.rig.info, false, s.whole.channels, random_int(r, 1, 20));
        int calls = 0;
        c.output.drain = refuse;
        c.output.user = &calls;
        if (s.whole.frames) {
            REQUIRE_ERROR(transform_into(&s, &c), MELS_ERR_CANCELLED, "");
            REQUIRE_EQUAL(calls, 1);
        }
        require_same(run_whole(r, &s.rig, &s.audio), &s.whole, "after cancelling");
        canvas_free(&c);
        scene_free(&s);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_output_that_is_one_frame_short_is_refused),
        cmocka_unit_test(cutting_to_fit_keeps_the_first_frames_and_warns),
        cmocka_unit_test(a_range_is_that_slice_of_the_whole),
        cmocka_unit_test(so_is_a_range_deep_in_a_long_clip),
        cmocka_unit_test(a_range_far_past_the_end_is_empty),
        cmocka_unit_test(a_range_is_refused_where_frames_depend_on_the_whole_past),
        cmocka_unit_test(long_padding_gives_the_bits_of_zeros_in_the_audio),
        cmocka_unit_test(samples_that_are_read_in_place_give_the_bits_of_a_stream),
        cmocka_unit_test(a_drain_can_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
