/* The rows of CSV and TSV. */
#ifndef MELS_CLI_TABLE_H
#define MELS_CLI_TABLE_H

#include "reader.h"

enum { CLI_CELLS_BYTES = CLI_MOST_ROW_BYTES + 8 };

typedef struct cli_cells {
    char *text;    /* of CLI_CELLS_BYTES: the cells, trimmed and unquoted, each ended by a zero */
    size_t count;  /* up to the last that is not empty */
    size_t filled; /* those that are not empty */
    size_t end;    /* how far ahead the row ends */
    int has_open_quote;
} cli_cells;

/* How far ahead the first character from `at` on is that is no blank, or is the separator. */
size_t mels_cli_skip_blanks(cli_reader *reader, size_t at, char separator);

/* Splits the row that starts `ahead`, and does not step past it. A quote that does not enclose a whole cell is an
 * ordinary character, since Common Voice and others write sentences into TSV as they are. */
void mels_cli_split_row(cli_reader *reader, size_t ahead, char separator, cli_cells *cells);

#endif
