#include "os/descriptor.h"

#include "os/clock.h"
#include "os/windows/win32.h"

#include <errno.h>
#include <io.h>
#include <stdbool.h>

int mels_fd_open(const char *path) {
    return mels_win32_open(path);
}

void mels_fd_close(int *fd) {
    if (*fd >= 0)
        _close(*fd);
    *fd = -1;
}

int mels_fd_size(int fd, int64_t *size) {
    if (mels_win32_size(fd, size) != 0)
        return -1;
    *size = max(*size, 0);
    return 0;
}

static int64_t seek(int fd, int64_t distance, DWORD origin) {
    LARGE_INTEGER place = {.QuadPart = distance};
    return SetFilePointerEx(mels_win32_handle(fd), place, &place, origin) ? place.QuadPart : mels_win32_fail();
}

int64_t mels_fd_offset(int fd) {
    return seek(fd, 0, FILE_CURRENT);
}

int64_t mels_fd_read_at(int fd, int64_t offset, void *buffer, size_t bytes) {
    const int64_t before = mels_fd_offset(fd);
    const int64_t got = before < 0 ? -1 : mels_win32_read(fd, offset, buffer, bytes);
    return got < 0 || seek(fd, before, FILE_BEGIN) < 0 ? -1 : got;
}

int64_t mels_fd_read(int fd, void *buffer, size_t bytes) {
    return mels_win32_read(fd, -1, buffer, bytes);
}

/* Peeking fails on a pipe that has ended and on all that is no pipe, and a read then tells which it is. */
static bool is_ready(int fd) {
    DWORD waiting = 0;
    return fd >= 0 && (!PeekNamedPipe(mels_win32_handle(fd), NULL, 0, NULL, &waiting, NULL) || waiting > 0);
}

/* Windows cannot wait on an unnamed pipe, so this looks again and again: at first at once, since a nap can last 16 ms.
 */
int mels_fd_wait(int first, int second, int timeout_ms) {
    enum { EAGER_LOOKS = 100 };
    const int64_t start = mels_clock_ms();
    for (int64_t looks = 0;; looks++) {
        int ready = is_ready(first) ? MELS_FD_FIRST_READY : 0;
        ready |= is_ready(second) ? MELS_FD_SECOND_READY : 0;
        if (ready || (timeout_ms >= 0 && mels_clock_ms() - start >= timeout_ms))
            return ready;
        Sleep(looks < EAGER_LOOKS ? 0 : 1);
    }
}

int mels_fd_duplicate(int fd) {
    HANDLE self = GetCurrentProcess(), file = mels_win32_handle(fd), copy = NULL;
    if (file == INVALID_HANDLE_VALUE) { /* which is also the handle of this process */
        errno = EBADF;
        return -1;
    }
    if (!DuplicateHandle(self, file, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS))
        return mels_win32_fail();
    return mels_win32_adopt(copy);
}

/* A child is given handles, so no number is in its way. */
int mels_fd_raise(int fd) {
    return fd;
}
