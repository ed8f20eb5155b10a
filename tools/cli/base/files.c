#include "files.h"

#include "fail.h"
#include "text/text.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

mels_status mels_cli_write_at(int fd, int64_t offset, const void *data, size_t bytes, const char *name,
                              mels_error *error) {
    const char *next = data;
    while (bytes) {
        const ssize_t written = pwrite(fd, next, bytes, offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return CLI_FAIL_OS(error, written ? errno : ENOSPC, "cannot write %s", name);
        next += written;
        offset += written;
        bytes -= (size_t)written;
    }
    return MELS_OK;
}

mels_status mels_cli_read_at(int fd, int64_t offset, void *data, size_t bytes, const char *name, mels_error *error) {
    char *next = data;
    while (bytes) {
        const ssize_t got = pread(fd, next, bytes, offset);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return CLI_FAIL_OS(error, errno, "cannot read %s", name);
        if (got == 0)
            return CLI_FAIL(error, MELS_ERR_DAMAGED, "cannot read %s: it ends early", name);
        next += got;
        offset += got;
        bytes -= (size_t)got;
    }
    return MELS_OK;
}

mels_status mels_cli_close_written(int *fd, const char *name, mels_error *error) {
    const int result = close(*fd);
    *fd = -1;
    return result == 0 ? MELS_OK : CLI_FAIL_OS(error, errno, "cannot write %s", name);
}

mels_status mels_cli_sync_and_close(int *fd, const char *name, mels_error *error) {
    if (fsync(*fd) != 0 && errno != EINVAL && errno != ENOSYS)
        return CLI_FAIL_OS(error, errno, "cannot write %s", name);
    return mels_cli_close_written(fd, name, error);
}

void mels_cli_discard_fd(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

mels_status mels_cli_open_scratch(const char *folder, int *fd, mels_error *error) {
    const char *from_environment = getenv("TMPDIR");
    if (!folder)
        folder = from_environment && *from_environment ? from_environment : "/tmp";
    char path[MELS_PATH_BYTES];
    *fd = -1;
#if defined(__linux__)
    *fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
#endif
    if (*fd < 0 && mels_format(path, sizeof path, "%s/.melstream-XXXXXX", folder)) {
        *fd = mkostemp(path, O_CLOEXEC); /* NFS has no O_TMPFILE */
        if (*fd >= 0)
            unlink(path);
    }
    if (*fd >= 0)
        return MELS_OK;
    mels_cli_set_error(error, MELS_ERR_IO, errno, "cannot make a temporary file in %s", folder);
    error->fault = MELS_FAULT_MACHINE;
    return MELS_ERR_IO;
}

/* -1 for what is not a regular file. */
static int64_t open_regular(const char *path, int *fd) {
    struct stat status;
    *fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return *fd >= 0 ? status.st_size : -1;
}

mels_status mels_cli_compare_files(int a, int b, int64_t size, const char *name, int *same, mels_error *error) {
    enum { BLOCK = 1 << 15 };
    char first[BLOCK], second[BLOCK];
    *same = 1;
    for (int64_t at = 0; *same && at < size; at += BLOCK) {
        const size_t bytes = (size_t)(size - at < BLOCK ? size - at : BLOCK);
        CLI_TRY(mels_cli_read_at(a, at, first, bytes, name, error));
        CLI_TRY(mels_cli_read_at(b, at, second, bytes, name, error));
        *same = memcmp(first, second, bytes) == 0;
    }
    return MELS_OK;
}

int mels_cli_same_content(const char *a, const char *b) {
    mels_error ignored = MELS_INIT(mels_error);
    int fd_a = -1, fd_b = -1, same = 0;
    const int64_t size = open_regular(a, &fd_a);
    if (size < 0 || open_regular(b, &fd_b) != size ||
        mels_cli_compare_files(fd_a, fd_b, size, a, &same, &ignored) != MELS_OK)
        same = 0;
    mels_cli_discard_fd(&fd_a);
    mels_cli_discard_fd(&fd_b);
    return same;
}

int mels_cli_same_source(const char *a, const char *b) {
    struct stat first, second;
    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 && mels_cli_same_file(&first, &second));
}

int mels_cli_is_missing(const char *path) {
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

int mels_cli_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

int64_t mels_cli_mtime_ns(const struct stat *status) {
    /* Unsigned, so that a date centuries off wraps rather than overflows. */
#if defined(__APPLE__)
    const struct timespec time = status->st_mtimespec;
#else
    const struct timespec time = status->st_mtim;
#endif
    return (int64_t)((uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec);
}

mels_status mels_cli_put(cli_appender *out, const void *data, size_t bytes, mels_error *error) {
    const char *next = data;
    assert(out->capacity > 0 && out->used <= out->capacity);
    while (bytes) {
        if (out->used == out->capacity)
            CLI_TRY(mels_cli_flush(out, error));
        const size_t room = out->capacity - out->used, step = bytes < room ? bytes : room;
        memcpy(out->buffer + out->used, next, step);
        out->used += step;
        next += step;
        bytes -= step;
    }
    return MELS_OK;
}

mels_status mels_cli_flush(cli_appender *out, mels_error *error) {
    CLI_TRY(mels_cli_write_at(out->fd, out->flushed, out->buffer, out->used, out->name, error));
    out->flushed += (int64_t)out->used;
    out->used = 0;
    return MELS_OK;
}

int64_t mels_cli_position(const cli_appender *out) {
    return out->flushed + (int64_t)out->used;
}
