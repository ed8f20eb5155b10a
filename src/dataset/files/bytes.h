/* The bytes of a file or a pipe, from start to end. If they are gzipped they are unpacked, and their checksums checked.
 */
#ifndef MELS_DATASET_BYTES_H
#define MELS_DATASET_BYTES_H

#include "dataset/files/caller.h"

#include <stdbool.h>

typedef struct mels_bytes mels_bytes;

/* `path` NULL is standard input. Close it even if this fails. No message of these functions names the file. */
mels_status mels_bytes_open(const char *path, const mels_caller *caller, mels_bytes **bytes, mels_error *error);
void mels_bytes_close(mels_bytes *bytes);

/* `*count` is 0 at the end. */
mels_status mels_bytes_read(mels_bytes *bytes, void *buffer, size_t capacity, size_t *count, mels_error *error);

/* Only a regular file that is not gzipped can skip. Returns the bytes skipped, which are fewer at its end. */
bool mels_bytes_can_skip(const mels_bytes *bytes);
int64_t mels_bytes_skip(mels_bytes *bytes, int64_t count);

#endif
