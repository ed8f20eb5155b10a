/* Reads and writes that are whole or fail. `name` is for messages. */
#ifndef MELS_CLI_FILES_H
#define MELS_CLI_FILES_H

#include "melstream.h"

#include <sys/stat.h>

mels_status mels_cli_write_at(int fd, int64_t offset, const void *data, size_t bytes, const char *name,
                              mels_error *error);

/* A file that ends too early gives MELS_ERR_DAMAGED. */
mels_status mels_cli_read_at(int fd, int64_t offset, void *data, size_t bytes, const char *name, mels_error *error);

/* Closes `*fd` and sets it to -1. On NFS this is where a full disk shows. */
mels_status mels_cli_close_written(int *fd, const char *name, mels_error *error);

/* The same, once the file is on the disk: for those few whose loss in a crash would cost the whole run. */
mels_status mels_cli_sync_and_close(int *fd, const char *name, mels_error *error);

/* For a file that was only read, or is being thrown away. Accepts -1. */
void mels_cli_discard_fd(int *fd);

/* A file with no name, in `folder` (NULL: $TMPDIR, or /tmp). */
mels_status mels_cli_open_scratch(const char *folder, int *fd, mels_error *error);
#define CLI_SCRATCH_NAME "a temporary file (--temp-dir moves it)"

/* Compares their first `size` bytes. */
mels_status mels_cli_compare_files(int a, int b, int64_t size, const char *name, int *same, mels_error *error);

/* Whether two paths lead to regular files that hold the same bytes. */
int mels_cli_same_content(const char *a, const char *b);

/* Whether two paths are the same, or lead to the same file. */
int mels_cli_same_source(const char *a, const char *b);

int mels_cli_is_missing(const char *path);
int mels_cli_same_file(const struct stat *a, const struct stat *b);
int64_t mels_cli_mtime_ns(const struct stat *status);

/* Sequential writes through the caller's buffer. */
typedef struct cli_appender {
    int fd;
    const char *name;
    int64_t flushed; /* the offset in the file of the buffer's first byte */
    char *buffer;
    size_t capacity, used;
} cli_appender;

mels_status mels_cli_put(cli_appender *out, const void *data, size_t bytes, mels_error *error);
mels_status mels_cli_flush(cli_appender *out, mels_error *error);
int64_t mels_cli_position(const cli_appender *out);

#endif
