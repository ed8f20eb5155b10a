/* The structure of Matroska and WebM. Where it is broken, FFmpeg's libraries go on from the next cluster, or end, and
 * return no error. */
#ifndef MELS_DECODE_CONTAINERS_MATROSKA_H
#define MELS_DECODE_CONTAINERS_MATROSKA_H

#include "decode/containers/walk.h"

/* Checks the size that the file states, if it states one, and sets the opening's end. */
mels_status mels_matroska_check_size(mels_opening *opening);

typedef struct mels_matroska_walk {
    mels_walk walk;
    int64_t segment_end; /* or 0 */
    int64_t cluster_end; /* as the latest one states it */
    bool has_tracks;     /* their list has come */
    bool knows_tracks;   /* and has no number beyond these: */
    bool has_track[128];
} mels_matroska_walk;

void mels_matroska_start(mels_matroska_walk *blocks, mels_opening *opening);

/* Checks that every block up to `offset` is there and can be read, which takes a look at each. It goes on from where it
 * last stopped. */
mels_status mels_matroska_check_blocks(mels_matroska_walk *blocks, int64_t offset);

#endif
