/* The option `level`: one pass measures a clip's samples, and the later ones bring them to the target. */
#ifndef MELS_FEATURES_STAGES_LEVEL_H
#define MELS_FEATURES_STAGES_LEVEL_H

#include "melstream.h"

typedef struct mels_level {
    int64_t count;
    double origin, sum, squares; /* of distances from the first sample, so that a constant has no variance */
    float lowest, highest;
    float offset, factor; /* a sample becomes (x - offset) * factor */
} mels_level;

/* Start from a zeroed struct. The samples are summed one by one, so their split changes no bit. */
void mels_level_add(mels_level *level, const float *samples, int64_t count);
void mels_level_close(mels_level *level, const mels_config *config);
void mels_level_apply(const mels_level *level, float *samples, int64_t count);

#endif
