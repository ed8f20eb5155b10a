/* The table cache keeps to its limit and to the memory that was reported, and never changes a result. */
#include "support/drive.h"

#include <string.h>

enum { FIRST_LIMIT = 8 << 20 };

static mels_cache_info cache(void) {
    mels_cache_info info = MELS_INIT(mels_cache_info);
    mels_cache_describe(&info);
    return info;
}

static void empty_cache(void) {
    mels_cache_set_limit(0);
    mels_cache_set_limit(FIRST_LIMIT);
}

TEST(it_starts_empty_with_a_limit_of_8_mib) {
    REQUIRE_EQUAL(cache().limit_bytes, FIRST_LIMIT);
    REQUIRE_EQUAL(cache().entries + cache().held_bytes + cache().idle_bytes, 0);
}

TEST(equal_settings_share_their_tables) {
    const mels_config config = preset_config("kaldi-mfcc");
    rig first = rig_create(&config);
    const mels_cache_info one = cache();
    REQUIRE(one.entries > 0 && one.held_bytes > 0, "a plan holds nothing");
    rig second = rig_create(&config);
    REQUIRE_EQUAL(cache().entries, one.entries);
    REQUIRE_EQUAL(cache().held_bytes, one.held_bytes);
    mels_cache_set_limit(0);
    rig_free(&first);
    REQUIRE_EQUAL(cache().held_bytes, one.held_bytes);
    mels_cache_set_limit(FIRST_LIMIT);
    rig_free(&second);
    REQUIRE_EQUAL(cache().held_bytes, 0);
    REQUIRE_EQUAL(cache().idle_bytes, one.held_bytes);
    mels_cache_set_limit(0);
    REQUIRE_EQUAL(cache().entries + cache().idle_bytes, 0);
}

TEST(idle_entries_stay_under_any_limit) {
    FOR_ROUNDS(r, 400) {
        if (random_one_in(r, 20))
            mels_cache_set_limit((size_t)random_int(r, 0, 1 << 20));
        settings s = random_settings(r, 0);
        audio a = random_audio(r, &s.config);
        features f = run_fresh(&s.config, &a);
        REQUIRE(cache().idle_bytes <= cache().limit_bytes, "%zu idle bytes", cache().idle_bytes);
        REQUIRE_EQUAL(cache().held_bytes, 0);
        features_free(&f);
        audio_free(&a);
        settings_free(&s);
    }
}

TEST(tables_and_filters_take_no_more_than_was_reported) {
    FOR_ROUNDS(r, 200) {
        settings s = random_settings(r, 0);
        mels_memory memory = MELS_INIT(mels_memory);
        REQUIRE_OK(mels_config_check(&s.config, &memory, &last_error));
        rig g = rig_create(&s.config);
        const size_t tables = cache().held_bytes;
        REQUIRE(tables <= memory.table_bytes, "%zu bytes of tables, not %zu", tables, memory.table_bytes);
        audio a = random_audio_of(r, &s.config,
                                  random_one_in(r, 2) ? random_rate(r, &s.config) : 250 * random_int(r, 4, 3072), 0);
        features f = run_whole(NULL, &g, &a);
        const size_t filter = cache().held_bytes - tables;
        REQUIRE(filter <= memory.filter_bytes, "%zu bytes of filter, not %zu", filter, memory.filter_bytes);
        features_free(&f);
        audio_free(&a);
        rig_free(&g);
        settings_free(&s);
    }
}

TEST(a_workspace_holds_the_filters_of_16_rates_at_most) {
    const mels_config config = preset_config("torchaudio");
    rig g = rig_create(&config);
    mels_cache_set_limit(0);
    mels_clip clip = MELS_INIT(mels_clip);
    const size_t tables = cache().entries;
    for (clip.sample_rate = 17000; clip.sample_rate < 80000; clip.sample_rate += 1000) {
        REQUIRE_OK(mels_reset(g.workspace, &clip, &last_error));
        REQUIRE(cache().entries <= tables + 16, "%zu entries", cache().entries);
    }
    rig_free(&g);
    REQUIRE_EQUAL(cache().entries, 0);
}

/* Copies one option from `from`, if the settings stay valid. */
static void borrow_option(mels_config *config, const mels_config *from, size_t index) {
    mels_option_info option = MELS_INIT(mels_option_info);
    char text[MELS_VALUE_BYTES];
    mels_config edited = *config;
    mels_option_at(index, &option);
    REQUIRE_OK(mels_config_get(from, option.name, text, sizeof text, &last_error));
    REQUIRE_OK(mels_config_set(&edited, option.name, text, &last_error));
    edited.channel = config->channel;
    edited.max_channels = config->max_channels;
    if (mels_config_check(&edited, NULL, NULL) == MELS_OK)
        *config = edited;
}

static void warm_cache(const mels_config *config, const audio *a) {
    mels_clip clip = a->clip;
    clip.flags |= MELS_CLIP_INTERMEDIATE;
    rig g = rig_create(config);
    REQUIRE_OK(mels_reset(g.workspace, &clip, &last_error));
    rig_free(&g);
}

/* An option that is missing from a table's key would serve one neighbour's table to another. */
TEST(tables_of_settings_that_differ_in_one_option_are_kept_apart) {
    FOR_ROUNDS(r, 150) {
        settings s = random_settings(r, WITHOUT_LEVEL), other = random_settings(r, WITHOUT_LEVEL);
        audio a = random_audio(r, &s.config);
        empty_cache();
        features cold = run_fresh(&s.config, &a);
        empty_cache();
        mels_option_info option = MELS_INIT(mels_option_info);
        for (size_t i = 0; mels_option_at(i, &option); i++) {
            mels_config neighbour = s.config;
            borrow_option(&neighbour, &other.config, i);
            describe_case(&neighbour, &a);
            if (memcmp((char *)&neighbour, (char *)&s.config, sizeof neighbour) != 0 && random_one_in(r, 2))
                warm_cache(&neighbour, &a);
        }
        require_same(run_fresh(&s.config, &a), &cold, "with a warm cache");
        features_free(&cold);
        audio_free(&a);
        settings_free(&other);
        settings_free(&s);
    }
}

TEST(a_callers_table_is_known_by_its_content_not_its_address) {
    static float window[400], filterbank[2 * 201];
    rng r = {1};
    mels_config config = preset_config("torchaudio");
    config.n_mels = 2;
    config.custom_window = window;
    config.custom_window_count = COUNT_OF(window);
    config.custom_filterbank = filterbank;
    config.custom_filterbank_count = COUNT_OF(filterbank);
    audio a = noisy_audio(&r, 16000, 900);
    for (int edit = 0; edit < 8; edit++) {
        (edit % 2 ? window : filterbank)[399 - edit] = 1;
        features f = run_fresh(&config, &a);
        require_reference(&f, &config, &a);
        features_free(&f);
    }
    audio_free(&a);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_starts_empty_with_a_limit_of_8_mib),
        cmocka_unit_test(equal_settings_share_their_tables),
        cmocka_unit_test(idle_entries_stay_under_any_limit),
        cmocka_unit_test(tables_and_filters_take_no_more_than_was_reported),
        cmocka_unit_test(a_workspace_holds_the_filters_of_16_rates_at_most),
        cmocka_unit_test(tables_of_settings_that_differ_in_one_option_are_kept_apart),
        cmocka_unit_test(a_callers_table_is_known_by_its_content_not_its_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
