/* Every way to get features out of a workspace. Each checks what the calls promise, and fails the test otherwise. */
#ifndef MELS_TESTS_DRIVE_H
#define MELS_TESTS_DRIVE_H

#include "support/canvas.h"
#include "support/reference.h"
#include "support/rounds.h"
#include "support/settings.h"

/* A plan with one workspace. */
typedef struct rig {
    mels_config config;
    mels_plan *plan;
    mels_plan_info info;
    mels_workspace *workspace;
} rig;

rig rig_create(const mels_config *config);
void rig_free(rig *g);

/* Channels in the output. */
int32_t rig_channels(const rig *g, const audio *a);

/* One call, into exactly the frames that the plan predicts. With `r` NULL the output is dense. */
features run_whole(rng *r, const rig *g, const audio *a);

/* One call into `capacity` frames. */
features run_into(rng *r, const rig *g, const audio *a, int64_t capacity);

/* One call through a small output with a drain. */
features run_drained(rng *r, const rig *g, const audio *a);

/* mels_transform_source into `capacity` frames, or through a drain if that is negative. */
features run_source(rng *r, const rig *g, const mels_clip *clip, mels_source *source, int64_t capacity);

/* Reset, pushes of random sizes into a random capacity, finish, and mels_finalize if the settings need it.
 * A stream must refuse `level`, which then goes through a drain. */
features run_stream(rng *r, const rig *g, const audio *a);

/* A new plan and workspace, and one call. */
features run_fresh(const mels_config *config, const audio *a);

/* ---- compare.c ---- */

/* The same bits, counts and warnings. Frees `got`. */
void require_same(features got, const features *wanted, const char *how);

/* The same bits as `got->frames` frames of `whole` from `first`. */
void require_slice(const features *got, const features *whole, int64_t first, const char *how);

/* The reference's shape, counts and warnings, and every value within its slack. Returns the share of values whose
 * slack is under a thousandth of the features' range, with which a test shows that the comparison has teeth. */
double require_reference(const features *got, const mels_config *config, const audio *a);

#endif
