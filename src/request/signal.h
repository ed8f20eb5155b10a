/* A request's signal, in a new array. */
#ifndef MELS_REQUEST_SIGNAL_H
#define MELS_REQUEST_SIGNAL_H

#include "request/task.h"

/* Where the signal ends. */
typedef struct mels_signal_end {
    int64_t taken; /* no more samples than this are taken, */
    int64_t kept;  /* and if there are that many, this many of them are kept */
    bool is_cut;   /* which then leaves audio out */
} mels_signal_end;

typedef struct mels_signal_sink {
    mels_task *task;
    mels_signal_end end;
    int64_t count; /* taken so far */
} mels_signal_sink;

/* For a part that is open. */
mels_status mels_signal_sink_open(mels_signal_sink *sink, mels_task *task, const mels_source *part, mels_error *error);

/* Takes interleaved samples, as the `listen` of a mels_adaptation. */
mels_status mels_signal_sink_take(void *sink, const float *samples, int64_t count, mels_error *error);

/* Reads the part as far as the signal goes. `is_listening`: the part hands its samples to the sink by itself. */
mels_status mels_signal_sink_read(mels_signal_sink *sink, mels_source *part, bool is_listening, mels_error *error);

/* Puts the length and the warning into the outcome. `is_whole_crop`: the audio had all of the request's crop. */
mels_status mels_signal_sink_close(mels_signal_sink *sink, bool is_whole_crop, mels_error *error);

/* In place of a sink: makes the part's next samples the task's signal. There are none only at its end. */
mels_status mels_signal_read_block(mels_task *task, mels_source *part, mels_error *error);

#endif
