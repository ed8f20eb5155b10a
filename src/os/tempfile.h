/* Unnamed temporary files, which vanish with their descriptor however the process ends. */
#ifndef MELS_OS_TEMPFILE_H
#define MELS_OS_TEMPFILE_H

#include "melstream.h"

/* Opens one in `folder` (NULL: $TMPDIR, or else /tmp or Windows' folder for them), close-on-exec. */
mels_status mels_temp_open(const char *folder, int *fd, mels_error *error);

/* Accepts -1. */
void mels_temp_close(int fd);

/* Write or read exactly `bytes` bytes at `offset`. */
mels_status mels_temp_write(int fd, int64_t offset, const void *data, size_t bytes, mels_error *error);
mels_status mels_temp_read(int fd, int64_t offset, void *data, size_t bytes, mels_error *error);

#endif
