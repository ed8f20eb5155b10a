#include "schedule.h"

#include "cli/base/arguments.h"
#include "cli/base/fail.h"

#include <assert.h>
#include <math.h>

/* To go back further, the recording seeks. */
enum { MOST_OVERLAP_SECONDS = 60 };

/* A task's first byte. Its packed input follows, and then the caller's bytes. */
enum { NO_INPUT, LONE_INPUT, SEGMENT };

void mels_cli_schedule_close(cli_schedule *schedule) {
    mels_cli_sorter_close(schedule->sorter);
}

static mels_status add_task(cli_schedule *schedule, const cli_key *key, cli_payload task, mels_error *error) {
    if (!schedule->sorter)
        CLI_TRY(mels_cli_sorter_open(schedule->temp_dir, &schedule->sorter, error));
    return mels_cli_sorter_add(schedule->sorter, key, task, error);
}

mels_status mels_cli_schedule_add(cli_schedule *schedule, const cli_input *input, cli_payload more, mels_error *error) {
    char task[CLI_PAYLOAD_BYTES];
    cli_key key;
    key.length = 0;
    *task = (char)(!input ? NO_INPUT : *input->problem || input->part.start < 0 ? LONE_INPUT : SEGMENT);
    if (*task == SEGMENT) {
        mels_cli_key_add_string(&key, input->source);
        mels_cli_key_add_real(&key, input->part.start);
    }
    const size_t bytes = 1 + (input ? mels_cli_pack(mels_cli_input_packing, input, task + 1) : 0);
    assert(bytes + more.bytes <= sizeof task);
    if (more.bytes)
        memcpy(task + bytes, more.data, more.bytes);
    return add_task(schedule, &key, (cli_payload){task, bytes + more.bytes}, error);
}

mels_status mels_cli_schedule_step(cli_schedule *schedule, mels_error *error) {
    schedule->ahead = (cli_payload){0};
    return schedule->sorter ? mels_cli_sorter_next(schedule->sorter, &schedule->ahead, error) : MELS_OK;
}

mels_status mels_cli_schedule_rewind(cli_schedule *schedule, mels_error *error) {
    if (schedule->sorter)
        CLI_TRY(mels_cli_sorter_rewind(schedule->sorter, error));
    return mels_cli_schedule_step(schedule, error);
}

int mels_cli_schedule_look(const cli_schedule *schedule, cli_input *input, cli_payload *more) {
    const cli_payload task = schedule->ahead;
    const char *rest =
        *task.data == NO_INPUT ? task.data + 1 : mels_cli_unpack(mels_cli_input_packing, task.data + 1, input);
    *more = (cli_payload){rest, task.bytes - (size_t)(rest - task.data)};
    return *task.data != NO_INPUT;
}

static int look_at_segment(const cli_schedule *schedule, cli_input *input) {
    cli_payload more;
    return schedule->ahead.data && *schedule->ahead.data == SEGMENT && mels_cli_schedule_look(schedule, input, &more);
}

static mels_status move_task(cli_schedule *schedule, cli_schedule *batch, mels_error *error) {
    static const cli_key in_order = {0};
    CLI_TRY(add_task(batch, &in_order, schedule->ahead, error));
    return mels_cli_schedule_step(schedule, error);
}

static double end_of(cli_part part) {
    return part.duration < 0 ? CLI_MOST_SECONDS : part.start + part.duration;
}

mels_status mels_cli_schedule_take_batch(cli_schedule *schedule, cli_schedule *batch, mels_error *error) {
    cli_input first, next;
    const int is_segment = look_at_segment(schedule, &first);
    double end = is_segment ? end_of(first.part) : 0;
    batch->overlap = 0;
    if (batch->sorter)
        mels_cli_sorter_empty(batch->sorter);
    if (schedule->ahead.data)
        CLI_TRY(move_task(schedule, batch, error));
    while (is_segment && look_at_segment(schedule, &next) && strcmp(next.source, first.source) == 0) {
        batch->overlap = fmin(fmax(batch->overlap, end - next.part.start), MOST_OVERLAP_SECONDS);
        end = fmax(end, end_of(next.part));
        CLI_TRY(move_task(schedule, batch, error));
    }
    return mels_cli_schedule_rewind(batch, error);
}
