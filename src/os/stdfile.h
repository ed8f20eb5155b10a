/* Tables and settings files, which are read through the C library's streams. */
#ifndef MELS_OS_STDFILE_H
#define MELS_OS_STDFILE_H

#include "melstream.h"

#include <stdbool.h>
#include <stdio.h>

/* Opens it for reading, close-on-exec. */
mels_status mels_stdfile_open(const char *path, FILE **file, mels_error *error);

/* -1 unless it is a regular file. */
int64_t mels_stdfile_bytes(FILE *file);

bool mels_is_folder(const char *path);

#endif
