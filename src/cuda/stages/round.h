/* A round fills `held` with the bands of whole clips, or of one segment of a long clip, and then finishes them all. */
#ifndef MELS_CUDA_STAGES_ROUND_H
#define MELS_CUDA_STAGES_ROUND_H

#include "cuda/state.h"

/* Queues a segment, in the next round if this one has no room. A clip's statistics stay in its slots, so the segments
 * of a long clip must each have a round to themselves. */
mels_status mels_gpu_round_add(mels_cuda_workspace *workspace, mels_gpu_clip *clip, mels_gpu_segment segment,
                               mels_error *error);
mels_status mels_gpu_round_flush(mels_cuda_workspace *workspace, mels_error *error);

/* Forgets all work that has not been launched or delivered. */
void mels_gpu_round_abandon(mels_cuda_workspace *workspace);

#endif
