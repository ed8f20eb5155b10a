/* A container that comes through a pipe, for a demuxer that decodes it as it arrives.
 *
 * A pipe cannot be checked first and decoded afterwards. So the walk of walk.h takes one step whenever the demuxer has
 * had all the units so far, and damage is reported when the demuxer comes to it. Only the end would show whether a tag
 * lies between units or behind them, so the demuxer sees no tag at all. Its offsets leave them out.
 */
#ifndef MELS_DECODE_CONTAINERS_LIVE_H
#define MELS_DECODE_CONTAINERS_LIVE_H

#include "decode/containers/matroska.h"
#include "decode/identify.h"

/* It points into itself, so it must stay where it was started. */
typedef struct mels_live {
    mels_structure structure;
    mels_opening opening;
    mels_matroska_walk units; /* ADTS needs only its `walk` */
    mels_status status;       /* of the walk. After an error, the container seems to end. */
    bool is_committed;
    int64_t hidden; /* bytes of tags so far */
    int64_t seam;   /* the demuxer's offset at which the latest of them lay */
} mels_live;

static inline bool mels_can_be_live(mels_structure structure) {
    return structure == MELS_STRUCTURE_MATROSKA || structure == MELS_STRUCTURE_ADTS;
}

void mels_live_start(mels_live *live, const mels_opening *opening, mels_structure structure);

/* Whether what has been read so far lists the tracks, where the container has such a list, and shows no damage. */
bool mels_live_has_sound_header(const mels_live *live);

/* Lets the pipe forget what the demuxer has had. Until then it can still be spooled from the container's start. */
void mels_live_commit(mels_live *live);

/* Copies up to `bytes` bytes, and none only at the end. It waits for no more than the start of one unit. */
size_t mels_live_read(mels_live *live, int64_t offset, void *buffer, size_t bytes);

/* Whether the demuxer can go back to `offset`. */
bool mels_live_still_has(const mels_live *live, int64_t offset);

/* The demuxer has come to its end, which may be short of the container's. */
mels_status mels_live_check_rest(mels_live *live);

#endif
