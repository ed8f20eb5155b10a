/* Reads a list of inputs: a path a line, or Kaldi's "id path". It touches no file itself. */
#ifndef MELS_CLI_LIST_H
#define MELS_CLI_LIST_H

#include "reader.h"

typedef struct cli_list_entry {
    size_t line;
    const char *id; /* NULL if the line has none */
    const char *path;
    int is_command; /* `path` is a shell pipeline, which must never be run */
} cli_list_entry;

typedef struct cli_list_hooks {
    /* Only the file system can tell "my file.wav" from the id "my" and the path "file.wav". */
    int (*exists)(void *user, const char *path);
    mels_status (*take)(void *user, const cli_list_entry *entry, mels_error *error);
    void *user;
} cli_list_hooks;

mels_status mels_cli_read_list(cli_reader *reader, const cli_list_hooks *hooks, mels_error *error);

/* Takes off quotes of any kind that enclose all of `text`. */
char *mels_cli_unquote(char *text);

/* Whether the file exists as written, or else with Windows's separators turned round, in which case they stay so. */
int mels_cli_resolve_path(const cli_list_hooks *hooks, char *path);

#endif
