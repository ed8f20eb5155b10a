#include "os/tempfile.h"

#include "base/error.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* For other systems than Linux, and for file systems without O_TMPFILE, such as NFS. */
static int open_and_unlink(const char *folder) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/.melstream-XXXXXX", folder) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static int open_unnamed(const char *folder) {
#if defined(__linux__)
    const int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
#endif
    return open_and_unlink(folder);
}

mels_status mels_temp_open(const char *folder, int *fd, mels_error *error) {
    if (!folder)
        folder = mels_os_variable("TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    *fd = open_unnamed(folder);
    return *fd >= 0 ? MELS_OK : MELS_FAIL_MACHINE(error, errno, "cannot make a temporary file in %s", folder);
}

void mels_temp_close(int fd) {
    if (fd >= 0)
        close(fd);
}

mels_status mels_temp_write(int fd, int64_t offset, const void *data, size_t bytes, mels_error *error) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t step = pwrite(fd, (const char *)data + done, bytes - done, offset + (int64_t)done);
        if (step > 0)
            done += (size_t)step;
        else if (step == 0 || errno != EINTR)
            return MELS_FAIL_MACHINE(error, step ? errno : ENOSPC, "cannot write a temporary file");
    }
    return MELS_OK;
}

mels_status mels_temp_read(int fd, int64_t offset, void *data, size_t bytes, mels_error *error) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t step = pread(fd, (char *)data + done, bytes - done, offset + (int64_t)done);
        if (step > 0)
            done += (size_t)step;
        else if (step == 0 || errno != EINTR)
            return MELS_FAIL_MACHINE(error, step ? errno : EIO, "cannot read a temporary file back");
    }
    return MELS_OK;
}
