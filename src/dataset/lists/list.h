/* Reads a list of inputs: a path a line, or Kaldi's "id path". It touches no file itself. */
#ifndef MELS_DATASET_LIST_H
#define MELS_DATASET_LIST_H

#include "dataset/files/reader.h"

typedef struct mels_list_entry {
    size_t line;
    const char *id; /* NULL if the line has none */
    const char *path;
    int is_command; /* `path` is a shell pipeline, which must never be run */
} mels_list_entry;

typedef struct mels_list_hooks {
    /* Only the file system can tell "my file.wav" from the id "my" and the path "file.wav". */
    int (*exists)(void *user, const char *path);
    mels_status (*take)(void *user, const mels_list_entry *entry, mels_error *error);
    void *user;
} mels_list_hooks;

mels_status mels_read_list(mels_reader *reader, const mels_list_hooks *hooks, mels_error *error);

/* Takes off quotes of any kind that enclose all of `text`. */
char *mels_unquote(char *text);

/* Whether the file exists as written, or else with Windows's separators turned round, in which case they stay so. */
int mels_resolve_path(const mels_list_hooks *hooks, char *path);

#endif
