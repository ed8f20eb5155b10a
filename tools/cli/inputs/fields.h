/* The other columns of manifests' rows, as JSON objects. They can be far longer than the rest of a row, so they wait in
 * a temporary file while that is sorted. */
#ifndef MELS_CLI_FIELDS_H
#define MELS_CLI_FIELDS_H

#include "cli/base/files.h"
#include "text/json.h"

/* The library's limit too. */
enum { CLI_FIELDS_BYTES = 4 << 20 };

typedef struct cli_fields_place {
    int64_t offset, bytes;
} cli_fields_place;

typedef struct cli_fields {
    const char *temp_dir;
    cli_appender file;
    char buffer[1 << 16];
} cli_fields;

void mels_cli_fields_open(cli_fields *fields, const char *temp_dir);
void mels_cli_fields_close(cli_fields *fields);

mels_status mels_cli_fields_keep(cli_fields *fields, mels_json_span object, cli_fields_place *place, mels_error *error);

/* Adds an object that was kept to `text`, which must have room. One thread at a time. */
mels_status mels_cli_fields_fetch(cli_fields *fields, cli_fields_place place, mels_text *text, mels_error *error);

#endif
