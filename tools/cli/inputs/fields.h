/* The other columns of manifests' rows, as JSON objects. They can be far longer than a row, so they wait in a temporary
 * file while the rows are sorted. */
#ifndef MELS_CLI_FIELDS_H
#define MELS_CLI_FIELDS_H

#include "cli/base/files.h"
#include "row.h"

typedef struct cli_fields {
    const char *temp_dir;
    cli_appender file;
    char buffer[1 << 16];
} cli_fields;

void mels_cli_fields_open(cli_fields *fields, const char *temp_dir);
void mels_cli_fields_close(cli_fields *fields);

mels_status mels_cli_fields_keep(cli_fields *fields, cli_json_span object, cli_fields_place *place, mels_error *error);

/* Adds the row with its fields as one line. `line` must hold CLI_ROW_JSON_BYTES. One thread at a time. */
mels_status mels_cli_add_row_line(cli_text *line, const cli_row *row, cli_fields *fields, mels_error *error);

#endif
