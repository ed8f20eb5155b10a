#ifndef MELS_FEATURES_WORKSPACE_H
#define MELS_FEATURES_WORKSPACE_H

#include "features/pipeline.h"

enum { MELS_RATES_KEPT = 16 };

/* Floats of decoded audio that are read at a time. */
enum { MELS_DECODED_FLOATS = 16384 };

/* They hold 32 s of 16-bit speech. */
enum { MELS_SPOOL_BYTES = 1 << 20 };

/* Which public call may come next. */
typedef enum mels_phase { MELS_IDLE, MELS_PUSHING, MELS_FINISHING, MELS_FINALIZING } mels_phase;

struct mels_workspace {
    mels_plan *plan;
    void *allocation; /* NULL in the caller's block */
    mels_arena arena;
    mels_pipeline *pipelines;
    float *decoded;
    float *held; /* intermediate frames, until they outgrow it */
    int64_t held_floats;
    char *spooled;                        /* with `level`: a source's first MELS_SPOOL_BYTES */
    mels_method methods[MELS_RATES_KEPT]; /* the latest first */

    /* The clip. */
    mels_clip clip;    /* with its defaults filled in */
    int32_t channels;  /* that come out */
    int64_t end_frame; /* final frames from here on are not written */
    int64_t skipped;   /* input samples before this one are of no use */
    int64_t taken;     /* input samples so far */
    int64_t refined;   /* intermediate frames handed back in this pass */
    bool leveling;     /* this pass only measures the samples' level */
    bool ended;        /* `taken` is the clip's length */
    bool complete;     /* the pass has given its last frame */

    /* The stream. */
    mels_phase phase;
    mels_samples unused; /* what the last push checked and left */
};

/* While the arena only measures, this carves into stand-ins and returns NULL. */
mels_workspace *mels_workspace_carve(const mels_settings *settings, mels_arena *arena);
uint64_t mels_workspace_measure(const mels_settings *settings);

/* Makes methods[0] the one for this ratio. */
mels_status mels_workspace_pick_method(mels_workspace *workspace, const mels_ratio *ratio, mels_error *error);

#endif
