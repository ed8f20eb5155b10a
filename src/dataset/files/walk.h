/* Finds the files below a folder that may be audio, in no particular order. Links are followed, and each folder
 * is walked once. */
#ifndef MELS_DATASET_WALK_H
#define MELS_DATASET_WALK_H

#include "dataset/files/caller.h"

typedef struct mels_walk_hooks {
    /* `below` is the part of `path` after the folder. With `os_error` set, the path could not be looked into. */
    mels_status (*take)(void *user, const char *path, const char *below, int os_error, mels_error *error);
    void *user;
    const mels_caller *caller;
    int64_t *tars;    /* counts those of the next that are tar archives */
    int64_t *skipped; /* counts hidden entries, known non-audio, special files and links that lead back */
} mels_walk_hooks;

mels_status mels_walk(const char *folder, const mels_walk_hooks *hooks, mels_error *error);

#endif
