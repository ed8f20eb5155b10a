/* The last stage, for one channel: from intermediate frames to final ones, through dynamic range, DCT, deltas,
 * normalization, scaling, out_frames and stacking. Frame numbers here count before stacking.
 *
 * Each clip-wide step takes a pass of its own over the clip, which only measures; the last pass writes. */
#ifndef MELS_FEATURES_STAGES_POST_H
#define MELS_FEATURES_STAGES_POST_H

#include "clip/view.h"
#include "features/plan.h"
#include "features/stages/deltas.h"
#include "features/stages/moments.h"
#include "features/stages/stacker.h"

typedef enum mels_pass { MELS_PASS_PEAK, MELS_PASS_MOMENTS, MELS_PASS_WRITE } mels_pass;

/* Tiles that serve all channels. */
typedef struct mels_post_scratch {
    float *cepstra;
    float *wide;   /* with deltas */
    float *frames; /* a tile, frame by frame */
} mels_post_scratch;

typedef struct mels_post {
    const mels_plan *plan;
    mels_post_scratch scratch;
    mels_deltas deltas;
    mels_moments moments;
    mels_stacker stacker;

    mels_pass pass;
    int64_t in, out; /* the next frame to take, and to give */
    int64_t stop;    /* frames of audio from here on are not wanted */
    int64_t end;     /* nor is any frame from here on */
    int64_t padded;  /* the clip's frames with those of out_frames and frames_multiple, once that is known */
    bool ended;      /* `in` is the clip's count of frames */
    bool overflowed; /* a value was not finite, and so was not written */
    float peak;
} mels_post;

mels_post_scratch mels_post_carve_scratch(const mels_settings *settings, mels_arena *arena);
void mels_post_carve(mels_post *post, const mels_settings *settings, mels_post_scratch scratch, mels_arena *arena);

/* Begin a clip's first pass, and its next. The last one writes final frames from `first` to before `end`.
 * Afterwards `in` is the frame to begin with. */
void mels_post_start(mels_post *post, int64_t first, int64_t end);
void mels_post_next_pass(mels_post *post, int64_t first, int64_t end);

/* Begins a pass that takes every frame from this one on and writes none, whatever the settings. */
void mels_post_start_idle(mels_post *post, int64_t frame);

/* How many more frames this pass has a use for. */
int64_t mels_post_wanted(const mels_post *post);

/* How many it can take now, after a flush. */
int64_t mels_post_room(const mels_post *post, const mels_view *output);

/* Takes frames, and may change their tile. Without deltas there may be more of them than lanes: then they are all the
 * same, and every lane holds that frame. */
void mels_post_take(mels_post *post, float *tile, int64_t count, mels_view *output);

/* The clip has `frames` frames, and all that are wanted have been taken. */
void mels_post_end(mels_post *post, int64_t frames);

/* Writes what is waiting: frames whose deltas can be made, and filling. False if the output was too small for it. */
bool mels_post_flush(mels_post *post, mels_view *output);

#endif
