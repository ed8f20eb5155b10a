#include "os/windows/win32.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdbool.h>
#include <stdlib.h>
#include <wchar.h>

#if defined(__MINGW32__) /* whose headers lack it before version 12 */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C runtime's own name */
_CRTIMP _invalid_parameter_handler _set_thread_local_invalid_parameter_handler(_invalid_parameter_handler handler);
#endif

enum { MOST_BYTES = 1 << 30 }; /* of one read or write, whose counts have 32 bits */

static int fail_with(int code) {
    errno = code;
    return -1;
}

int mels_win32_fail(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return fail_with(ENOENT);
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_WRITE_PROTECT:
        return fail_with(EACCES);
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_NO_SYSTEM_RESOURCES:
        return fail_with(ENOMEM);
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return fail_with(ENOSPC);
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return fail_with(ENAMETOOLONG);
    case ERROR_FILE_EXISTS:
        return fail_with(EEXIST);
    case ERROR_TOO_MANY_OPEN_FILES:
        return fail_with(EMFILE);
    case ERROR_INVALID_HANDLE:
        return fail_with(EBADF);
    case ERROR_BAD_EXE_FORMAT:
        return fail_with(ENOEXEC);
    case ERROR_NO_UNICODE_TRANSLATION:
        return fail_with(EILSEQ);
    default:
        return fail_with(EIO);
    }
}

int mels_win32_widen(const char *text, wchar_t wide[MELS_WIDE_PATH]) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide, MELS_WIDE_PATH) ? 0 : mels_win32_fail();
}

int mels_win32_path(const char *path, wchar_t wide[MELS_WIDE_PATH]) {
    enum { PREFIX = 8 };
    wchar_t full[MELS_WIDE_PATH - PREFIX];
    if (mels_win32_widen(path, wide) != 0)
        return -1;
    const DWORD length = GetFullPathNameW(wide, MELS_WIDE_PATH - PREFIX, full, NULL);
    if (length >= MELS_WIDE_PATH - PREFIX)
        return fail_with(ENAMETOOLONG);
    if (length < MAX_PATH || wcsncmp(full, L"\\\\?\\", 4) == 0 || wcsncmp(full, L"\\\\.\\", 4) == 0)
        return 0;
    const bool is_on_server = full[0] == L'\\';
    wcscpy_s(wide, MELS_WIDE_PATH, is_on_server ? L"\\\\?\\UNC" : L"\\\\?\\");
    wcscat_s(wide, MELS_WIDE_PATH, full + is_on_server);
    return 0;
}

int mels_win32_open(const char *path) {
    wchar_t wide[MELS_WIDE_PATH];
    if (mels_win32_path(path, wide) != 0)
        return -1;
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    const int fd = mels_win32_adopt(CreateFileW(wide, GENERIC_READ, sharing, NULL, OPEN_EXISTING, 0, NULL));
    if (fd >= 0)
        return fd;
    /* Windows says of a folder only that access is denied. */
    const DWORD kind = errno == EACCES ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    return kind != INVALID_FILE_ATTRIBUTES && kind & FILE_ATTRIBUTE_DIRECTORY ? fail_with(EISDIR) : -1;
}

int mels_win32_adopt(HANDLE handle) {
    if (handle == INVALID_HANDLE_VALUE)
        return mels_win32_fail();
    const int fd = _open_osfhandle((intptr_t)handle, _O_NOINHERIT);
    if (fd < 0)
        CloseHandle(handle);
    return fd < 0 ? fail_with(EMFILE) : fd;
}

static void carry_on(const wchar_t *expression, const wchar_t *function, const wchar_t *file, unsigned line,
                     uintptr_t reserved) {
    (void)expression, (void)function, (void)file, (void)line, (void)reserved;
}

HANDLE mels_win32_handle(int fd) {
    /* Left to itself, the C library ends the process over a bad descriptor. */
    const _invalid_parameter_handler usual = _set_thread_local_invalid_parameter_handler(carry_on);
    const intptr_t handle = _get_osfhandle(fd);
    _set_thread_local_invalid_parameter_handler(usual);
    return handle < 0 ? INVALID_HANDLE_VALUE : (HANDLE)handle;
}

int mels_win32_size(int fd, int64_t *size) {
    HANDLE file = mels_win32_handle(fd);
    LARGE_INTEGER bytes = {.QuadPart = -1};
    if (file == INVALID_HANDLE_VALUE)
        return fail_with(EBADF);
    if (GetFileType(file) == FILE_TYPE_DISK && !GetFileSizeEx(file, &bytes))
        return mels_win32_fail();
    *size = bytes.QuadPart;
    return 0;
}

static OVERLAPPED place_at(int64_t offset) {
    OVERLAPPED place = {0};
    place.Offset = (DWORD)offset;
    place.OffsetHigh = (DWORD)((uint64_t)offset >> 32);
    return place;
}

/* This goes round the C library, which would translate line ends on a descriptor in text mode, as standard input is. */
int64_t mels_win32_read(int fd, int64_t offset, void *buffer, size_t bytes) {
    OVERLAPPED place = place_at(offset);
    DWORD done = 0;
    if (ReadFile(mels_win32_handle(fd), buffer, (DWORD)min(bytes, MOST_BYTES), &done, offset < 0 ? NULL : &place))
        return done;
    const DWORD code = GetLastError();
    if (code == ERROR_HANDLE_EOF || code == ERROR_BROKEN_PIPE || code == ERROR_MORE_DATA)
        return done;
    return mels_win32_fail();
}

int64_t mels_win32_write(int fd, int64_t offset, const void *data, size_t bytes) {
    OVERLAPPED place = place_at(offset);
    DWORD done = 0;
    if (WriteFile(mels_win32_handle(fd), data, (DWORD)min(bytes, MOST_BYTES), &done, offset < 0 ? NULL : &place))
        return done;
    return mels_win32_fail();
}
