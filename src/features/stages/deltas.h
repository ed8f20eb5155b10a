/* Deltas of first and second order, from a ring of recent frames. */
#ifndef MELS_FEATURES_STAGES_DELTAS_H
#define MELS_FEATURES_STAGES_DELTAS_H

#include "base/arena.h"
#include "config/settings.h"
#include "cpu/kernels.h"

typedef struct mels_deltas {
    float *ring;
    float *rows;   /* three frames of scratch */
    int32_t width; /* of a frame that comes in */
    int32_t order;
    int32_t reach; /* of one order, to each side */
} mels_deltas;

void mels_deltas_carve(mels_deltas *deltas, const mels_settings *settings, mels_arena *arena);

/* Keeps a tile whose first frame is number `first`. Every frame that the earlier ones allow must have been made. */
void mels_deltas_keep(const mels_deltas *deltas, const float *tile, int lanes, int64_t first, int count);

/* Makes a tile of frames from `first` with their deltas appended. Frames past `last` repeat it. */
void mels_deltas_make(const mels_deltas *deltas, int64_t first, int count, int64_t last, float *tile, int lanes);

#endif
