/* The checks that look at every block or packet of a container. They take time, so they follow the decoder through the
 * file, where those of structure.h come first. */
#ifndef MELS_DECODE_CONTAINERS_INNER_H
#define MELS_DECODE_CONTAINERS_INNER_H

#include "decode/containers/matroska.h"
#include "decode/containers/transport.h"
#include "decode/identify.h"

/* It points into itself, so it must stay where it was started. */
typedef struct mels_inner_check {
    mels_structure structure;
    mels_opening opening;
    union {
        mels_matroska_walk matroska;
        mels_transport_walk transport;
    } walk;
} mels_inner_check;

/* For the opening's chosen track, if it has any. */
void mels_inner_check_start(mels_inner_check *check, const mels_opening *opening, mels_structure structure);

/* The decoder has come to a packet at `offset` in the container, or -1 if that is unknown. `is_late` tells that the
 * packet's time leaves a gap. */
mels_status mels_inner_check_packet(mels_inner_check *check, int64_t offset, bool is_late, double seconds);

/* The decoder has come to the end. */
mels_status mels_inner_check_rest(mels_inner_check *check, double seconds);

#endif
