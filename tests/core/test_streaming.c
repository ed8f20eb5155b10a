/* No way of feeding a clip, or of taking its frames, changes a bit. */
#include "support/drive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_routes(rng *r, const mels_config *config, audio a) {
    rig g = rig_create(config);
    features whole = run_whole(NULL, &g, &a);
    REQUIRE_EQUAL(whole.frames, reference_frame_count(config, a.clip.sample_rate, a.count));
    require_same(run_stream(r, &g, &a), &whole, "streamed");
    require_same(run_drained(r, &g, &a), &whole, "drained");
    require_same(run_into(r, &g, &a, whole.frames + random_int(r, 0, 9)), &whole, "with other strides");
    features_free(&whole);
    audio_free(&a);
    rig_free(&g);
}

static void check_random_case(rng *r) {
    settings s = random_settings(r, 0);
    check_routes(r, &s.config, random_audio(r, &s.config));
    settings_free(&s);
}

TEST(random_settings_give_the_same_bits_by_every_route) {
    FOR_ROUNDS(r, 1200) {
        check_random_case(r);
    }
}

TEST(so_do_the_plain_c_kernels) {
    setenv("MELSTREAM_ISA", "c", 1);
    FOR_ROUNDS(r, 200) {
        check_random_case(r);
    }
    unsetenv("MELSTREAM_ISA");
}

TEST(so_does_every_preset) {
    FOR_ROUNDS(r, 3) {
        for (size_t i = 0; preset_name(i); i++) {
            const mels_config config = preset_config(preset_name(i));
            check_routes(r, &config, random_audio(r, &config));
        }
    }
}

/* Long enough to wrap every internal buffer, and the resampler's blocks, several times. */
TEST(so_do_long_clips) {
    FOR_ROUNDS(r, 40) {
        settings s = random_settings(r, WITHOUT_LIBSAMPLERATE);
        s.config.hop_length = hop_length(&s.config) + 40;
        check_routes(r, &s.config,
                     random_audio_of(r, &s.config, random_rate(r, &s.config), random_int(r, 30000, 90000)));
        settings_free(&s);
    }
}

TEST(so_do_extreme_rates) {
    static const int32_t pairs[][2] = {{1000, 256000}, {256000, 1000}, {768000, 3000}, {767999, 768000}, {1001, 1000}};
    FOR_ROUNDS(r, 20) {
        const int32_t *pair = RANDOM_PICK(r, pairs);
        mels_config config = preset_config("torchaudio");
        config.n_fft = 32;
        config.n_mels = 4;
        config.sample_rate = pair[1];
        config.resampler = random_int(r, MELS_RESAMPLER_HQ, LAST_RESAMPLER);
        config.low_latency = random_one_in(r, 2);
        check_routes(r, &config, noisy_audio(r, pair[0], 1 + (int64_t)random_int(r, 0, 300) * pair[0] / pair[1]));
    }
}

TEST(int16_gives_the_bits_of_its_floats) {
    FOR_ROUNDS(r, 200) {
        settings s = random_settings(r, 0);
        audio floats = random_audio(r, &s.config);
        const int32_t channels = floats.clip.channels;
        audio ints = silent_audio(floats.clip.sample_rate, channels, MELS_S16, floats.count);
        audio_free(&floats);
        floats = silent_audio(ints.clip.sample_rate, channels, MELS_F32, ints.count);
        for (int64_t i = 0; i < ints.count * channels; i++) {
            ((int16_t *)ints.samples)[i] = (int16_t)random_int(r, INT16_MIN, INT16_MAX);
            ((float *)floats.samples)[i] = (float)((int16_t *)ints.samples)[i] / 32768;
        }
        features wanted = run_fresh(&s.config, &floats);
        require_same(run_fresh(&s.config, &ints), &wanted, "as int16");
        features_free(&wanted);
        audio_free(&floats);
        audio_free(&ints);
        settings_free(&s);
    }
}

