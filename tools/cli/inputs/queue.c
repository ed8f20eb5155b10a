#include "queue.h"

#include "cli/base/fail.h"
#include "inputs.h"

#include <math.h>
#include <string.h>

/* To go back further, the recording is opened again. */
enum { MOST_OVERLAP_SECONDS = 60 };

static mels_status advance(cli_queue *queue, mels_error *error) {
    return mels_cli_sorter_next(queue->sorter, &queue->ahead, &queue->has_ahead, error);
}

static int ahead_has_id(const cli_queue *queue, const char *id) {
    return queue->has_ahead && strcmp(queue->ahead.id, id) == 0;
}

static int ahead_is_rival(const cli_queue *queue, const cli_row *input) {
    return ahead_has_id(queue, input->id) && queue->ahead.rank == CLI_RANK_INPUT;
}

static int is_same_audio(const cli_row *a, const cli_row *b) {
    return mels_cli_same_segment(a->segment, b->segment) && mels_cli_same_source(a->source, b->source);
}

mels_status mels_cli_queue_start(cli_queue *queue, cli_sorter *sorter, mels_error *error) {
    queue->sorter = sorter;
    queue->repeats = 0;
    mels_cli_row_clear(&queue->previous);
    CLI_TRY(mels_cli_sorter_rewind(sorter, error));
    return advance(queue, error);
}

/* Inputs that share an id all fail: to pick one would leave it to chance which audio the name stands for. */
static mels_status next_input(cli_queue *queue, cli_task *task, mels_error *error) {
    cli_row *input = &task->input;
    mels_cli_row_copy(input, &queue->ahead);
    task->has_input = 1;
    CLI_TRY(advance(queue, error));
    for (; ahead_is_rival(queue, input) && is_same_audio(input, &queue->ahead); queue->repeats++)
        CLI_TRY(advance(queue, error));

    const int more = ahead_is_rival(queue, input);
    if (!input->failed && (more || strcmp(queue->previous.id, input->id) == 0))
        mels_cli_row_fail(input,
                          "%.400s: it would share the output \"%.100s\" with %.400s; rename one, give them ids in a "
                          "--list, or keep their folders with --root",
                          input->source, input->id, more ? queue->ahead.source : queue->previous.source);
    mels_cli_row_copy(&queue->previous, input);
    while (!more && ahead_has_id(queue, input->id)) {
        if (!task->has_record || (task->record.failed && !queue->ahead.failed))
            mels_cli_row_copy(&task->record, &queue->ahead);
        task->has_record = 1;
        CLI_TRY(advance(queue, error));
    }
    return MELS_OK;
}

/* The latest record of an id stands, and beside it the failures of other sources from the same manifest. So does the
 * latest that names an output, if a failure came after it, but only as the proof of who wrote that output. */
static int record_stands(cli_queue *queue) {
    cli_row *record = &queue->ahead;
    const cli_row *previous = &queue->previous;
    if (strcmp(record->id, previous->id) != 0) {
        queue->id_has_output = !record->failed;
        return 1;
    }
    if (record->failed)
        return record->rank == previous->rank && strcmp(record->source, previous->source) != 0;
    record->dropped = !queue->id_has_output;
    queue->id_has_output = 1;
    return record->dropped;
}

mels_status mels_cli_queue_next(cli_queue *queue, cli_task *task, mels_error *error) {
    task->has_input = task->has_record = 0;
    while (queue->has_ahead && !task->has_record) {
        if (queue->ahead.rank == CLI_RANK_INPUT)
            return next_input(queue, task, error);
        task->has_record = record_stands(queue);
        if (task->has_record) {
            mels_cli_row_copy(&task->record, &queue->ahead);
            mels_cli_row_copy(&queue->previous, &queue->ahead);
        }
        CLI_TRY(advance(queue, error));
    }
    return MELS_OK;
}

static double end_of(cli_segment segment) {
    return segment.duration < 0 ? CLI_MOST_SECONDS : segment.start + segment.duration;
}

mels_status mels_cli_queue_next_batch(cli_queue *queue, cli_task *task, cli_batch *batch, mels_error *error) {
    const cli_row *first = &task->input, *next = &queue->ahead;
    CLI_TRY(mels_cli_queue_next(queue, task, error));
    batch->overlap = 0;
    batch->queue.has_ahead = 0;
    if (!task->has_input || !*first->group || !queue->has_ahead || strcmp(next->group, first->group) != 0)
        return MELS_OK;
    if (!batch->rest)
        CLI_TRY(mels_cli_sorter_open(batch->temp_dir, &batch->rest, error));
    mels_cli_sorter_empty(batch->rest);
    for (double end = end_of(first->segment); queue->has_ahead && strcmp(next->group, first->group) == 0;) {
        if (next->rank == CLI_RANK_INPUT) {
            batch->overlap = fmax(batch->overlap, end - next->segment.start);
            end = fmax(end, end_of(next->segment));
        }
        CLI_TRY(mels_cli_sorter_add(batch->rest, next, error));
        CLI_TRY(advance(queue, error));
    }
    batch->overlap = fmin(batch->overlap, MOST_OVERLAP_SECONDS);
    return mels_cli_queue_start(&batch->queue, batch->rest, error);
}

void mels_cli_batch_close(cli_batch *batch) {
    mels_cli_sorter_close(batch->rest);
}
