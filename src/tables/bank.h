/* Packs a matrix into a mels_bank. */
#ifndef MELS_TABLES_BANK_H
#define MELS_TABLES_BANK_H

#include "shared/layouts.h"

#include <stddef.h>

typedef struct mels_band {
    int32_t start, end;
} mels_band;

typedef struct mels_matrix {
    int32_t filters, inputs;
    const void *context;
    /* Where a filter's weights are not zero; NULL: anywhere. */
    mels_band (*band)(const void *context, int32_t filter);
    double (*weight)(const void *context, int32_t filter, int32_t input);
} mels_matrix;

/* A table from mels_table_alloc, or NULL. */
mels_bank *mels_bank_pack(const mels_matrix *matrix);

int32_t mels_bank_groups(int32_t filters);

/* The size of a bank whose groups' lengths add up to `steps`. */
size_t mels_bank_bytes(int64_t groups, int64_t steps);

#endif
