/* From the columns of a manifest's row to its path, its id, its times and its fields. */
#ifndef MELS_DATASET_ROW_H
#define MELS_DATASET_ROW_H

#include "dataset/manifests/columns.h"
#include "dataset/manifests/roles.h"
#include "dataset/manifests/times.h"

/* The command keeps the fields in a line of the same limit. */
enum { MELS_FIELDS_BYTES = 4 << 20 };

typedef struct mels_row {
    size_t line;
    mels_problem problem;
    mels_extent extent;                       /* in the manifest's unit */
    char values[MELS_ROLES][MELS_PATH_BYTES]; /* "" where it has none */
    char names[MELS_ROLES][64];               /* of the columns of those values */
    char fields[MELS_FIELDS_BYTES];           /* a JSON object, or "" */
} mels_row;

void mels_row_start(mels_row *row, size_t line);
void mels_row_require_utf8(mels_row *row, const char *text);

/* `columns` is at its start. */
void mels_row_read(mels_row *row, const mels_choice *choice, const mels_columns *columns);

#endif
