/* One frame's bins back to its samples, for any size and with no allocation. */
#ifndef MELS_INVERSE_SYNTHESIS_H
#define MELS_INVERSE_SYNTHESIS_H

#include "base/arena.h"
#include "melstream.h"

typedef struct mels_synthesis {
    const struct mels_synthesis_table *table;
    float *in, *out; /* of the complex transform */
} mels_synthesis;

void mels_synthesis_carve(mels_synthesis *synthesis, int32_t size, mels_arena *arena);

/* Fetches the table from the cache. mels_table_release gives it back. */
mels_status mels_synthesis_open(mels_synthesis *synthesis, int32_t size, mels_error *error);
uint64_t mels_synthesis_table_bytes(int32_t size);

/* `size` times the samples of the size / 2 + 1 complex bins that lie `stride` floats apart. They last until the next
 * call. */
const float *mels_synthesis_run(const mels_synthesis *synthesis, const float *bins, int64_t stride);

#endif
