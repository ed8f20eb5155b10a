/* Reads the records of a manifest or a journal. */
#ifndef MELS_CLI_RECORDS_H
#define MELS_CLI_RECORDS_H

#include "folder.h"
#include "record.h"

#include <stdio.h>

typedef struct cli_records {
    const cli_folder *folder;
    const char *name;
    FILE *file; /* NULL if the folder has no regular file of that name */
    int64_t bytes, written_ns;
    char *line;
    cli_record record;
    mels_json_span fields;
} cli_records;

/* Close the records even if this fails. */
mels_status mels_cli_records_open(cli_records *records, const cli_folder *folder, const char *name, mels_error *error);
void mels_cli_records_close(cli_records *records);

/* Reads the next `record` and its `fields`. It skips lines that are torn, or no records of ours. */
mels_status mels_cli_records_next(cli_records *records, int *found, mels_error *error);

#endif
