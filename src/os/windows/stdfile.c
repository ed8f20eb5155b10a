#include "os/stdfile.h"

#include "base/error.h"
#include "os/windows/win32.h"

#include <errno.h>
#include <io.h>

mels_status mels_stdfile_open(const char *path, FILE **file, mels_error *error) {
    const int fd = mels_win32_open(path);
    *file = fd < 0 ? NULL : _fdopen(fd, "rb");
    if (*file)
        return MELS_OK;
    const int code = errno;
    if (fd >= 0)
        _close(fd);
    return MELS_FAIL_OS(error, code, "cannot open it");
}

int64_t mels_stdfile_bytes(FILE *file) {
    int64_t size = -1;
    return mels_win32_size(_fileno(file), &size) == 0 ? size : -1;
}

bool mels_is_folder(const char *path) {
    wchar_t wide[MELS_WIDE_PATH];
    const DWORD kind = mels_win32_path(path, wide) == 0 ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    return kind != INVALID_FILE_ATTRIBUTES && kind & FILE_ATTRIBUTE_DIRECTORY;
}
