/* The second stage: holds the stretch of signal that coming frames need, and pads its ends. */
#ifndef MELS_FEATURES_STAGES_FRAMER_H
#define MELS_FEATURES_STAGES_FRAMER_H

#include "base/arena.h"
#include "config/settings.h"

typedef struct mels_framer {
    const mels_settings *settings;
    float *samples;
    int64_t capacity;

    const float *lent; /* NULL, or the signal's first `lent_count` samples, which are read in place of `samples` */
    int64_t lent_count;

    int64_t base, filled; /* these positions of the signal are at hand */
    int64_t next;         /* the next frame */
    int64_t ready;        /* the frames before this one can be taken */
    bool ended;           /* `filled` is the signal's length, and so `ready` is the count of frames */
} mels_framer;

void mels_framer_carve(mels_framer *framer, const mels_settings *settings, mels_arena *arena);

/* The first sample that frames from this one on can need, however the signal ends. */
int64_t mels_framer_first_sample(const mels_settings *settings, int64_t frame);

/* The signal will come from `position` on, and the first frame to take is `frame`. */
void mels_framer_start(mels_framer *framer, int64_t position, int64_t frame);

/* Straight after the start: the signal begins with this array, so those samples are committed without being copied. */
void mels_framer_borrow(mels_framer *framer, const float *samples, int64_t count);

/* Whether the next samples lie in the borrowed array. */
static inline bool mels_framer_is_borrowing(const mels_framer *framer) {
    return framer->lent && framer->filled < framer->lent_count;
}

/* Otherwise, where they go. There is room whenever less than a tile of frames is ready. */
float *mels_framer_space(mels_framer *framer, int64_t *room);
void mels_framer_commit(mels_framer *framer, int64_t count, bool ended);

/* A ready frame's win_length samples: in place or, if they need padding, copied to `spare`. */
const float *mels_framer_frame(const mels_framer *framer, int64_t frame, float *spare);

/* The first of the next `count` frames, which lie hop_length apart, with memory behind them for `lanes` in all. NULL if
 * one needs padding, or the memory ends too soon. */
const float *mels_framer_tile(const mels_framer *framer, int count, int lanes);

#endif
