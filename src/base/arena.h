/* Carves one block into aligned pieces. With no block it only measures, so that one routine can do both. */
#ifndef MELS_BASE_ARENA_H
#define MELS_BASE_ARENA_H

#include "shared/integers.h"

#include <stddef.h>
#include <stdint.h>

enum { MELS_ALIGNMENT = 64 };

typedef struct mels_arena {
    char *block; /* aligned to MELS_ALIGNMENT, or NULL */
    /* Cannot overflow: the limits on the settings keep every workspace under 2^42 bytes. */
    uint64_t used;
} mels_arena;

/* Pieces are not cleared. Under AddressSanitizer a poisoned gap follows each. All are NULL while measuring. */
void *mels_arena_take(mels_arena *arena, int64_t count, size_t item_bytes);
float *mels_arena_floats(mels_arena *arena, int64_t count);
float *mels_arena_zeros(mels_arena *arena, int64_t count);

/* The floats from one row to the next, for rows of `floats`. It is an odd number of cache lines, so that the values of
 * a column fall into different sets of the cache. */
static inline int64_t mels_row_stride(int64_t floats) {
    const int64_t line = MELS_ALIGNMENT / sizeof(float);
    return mels_round_up(floats, line) | line;
}

/* Makes the whole block ordinary memory again. */
void mels_arena_release(const mels_arena *arena);

/* The first aligned address in `memory`, less than MELS_ALIGNMENT bytes in. */
char *mels_align(void *memory);

#endif
