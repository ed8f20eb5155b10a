/* Takes a clip through a workspace's pipelines, pass by pass. Streams, buffers and sources all go through these calls,
 * which set the floating-point mode for themselves. An output's position moves on as frames are written. */
#ifndef MELS_FEATURES_PASSES_H
#define MELS_FEATURES_PASSES_H

#include "features/workspace.h"

/* Validates a clip, from mels_clip_read, and makes it the workspace's. */
mels_status mels_passes_open(mels_workspace *workspace, const mels_clip *clip, mels_error *error);

/* Begins the first pass, which will need input from sample `skipped`. At most `limit` final frames will be written. */
void mels_passes_start(mels_workspace *workspace, int64_t limit);

/* Begins a pass that only writes intermediate frames, from number `frame` on, whatever the settings. From now on the
 * workspace's first stage cuts and pads by `signal`, which must last. The pass needs input from sample `taken`, which
 * is at most `samples`. */
void mels_passes_start_midway(mels_workspace *workspace, const mels_config *signal, int64_t frame, int64_t samples);

/* Begins the next pass, once one that measures is complete. It refines intermediate frames, or is rewound and fed the
 * samples again. */
void mels_passes_next(mels_workspace *workspace);
void mels_passes_rewind(mels_workspace *workspace);

/* Whether this pass only measures. It then writes intermediate frames, or nothing if the output is NULL. */
bool mels_passes_measuring(const mels_workspace *workspace);

/* Bits that say how to feed. */
enum {
    MELS_FEED_NOW = 0,   /* give every frame that can be made */
    MELS_FEED_MORE = 1,  /* further input follows at once, so a partial tile waits for it */
    MELS_FEED_CHECK = 2, /* the samples may not be finite */
    MELS_FEED_CLIP = MELS_FEED_MORE | MELS_FEED_CHECK
};

/* Takes from `input` until it is used up or the output is full. */
mels_status mels_passes_feed(mels_workspace *workspace, mels_samples *input, unsigned how, mels_view *output,
                             mels_error *error);

/* Ends the input, and runs until the pass is complete or the output is full. */
mels_status mels_passes_finish(mels_workspace *workspace, mels_view *output, mels_error *error);

/* With `level` the first pass is `leveling`, and is fed with no output. This ends it, and rewinds for the next. */
mels_status mels_passes_close_level(mels_workspace *workspace, mels_error *error);

/* Feeding and finishing for intermediate frames: `block` NULL ends them. */
mels_status mels_passes_refine(mels_workspace *workspace, mels_view *block, mels_view *output, mels_error *error);

/* What the input so far would become if it ended here. */
mels_extent mels_passes_extent(const mels_workspace *workspace);

/* The fields of a mels_result that only the public call knows. Its warnings are added to the clip's own. */
typedef struct mels_progress {
    int64_t used, frames;
    uint32_t warnings;
    bool done;
} mels_progress;

/* Fills in the caller's result. */
void mels_passes_report(const mels_workspace *workspace, mels_progress progress, mels_result *result);

#endif
