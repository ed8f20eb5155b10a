/* Rolling windows: the features of the latest seconds of a live stream, in fixed memory. They serve the settings that
 * a stream refuses, such as Whisper's, whose clip-wide steps need all of a clip. It is part of libmelstream.
 *
 *     mels_rolling_create(plan, &clip, 30, &window, &error);
 *     mels_rolling_info info = MELS_INIT(mels_rolling_info);
 *     mels_rolling_describe(window, &info);                     make an output of info.most_frames frames
 *     for each chunk:        mels_rolling_push(window, MELS_F32, chunk, count, &error);
 *     now and then:          mels_rolling_features(window, &output, &result, &error);
 *     when a part is final:  mels_rolling_drop(window, seconds, &error);
 *     mels_rolling_destroy(window);
 *
 * The features are those of the audio from info.start to the last sample pushed, taken as a whole clip. Only the first
 * few frames differ, since they see the audio before the start where a clip has padding; docs/serving.md says by how
 * much. After creation nothing allocates. A window serves one thread at a time.
 */
#ifndef MELSTREAM_ROLLING_H
#define MELSTREAM_ROLLING_H

#include "melstream.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mels_rolling mels_rolling;

/* `clip` gives the stream's rate, channels and flags, and may be NULL. It refuses the option `level`, a range of
 * frames, and more `seconds` than clip_samples or out_frames have room for. */
MELS_API mels_status mels_rolling_create(const mels_plan *plan, const mels_clip *clip, double seconds,
                                         mels_rolling **window, mels_error *error);
MELS_API void mels_rolling_destroy(mels_rolling *window);

/* Takes `count` samples of each channel, interleaved, as MELS_F32 or MELS_S16, and forgets the audio that no longer
 * fits. A push with a NaN or infinite sample is refused whole, and leaves the window as it was. Samples so large that
 * the features overflow end the window, and every later push or request for features gives MELS_ERR_STATE. */
MELS_API mels_status mels_rolling_push(mels_rolling *window, int32_t format, const void *samples, int64_t count,
                                       mels_error *error);

/* Writes the features as mels_transform does, and leaves the window as it was. `result` may be NULL. */
MELS_API mels_status mels_rolling_features(mels_rolling *window, const mels_output *output, mels_result *result,
                                           mels_error *error);

/* Forgets the oldest `seconds`, rounded to the nearest hop, or all the whole hops that there are. */
MELS_API mels_status mels_rolling_drop(mels_rolling *window, double seconds, mels_error *error);

typedef struct mels_rolling_info {
    size_t size;
    double start;        /* seconds of the stream before the window: always a whole number of hops */
    double end;          /* seconds pushed so far */
    int64_t frames;      /* that mels_rolling_features would write now, */
    int64_t real_frames; /* and those of them that are not padding */
    int64_t most_frames; /* that it ever writes */
    size_t memory_bytes; /* all that the window holds, apart from shared tables and libsamplerate's state */
} mels_rolling_info;

MELS_API void mels_rolling_describe(const mels_rolling *window, mels_rolling_info *info);

#ifdef __cplusplus
}
#endif

#endif