TEST(each_of_all_channels_is_that_channel_alone) {
    FOR_ROUNDS(r, 150) {
        settings s = random_settings(r, 0);
        s.config.channel = MELS_CHANNEL_ALL;
        s.config.max_channels = 4;
        audio a = random_audio(r, &s.config);
        features all = run_fresh(&s.config, &a);
        for (s.config.channel = 0; s.config.channel < a.clip.channels; s.config.channel++) {
            features one = run_fresh(&s.config, &a);
            REQUIRE_EQUAL(one.frames, all.frames);
            for (int64_t t = 0; t < one.frames; t++)
                REQUIRE(
                    !memcmp(features_at(&one, t, 0), features_at(&all, t, s.config.channel), sizeof(float) * one.width),
                    "frame %ld differs", (long)t);
            features_free(&one);
        }
        features_free(&all);
        audio_free(&a);
        settings_free(&s);
    }
}

TEST(the_most_channels_are_mixed_and_kept_apart) {
    rng r = {1};
    mels_config config = preset_config("logmel");
    config.max_channels = 1024;
    const int32_t choices[] = {MELS_CHANNEL_MEAN, 1023, MELS_CHANNEL_ALL};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        config.channel = choices[i];
        config.n_fft = 16;
        config.n_mels = 3;
        audio a = silent_audio(16000, 1024, MELS_S16, 330);
        for (int64_t n = 0; n < a.count * 1024; n++)
            ((int16_t *)a.samples)[n] = (int16_t)random_int(&r, INT16_MIN, INT16_MAX);
        features f = run_fresh(&config, &a);
        require_reference(&f, &config, &a);
        features_free(&f);
        audio_free(&a);
    }
}

static void abandon_a_stream(rng *r, const rig *g) {
    if (g->config.level != MELS_LEVEL_NONE)
        return;
    audio a = random_audio(r, &g->config);
    a.clip.flags |= MELS_CLIP_INTERMEDIATE;
    canvas c = canvas_create(r, &g->info, g->info.finishing_passes > 0, rig_channels(g, &a), 2);
    mels_result result = MELS_INIT(mels_result);
    REQUIRE_OK(mels_reset(g->workspace, &a.clip, &last_error));
    REQUIRE_OK(mels_push(g->workspace, a.samples, a.count, &c.output, &result, &last_error));
    if (result.used == a.count && random_one_in(r, 2))
        REQUIRE_OK(mels_finish(g->workspace, &c.output, &result, &last_error));
    canvas_free(&c);
    audio_free(&a);
}

TEST(a_workspace_remembers_nothing_of_earlier_clips) {
    FOR_ROUNDS(r, 100) {
        settings s = random_settings(r, 0);
        rig g = rig_create(&s.config);
        for (int clip = 0; clip < 5; clip++) {
            if (random_one_in(r, 2))
                abandon_a_stream(r, &g);
            audio a = random_audio(r, &s.config);
            features fresh = run_fresh(&s.config, &a);
            require_same(random_one_in(r, 2) ? run_whole(r, &g, &a) : run_stream(r, &g, &a), &fresh, "reused");
            features_free(&fresh);
            audio_free(&a);
        }
        rig_free(&g);
        settings_free(&s);
    }
}

TEST(more_rates_than_a_workspace_keeps_give_the_same_bits) {
    mels_config config = preset_config("logmel");
    rng r = {2};
    for (config.resampler = 0; config.resampler <= LAST_RESAMPLER; config.resampler++) {
        rig g = rig_create(&config);
        for (int64_t clip = 0; clip < 20 + scaled(40); clip++) {
            audio a = noisy_audio(&r, 4000 + 2000 * random_int(&r, 0, 23), 500);
            features fresh = run_fresh(&config, &a);
            require_same(run_whole(NULL, &g, &a), &fresh, "after other rates");
            features_free(&fresh);
            audio_free(&a);
        }
        rig_free(&g);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_settings_give_the_same_bits_by_every_route),
        cmocka_unit_test(so_do_the_plain_c_kernels),
        cmocka_unit_test(so_does_every_preset),
        cmocka_unit_test(so_do_long_clips),
        cmocka_unit_test(so_do_extreme_rates),
        cmocka_unit_test(int16_gives_the_bits_of_its_floats),
        cmocka_unit_test(each_of_all_channels_is_that_channel_alone),
        cmocka_unit_test(the_most_channels_are_mixed_and_kept_apart),
        cmocka_unit_test(a_workspace_remembers_nothing_of_earlier_clips),
        cmocka_unit_test(more_rates_than_a_workspace_keeps_give_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
