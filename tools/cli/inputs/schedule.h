/* The order in which tasks are worked on: as they come, but with the segments of each recording together and in the
 * order of time, so that one job can decode it once. A task is an input, or bytes of the caller's, or both. */
#ifndef MELS_CLI_SCHEDULE_H
#define MELS_CLI_SCHEDULE_H

#include "cli/base/sorter.h"
#include "input.h"

/* Set `temp_dir`, and leave the rest zero. */
typedef struct cli_schedule {
    const char *temp_dir;
    cli_sorter *sorter;
    cli_payload ahead; /* with no data at the end */
    double overlap;    /* of a batch: the furthest that a segment starts before the end of an earlier one, in seconds */
} cli_schedule;

void mels_cli_schedule_close(cli_schedule *schedule);

/* `input` may be NULL. */
mels_status mels_cli_schedule_add(cli_schedule *schedule, const cli_input *input, cli_payload more, mels_error *error);
mels_status mels_cli_schedule_rewind(cli_schedule *schedule, mels_error *error);

/* Returns whether the task ahead has an input. `*more` is empty if it has nothing else, and lasts until the next step.
 */
int mels_cli_schedule_look(const cli_schedule *schedule, cli_input *input, cli_payload *more);
mels_status mels_cli_schedule_step(cli_schedule *schedule, mels_error *error);

/* Replaces the tasks of `batch` with the next task, and those that must stay with it; at the end, with none. */
mels_status mels_cli_schedule_take_batch(cli_schedule *schedule, cli_schedule *batch, mels_error *error);

#endif
