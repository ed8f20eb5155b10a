/* The rows of CSV and TSV. */
#ifndef MELS_DATASET_TABLE_H
#define MELS_DATASET_TABLE_H

#include "dataset/files/reader.h"

#include <stdbool.h>

enum { MELS_CELLS_BYTES = MELS_MOST_ROW_BYTES + 8 };

typedef struct mels_cells {
    char *text;    /* of MELS_CELLS_BYTES: the cells, trimmed and unquoted, each ended by a zero */
    size_t count;  /* up to the last that is not empty */
    size_t total;  /* with the empty ones at the end */
    size_t filled; /* those that are not empty */
    size_t end;    /* how far ahead the row ends */
    bool has_open_quote;
    bool spans_lines;
    /* These two only where the separator is rare in text. */
    bool has_needless_quotes; /* around a cell with no quote, separator or line break; they have been removed */
    bool has_bare_quote;      /* in a cell that is not quoted, so the writer escapes nothing */
} mels_cells;

typedef struct mels_dialect {
    char separator;
    bool has_quotes; /* or else they are ordinary characters */
    size_t verbatim; /* the column, from 1, in which needless quotes are part of the text; or 0 */
} mels_dialect;

/* How far ahead the first character from `at` on is that is no blank, or is the separator. */
size_t mels_skip_blanks(mels_reader *reader, size_t at, char separator);

/* Splits the row that starts `ahead`, and does not step past it. A quote that does not enclose a whole cell is an
 * ordinary character, since Common Voice and others write sentences into TSV as they are. */
void mels_split_row(mels_reader *reader, size_t ahead, mels_dialect dialect, mels_cells *cells);

#endif
