/* Tar shards with a libarchive that has no function for zstd, as that of macOS 11. */
#include "melstream_dataset.h"
#include "support/drive.h"
#include "support/files.h"

#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for a function that it wraps */
bool __real_mels_library_bind(void *library, const char *name, void *function);
bool __wrap_mels_library_bind(void *library, const char *name, void *function);

bool __wrap_mels_library_bind(void *library, const char *name, void *function) {
    return __real_mels_library_bind(library, strstr(name, "zstd") ? "archive_has_no_such_function" : name, function);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static mels_status count_member(void *user, const mels_member *member, mels_error *error) {
    (void)member, (void)error;
    ++*(int *)user;
    return MELS_OK;
}

static mels_status visit(const char *path, int *members) {
    write_file("clip.wav", "RIFF", 4);
    REQUIRE_EQUAL(run_shell("tar --auto-compress -cf %s clip.wav", path), 0);
    const mels_shard_spec spec = {
        .size = sizeof spec, .path = path, .reads_content = 1, .user = members, .take = count_member};
    return mels_shard_visit(&spec, &last_error);
}

TEST(other_shards_are_read) {
    int members = 0;
    REQUIRE_OK(visit("shard.tar", &members));
    REQUIRE_OK(visit("shard.tar.xz", &members));
    REQUIRE_EQUAL(members, 2);
}

TEST(a_shard_under_zstd_is_refused_with_the_reason) {
    int members = 0;
    REQUIRE_ERROR(visit("shard.tar.zst", &members), MELS_ERR_UNSUPPORTED, "shard.tar.zst libarchive 3.3.3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_shards_are_read),
        cmocka_unit_test(a_shard_under_zstd_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
