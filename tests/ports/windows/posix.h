/* What the tests use of POSIX and mingw lacks. It is put in front of every test's source on Windows, and never of the
 * library's. */
#ifndef MELS_TESTS_POSIX_H
#define MELS_TESTS_POSIX_H

#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

#define O_CLOEXEC _O_NOINHERIT
#define mkdir(path, mode) _mkdir(path)

int setenv(const char *name, const char *value, int overwrite);
int unsetenv(const char *name);
char *mkdtemp(char *pattern);
void *memmem(const void *text, size_t bytes, const void *word, size_t length);

#endif
