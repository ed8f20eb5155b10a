#include "tar.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "names.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- libarchive ---- */
/* It brings a dozen libraries with it, which a run without shards should neither need nor wait for. Its interface has
 * been the same since version 3.0. */

#if defined(__APPLE__)
#define LIBRARY "libarchive.2.dylib"
#else
#define LIBRARY "libarchive.so.13"
#endif

enum { ARCHIVE_OK = 0, ARCHIVE_EOF = 1, ARCHIVE_WARN = -20 };

static struct {
    void *(*read_new)(void);
    int (*read_support_format_tar)(void *archive);
    int (*read_support_filter_gzip)(void *archive);
    int (*read_support_filter_bzip2)(void *archive);
    int (*read_support_filter_xz)(void *archive);
    int (*read_support_filter_zstd)(void *archive);
    int (*read_open_fd)(void *archive, int fd, size_t block_bytes);
    int (*read_next_header)(void *archive, void **entry);
    int64_t (*read_header_position)(void *archive);
    int64_t (*filter_bytes)(void *archive, int filter);
    ssize_t (*read_data)(void *archive, void *buffer, size_t bytes);
    int (*read_free)(void *archive);
    const char *(*error_string)(void *archive);
    const char *(*entry_pathname)(void *entry);
    const char *(*entry_hardlink)(void *entry);
    mode_t (*entry_filetype)(void *entry);
    int64_t (*entry_size)(void *entry);
    time_t (*entry_mtime)(void *entry);
} archive;

static char why_not_loaded[400];

static int find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

#define FIND(name) find(library, "archive_" #name, &archive.name)

static void load(void) {
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!(library && FIND(read_new) && FIND(read_support_format_tar) && FIND(read_support_filter_gzip) &&
          FIND(read_support_filter_bzip2) && FIND(read_support_filter_xz) && FIND(read_support_filter_zstd) &&
          FIND(read_open_fd) && FIND(read_next_header) && FIND(read_header_position) && FIND(filter_bytes) &&
          FIND(read_data) && FIND(read_free) && FIND(error_string) && FIND(entry_pathname) && FIND(entry_hardlink) &&
          FIND(entry_filetype) && FIND(entry_size) && FIND(entry_mtime)))
        mels_cli_format(why_not_loaded, sizeof why_not_loaded, "%s", dlerror());
}

/* ---- A shard ---- */

enum { BLOCK_BYTES = 64 << 10, HELD_BYTES = 1 << 20 };

struct cli_tar {
    const char *path, *temp_dir;
    void *handle;
    int fd, scratch;
    int64_t member_bytes;
    char label[2 * CLI_PATH_BYTES]; /* of the member, for messages */
    char held[HELD_BYTES];
};

static mels_status fail_to_read(const cli_tar *tar, mels_error *error) {
    const char *why = archive.error_string(tar->handle);
    if (mels_cli_stopping())
        return CLI_FAIL_STOPPED(error);
    return CLI_FAIL(error, MELS_ERR_DAMAGED, "%.500s: it is not a whole tar archive: %s", tar->path,
                    why ? why : "it is cut short or damaged");
}

mels_status mels_cli_tar_open(const char *path, const char *temp_dir, cli_tar **tar, mels_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *tar = NULL;
    pthread_once(&once, load);
    if (*why_not_loaded)
        return CLI_FAIL(error, MELS_ERR_UNSUPPORTED, "%.400s: tar shards need libarchive; install it (%s)", path,
                        why_not_loaded);
    cli_tar *made = *tar = malloc(sizeof *made);
    if (!made)
        return CLI_FAIL_MEMORY(error);
    made->path = path;
    made->temp_dir = temp_dir;
    made->scratch = -1;
    made->handle = archive.read_new();
    made->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (made->fd < 0)
        return CLI_FAIL_OS(error, errno, "%s: cannot open", path);
    if (!made->handle)
        return CLI_FAIL_MEMORY(error);
    archive.read_support_format_tar(made->handle);
    archive.read_support_filter_gzip(made->handle);
    archive.read_support_filter_bzip2(made->handle);
    archive.read_support_filter_xz(made->handle);
    archive.read_support_filter_zstd(made->handle);
    return archive.read_open_fd(made->handle, made->fd, BLOCK_BYTES) == ARCHIVE_OK ? MELS_OK
                                                                                   : fail_to_read(made, error);
}

