/* One channel's way through the four stages. Nothing here depends on the samples' values but overflow, so the pipelines
 * of a clip all take and give the same counts. */
#ifndef MELS_FEATURES_PIPELINE_H
#define MELS_FEATURES_PIPELINE_H

#include "features/stages/analysis.h"
#include "features/stages/post.h"
#include "features/stages/signal.h"

/* What the pipelines of a workspace share. */
typedef struct mels_pipeline_scratch {
    float *resampler;
    mels_analysis analysis;
    mels_post_scratch post;
} mels_pipeline_scratch;

typedef struct mels_pipeline {
    mels_signal signal;
    mels_framer framer;
    mels_analysis analysis;
    double *levels; /* PCEN's */
    mels_post post;
    uint64_t seed;
    bool omits_padding; /* frames of padding that are all the same are not written as intermediate frames */
    int64_t omitted;    /* the count of those, which are the clip's last */
} mels_pipeline;

mels_pipeline_scratch mels_pipeline_carve_scratch(const mels_settings *settings, mels_arena *arena);
void mels_pipeline_carve(mels_pipeline *pipeline, const mels_settings *settings, const mels_pipeline_scratch *scratch,
                         mels_arena *arena);

/* Readies the first three stages for the pass that `post` has begun. Returns the first input sample that they need. */
int64_t mels_pipeline_rewind(mels_pipeline *pipeline, const mels_method *method, int32_t channel, bool decoded,
                             uint64_t seed);

/* After a rewind: all the input of this pass will come from this array. Frames are read from it in place where the
 * first stage would only copy it. */
void mels_pipeline_borrow(mels_pipeline *pipeline, const mels_samples *clip);

/* Runs until the input is used up or the output is full, and says whether the pass is complete. With `more`, further
 * input follows at once, so a partial tile waits for it. A pass that measures writes intermediate frames to `output`,
 * unless that is NULL. */
bool mels_pipeline_run(mels_pipeline *pipeline, mels_samples *input, bool more, mels_view *output);

/* The same for the pass that measures the level, which ends in the first stage. */
bool mels_pipeline_measure_level(mels_pipeline *pipeline, mels_samples *input);

/* Runs the last stage alone, over intermediate frames, until they are used up or the output is full. A block with no
 * data stands for the omitted frames. */
void mels_pipeline_refine(mels_pipeline *pipeline, mels_view *block, mels_view *output);

#endif
