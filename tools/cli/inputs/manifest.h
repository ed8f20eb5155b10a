/* Reads a manifest: JSONL, CSV or TSV, told apart by content. It touches no file itself. */
#ifndef MELS_CLI_MANIFEST_H
#define MELS_CLI_MANIFEST_H

#include "columns.h"
#include "reader.h"

typedef struct cli_manifest_hooks {
    const char *const *columns; /* as in cli_request */
    mels_status (*take)(void *user, cli_manifest_row *row, mels_error *error);
    void *user;
} cli_manifest_hooks;

/* A bad row is handed on with its problem. A file that is no manifest at all is wrong usage. */
mels_status mels_cli_read_manifest(cli_reader *reader, const cli_manifest_hooks *hooks, mels_error *error);

/* Whether the next line is a JSON object or a table's header. It steps past empty lines only. */
mels_status mels_cli_looks_like_manifest(cli_reader *reader, int *looks, mels_error *error);

#endif
