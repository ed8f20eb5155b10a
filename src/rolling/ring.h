/* The intermediate frames of a stream's latest stretch, and the features that a clip of just that stretch would have.
 *
 * The stream runs on in one workspace, and is never ended. Its frames lag behind its samples, and it has no padding at
 * the end. So for features, a second workspace takes the last few samples again, ends the clip there, and puts the
 * missing frames behind the others, where the stream will later write over them. It then runs the last stage over all.
 */
#ifndef MELS_ROLLING_RING_H
#define MELS_ROLLING_RING_H

#include "features/workspace.h"
#include "rolling/recent.h"

typedef struct mels_ring {
    mels_workspace *live, *closer; /* both the owner's */
    mels_config uncut; /* for their first stages. Its zeros at the end count only for `closer`, which alone ends. */
    mels_view frames;  /* frame t of the stream lies at t % capacity */
    int64_t made;      /* frames that the stream has given */
} mels_ring;

/* Whether a frame in the midst of a clip is the same wherever the clip began, so that it can be kept. */
bool mels_ring_suits(const mels_config *config);

/* The latest input samples that it needs to be given again, for a workspace whose clip is open. */
int64_t mels_ring_tail(const mels_workspace *workspace);

void mels_ring_carve(mels_ring *ring, const mels_settings *settings, int32_t channels, int64_t frames,
                     mels_arena *arena);

/* Both workspaces have the stream's clip open. */
void mels_ring_start(mels_ring *ring, mels_workspace *live, mels_workspace *closer);

/* The samples are finite. */
mels_status mels_ring_push(mels_ring *ring, mels_samples samples, mels_error *error);

/* The features of the clip that begins with frame `first` and has `length` samples at the plan's rate. */
mels_status mels_ring_features(mels_ring *ring, const mels_recent *recent, int64_t first, int64_t length,
                               const mels_output *output, mels_result *result, mels_error *error);

#endif
