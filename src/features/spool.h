/* Keeps a source's samples for a second reading: in the workspace, and in a temporary file once they outgrow it. */
#ifndef MELS_FEATURES_SPOOL_H
#define MELS_FEATURES_SPOOL_H

#include "melstream.h"

typedef struct mels_spool {
    char *memory; /* holds the first bytes */
    int64_t capacity;
    const char *temp_dir;
    int file; /* holds the rest, or is -1 */
    int64_t written, read;
} mels_spool;

mels_status mels_spool_write(mels_spool *spool, const void *data, int64_t bytes, mels_error *error);

/* There must be that many bytes left. */
mels_status mels_spool_read(mels_spool *spool, void *data, int64_t bytes, mels_error *error);

#endif
