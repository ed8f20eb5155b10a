/* A request's features, in its output or in a new array. */
#ifndef MELS_REQUEST_FEATURES_H
#define MELS_REQUEST_FEATURES_H

#include "request/task.h"

/* What the engine is told of the request's audio. */
mels_clip mels_features_clip(const mels_task *task, int32_t rate, int32_t channels);

/* Refuses audio that the request's output is too small for, once `samples` at `rate` have come. */
mels_status mels_features_check_fit(const mels_task *task, int64_t samples, int32_t rate, mels_error *error);

/* Both put the frames and the warnings into the outcome. */
mels_status mels_features_of_part(mels_task *task, mels_source *part, mels_error *error);
mels_status mels_features_of_samples(mels_task *task, const void *samples, int64_t count, mels_error *error);

#endif
