/* Walking a container's units (boxes, chunks, frames) by their sizes, to find where it ends and whether it is all
 * there. Offsets count from the container's start. The input's size must be known, but for a walk of live.h. */
#ifndef MELS_DECODE_CONTAINERS_WALK_H
#define MELS_DECODE_CONTAINERS_WALK_H

#include "decode/decoder.h"

enum { MELS_HEAD = 32 };

/* Copies the bytes at `at`, with zeros for any beyond the end. */
const uint8_t *mels_head_at(const mels_opening *opening, int64_t at, uint8_t head[MELS_HEAD]);

/* The same, but it waits for only `bytes` of them. Those behind may be zeros, and so must not count. */
const uint8_t *mels_short_head_at(const mels_opening *opening, int64_t at, int64_t bytes, uint8_t head[MELS_HEAD]);

/* For a container that states that it ends at `end`: sets the opening's end to where the tags behind it begin, and
 * reports one that is shorter, or that has a second file behind it. */
mels_status mels_check_end(mels_opening *opening, int64_t end);

typedef struct mels_walk {
    mels_opening *opening;
    int64_t at;
    uint8_t head[MELS_HEAD]; /* of the unit there */
    int head_bytes;          /* of those, how many are needed; 0: all */
    int64_t units;           /* before it */
    int64_t tag_bytes;       /* just before it, if the walk's owner has stepped over tags */
    int64_t needed;          /* the units so far state that the container reaches this far */
    int64_t until;           /* it stops at the first unit from here on, and can go on later; 0: at the end */
    bool is_done;            /* it has come to the end, or to what is no unit */
    bool is_strict;  /* its decoder passes over what is no unit without a word, so only filler may follow the units */
    bool is_counted; /* its samples are stated, so a loss shows even if filler of any length is let pass */
} mels_walk;

/* How far it is from the unit at hand to the next, or one of these. Nothing from the last on is checked. */
enum { MELS_NO_UNIT = 0, MELS_LAST_UNIT = -1 };
typedef int64_t mels_unit_size(mels_walk *walk);

/* Units follow one another from `walk->at` on, with tags and a little padding allowed behind them. Sets the opening's
 * end, and reports units that are cut or break off. */
mels_status mels_walk_units(mels_walk *walk, mels_unit_size *measure);

#endif
