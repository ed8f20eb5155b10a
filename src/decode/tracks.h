/* The audio tracks of a file, and which of them is read. */
#ifndef MELS_DECODE_TRACKS_H
#define MELS_DECODE_TRACKS_H

#include "decode/speakers.h"
#include "melstream.h"

#include <stdbool.h>

enum { MELS_MOST_TRACKS = 64 };

typedef struct mels_track {
    int32_t rate; /* these two are 0 if unknown */
    int32_t channels;
    int32_t id; /* in a transport stream, its PID */
    bool is_default;
    char codec[32];
    char language[7];
    mels_speakers speakers; /* only where the ffmpeg program lists them one by one */
} mels_track;

/* Empty for a format that holds only one. */
typedef struct mels_tracks {
    int32_t count;
    int32_t chosen;
    mels_track items[MELS_MOST_TRACKS];
} mels_tracks;

/* Chooses the spec's track, or else as ffmpeg does: the first with the most channels among those that are marked as
 * default, or among all if none is. There must be one at least. */
mels_status mels_tracks_choose(mels_tracks *tracks, const mels_source_spec *spec, mels_error *error);

#endif
