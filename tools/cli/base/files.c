#include "files.h"

#include "fail.h"
#include "text.h"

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
    char path[CLI_PATH_BYTES];
    *fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (*fd < 0 && mels_cli_format(path, sizeof path, "%s/.melstream-XXXXXX", folder)) {
        *fd = mkostemp(path, O_CLOEXEC); /* NFS has no O_TMPFILE */
        if (*fd >= 0)
            unlink(path);
    }
    return *fd >= 0 ? MELS_OK : CLI_FAIL_OS(error, errno, "cannot make a temporary file in %s", folder);
}

/* -1 for what is not a regular file. */
static int64_t open_regular(const char *path, int *fd) {
    struct stat status;
    *fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return *fd >= 0 ? status.st_size : -1;
}

int mels_cli_same_content(const char *a, const char *b) {
    enum { BLOCK = 1 << 15 };
    char first[BLOCK], second[BLOCK];
    mels_error ignored = MELS_INIT(mels_error);
    int fd_a = -1, fd_b = -1;
    const int64_t size = open_regular(a, &fd_a);
    int same = size >= 0 && open_regular(b, &fd_b) == size;
    for (int64_t at = 0; same && at < size; at += BLOCK) {
        const size_t bytes = (size_t)(size - at < BLOCK ? size - at : BLOCK);
        same = mels_cli_read_at(fd_a, at, first, bytes, a, &ignored) == MELS_OK &&
               mels_cli_read_at(fd_b, at, second, bytes, b, &ignored) == MELS_OK && memcmp(first, second, bytes) == 0;
    }
    mels_cli_discard_fd(&fd_a);
    mels_cli_discard_fd(&fd_b);
    return same;
}

int mels_cli_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

int64_t mels_cli_mtime_ns(const struct stat *status) {
    /* Unsigned, so that a date centuries off wraps rather than overflows. */
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000U + (uint64_t)status->st_mtim.tv_nsec);
}

mels_status mels_cli_put(cli_writer *writer, const void *data, size_t bytes, mels_error *error) {
    const char *next = data;
    while (bytes) {
        if (writer->used == writer->capacity)
            CLI_TRY(mels_cli_flush(writer, error));
        const size_t room = writer->capacity - writer->used, step = bytes < room ? bytes : room;
        memcpy(writer->buffer + writer->used, next, step);
        writer->used += step;
        next += step;
        bytes -= step;
    }
    return MELS_OK;
}

mels_status mels_cli_flush(cli_writer *writer, mels_error *error) {
    CLI_TRY(mels_cli_write_at(writer->fd, writer->flushed, writer->buffer, writer->used, writer->name, error));
    writer->flushed += (int64_t)writer->used;
    writer->used = 0;
    return MELS_OK;
}

int64_t mels_cli_position(const cli_writer *writer) {
    return writer->flushed + (int64_t)writer->used;
}
