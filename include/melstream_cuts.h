/* Many clips from one opening of a recording: segments, or chunks that may overlap. Also a change of speed.
 * It is part of libmelstream. It gives each clip as a source; for features, melstream_request.h is simpler.
 *
 *     mels_cuts_spec spec = {.size = sizeof spec, .recording = recording, .chunk = 30, .chunk_step = 25};
 *     mels_cuts_open(&spec, &cuts, &error);
 *     until `clip` is NULL:  mels_cuts_next_chunk(cuts, &offset, &clip, &error);
 *                            mels_transform_source(workspace, NULL, clip, &output, &result, &error);
 *                            mels_source_close(clip);
 *     mels_cuts_close(cuts);
 *
 * Each clip is a source like any other. A segment gives what mels_source_select_seconds would give on a fresh opening
 * of the recording, while chunks come from one continuous decoding. Close a clip before you take the next one. Times
 * are in seconds of the recording as it is, whatever the speed.
 */
#ifndef MELSTREAM_CUTS_H
#define MELSTREAM_CUTS_H

#include "melstream.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mels_cuts_spec {
    size_t size;
    /* Not yet read. It stays the caller's and must outlive the cuts, but from now on only they may read it. */
    mels_source *recording;
    /* From 0.1 to 10; 0: unchanged. Clips claim `speed` times the recording's rate, rounded down, so the resampling of
     * a transform makes them that much faster and higher. */
    double speed;
    /* For mels_cuts_take: how far a clip may start before the end of an earlier one. That much audio is kept in memory,
     * but at most 16 MiB of a recording that is not a pipe. */
    double overlap;
    /* For mels_cuts_next_chunk: their length, and the time from one's start to the next one's (0: their length). */
    double chunk;
    double chunk_step;
} mels_cuts_spec;

/* One thread at a time. */
typedef struct mels_cuts mels_cuts;

MELS_API mels_status mels_cuts_open(const mels_cuts_spec *spec, mels_cuts **cuts, mels_error *error);

/* A clip that is still open can then no longer be read, but must be closed too. */
MELS_API void mels_cuts_close(mels_cuts *cuts);

/* A negative `duration` means to the end. Take clips in the order of their offsets. The decoder starts again to go
 * back, to pass a long gap, and after an error, so that damage costs only the clips that must pass it. A pipe can go
 * back no further than `overlap`. */
MELS_API mels_status mels_cuts_take(mels_cuts *cuts, double offset, double duration, mels_source **clip,
                                    mels_error *error);

/* Chunk n starts at n * chunk_step. The last is the first that reaches the end of the audio, and may be shorter.
 * After it, `*clip` is NULL. */
MELS_API mels_status mels_cuts_next_chunk(mels_cuts *cuts, double *offset, mels_source **clip, mels_error *error);

#ifdef __cplusplus
}
#endif

#endif
