/* The option table: setting and getting by text, listing, and structs from other releases. */
#include "melstream_batch.h"
#include "melstream_dataset.h"
#include "melstream_rolling.h"
#include "support/drive.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No field before the caller's tables has padding next to it. */
static bool same_options(const mels_config *a, const mels_config *b) {
    return memcmp((const char *)a, (const char *)b, offsetof(mels_config, custom_window)) == 0;
}

static void check_round_trip(const mels_config *config) {
    describe_case(config, NULL);
    mels_config copy = preset_config("kaldi-mfcc");
    mels_option_info option = MELS_INIT(mels_option_info);
    for (size_t i = 0; mels_option_at(i, &option); i++) {
        char text[MELS_VALUE_BYTES];
        REQUIRE_OK(mels_config_get(config, option.name, text, sizeof text, &last_error));
        REQUIRE(!strchr(text, ','), "%s reads \"%s\"", option.name, text);
        REQUIRE_OK(mels_config_set(&copy, option.name, text, &last_error));
    }
    REQUIRE(same_options(&copy, config), "text did not restore every field");
}

static void check_round_trips(void) {
    for (size_t i = 0; preset_name(i); i++) {
        const mels_config config = preset_config(preset_name(i));
        check_round_trip(&config);
    }
    FOR_ROUNDS(r, 200) {
        settings s = random_settings(r, 0);
        check_round_trip(&s.config);
        settings_free(&s);
    }
}

TEST(text_restores_every_option_exactly) {
    check_round_trips();
}

TEST(so_it_does_where_the_decimal_point_is_a_comma) {
#ifdef __EMSCRIPTEN__
    skip(); /* its C library accepts any name, and has no such locale */
#endif
    setenv("LOCPATH", LOCALE_FOLDER, 1);
    const bool found = setlocale(LC_NUMERIC, "comma") != NULL;
    unsetenv("LOCPATH");
    if (!found)
        skip();
    assert_string_equal(localeconv()->decimal_point, ",");
    check_round_trips();
    mels_config config = preset_config(NULL);
    REQUIRE_OK(mels_config_set(&config, "gain", "1.5", &last_error));
    REQUIRE(config.gain == 1.5, "1.5 was read as %g", config.gain);
    REQUIRE_ERROR(mels_config_set(&config, "gain", "2,5", &last_error), MELS_ERR_CONFIG, "gain 2,5");
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
}

/* An option that the property tests never draw would be untested without anyone knowing. */
TEST(random_settings_vary_every_option_and_reach_every_choice) {
    enum { DRAWS = 400 };
    mels_config *drawn = must_allocate(DRAWS, sizeof *drawn);
    rng r = {1};
    for (int n = 0; n < DRAWS; n++) {
        settings s = random_settings(&r, 0);
        drawn[n] = s.config;
        settings_free(&s);
    }
    mels_option_info option = MELS_INIT(mels_option_info);
    for (size_t i = 0; mels_option_at(i, &option); i++) {
        char seen[DRAWS][MELS_VALUE_BYTES], choices[256];
        bool varied = false;
        for (int n = 0; n < DRAWS; n++) {
            REQUIRE_OK(mels_config_get(&drawn[n], option.name, seen[n], sizeof seen[n], &last_error));
            varied |= strcmp(seen[n], seen[0]) != 0;
        }
        REQUIRE(varied, "%s never varies", option.name);
        snprintf(choices, sizeof choices, "%s", option.choices ? option.choices : "");
        for (const char *word = strtok(choices, "|"); word; word = strtok(NULL, "|")) {
            int n = 0;
            while (n < DRAWS && strcmp(seen[n], word) != 0)
                n++;
            const bool is_built = LAST_RESAMPLER > MELS_RESAMPLER_FFMPEG || strncmp(word, "src-", 4) != 0;
            REQUIRE(n < DRAWS || !is_built, "%s is never %s", option.name, word);
        }
    }
    free(drawn);
}

