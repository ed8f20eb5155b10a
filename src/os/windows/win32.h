/* What the files of this folder share. Each of the others stands in for its namesake in the folder above. */
#ifndef MELS_OS_WINDOWS_WIN32_H
#define MELS_OS_WINDOWS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdint.h>

/* In characters. Paths are held on the stack, and this is as long as Linux takes them. */
enum { MELS_WIDE_PATH = 4096 };

/* Each returns -1 and sets errno if it fails. */

/* Sets errno from GetLastError. */
int mels_win32_fail(void);

/* UTF-8 to UTF-16. */
int mels_win32_widen(const char *text, wchar_t wide[MELS_WIDE_PATH]);

/* A UTF-8 path in the form that is free of the limit of 260 characters, if it needs to be. */
int mels_win32_path(const char *path, wchar_t wide[MELS_WIDE_PATH]);

/* Opens for reading in binary mode, not to be inherited. */
int mels_win32_open(const char *path);

/* Makes a descriptor of the handle, or else closes it. Takes INVALID_HANDLE_VALUE as the last call's failure. */
int mels_win32_adopt(HANDLE handle);

/* INVALID_HANDLE_VALUE if `fd` is not open. */
HANDLE mels_win32_handle(int fd);

/* Sets `*size` to that of a file on a disk, and to -1 for a pipe or a device. */
int mels_win32_size(int fd, int64_t *size);

/* As pread and pwrite, except that they move the offset. An `offset` of -1 means the present one. */
int64_t mels_win32_read(int fd, int64_t offset, void *buffer, size_t bytes);
int64_t mels_win32_write(int fd, int64_t offset, const void *data, size_t bytes);

#endif
