#include "resample/comb.h"

#include "base/arena.h"
#include "base/bounds.h"
#include "tables/cache.h"
#include "tables/polyphase.h"

#include <assert.h>
#include <string.h>

/* A comb sums its taps one by one, which for more would lose precision. Its weights are read once for every few
 * periods, so a period must be short enough that a resampler holds several. */
enum { MOST_TAPS = 256, LONGEST_PERIOD = 1024, LANES = MELS_MOST_LANES };

static mels_comb shape_of(const mels_ratio *ratio) {
    /* The shortest period that fills nine lanes in ten. For 3 to 1 that is 15 outputs, and faster than 16: periods
     * that lie full cache lines apart contend for one bank of the cache. */
    int64_t cycles = 1;
    while (10 * cycles * ratio->up < 9 * mels_round_up(cycles * ratio->up, LANES))
        cycles++;
    const int64_t drift = mels_ceil_div((int64_t)(LANES - 1) * ratio->down, ratio->up);
    return (mels_comb){.outputs = (int32_t)(cycles * ratio->up),
                       .inputs = (int32_t)(cycles * ratio->down),
                       .span = (int32_t)drift + 2 * mels_ratio_lowpass(ratio).reach};
}

bool mels_comb_suits(const mels_ratio *ratio) {
    const mels_comb shape = shape_of(ratio);
    return 2 * mels_ratio_lowpass(ratio).reach <= MOST_TAPS && mels_max(shape.inputs, shape.outputs) <= LONGEST_PERIOD;
}

static void fill(mels_comb *comb, const mels_polyphase *table, float *weights, int32_t *starts) {
    for (int32_t j = 0; j <= comb->outputs; j++)
        starts[j] = j * table->down / table->up;
    for (ptrdiff_t j = 0; j < comb->outputs; j++) {
        const float *row = table->rows + j * table->down % table->up * table->taps;
        float *column = weights + (j / LANES * comb->span + starts[j] - starts[j - j % LANES]) * LANES + j % LANES;
        for (ptrdiff_t i = 0; i < 2 * ((ptrdiff_t)table->behind + 1); i++)
            column[i * LANES] = row[i];
    }
    comb->table = *table;
    comb->table.rows = NULL;
    comb->weights = weights;
    comb->starts = starts;
}

static void *build(const void *key) {
    const mels_polyphase *table = mels_polyphase_fetch(key, NULL);
    if (!table)
        return NULL;
    const mels_comb shape = shape_of(key);
    const size_t floats = (size_t)mels_round_up(shape.outputs, LANES) * (size_t)shape.span;
    const size_t bytes = MELS_ALIGNMENT + floats * sizeof(float) + ((size_t)shape.outputs + 1) * sizeof(int32_t);
    assert(!table->steps && bytes <= MELS_POLYPHASE_BYTES);
    mels_comb *comb = mels_table_alloc(bytes, 0);
    if (comb) {
        float *weights = memset(mels_align(comb + 1), 0, floats * sizeof(float));
        *comb = shape;
        fill(comb, table, weights, (int32_t *)(weights + floats));
    }
    mels_table_release(table);
    return comb;
}

_Static_assert(sizeof(mels_comb) <= MELS_ALIGNMENT, "the weights follow at that offset");

const mels_comb *mels_comb_fetch(const mels_ratio *ratio, mels_error *error) {
    static const mels_table_kind kind = {"a resampling filter", sizeof(mels_ratio), build, NULL};
    return mels_table_fetch(&kind, ratio, error);
}
