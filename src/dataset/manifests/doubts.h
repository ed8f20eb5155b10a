/* Warnings of columns that may have been meant otherwise than they are read. Each is given once for a manifest. */
#ifndef MELS_DATASET_DOUBTS_H
#define MELS_DATASET_DOUBTS_H

#include "dataset/files/caller.h"
#include "dataset/manifests/row.h"

enum { MELS_MOST_DOUBTS = 16 };

typedef struct mels_doubts {
    const mels_caller *caller;
    const char *manifest;
    size_t unquoted_line; /* the first with needless quotes around a cell, or 0 */
    bool has_bare_quote;
    size_t count;
    char said[MELS_MOST_DOUBTS][MELS_JSON_NAME_BYTES]; /* the columns and the other doubts that have been named */
} mels_doubts;

/* For a row that has been read from those columns, and has no problem. */
void mels_doubt_row(mels_doubts *doubts, const mels_row *row, const mels_choice *choice, const mels_columns *columns);

/* For a line of several cells that is skipped as a comment. */
void mels_doubt_comment(mels_doubts *doubts, const mels_row *row, const mels_choice *choice);

#endif
