/* The output of a whole-clip call, which takes the clip at once, cut to fit, or batch by batch through a drain. */
#ifndef MELS_CLIP_TARGET_H
#define MELS_CLIP_TARGET_H

#include "clip/view.h"

typedef struct mels_target {
    mels_view view;
    int (*drain)(void *user, int64_t frames); /* or NULL */
    void *user;
} mels_target;

mels_status mels_target_read(const mels_output *output, const mels_settings *settings, int32_t channels,
                             mels_target *target, mels_error *error);

/* The most frames that it takes. */
int64_t mels_target_limit(const mels_target *target);

/* Refuses a clip of `frames` frames if the target cannot take those of its range. */
mels_status mels_target_check_fit(const mels_target *target, const mels_clip *clip, int64_t frames, mels_error *error);

/* Hands its first `frames` frames to the drain, if there is one. */
mels_status mels_target_drain(const mels_target *target, int64_t frames, mels_error *error);

#endif
