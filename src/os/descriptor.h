/* Reading files and pipes. A call that fails returns -1 and sets errno. Every new descriptor is close-on-exec. */
#ifndef MELS_OS_DESCRIPTOR_H
#define MELS_OS_DESCRIPTOR_H

#include <stddef.h>
#include <stdint.h>

/* Does not wait for the writer of a named pipe. */
int mels_fd_open(const char *path);

/* Closes `*fd` unless it is -1, and sets it to -1. */
void mels_fd_close(int *fd);

/* Sets `*size` to that of a regular file, and to 0 for anything else. */
int mels_fd_size(int fd, int64_t *size);

int64_t mels_fd_offset(int fd);

/* Each returns the bytes read, and 0 at the end. The first leaves the descriptor's offset alone. */
int64_t mels_fd_read_at(int fd, int64_t offset, void *buffer, size_t bytes);
int64_t mels_fd_read(int fd, void *buffer, size_t bytes);

enum { MELS_FD_FIRST_READY = 1, MELS_FD_SECOND_READY = 2 };

/* Waits until a read of either descriptor would not block, and returns the bits of those that are ready: none once the
 * time is up. A descriptor of -1 is never ready, and a time of -1 has no limit. */
int mels_fd_wait(int first, int second, int timeout_ms);

/* A second descriptor, clear of the standard streams, which the host may have closed but still write to, and of the
 * numbers that a child is given. */
int mels_fd_duplicate(int fd);

/* Moves `fd` clear of those numbers. If that fails, `fd` is closed. */
int mels_fd_raise(int fd);

#endif
