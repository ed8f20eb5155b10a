/* Settings files: whatever is written reads back, and damage is refused. */
#include "config/load.h"
#include "support/drive.h"
#include "support/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static mels_status parse(const char *text, const char *const *given) {
    mels_config config = MELS_INIT(mels_config);
    mels_loaded *loaded = NULL;
    const mels_status status = mels_config_parse(&config, text, given, &loaded, &last_error);
    mels_free(loaded);
    return status;
}

/* The default settings' text, with one piece replaced. */
static mels_status parse_changed(const char *piece, const char *replacement, const char *const *given) {
    const mels_config config = preset_config(NULL);
    char *text = NULL, changed[4096];
    REQUIRE_OK(mels_config_json(&config, NULL, NULL, &text, &last_error));
    const char *found = strstr(text, piece);
    assert_non_null(found);
    snprintf(changed, sizeof changed, "%.*s%s%s", (int)(found - text), text, replacement, found + strlen(piece));
    mels_free(text);
    return parse(changed, given);
}

TEST(random_settings_read_back_exactly) {
    mkdir("corpus", 0700);
    FOR_ROUNDS(r, 200) {
        settings s = random_settings(r, 0);
        char *text = NULL;
        REQUIRE_OK(
            mels_config_json(&s.config, "whisper", "  \"other\": [{\"a\\\"\": null}, 1],\n", &text, &last_error));
        write_file("corpus/settings.json", text, strlen(text));
        mels_config config = MELS_INIT(mels_config);
        mels_loaded *loaded = NULL;
        REQUIRE_OK(mels_config_load(&config, "corpus", NULL, &loaded, &last_error));
        assert_string_equal(loaded->preset, "whisper");
        const float *ours[] = {config.custom_window, config.custom_filterbank, config.stats};
        const float *theirs[] = {s.config.custom_window, s.config.custom_filterbank, s.config.stats};
        const size_t counts[] = {config.custom_window_count, config.custom_filterbank_count, config.stats_count};
        for (int i = 0; i < 3; i++)
            REQUIRE(!counts[i] || memcmp(ours[i], theirs[i], counts[i] * sizeof(float)) == 0, "table %d differs", i);
        config.custom_window = theirs[0], config.custom_filterbank = theirs[1], config.stats = theirs[2];
        assert_memory_equal(&config, &s.config, sizeof config);
        mels_free(loaded);
        mels_free(text);
        settings_free(&s);
    }
}

TEST(a_text_that_is_cut_anywhere_is_refused) {
    static const float stats[] = {1, 2, 3, 4};
    mels_config config = preset_config(NULL);
    config.n_mels = 2;
    REQUIRE_OK(mels_config_attach(&config, "stats", stats, 2, 2, NULL, &last_error));
    char *text = NULL;
    REQUIRE_OK(mels_config_json(&config, "whisper", NULL, &text, &last_error));
    REQUIRE_OK(parse(text, NULL));
    for (char *end = strrchr(text, '}'); end >= text; end--) {
        *end = '\0';
        REQUIRE_ERROR(parse(text, NULL), MELS_ERR_DAMAGED, "line");
    }
    mels_free(text);
}

#define EIGHT(text) text text text text text text text text

TEST(each_kind_of_damage_is_named) {
    static const char tables[] = "\"table_values\": {}", version[] = "\"format_version\": 1",
                      bands[] = "\"n_mels\": 80,";
    static const struct {
        const char *piece, *replacement;
        mels_status status;
        const char *words;
    } cases[] = {
        {version, "\"format_version\": 2", MELS_ERR_UNSUPPORTED, "later upgrade"},
        {version, "\"format_version\": 1.5", MELS_ERR_DAMAGED, "format_version"},
        {version, "\"version\": 1", MELS_ERR_FORMAT, "format_version"},
        {version, "\"options\": {}", MELS_ERR_DAMAGED, "twice"},
        {version, "\"a\": " EIGHT(EIGHT("[")) "[[1]]" EIGHT(EIGHT("]")), MELS_ERR_DAMAGED, "line"},
        {"\"options\"", "\"option\"", MELS_ERR_DAMAGED, "lacks options"},
        {bands, "", MELS_ERR_DAMAGED, "lacks n_mels"},
        {bands, "\"n_mels\": 80, \"n-mels\": 40,", MELS_ERR_DAMAGED, "twice"},
        {bands, "\"n_mels\": [80],", MELS_ERR_CONFIG, "n_mels"},
        {bands, "\"n_mels\": 80, \"chroma\": 1,", MELS_ERR_UNSUPPORTED, "chroma upgrade"},
        {"\"win_length\": 0", "\"win_length\": 401", MELS_ERR_CONFIG, "win_length"},
        {tables, "\"table_value\": {}", MELS_ERR_DAMAGED, "lacks table_values"},
        {tables, "\"table_values\": 1", MELS_ERR_DAMAGED, "object"},
        {tables, "\"table_values\": {\"chroma\": [1]}", MELS_ERR_UNSUPPORTED, "chroma"},
        {tables, "\"table_values\": {\"custom_window\": [1, 2]}", MELS_ERR_CONFIG, "custom_window"},
        {tables, "\"table_values\": {\"custom_window\": [1, x]}", MELS_ERR_DAMAGED, "line"},
        {tables, "\"table_values\": {\"custom_window\": [1, \"x\"]}", MELS_ERR_DAMAGED, "numbers"},
        {tables, "\"table_values\": {\"stats\": [[1, 2], [3]]}", MELS_ERR_DAMAGED, "rows"},
        {tables, "\"table_values\": {}, \"tables\": {\"stats\": \"12\"}", MELS_ERR_DAMAGED, "lacks stats"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        REQUIRE_ERROR(parse_changed(cases[i].piece, cases[i].replacement, NULL), cases[i].status, cases[i].words);
}

TEST(a_folder_of_0_1_0_names_the_table_that_it_lacks) {
    static const char now[] = "\"table_values\": {}", then[] = "\"tables\": {\"window_file\": null, \"stats\": \"12\"}";
    static const char *const given[] = {"stats", NULL};
    REQUIRE_OK(parse_changed(now, "\"tables\": {\"stats\": null}", NULL));
    REQUIRE_ERROR(parse_changed(now, then, NULL), MELS_ERR_CONFIG, "stats 0.1.0");
    REQUIRE_OK(parse_changed(now, then, given));
}

TEST(what_is_no_settings_file_is_refused) {
    mels_config config = MELS_INIT(mels_config);
    mels_loaded *loaded = NULL;
    write_file("holes.json", "{\0\0}", 4);
    REQUIRE_ERROR(mels_config_load(&config, "holes.json", NULL, &loaded, &last_error), MELS_ERR_DAMAGED, "holes zero");
    REQUIRE_ERROR(mels_config_load(&config, "/dev/zero", NULL, &loaded, &last_error), MELS_ERR_FORMAT, "JSON");
    REQUIRE_ERROR(mels_config_load(&config, ".", NULL, &loaded, &last_error), MELS_ERR_IO, "settings.json");
    REQUIRE_ERROR(mels_config_load(&config, NULL, NULL, &loaded, &last_error), MELS_ERR_ARGUMENT, "path");
    assert_null(loaded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_settings_read_back_exactly),
        cmocka_unit_test(a_text_that_is_cut_anywhere_is_refused),
        cmocka_unit_test(each_kind_of_damage_is_named),
        cmocka_unit_test(a_folder_of_0_1_0_names_the_table_that_it_lacks),
        cmocka_unit_test(what_is_no_settings_file_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
