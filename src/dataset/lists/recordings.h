/* The recordings of wav.scp by their ids, for any number of them in fixed memory: a hash table whose chains lie in a
 * temporary file. */
#ifndef MELS_DATASET_RECORDINGS_H
#define MELS_DATASET_RECORDINGS_H

#include "dataset/entries.h"

typedef struct mels_recordings mels_recordings;

/* Close it even if this fails. */
mels_status mels_recordings_open(const char *temp_dir, mels_recordings **recordings, mels_error *error);
void mels_recordings_close(mels_recordings *recordings);

/* Keeps the entry's id, path and problem. */
mels_status mels_recordings_add(mels_recordings *recordings, const mels_entry *entry, mels_error *error);

/* Both strings last until the next call. `*path` is NULL if there is no such recording, and `*problem` "" if it has
 * none. */
mels_status mels_recordings_find(mels_recordings *recordings, const char *id, const char **path, const char **problem,
                                 mels_error *error);

#endif
