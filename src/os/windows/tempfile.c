#include "os/tempfile.h"

#include "base/error.h"
#include "os/windows/win32.h"

#include <errno.h>
#include <io.h>
#include <stdio.h>

static void find_usual_folder(char folder[MELS_WIDE_PATH]) {
    wchar_t wide[MAX_PATH + 1] = L"";
    const DWORD length = GetEnvironmentVariableW(L"TMPDIR", wide, MAX_PATH + 1);
    if (length == 0 || length > MAX_PATH)
        GetTempPathW(MAX_PATH + 1, wide);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, folder, MELS_WIDE_PATH, NULL, NULL);
}

/* A file cannot do without a name here, but the system removes this one with its last handle. */
static int open_fleeting(const char *folder) {
    enum { TRIES = 100 };
    static volatile LONG made;
    int fd = -1;
    errno = EEXIST;
    for (int i = 0; i < TRIES && fd < 0 && errno == EEXIST; i++) {
        char path[MELS_WIDE_PATH];
        wchar_t wide[MELS_WIDE_PATH];
        if (snprintf(path, sizeof path, "%s/.melstream-%lx-%llx-%lx", folder, GetCurrentProcessId(), GetTickCount64(),
                     (unsigned long)InterlockedIncrement(&made)) >= (int)sizeof path)
            errno = ENAMETOOLONG;
        else if (mels_win32_path(path, wide) == 0)
            fd = mels_win32_adopt(CreateFileW(wide, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                              NULL, CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE,
                                              NULL));
    }
    return fd;
}

mels_status mels_temp_open(const char *folder, int *fd, mels_error *error) {
    char usual[MELS_WIDE_PATH] = "";
    if (!folder || !*folder) {
        find_usual_folder(usual);
        folder = usual;
    }
    *fd = open_fleeting(folder);
    return *fd >= 0 ? MELS_OK : MELS_FAIL_MACHINE(error, errno, "cannot make a temporary file in %s", folder);
}

void mels_temp_close(int fd) {
    if (fd >= 0)
        _close(fd);
}

mels_status mels_temp_write(int fd, int64_t offset, const void *data, size_t bytes, mels_error *error) {
    for (int64_t done = 0, step; (size_t)done < bytes; done += step)
        if ((step = mels_win32_write(fd, offset + done, (const char *)data + done, bytes - (size_t)done)) <= 0)
            return MELS_FAIL_MACHINE(error, step ? errno : ENOSPC, "cannot write a temporary file");
    return MELS_OK;
}

mels_status mels_temp_read(int fd, int64_t offset, void *data, size_t bytes, mels_error *error) {
    for (int64_t done = 0, step; (size_t)done < bytes; done += step)
        if ((step = mels_win32_read(fd, offset + done, (char *)data + done, bytes - (size_t)done)) <= 0)
            return MELS_FAIL_MACHINE(error, step ? errno : EIO, "cannot read a temporary file back");
    return MELS_OK;
}
