/* A run of melstream extract into a folder: what corpus.c and claim.c set up, and the threads of worker.c share. */
#ifndef MELS_CLI_EXTRACTION_H
#define MELS_CLI_EXTRACTION_H

#include "cli/inputs/schedule.h"
#include "operands.h"
#include "state.h"

typedef struct cli_extraction {
    cli_corpus corpus;
    const cli_recipe *recipe;
    cli_inputs inputs;
    cli_operands operands;
    cli_schedule tasks;
} cli_extraction;

/* An input, a record, or both. An input comes with the latest record of an output under its id, or else a failure. */
typedef struct cli_task {
    int has_input, has_record;
    cli_input input;
    cli_record record;
} cli_task;

/* The task that is ahead in the schedule. */
static inline void mels_cli_look_at_task(const cli_schedule *tasks, cli_task *task) {
    cli_payload record;
    task->has_input = mels_cli_schedule_look(tasks, &task->input, &record);
    task->has_record = record.bytes > 0;
    if (task->has_record)
        mels_cli_unpack(mels_cli_record_packing, record.data, &task->record);
}

/* Joins the inputs and the folder's records into the tasks. It changes nothing unless all is in order. It then removes
 * what other settings made, and leaves the folder with this run's settings.json. */
mels_status mels_cli_claim(cli_extraction *run, mels_error *error);

/* A cli_job: takes tasks until there are none, or the run is stopped. */
mels_status mels_cli_extraction_work(void *run, size_t index, mels_error *error);

/* Keeps the records of the tasks that a stopped run did not get to. */
mels_status mels_cli_postpone(cli_corpus *corpus, cli_schedule *tasks, mels_error *error);

#endif
