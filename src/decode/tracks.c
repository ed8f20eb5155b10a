#include "decode/tracks.h"

#include "base/error.h"

#include <assert.h>

static bool is_better(const mels_track *one, const mels_track *other) {
    return one->is_default != other->is_default ? one->is_default : one->channels > other->channels;
}

mels_status mels_tracks_choose(mels_tracks *tracks, const mels_source_spec *spec, mels_error *error) {
    assert(tracks->count > 0 && tracks->count <= MELS_MOST_TRACKS);
    if (spec->has_track && spec->track >= tracks->count)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "there is no track %d: it has %d audio track%s, counted from 0",
                         spec->track, tracks->count, tracks->count == 1 ? "" : "s");
    tracks->chosen = spec->has_track ? spec->track : 0;
    for (int32_t i = 1; !spec->has_track && i < tracks->count; i++)
        if (is_better(&tracks->items[i], &tracks->items[tracks->chosen]))
            tracks->chosen = i;
    return MELS_OK;
}
