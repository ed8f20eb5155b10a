/* Overlap and add: frames in, one after the other, and samples out. */
#ifndef MELS_INVERSE_OVERLAP_H
#define MELS_INVERSE_OVERLAP_H

#include "base/arena.h"
#include "config/settings.h"

typedef struct mels_overlap {
    const mels_settings *settings;
    const float *window;
    /* For `span` samples from `origin`: the weighed frames and the squared weights, added up. */
    double *sums, *weights;
    int64_t span, origin;
    int64_t frames;  /* added so far */
    int64_t written; /* samples */
} mels_overlap;

void mels_overlap_carve(mels_overlap *overlap, const mels_settings *settings, mels_arena *arena);
void mels_overlap_reset(mels_overlap *overlap);

/* Refuses a window whose copies, a hop apart, leave some samples with too little weight. */
mels_status mels_overlap_check(const mels_overlap *overlap, mels_error *error);

/* The shortest clip that gives so many frames. */
int64_t mels_overlap_length(const mels_settings *settings, int64_t frames);

/* The samples that are sure to exist, and that no later frame can change. */
int64_t mels_overlap_settled(const mels_overlap *overlap);

/* Takes n_fft times a frame's n_fft samples. Every settled sample must have been written. */
void mels_overlap_add(mels_overlap *overlap, const float *frame);

/* Writes samples until `end` have been written in all, but no more than `capacity`. Returns how many. */
int64_t mels_overlap_write(mels_overlap *overlap, int64_t end, float *samples, int64_t capacity);

#endif
