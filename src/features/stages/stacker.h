/* Joins frames into final ones, for one channel. A final frame is a "row" here, and "frame" counts before stacking. */
#ifndef MELS_FEATURES_STAGES_STACKER_H
#define MELS_FEATURES_STAGES_STACKER_H

#include "base/arena.h"
#include "clip/view.h"

typedef struct mels_stacker {
    const mels_settings *settings;
    float *ring;      /* the last `stack` frames */
    bool *is_filling; /* for each of them */
    int64_t row;      /* the next to be written */
} mels_stacker;

/* Whether every frame is a row as it is. */
static inline bool mels_stacker_is_idle(const mels_config *config) {
    return config->stack == 1 && config->stack_hop == 1;
}

/* The first frame that a row reads, and the frame after the last that the rows before `end_row` read. */
int64_t mels_stacker_first(const mels_config *config, int64_t row);
int64_t mels_stacker_end(const mels_config *config, int64_t end_row);

void mels_stacker_carve(mels_stacker *stacker, const mels_settings *settings, mels_arena *arena);

/* These keep frame number `frame`: values that lie `step` apart, out_fill, or the frame before it again. */
void mels_stacker_keep(const mels_stacker *stacker, int64_t frame, const float *values, ptrdiff_t step);
void mels_stacker_fill(const mels_stacker *stacker, int64_t frame);
void mels_stacker_repeat(const mels_stacker *stacker, int64_t frame);

/* Writes the next row if `frame` is its last. `stats` is NULL, or a row of means and one of factors, which are applied
 * together with out_scale and out_offset. False if that gave a value that is not finite. */
bool mels_stacker_write(mels_stacker *stacker, int64_t frame, const float *stats, mels_view *output);

#endif
