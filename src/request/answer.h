/* Runs one request: it finds the part, has its features and its signal made, and says what happened. */
#ifndef MELS_REQUEST_ANSWER_H
#define MELS_REQUEST_ANSWER_H

#include "request/task.h"

/* Fills in the task's outcome, all but its status and message. `overlap` is the seconds that later requests may go
 * back, or negative if none will read this recording. */
mels_status mels_answer(mels_task *task, mels_cursor **cursor, double overlap, mels_error *error);

/* Completes an outcome with its status, and copies it into the caller's. Returns the error if that stops the run. */
mels_status mels_outcome_give(mels_outcome *outcome, mels_status status, const mels_error *cause,
                              const mels_run_spec *run, mels_outcome *theirs, mels_error *error);

#endif
