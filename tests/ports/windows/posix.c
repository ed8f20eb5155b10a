#include "posix.h"

#include <stdio.h>
#include <string.h>

int setenv(const char *name, const char *value, int overwrite) {
    return overwrite || !getenv(name) ? _putenv_s(name, value) : 0;
}

int unsetenv(const char *name) {
    return _putenv_s(name, "");
}

char *mkdtemp(char *pattern) {
    return _mktemp(pattern) && _mkdir(pattern) == 0 ? pattern : NULL;
}

void *memmem(const void *text, size_t bytes, const void *word, size_t length) {
    for (size_t i = 0; i + length <= bytes; i++)
        if (memcmp((const char *)text + i, word, length) == 0)
            return (char *)text + i;
    return NULL;
}
