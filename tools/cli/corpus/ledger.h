/* The records of this run. New ones go to a journal at once, so that a killed run loses only what it was working on.
 * All go to a sorter, from which the manifest is published. */
#ifndef MELS_CLI_LEDGER_H
#define MELS_CLI_LEDGER_H

#include "folder.h"
#include "record.h"

#include <pthread.h>

typedef struct cli_ledger {
    const cli_folder *folder;
    pthread_mutex_t lock;
    cli_sorter *records;
    cli_fields *fields;
    int journal; /* -1 until the first new record */
    int64_t journal_bytes;
    char here[MELS_PATH_BYTES]; /* the working folder */
    char *line;                 /* of CLI_RECORD_JSON_BYTES */
} cli_ledger;

/* Close the ledger even if this fails. A zeroed one can be closed too. */
mels_status mels_cli_ledger_open(cli_ledger *ledger, const cli_folder *folder, cli_fields *fields, mels_error *error);
void mels_cli_ledger_close(cli_ledger *ledger);

/* `path` as records have it: absolute, since a later run may have another working folder. `result` may be `path`. */
void mels_cli_ledger_locate(const cli_ledger *ledger, const char *path, char result[MELS_PATH_BYTES]);

/* These two are for any thread. An output goes into the journal before it takes its name, so that no kill can leave one
 * that nothing shows to be ours. */
mels_status mels_cli_ledger_journal(cli_ledger *ledger, cli_record *record, mels_error *error);
mels_status mels_cli_ledger_add(cli_ledger *ledger, cli_record *record, mels_error *error);

/* Replaces this shard's manifest and, if `format` is CLI_ARK, its archive and index. */
mels_status mels_cli_publish(cli_ledger *ledger, int64_t format, mels_error *error);

#endif
