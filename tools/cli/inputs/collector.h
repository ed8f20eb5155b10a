/* What the ways of naming inputs share. */
#ifndef MELS_CLI_COLLECTOR_H
#define MELS_CLI_COLLECTOR_H

#include "inputs.h"
#include "reader.h"

typedef struct cli_collector {
    const cli_request *request;
    cli_collection *all;
    char here[CLI_PATH_BYTES], root[CLI_PATH_BYTES]; /* with --root */
    cli_row row;
} cli_collector;

/* A row is started, then named or failed, and then added. */
cli_row *mels_cli_start_row(cli_collector *inputs, const char *source);
mels_status mels_cli_add_row(cli_collector *inputs, mels_error *error);

/* `name` is what the output is called after, unless --root says otherwise. */
void mels_cli_name_by_path(cli_collector *inputs, const char *name);
void mels_cli_name_as_given(cli_collector *inputs, const char *id);

/* Adds a failed row for a line of a file that names no usable input. */
mels_status mels_cli_add_bad_line(cli_collector *inputs, const char *file, size_t line, const char *problem,
                                  mels_error *error);

/* In listings.c: the inputs of --list, --segments and --manifest. */
mels_status mels_cli_add_listed(cli_collector *inputs, mels_error *error);

#endif
