/* The records that earlier runs left in a folder, in the order of their ids, and which of them still stand. */
#ifndef MELS_CLI_HISTORY_H
#define MELS_CLI_HISTORY_H

#include "folder.h"
#include "record.h"

/* A zeroed one can be closed. */
typedef struct cli_history {
    cli_sorter *sorter;
    int has_ahead;
    int id_has_output; /* one of the records under the previous record's id has named one */
    cli_record ahead, previous;
} cli_history;

/* Reads this shard's records from every manifest and journal in the folder. Close it even if this fails. */
mels_status mels_cli_history_open(cli_history *history, const cli_folder *folder, cli_fields *fields,
                                  mels_error *error);
void mels_cli_history_close(cli_history *history);
mels_status mels_cli_history_rewind(cli_history *history, mels_error *error);

/* The next record that stands, if its id comes before `limit`. That may be NULL, for no limit. */
mels_status mels_cli_history_next(cli_history *history, const char *limit, cli_record *record, int *found,
                                  mels_error *error);

/* For the id of an input, once all before it are taken: the latest record with an output, or else a failure. */
mels_status mels_cli_history_take(cli_history *history, const char *id, cli_record *record, int *found,
                                  mels_error *error);

#endif
