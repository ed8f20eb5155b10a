/* Where libraries are looked for on macOS. src/os/library.c is compiled as for that system, with this file's dlopen. */
#include "os/library.h"
#include "support/drive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "MELSTREAM_SOME_LIBRARY"

static const char *installed;
static int relative_paths;

void *pretend_dlopen(const char *path, int mode);

void *pretend_dlopen(const char *path, int mode) {
    (void)mode;
    relative_paths += path[0] != '/';
    return strcmp(path, installed) == 0 ? &installed : NULL;
}

static bool finds(const char *path) {
    installed = path;
    relative_paths = 0;
    return mels_library_load("libsome.13.dylib", VARIABLE) != NULL;
}

TEST(the_folders_of_the_system_and_of_homebrew_are_searched) {
    static const char *const paths[] = {
        "/usr/lib/libsome.13.dylib", "/usr/local/lib/libsome.13.dylib", "/usr/local/opt/libsome/lib/libsome.13.dylib",
        "/opt/homebrew/lib/libsome.13.dylib", "/opt/homebrew/opt/libsome/lib/libsome.13.dylib"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        REQUIRE(finds(paths[i]), "%s was not found", paths[i]);
}

TEST(the_working_folder_is_not_searched) {
    assert_false(finds("libsome.13.dylib"));
    REQUIRE_EQUAL(relative_paths, 0);
}

TEST(a_variable_names_a_path_or_a_file_in_those_folders) {
    setenv(VARIABLE, "libother.dylib", 1);
    assert_true(finds("/usr/lib/libother.dylib"));
    REQUIRE_EQUAL(relative_paths, 0);
    setenv(VARIABLE, "./libother.dylib", 1);
    assert_true(finds("./libother.dylib"));
    unsetenv(VARIABLE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_folders_of_the_system_and_of_homebrew_are_searched),
        cmocka_unit_test(the_working_folder_is_not_searched),
        cmocka_unit_test(a_variable_names_a_path_or_a_file_in_those_folders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