void mels_cli_tar_close(cli_tar *tar) {
    if (!tar)
        return;
    if (tar->handle)
        archive.read_free(tar->handle);
    mels_cli_discard_fd(&tar->fd);
    mels_cli_discard_fd(&tar->scratch);
    free(tar);
}

static cli_member_kind kind_of(void *entry, const char *name) {
    const mode_t type = archive.entry_filetype(entry);
    if (S_ISDIR(type))
        return CLI_MEMBER_FOLDER;
    if (!S_ISREG(type) || archive.entry_hardlink(entry))
        return CLI_MEMBER_LINK;
    return mels_cli_is_named_as_audio(name) ? CLI_MEMBER_AUDIO : CLI_MEMBER_FILE;
}

mels_status mels_cli_tar_next(cli_tar *tar, cli_member *member, mels_error *error) {
    void *entry = NULL;
    *member = (cli_member){0};
    /* A name that this locale cannot spell is a warning, and comes as it is. */
    const int outcome = mels_cli_stopping() ? -1 : archive.read_next_header(tar->handle, &entry);
    if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN && outcome != ARCHIVE_EOF)
        return fail_to_read(tar, error);
    /* libarchive takes a cut between two members for the end, but then it has read no closing block. */
    if (outcome == ARCHIVE_EOF && archive.filter_bytes(tar->handle, 0) == archive.read_header_position(tar->handle))
        return CLI_FAIL(error, MELS_ERR_DAMAGED, "%.700s: it is not a whole tar archive: it is cut short", tar->path);
    if (outcome == ARCHIVE_EOF)
        return MELS_OK;
    const char *name = archive.entry_pathname(entry);
    if (!name || strlen(name) + sizeof ".npy" > CLI_PATH_BYTES)
        return CLI_FAIL(error, MELS_ERR_DAMAGED, "%.700s: a member has no name, or one that is too long", tar->path);
    *member = (cli_member){name, kind_of(entry, name), archive.entry_size(entry), archive.entry_mtime(entry)};
    tar->member_bytes = member->bytes;
    mels_cli_format(tar->label, sizeof tar->label, "%s, member %s", tar->path, name);
    return MELS_OK;
}

/* The next `bytes` of the member, into `held`. */
static mels_status hold(cli_tar *tar, size_t bytes, mels_error *error) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t count = mels_cli_stopping() ? -1 : archive.read_data(tar->handle, tar->held + done, bytes - done);
        if (count <= 0)
            return fail_to_read(tar, error);
        done += (size_t)count;
    }
    return MELS_OK;
}

mels_status mels_cli_tar_copy(cli_tar *tar, cli_appender *out, mels_error *error) {
    for (int64_t left = tar->member_bytes; left > 0; left -= BLOCK_BYTES) {
        const size_t step = left < BLOCK_BYTES ? (size_t)left : BLOCK_BYTES;
        CLI_TRY(hold(tar, step, error));
        CLI_TRY(mels_cli_put(out, tar->held, step, error));
    }
    return MELS_OK;
}

mels_status mels_cli_tar_audio(cli_tar *tar, cli_audio *audio, mels_error *error) {
    *audio = (cli_audio){.from = MELS_FROM_MEMORY,
                         .name = tar->label,
                         .data = tar->held,
                         .bytes = (size_t)tar->member_bytes,
                         .segment = CLI_NO_SEGMENT};
    if (tar->member_bytes <= HELD_BYTES)
        return hold(tar, audio->bytes, error);
    mels_cli_discard_fd(&tar->scratch);
    CLI_TRY(mels_cli_open_scratch(tar->temp_dir, &tar->scratch, error));
    audio->from = MELS_FROM_FD;
    audio->fd = tar->scratch;
    cli_appender out = {
        .fd = tar->scratch, .name = CLI_SCRATCH_NAME, .buffer = tar->held + BLOCK_BYTES, .capacity = BLOCK_BYTES};
    CLI_TRY(mels_cli_tar_copy(tar, &out, error));
    return mels_cli_flush(&out, error);
}