TEST(text_reaches_the_right_field) {
    mels_config config = preset_config(NULL);
    REQUIRE_OK(mels_config_set(&config, "n-mels", "64", &last_error));
    REQUIRE_OK(mels_config_set(&config, "f_max", "-4e2", &last_error));
    REQUIRE_OK(mels_config_set(&config, "remove-dc", "true", &last_error));
    REQUIRE_OK(mels_config_set(&config, "resampler", "src-medium", &last_error));
    REQUIRE_OK(mels_config_set(&config, "normalize", "mean-std", &last_error));
    REQUIRE_OK(mels_config_set(&config, "channel", "all", &last_error));
    REQUIRE_OK(mels_config_set(&config, "dither_seed", "18446744073709551615", &last_error));
    mels_config wanted = preset_config("logmel");
    wanted.n_mels = 64;
    wanted.f_max = -400;
    wanted.remove_dc = 1;
    wanted.resampler = MELS_RESAMPLER_SRC_MEDIUM;
    wanted.normalize = MELS_NORMALIZE_MEAN_STD;
    wanted.channel = MELS_CHANNEL_ALL;
    wanted.dither_seed = UINT64_MAX;
    REQUIRE(same_options(&config, &wanted), "some field differs");
}

TEST(bad_text_is_refused_by_name_and_changes_nothing) {
    static const char *const cases[][3] = {
        {"n_melz", "80", "n_melz --help-settings"},
        {"", "80", ""},
        {"n_mels", "", "n_mels"},
        {"n_mels", "eighty", "n_mels eighty"},
        {"n_mels", "80x", "n_mels 80x"},
        {"n_mels", "80.5", "n_mels 80.5"},
        {"n_mels", "4294967376", "n_mels"},
        {"n_mels", "99999999999999999999999", "n_mels"},
        {"gain", "", "gain"},
        {"gain", "nan", "gain"},
        {"gain", "inf", "gain"},
        {"gain", "1e999", "gain"},
        {"gain", "1.5dB", "gain 1.5dB"},
        {"dither_seed", "-1", "dither_seed"},
        {"dither_seed", "18446744073709551616", "dither_seed"},
        {"remove_dc", "maybe", "remove_dc maybe true"},
        {"mel_scale", "bark", "mel_scale bark htk slaney"},
        {"mel_scale", "ht", "mel_scale"},
        {"mel_scale", "htk|slaney", "mel_scale"},
        {"channel", "left", "channel left mean"},
        {"channel", "-1", "channel"},
    };
    const mels_config untouched = preset_config(NULL);
    mels_config config = untouched;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        REQUIRE_ERROR(mels_config_set(&config, cases[i][0], cases[i][1], &last_error), MELS_ERR_CONFIG, cases[i][2]);
        REQUIRE(same_options(&config, &untouched), "%s=%s changed the config", cases[i][0], cases[i][1]);
    }
    REQUIRE_ERROR(mels_config_preset(&config, "whisperer", &last_error), MELS_ERR_CONFIG, "whisperer");
    REQUIRE(same_options(&config, &untouched), "an unknown preset changed the config");
}

TEST(getting_never_overruns_the_text) {
    const mels_config config = preset_config(NULL);
    char text[8] = "-------";
    REQUIRE(mels_config_get(&config, "sample_rate", text, 5, &last_error) != MELS_OK, "16000 fitted 5 bytes");
    REQUIRE_EQUAL(text[5], '-');
    REQUIRE_OK(mels_config_get(&config, "sample-rate", text, 6, &last_error));
    assert_string_equal(text, "16000");
    REQUIRE_ERROR(mels_config_get(&config, "colour", text, sizeof text, &last_error), MELS_ERR_CONFIG, "colour");
}

TEST(options_and_presets_describe_themselves) {
    mels_option_info option = MELS_INIT(mels_option_info);
    for (size_t i = 0; mels_option_at(i, &option); i++) {
        REQUIRE(strstr("signal frames spectrum output", option.group), "%s is in %s", option.name, option.group);
        REQUIRE(option.help[0] && !strchr(option.help, '\n'), "%s needs one line of help", option.name);
        REQUIRE(option.type != MELS_OPTION_CHOICE || option.choices, "%s lists no choices", option.name);
    }
    mels_preset_info preset = MELS_INIT(mels_preset_info);
    size_t presets = 0;
    for (; mels_preset_at(presets, &preset); presets++) {
        const mels_config config = preset_config(preset.name);
        REQUIRE(preset.matches[0], "%s matches nothing", preset.name);
        REQUIRE_OK(mels_config_check(&config, NULL, &last_error));
    }
    REQUIRE(presets >= 24, "only %zu presets", presets);
    REQUIRE(!mels_option_at(SIZE_MAX, &option) && !mels_preset_at(SIZE_MAX, &preset), "no end to a list");
    assert_string_equal(mels_version(), MELS_VERSION);
}

TEST(a_preset_fills_every_field) {
    mels_config dirty;
    memset(&dirty, 0x5a, sizeof dirty);
    dirty.size = sizeof dirty;
    REQUIRE_OK(mels_config_preset(&dirty, "whisper", &last_error));
    const mels_config clean = preset_config("whisper");
    assert_memory_equal(&dirty, &clean, sizeof clean);
}

