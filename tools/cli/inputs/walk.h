/* Finds the files below a folder that may be audio, in no particular order. Links are followed, and each folder
 * is walked once. */
#ifndef MELS_CLI_WALK_H
#define MELS_CLI_WALK_H

#include "melstream.h"

typedef struct cli_walk_hooks {
    /* `below` is the part of `path` after the folder. With `os_error` set, the path could not be looked into. */
    mels_status (*take)(void *user, const char *path, const char *below, int os_error, mels_error *error);
    void *user;
    int64_t *tars;        /* counts those of the next that are tar archives */
    int64_t *passed_over; /* counts hidden entries, known non-audio, special files and links that lead back */
} cli_walk_hooks;

mels_status mels_cli_walk(const char *folder, const cli_walk_hooks *hooks, mels_error *error);

#endif
