/* The record of a run. New rows go to a journal at once, so that a killed run loses only what it was working on. All
 * rows go to a sorter, from which the manifest is published. */
#ifndef MELS_CLI_LEDGER_H
#define MELS_CLI_LEDGER_H

#include "cli/inputs/fields.h"
#include "cli/inputs/sorter.h"
#include "writer.h"

#include <pthread.h>

typedef struct cli_ledger {
    const cli_folder *folder;
    pthread_mutex_t lock;
    cli_sorter *rows;
    cli_fields *fields;
    int journal; /* -1 until the first new row */
    int64_t journal_bytes;
    char here[CLI_PATH_BYTES]; /* the working folder */
    char *line;                /* of CLI_ROW_JSON_BYTES */
} cli_ledger;

/* Close the ledger even if this fails. A zeroed one can be closed too. */
mels_status mels_cli_ledger_open(cli_ledger *ledger, const cli_folder *folder, cli_fields *fields, mels_error *error);
void mels_cli_ledger_close(cli_ledger *ledger);

/* Adds to `sorter` this shard's rows from every manifest and journal in the folder. */
mels_status mels_cli_ledger_load(cli_ledger *ledger, cli_sorter *sorter, mels_error *error);

/* `path` as rows record it: absolute, since a later run may have another working folder. `result` may be `path`. */
void mels_cli_ledger_locate(const cli_ledger *ledger, const char *path, char result[CLI_PATH_BYTES]);

/* These two are for any thread. An output goes into the journal before it takes its name, so that no kill can leave one
 * that nothing shows to be ours. */
mels_status mels_cli_ledger_journal(cli_ledger *ledger, cli_row *row, mels_error *error);
mels_status mels_cli_ledger_add(cli_ledger *ledger, cli_row *row, mels_error *error);

/* Replaces this shard's manifest and, if the writer's outputs share one, its archive and index. */
mels_status mels_cli_publish(cli_ledger *ledger, const cli_writer *writer, mels_error *error);

#endif
