#include "decode/containers/inner.h"

#include "base/bounds.h"

void mels_inner_check_start(mels_inner_check *check, const mels_opening *opening, mels_structure structure) {
    const mels_tracks *tracks = opening->tracks;
    check->structure = structure;
    check->opening = *opening;
    if (structure == MELS_STRUCTURE_MATROSKA)
        mels_matroska_start(&check->walk.matroska, &check->opening);
    else if (structure == MELS_STRUCTURE_TRANSPORT && tracks->count && tracks->items[tracks->chosen].id > 0)
        mels_transport_start(&check->walk.transport, &check->opening, tracks->items[tracks->chosen].id);
    else
        check->structure = MELS_STRUCTURE_NONE;
}

mels_status mels_inner_check_packet(mels_inner_check *check, int64_t offset, bool is_late, double seconds) {
    /* A loss in Matroska always leaves a gap, so its blocks can wait for one. */
    if (check->structure == MELS_STRUCTURE_MATROSKA && is_late)
        return mels_matroska_check_blocks(&check->walk.matroska, offset < 0 ? MELS_MAX_POSITION : offset);
    if (check->structure == MELS_STRUCTURE_TRANSPORT && offset >= 0)
        return mels_transport_check(&check->walk.transport, offset, seconds);
    return MELS_OK;
}

mels_status mels_inner_check_rest(mels_inner_check *check, double seconds) {
    return mels_inner_check_packet(check, MELS_MAX_POSITION, true, seconds);
}
