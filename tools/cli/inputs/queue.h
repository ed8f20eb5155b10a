/* Joins sorted inputs and earlier records into tasks. Rows with one id lie side by side, so repeats, clashes and the
 * latest record all show without an index. */
#ifndef MELS_CLI_QUEUE_H
#define MELS_CLI_QUEUE_H

#include "sorter.h"

/* An input, a record, or both. An input comes with the latest record of an output under its id, or else a failure. */
typedef struct cli_task {
    int has_input, has_record;
    cli_row input, record;
} cli_task;

typedef struct cli_queue {
    cli_sorter *sorter;
    int has_ahead;
    int id_has_output; /* one of the records under the previous row's id has named one */
    cli_row ahead, previous;
    int64_t repeats; /* inputs that were named more than once */
} cli_queue;

mels_status mels_cli_queue_start(cli_queue *queue, cli_sorter *sorter, mels_error *error);

/* At the end, the task has neither. */
mels_status mels_cli_queue_next(cli_queue *queue, cli_task *task, mels_error *error);

/* One job's share of a queue: a task, and those after it in the same group. A zeroed one is ready to use. */
typedef struct cli_batch {
    const char *temp_dir;
    cli_sorter *rest;
    cli_queue queue; /* of the rest */
    double overlap;  /* the furthest that a segment starts before the end of an earlier one, in seconds */
} cli_batch;

/* Gives the first task, and moves the others to the batch. */
mels_status mels_cli_queue_next_batch(cli_queue *queue, cli_task *task, cli_batch *batch, mels_error *error);
void mels_cli_batch_close(cli_batch *batch);

#endif
