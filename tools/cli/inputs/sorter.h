/* Sorts any number of rows in fixed memory, with a temporary file once they pass a mebibyte.
 * The order is by group and the place in it, for rows that have one; then by id, bytewise as Kaldi wants it; then
 * higher rank, good before failed, source and segment. */
#ifndef MELS_CLI_SORTER_H
#define MELS_CLI_SORTER_H

#include "row.h"

typedef struct cli_sorter cli_sorter;

mels_status mels_cli_sorter_open(const char *temp_dir, cli_sorter **sorter, mels_error *error);
void mels_cli_sorter_close(cli_sorter *sorter);

/* Makes it as good as new. */
void mels_cli_sorter_empty(cli_sorter *sorter);

mels_status mels_cli_sorter_add(cli_sorter *sorter, const cli_row *row, mels_error *error);

/* Goes to the first row. No more can be added after this. */
mels_status mels_cli_sorter_rewind(cli_sorter *sorter, mels_error *error);
mels_status mels_cli_sorter_next(cli_sorter *sorter, cli_row *row, int *found, mels_error *error);

#endif
