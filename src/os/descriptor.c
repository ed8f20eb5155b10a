#include "os/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_FREE_FD = 4 };

int mels_fd_open(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

void mels_fd_close(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

int mels_fd_size(int fd, int64_t *size) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return -1;
    *size = S_ISREG(status.st_mode) ? status.st_size : 0;
    return 0;
}

int64_t mels_fd_offset(int fd) {
    return lseek(fd, 0, SEEK_CUR);
}

int64_t mels_fd_read_at(int fd, int64_t offset, void *buffer, size_t bytes) {
    return pread(fd, buffer, bytes, offset);
}

int64_t mels_fd_read(int fd, void *buffer, size_t bytes) {
    return read(fd, buffer, bytes);
}

int mels_fd_wait(int first, int second, int timeout_ms) {
    struct pollfd waiting[] = {{.fd = first, .events = POLLIN}, {.fd = second, .events = POLLIN}};
    if (poll(waiting, second < 0 ? 1 : 2, timeout_ms) < 0)
        return -1;
    return (waiting[0].revents ? MELS_FD_FIRST_READY : 0) | (waiting[1].revents ? MELS_FD_SECOND_READY : 0);
}

int mels_fd_duplicate(int fd) {
    return fcntl(fd, F_DUPFD_CLOEXEC, FIRST_FREE_FD);
}

int mels_fd_raise(int fd) {
    if (fd >= FIRST_FREE_FD)
        return fd;
    const int raised = mels_fd_duplicate(fd);
    const int code = errno;
    close(fd);
    errno = code;
    return raised;
}
