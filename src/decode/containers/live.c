#include "decode/containers/live.h"

#include "base/bounds.h"
#include "decode/codecs/mpeg.h"
#include "decode/containers/structure.h"
#include "decode/io/tags.h"

void mels_live_start(mels_live *live, const mels_opening *opening, mels_structure structure) {
    *live = (mels_live){.structure = structure, .opening = *opening};
    live->opening.end = MELS_MAX_POSITION;
    if (structure == MELS_STRUCTURE_MATROSKA)
        mels_matroska_start(&live->units, &live->opening);
    else
        live->units.walk = (mels_walk){.opening = &live->opening, .head_bytes = MELS_ADTS_HEADER};
}

bool mels_live_has_sound_header(const mels_live *live) {
    return !live->opening.report->damage.kind && (live->structure != MELS_STRUCTURE_MATROSKA || live->units.has_tracks);
}

void mels_live_commit(mels_live *live) {
    live->is_committed = true;
}

/* `at` counts from the container's start, as the walk does. Demuxers take short steps back to find their place. */
static void move_to(const mels_live *live, int64_t at) {
    if (live->is_committed)
        mels_input_keep_from(live->opening.input, live->opening.start + at - MELS_INPUT_HISTORY);
}

/* Passes the tags that lie at the walk's place, and then one unit. */
static void step(mels_live *live) {
    mels_walk *walk = &live->units.walk;
    move_to(live, walk->at);
    for (int64_t bytes; (bytes = mels_tag_bytes(live->opening.input, live->opening.start + walk->at)) > 0;) {
        live->seam = walk->at - live->hidden;
        live->hidden += bytes;
        walk->tag_bytes += bytes;
        move_to(live, walk->at += bytes);
    }
    walk->until = walk->at + 1;
    live->status = live->structure == MELS_STRUCTURE_MATROSKA ? mels_matroska_check_blocks(&live->units, walk->until)
                                                              : mels_walk_units(walk, mels_adts_unit_size);
}

/* Up to the end of the latest unit, or of the container once the walk is over. */
static size_t read_checked(const mels_live *live, int64_t at, void *buffer, size_t bytes) {
    const mels_opening *opening = &live->opening;
    const int64_t end = live->units.walk.is_done ? opening->end - opening->start : live->units.walk.at;
    if (live->status != MELS_OK || at >= end)
        return 0;
    move_to(live, at);
    return mels_input_read(opening->input, opening->start + at, buffer, (size_t)mels_min((int64_t)bytes, end - at));
}

size_t mels_live_read(mels_live *live, int64_t offset, void *buffer, size_t bytes) {
    const mels_walk *walk = &live->units.walk;
    if (!walk->is_done && offset + live->hidden >= walk->at)
        step(live);
    const size_t got = read_checked(live, offset + live->hidden, buffer, bytes);
    if (!got && !walk->is_done) /* the pipe has ended within a unit */
        step(live);
    return got;
}

bool mels_live_still_has(const mels_live *live, int64_t offset) {
    const mels_opening *opening = &live->opening;
    return offset >= live->seam && opening->start + offset + live->hidden >= mels_input_earliest(opening->input);
}

mels_status mels_live_check_rest(mels_live *live) {
    while (!live->units.walk.is_done)
        step(live);
    return live->status;
}
