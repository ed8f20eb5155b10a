/* One request while it is being run. */
#ifndef MELS_REQUEST_TASK_H
#define MELS_REQUEST_TASK_H

#include "config/settings.h"
#include "request/collector.h"

typedef struct mels_task {
    mels_engine *engine; /* these three are NULL together */
    const mels_plan *plan;
    const mels_settings *settings;
    const mels_run_spec *run;
    size_t index;
    const mels_request *request;  /* checked, with its defaults filled in */
    const mels_source_spec *spec; /* its source, or its samples described as one */

    /* NULL, or the caller's array for the signal, [channel][room_stride]. The signal is then cut after `most_samples`,
     * which is less than the stride. */
    float *room;
    int64_t room_stride, most_samples;

    int64_t input_bytes; /* of the whole input, or -1 */
    bool trusts_length;  /* a new array may be sized by the header alone, and fail with MELS_ERR_CAPACITY */

    mels_outcome *outcome;
    mels_collector features, signal;
} mels_task;

static inline bool mels_task_wants_features(const mels_task *task) {
    return task->engine && !(task->request->flags & MELS_REQUEST_NO_FEATURES);
}

static inline bool mels_task_wants_signal(const mels_task *task) {
    return task->request->flags & MELS_REQUEST_SIGNAL;
}

#endif