/* Programs that are built today must run against every later release, so a struct grows only on purpose. */
TEST(structs_keep_their_sizes) {
    if (sizeof(size_t) != 8)
        skip();
    static const size_t sizes[][2] = {{sizeof(mels_error), 1048},
                                      {sizeof(mels_config), 440},
                                      {sizeof(mels_memory), 40},
                                      {sizeof(mels_option_info), 56},
                                      {sizeof(mels_preset_info), 24},
                                      {sizeof(mels_plan_info), 80},
                                      {sizeof(mels_clip), 48},
                                      {sizeof(mels_output), 64},
                                      {sizeof(mels_result), 48},
                                      {sizeof(mels_source_spec), 168},
                                      {sizeof(mels_source_info), 104},
                                      {sizeof(mels_cache_info), 40},
                                      {sizeof(mels_request), 176},
                                      {sizeof(mels_outcome), 2208},
                                      {sizeof(mels_run_spec), 72},
                                      {sizeof(mels_dataset_input), 40},
                                      {sizeof(mels_item), 80},
                                      {sizeof(mels_dataset_spec), 176},
                                      {sizeof(mels_dataset_summary), 1048},
                                      {sizeof(mels_member), 96},
                                      {sizeof(mels_shard_spec), 56},
                                      {sizeof(mels_step), 56},
                                      {sizeof(mels_batch_item), 40},
                                      {sizeof(mels_batch_spec), 64},
                                      {sizeof(mels_batch), 88},
                                      {sizeof(mels_rolling_info), 56}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        REQUIRE(sizes[i][0] == sizes[i][1], "struct %zu has %zu bytes, not %zu", i, sizes[i][0], sizes[i][1]);
}

TEST(a_struct_without_its_size_is_refused) {
    mels_config config = preset_config(NULL);
    config.size = 0;
    mels_plan *plan;
    REQUIRE_ERROR(mels_plan_create(&config, &plan, &last_error), MELS_ERR_ARGUMENT, "mels_config MELS_INIT");
    REQUIRE_ERROR(mels_config_preset(&config, NULL, &last_error), MELS_ERR_ARGUMENT, "mels_config MELS_INIT");
    config.size = SIZE_MAX;
    REQUIRE_ERROR(mels_config_set(&config, "n_mels", "1", &last_error), MELS_ERR_ARGUMENT, "mels_config MELS_INIT");
}

TEST(a_struct_of_a_later_release_works_unless_it_uses_its_new_fields) {
    struct {
        mels_config config;
        int64_t novelty;
    } later = {preset_config(NULL), 0};
    later.config.size = sizeof later;
    REQUIRE_OK(mels_config_check(&later.config, NULL, &last_error));
    later.novelty = 1;
    REQUIRE_ERROR(mels_config_check(&later.config, NULL, &last_error), MELS_ERR_UNSUPPORTED, "mels_config");
}

TEST(a_struct_of_an_earlier_release_is_neither_read_nor_written_past_its_size) {
    mels_config config = preset_config(NULL);
    config.size = offsetof(mels_config, stats);
    config.stats_count = 12345;
    REQUIRE_OK(mels_config_preset(&config, "whisper", &last_error));
    REQUIRE_EQUAL(config.stats_count, 12345);

    mels_memory memory = {.size = offsetof(mels_memory, converter_bytes), .converter_bytes = 7};
    REQUIRE_OK(mels_config_check(&config, &memory, &last_error));
    REQUIRE(memory.workspace_bytes > 0 && memory.converter_bytes == 7, "mels_memory was overrun");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_restores_every_option_exactly),
        cmocka_unit_test(so_it_does_where_the_decimal_point_is_a_comma),
        cmocka_unit_test(random_settings_vary_every_option_and_reach_every_choice),
        cmocka_unit_test(text_reaches_the_right_field),
        cmocka_unit_test(bad_text_is_refused_by_name_and_changes_nothing),
        cmocka_unit_test(getting_never_overruns_the_text),
        cmocka_unit_test(options_and_presets_describe_themselves),
        cmocka_unit_test(a_preset_fills_every_field),
        cmocka_unit_test(structs_keep_their_sizes),
        cmocka_unit_test(a_struct_without_its_size_is_refused),
        cmocka_unit_test(a_struct_of_a_later_release_works_unless_it_uses_its_new_fields),
        cmocka_unit_test(a_struct_of_an_earlier_release_is_neither_read_nor_written_past_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
