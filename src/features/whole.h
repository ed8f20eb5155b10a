/* What the two whole-clip calls share: passes over a clip that end in a target. */
#ifndef MELS_FEATURES_WHOLE_H
#define MELS_FEATURES_WHOLE_H

#include "clip/target.h"
#include "features/passes.h"

typedef struct mels_whole {
    mels_workspace *workspace;
    mels_target target;
    int64_t drained; /* frames so far */
} mels_whole;

/* Opens the clip, from mels_clip_read, and begins its first pass. */
mels_status mels_whole_open(mels_whole *whole, mels_workspace *workspace, const mels_clip *clip,
                            const mels_output *output, mels_error *error);

/* As the calls of passes.h, but they drain the output as often as it fills. */
mels_status mels_whole_feed(mels_whole *whole, mels_samples input, mels_error *error);
mels_status mels_whole_finish(mels_whole *whole, mels_error *error);
mels_status mels_whole_refine(mels_whole *whole, mels_view *block, mels_error *error);

/* As mels_passes_finish, for a pass that measures. Frames of padding that are all the same stay out of `held`, and
 * mels_whole_refine makes them again when it is given NULL. */
mels_status mels_whole_finish_held(mels_whole *whole, mels_view *held, mels_error *error);

/* Drains the last batch, and fills in the result. */
mels_status mels_whole_close(mels_whole *whole, uint32_t warnings, mels_result *result, mels_error *error);

#endif
