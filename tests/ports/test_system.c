/* The calls that each system does in its own way, held to one behaviour. */
#include "cpu/kernels.h"
#include "os/library.h"
#include "os/stdfile.h"
#include "os/tempfile.h"
#include "support/drive.h"
#include "support/files.h"
#include "text/ascii.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#if defined(_WIN32)
#include <wchar.h>

#define LITERAL(text) L##text
#define NATIVE(text) LITERAL(text)
#define make_folder(path) _wmkdir(NATIVE(path))
#define remove_folder(path) _wrmdir(NATIVE(path))
#define move_file(from, to) _wrename(NATIVE(from), NATIVE(to))
#define set_variable(name, value) _wputenv_s(NATIVE(name), NATIVE(value))
#else
#include <unistd.h>

#define make_folder(path) mkdir(path, 0700)
#define remove_folder(path) rmdir(path)
#define move_file(from, to) rename(from, to)
#define set_variable(name, value) setenv(name, value, 1)
#endif

/* No code page holds all of these, and the last takes two units of UTF-16. */
#define FOLDER "Grüße 音声 речь 🎧"

static void save_whisper(const char *path) {
    const mels_config config = preset_config("whisper");
    char *text = NULL;
    REQUIRE_OK(mels_config_json(&config, "whisper", NULL, &text, &last_error));
    write_file(path, text, strlen(text));
    mels_free(text);
}

static void require_whisper(const char *path) {
    mels_config config = MELS_INIT(mels_config);
    mels_loaded *loaded = NULL;
    REQUIRE_OK(mels_config_load(&config, path, NULL, &loaded, &last_error));
    assert_string_equal(loaded->preset, "whisper");
    mels_free(loaded);
}

TEST(paths_are_utf8) {
    REQUIRE_EQUAL(make_folder(FOLDER), 0);
    save_whisper("plain.json");
    REQUIRE_EQUAL(move_file("plain.json", FOLDER "/settings.json"), 0);
    require_whisper(FOLDER);
    require_whisper(FOLDER "/settings.json");
    FILE *file = NULL;
    REQUIRE_ERROR(mels_stdfile_open(FOLDER "/é.json", &file, &last_error), MELS_ERR_IO, "No such file");
    REQUIRE_EQUAL(move_file(FOLDER "/settings.json", "plain.json"), 0);
    REQUIRE_EQUAL(remove_folder(FOLDER), 0);
}

TEST(a_path_may_be_longer_than_260_characters) {
    enum { NAME = 240 };
    char path[2 * NAME] = "";
    memset(path, 'a', NAME);
    REQUIRE_EQUAL(mkdir(path, 0700), 0);
    REQUIRE(mels_is_folder(path), "the folder was not seen");
    snprintf(path + NAME, NAME, "/settings-with-a-name-of-some-length.json");
    save_whisper(path);
    require_whisper(path);
}

TEST(a_temporary_file_keeps_every_byte_and_leaves_nothing) {
    static const char data[] = "\r\n\032\n"; /* what text mode would change */
    char back[sizeof data];
    int fds[2];
    REQUIRE_EQUAL(make_folder(FOLDER), 0);
    REQUIRE_OK(mels_temp_open(FOLDER, &fds[0], &last_error));
    set_variable("TMPDIR", FOLDER);
    REQUIRE_OK(mels_temp_open(NULL, &fds[1], &last_error));
    const int64_t offsets[] = {0, INT64_C(5) << 30};
    for (int i = 0; i < 2; i++) {
        REQUIRE_OK(mels_temp_write(fds[i], offsets[i], data, sizeof data, &last_error));
        REQUIRE_OK(mels_temp_read(fds[i], offsets[i], back, sizeof back, &last_error));
        assert_memory_equal(back, data, sizeof data);
        REQUIRE_ERROR(mels_temp_read(fds[i], offsets[i] + 1, back, sizeof back, &last_error), MELS_ERR_IO, "temporary");
        mels_temp_close(fds[i]);
    }
    REQUIRE_EQUAL(remove_folder(FOLDER), 0);
    REQUIRE_ERROR(mels_temp_open(NULL, &fds[0], &last_error), MELS_ERR_IO, FOLDER " No such file");
    unsetenv("TMPDIR");
}

TEST(a_missing_module_has_a_reason) {
    assert_null(mels_library_load("libmelstream_absent", "MELSTREAM_ABSENT_LIBRARY"));
    const char *reason = mels_library_problem();
    REQUIRE(strstr(reason, "not found") || strstr(reason, "No such file"), "the reason is: %s", reason);
}

TEST(case_is_ignored_for_ascii_alone) {
    REQUIRE(mels_ascii_same("SoWt", "sowT!", 4) && mels_ascii_same("ON", "on", 99), "equal texts differ");
    REQUIRE(!mels_ascii_same("on", "one", 3) && !mels_ascii_same("[", "{", 1), "different texts are equal");
    REQUIRE(mels_ascii_contains("a <HTML", "<html") && !mels_ascii_contains("a <HTM", "<html"), "the search is wrong");
}

#if defined(__x86_64__)
TEST(the_kernels_are_those_that_the_compiler_would_allow) {
    size_t index = 0;
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi2"))
        assert_ptr_equal(mels_kernels_at(index++), &mels_kernels_avx512);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        assert_ptr_equal(mels_kernels_at(index++), &mels_kernels_avx2);
    assert_ptr_equal(mels_kernels_at(index), &mels_kernels_c);
}
#endif

#if defined(_WIN32)
/* Elsewhere, the test of the settings does this with a locale of its own making. */
TEST(numbers_have_a_point_in_a_german_program) {
    assert_non_null(setlocale(LC_ALL, "German_Germany"));
    mels_config config = preset_config(NULL);
    REQUIRE_OK(mels_config_set(&config, "gain", "1.5", &last_error));
    REQUIRE(config.gain == 1.5, "1.5 was read as %g", config.gain);
    char *text = NULL;
    REQUIRE_OK(mels_config_json(&config, NULL, NULL, &text, &last_error));
    assert_non_null(strstr(text, "\"gain\": 1.5"));
    mels_free(text);
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_utf8),
        cmocka_unit_test(a_path_may_be_longer_than_260_characters),
        cmocka_unit_test(a_temporary_file_keeps_every_byte_and_leaves_nothing),
        cmocka_unit_test(a_missing_module_has_a_reason),
        cmocka_unit_test(case_is_ignored_for_ascii_alone),
#if defined(__x86_64__)
        cmocka_unit_test(the_kernels_are_those_that_the_compiler_would_allow),
#endif
#if defined(_WIN32)
        cmocka_unit_test(numbers_have_a_point_in_a_german_program),
#endif
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
