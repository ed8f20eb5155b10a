/* Reads a list of inputs: a path a line, or Kaldi's "id path". It takes bytes in pieces of any size, allocates
 * nothing, touches no file itself, and needs only fail.c and text.c. */
#ifndef MELS_CLI_LIST_H
#define MELS_CLI_LIST_H

#include "cli/base/text.h"
#include "melstream.h"

typedef struct cli_list_entry {
    size_t line;
    const char *id; /* NULL if the line has none */
    const char *path;
    int is_command; /* `path` is a shell pipeline, which must never be run */
} cli_list_entry;

typedef struct cli_list_hooks {
    const char *name;
    /* Only the file system can tell "my file.wav" from the id "my" and the path "file.wav". */
    int (*exists)(void *user, const char *path);
    mels_status (*take)(void *user, const cli_list_entry *entry, mels_error *error);
    void *user;
} cli_list_hooks;

typedef struct cli_list_reader {
    cli_list_hooks hooks;
    unsigned char pending[4]; /* the first bytes, until they have shown the encoding; then part of a code unit */
    size_t pending_count;
    size_t unit_bytes; /* 1, 2 or 4; 0 until it is known */
    int big_endian;
    uint32_t high_surrogate;
    int after_carriage_return;
    size_t line_number, length;
    char line[2 * CLI_PATH_BYTES];
} cli_list_reader;

void mels_cli_list_begin(cli_list_reader *reader, const cli_list_hooks *hooks);
mels_status mels_cli_list_feed(cli_list_reader *reader, const void *bytes, size_t count, mels_error *error);
mels_status mels_cli_list_end(cli_list_reader *reader, mels_error *error);

#endif
