/* Workspaces in the caller's block, what outlives what, and the floating-point mode. */
#include "support/drive.h"

#include <fenv.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 0xa5 };

static size_t workspace_bytes(const mels_config *config) {
    mels_memory memory = MELS_INIT(mels_memory);
    REQUIRE_OK(mels_config_check(config, &memory, &last_error));
    return memory.workspace_bytes;
}

static void check_exact_block(rng *r, const mels_config *config) {
    audio a = random_audio(r, config);
    rig g = rig_create(config);
    features wanted = run_whole(NULL, &g, &a);
    mels_workspace_destroy(g.workspace);

    const size_t bytes = workspace_bytes(config), lead = (size_t)random_int(r, 1, 64), total = lead + bytes + 64;
    REQUIRE_EQUAL(g.info.workspace_bytes, bytes);
    unsigned char *memory = must_allocate(total, 1);
    memset(memory, GUARD, total);
    memset(memory + lead, random_one_in(r, 2) ? 0xff : random_int(r, 1, 254), bytes); /* 0xff makes NaNs */
    REQUIRE_ERROR(mels_workspace_create(g.plan, memory + lead, bytes - 1, &g.workspace, &last_error), MELS_ERR_MEMORY,
                  "bytes");
    REQUIRE_OK(mels_workspace_create(g.plan, memory + lead, bytes, &g.workspace, &last_error));
    require_same(random_one_in(r, 2) ? run_whole(r, &g, &a) : run_stream(r, &g, &a), &wanted, "in a dirty block");
    rig_free(&g);
    for (size_t i = 0; i < total; i = i + 1 == lead ? lead + bytes : i + 1)
        REQUIRE(memory[i] == GUARD, "byte %ld of a block of %zu was written", (long)i - (long)lead, bytes);
    memset(memory, 0, total); /* under a sanitizer: the block is the caller's again, with no poison left */
    free(memory);
    features_free(&wanted);
    audio_free(&a);
}

TEST(a_dirty_block_of_exactly_the_reported_size_works) {
    FOR_ROUNDS(r, 500) {
        settings s = random_settings(r, 0);
        check_exact_block(r, &s.config);
        settings_free(&s);
    }
}

TEST(so_it_does_for_every_preset) {
    rng r = {1};
    for (size_t i = 0; preset_name(i); i++) {
        const mels_config config = preset_config(preset_name(i));
        check_exact_block(&r, &config);
    }
}

static void spoil(float *table, size_t count) {
    if (table)
        memset(table, 0xff, count * sizeof *table);
}

TEST(a_workspace_outlives_its_plan_and_the_callers_tables) {
    FOR_ROUNDS(r, 100) {
        settings s = random_settings(r, 0);
        audio a = random_audio(r, &s.config);
        rig g = rig_create(&s.config);
        features wanted = run_whole(NULL, &g, &a);
        spoil(s.window, s.config.custom_window_count);
        spoil(s.filterbank, s.config.custom_filterbank_count);
        spoil(s.stats, s.config.stats_count);
        settings_free(&s);
        mels_plan_destroy(g.plan);
        g.plan = NULL;
        mels_cache_set_limit(0);
        require_same(run_stream(r, &g, &a), &wanted, "with the plan destroyed");
        rig_free(&g);
        mels_cache_set_limit(8 << 20);
        features_free(&wanted);
        audio_free(&a);
    }
}

/* The rounding mode, and whether denormals are flushed on the way in or out. */
static int floating_point_mode(void) {
    volatile float smallest = FLT_MIN, denormal = FLT_TRUE_MIN, third = 1, minus = -1, three = 3;
    smallest /= 2;
    denormal *= 0x1p30f;
    third /= three;
    minus /= three;
    return fegetround() * 16 + (smallest != 0) + 2 * (denormal != 0) + 4 * (third == 0x1.555556p-2f) +
           8 * (minus == -0x1.555556p-2f);
}

static int note_mode(void *user, int64_t frames) {
    (void)frames;
    *(int *)user = floating_point_mode();
    return 0;
}

static void check_mode_is_kept(rng *r, int rounding) {
    settings s = random_settings(r, 0);
    s.config.channel = MELS_CHANNEL_MEAN;
    audio a = noisy_audio(r, random_rate(r, &s.config), 2000);
    fesetround(rounding);
    const int mode = floating_point_mode();
    int in_drain = mode;
    rig g = rig_create(&s.config);
    features f = run_stream(r, &g, &a);
    canvas c = canvas_create(r, &g.info, false, 1, 3);
    c.output.drain = note_mode;
    c.output.user = &in_drain;
    REQUIRE_OK(mels_transform(g.workspace, &a.clip, a.samples, a.count, &c.output, NULL, &last_error));
    for (int64_t i = 0; i < a.count; i++)
        ((float *)a.samples)[i] = FLT_MAX;
    mels_transform(g.workspace, &a.clip, a.samples, a.count, &c.output, NULL, NULL);
    const int after = floating_point_mode();
    fesetround(FE_TONEAREST);
    REQUIRE_EQUAL(after, mode);
    REQUIRE_EQUAL(in_drain, mode);
    canvas_free(&c);
    features_free(&f);
    rig_free(&g);
    audio_free(&a);
    settings_free(&s);
}

TEST(the_floating_point_mode_is_left_as_it_was) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_TOWARDZERO};
    FOR_ROUNDS(r, 60) {
        check_mode_is_kept(r, RANDOM_PICK(r, modes));
    }
}

/* Tables that one caller builds are served to all the others. */
TEST(a_callers_rounding_mode_does_not_reach_the_cache) {
    FOR_ROUNDS(r, 40) {
        settings s = random_settings(r, 0);
        audio a = random_audio(r, &s.config);
        mels_cache_set_limit(0);
        features wanted = run_fresh(&s.config, &a);
        mels_cache_set_limit(8 << 20);
        fesetround(FE_UPWARD);
        features other = run_fresh(&s.config, &a);
        fesetround(FE_TONEAREST);
        require_same(run_fresh(&s.config, &a), &wanted, "with tables made while rounding upwards");
        features_free(&other);
        features_free(&wanted);
        audio_free(&a);
        settings_free(&s);
    }
}

TEST(denormal_samples_give_the_features_of_silence) {
    mels_config config = preset_config("logmel");
    for (config.resampler = 0; config.resampler <= LAST_RESAMPLER; config.resampler++) {
        audio a = silent_audio(22050, 1, MELS_F32, 1000);
        features silence = run_fresh(&config, &a);
        for (int64_t i = 0; i < a.count; i++)
            ((float *)a.samples)[i] = FLT_TRUE_MIN * (float)(i % 1001 - 500);
        require_same(run_fresh(&config, &a), &silence, "denormal");
        features_free(&silence);
        audio_free(&a);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dirty_block_of_exactly_the_reported_size_works),
        cmocka_unit_test(so_it_does_for_every_preset),
        cmocka_unit_test(a_workspace_outlives_its_plan_and_the_callers_tables),
        cmocka_unit_test(the_floating_point_mode_is_left_as_it_was),
        cmocka_unit_test(a_callers_rounding_mode_does_not_reach_the_cache),
        cmocka_unit_test(denormal_samples_give_the_features_of_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
