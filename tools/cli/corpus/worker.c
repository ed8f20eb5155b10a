/* One job of a corpus: it finds the facts of each task, and carries out the verdict on them. */
#include "state.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "outputs.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

typedef struct worker {
    cli_corpus *corpus;
    cli_job_tools tools;
    cli_placer placer;
    cli_task task;
    cli_batch batch;
} worker;

/* ---- The facts ---- */

/* A record whose source is no longer there is taken for the same file, moved. A copy is the same file too. */
static int is_of_another_file(const cli_corpus *corpus, const cli_row *record, const cli_row *input) {
    char source[CLI_PATH_BYTES];
    mels_cli_ledger_locate(&corpus->ledger, input->source, source);
    return !mels_cli_same_source(record->source, source) && !mels_cli_is_missing(record->source) &&
           !mels_cli_same_content(record->source, input->source);
}

static int is_same_version(const cli_corpus *corpus, const cli_row *record, const cli_row *input) {
    return record->source_bytes == input->source_bytes && record->source_mtime_ns == input->source_mtime_ns &&
           mels_cli_same_segment(record->segment, input->segment) && record->is_tar == input->is_tar &&
           (!record->damaged || corpus->request->on_damage == MELS_DAMAGE_KEEP);
}

/* Notes the source's size and date before it is read, so that a change during the read shows next time. */
static void find_input_facts(const cli_corpus *corpus, cli_task *task, cli_facts *facts) {
    cli_row *input = &task->input;
    struct stat status = {0};
    facts->input = input->failed                       ? CLI_INPUT_BAD
                   : stat(input->source, &status) == 0 ? CLI_INPUT_THERE
                                                       : CLI_INPUT_MISSING;
    input->source_bytes = status.st_size;
    input->source_mtime_ns = mels_cli_mtime_ns(&status);
    facts->may_rebind = input->named || corpus->request->overwrite;
    if (facts->record != CLI_RECORD_CURRENT || input->failed)
        return;
    facts->redo = corpus->request->force || task->record.release < corpus->request->redo_before;
    if (is_of_another_file(corpus, &task->record, input))
        facts->record = CLI_RECORD_OF_ANOTHER;
    else if (!S_ISREG(status.st_mode) || !is_same_version(corpus, &task->record, input))
        facts->record = CLI_RECORD_STALE;
}

static mels_status find_facts(const cli_corpus *corpus, cli_task *task, cli_facts *facts, mels_error *error) {
    const cli_row *record = &task->record;
    *facts = (cli_facts){CLI_INPUT_NONE, CLI_RECORD_NONE, CLI_OUTPUT_NONE, 0, 0, 0};
    if (task->has_record && record->settings == corpus->settings.id) {
        if (record->failed)
            facts->record = CLI_RECORD_FAILURE;
        else if (!mels_cli_writer_of(record)->extension == !corpus->settings.writer->extension)
            facts->record = CLI_RECORD_CURRENT;
    }
    if (facts->record == CLI_RECORD_CURRENT)
        CLI_TRY(mels_cli_check_output(&corpus->folder, record, &facts->output, error));
    if (task->has_input)
        find_input_facts(corpus, task, facts);
    else
        facts->source_left =
            record->dropped || (corpus->recipe && mels_cli_has_left_the_corpus(&corpus->operands, record));
    return MELS_OK;
}

/* ---- Converting ---- */

static mels_status remove_output(worker *self, mels_error *error) {
    const cli_row *record = &self->task.record;
    return mels_cli_writer_of(record)->extension ? mels_cli_remove_output(&self->placer, record->output, error)
                                                 : MELS_OK;
}

/* A file that no row names, but that holds the very bytes which were just made, has only lost its row. */
static mels_status adopt(worker *self, const cli_row *row, mels_error *error) {
    const cli_folder *folder = &self->corpus->folder;
    char temp[CLI_PATH_BYTES];
    struct stat ours, theirs;
    int fds[2] = {-1, -1}, same = 0;
    mels_cli_format(temp, sizeof temp, "%s/%s", folder->work, self->tools.file);
    mels_status status = mels_cli_folder_read(folder, temp, &fds[0], &ours, error);
    if (status == MELS_OK)
        status = mels_cli_folder_read(folder, row->output, &fds[1], &theirs, error);
    if (status == MELS_OK && fds[0] >= 0 && fds[1] >= 0 && ours.st_size == theirs.st_size)
        status = mels_cli_compare_files(fds[0], fds[1], ours.st_size, row->output, &same, error);
    mels_cli_discard_fd(&fds[0]);
    mels_cli_discard_fd(&fds[1]);
    if (status == MELS_OK && !same)
        return CLI_FAIL(error, MELS_ERR_STATE,
                        "%s/%s is in the way, and nothing shows that melstream wrote it; move it, and run again",
                        folder->path, row->output);
    return status;
}

static mels_status write_own_file(worker *self, const cli_writer *writer, cli_record_fate fate, mels_error *error) {
    cli_row *row = &self->task.input;
    int taken = 0;
    mels_cli_format(row->output, sizeof row->output, "%s%s", row->id, writer->extension);
    mels_cli_format(self->tools.file, sizeof self->tools.file, "tmp-%zu", self->tools.index);
    CLI_TRY(mels_cli_folder_create(&self->corpus->folder, self->tools.file, &self->tools.fd, error));
    mels_status status = writer->write(&self->tools, row, error);
    if (status == MELS_OK)
        status = mels_cli_close_written(&self->tools.fd, row->output, error);
    mels_cli_discard_fd(&self->tools.fd);
    CLI_TRY(status);
    /* The old output goes first, since the new row could not vouch for it after a kill. */
    if (fate != CLI_FORGET)
        CLI_TRY(remove_output(self, error));
    CLI_TRY(mels_cli_prepare_place(&self->placer, row->output, &taken, error));
    if (taken)
        CLI_TRY(adopt(self, row, error));
    CLI_TRY(mels_cli_ledger_journal(&self->corpus->ledger, row, error));
    return taken ? MELS_OK : mels_cli_place(&self->placer, self->tools.file, row->output, error);
}

static mels_status write_output(worker *self, cli_record_fate fate, mels_error *error) {
    const cli_writer *writer = mels_cli_writer_for(self->corpus, &self->task.input);
    if (writer->extension)
        return write_own_file(self, writer, fate, error);
    CLI_TRY(writer->write(&self->tools, &self->task.input, error));
    return mels_cli_ledger_journal(&self->corpus->ledger, &self->task.input, error);
}

/* A bad input becomes a failed row; only what ends the run is returned. */
static mels_status convert(worker *self, cli_record_fate fate, mels_error *error) {
    cli_row *row = &self->task.input;
    row->release = self->corpus->release;
    const mels_status status = write_output(self, fate, error);
    if (status == MELS_OK || mels_cli_ends_the_run(status, error))
        return status;
    const int from_table =
        error->os_error == ENOENT && self->corpus->request->lists.count && strpbrk(row->source, ",;\t");
    mels_cli_row_fail_with(row, error, from_table ? " (a list's line holds a path, or an id, a space and a path)" : "");
    return MELS_OK;
}

/* ---- The verdict ---- */

static mels_status act(worker *self, cli_verdict verdict, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    cli_row *input = &self->task.input, *record = &self->task.record;
    input->settings = corpus->settings.id;
    switch (verdict.action) {
    case CLI_NO_ACTION:
        return MELS_OK;
    case CLI_SKIP:
        memcpy(record->source, input->source, strlen(input->source) + 1);
        record->fields = input->fields;
        mels_cli_progress_skipped(&corpus->progress);
        mels_cli_progress_count(&corpus->progress, CLI_SAMPLES_LEFT_OUT, record->left_out);
        return MELS_OK;
    case CLI_KEEP:
        mels_cli_row_fail(input, "%.800s: it can no longer be reached; its features from an earlier run are kept",
                          input->source);
        mels_cli_progress_done(&corpus->progress, input);
        return MELS_OK;
    case CLI_REFUSE:
        mels_cli_row_fail(input,
                          "%.400s: it would share the output \"%.100s\" with %.400s, of an earlier run; pass "
                          "--overwrite to replace that",
                          input->source, input->id, record->source);
        break;
    case CLI_CONVERT:
        CLI_TRY(convert(self, verdict.fate, error));
        mels_cli_progress_count(&corpus->progress, CLI_SAMPLES_LEFT_OUT, input->failed ? 0 : input->left_out);
        break;
    case CLI_REPORT:
        break;
    }
    mels_cli_progress_done(&corpus->progress, input);
    return verdict.fate == CLI_RENEW && input->failed ? MELS_OK : mels_cli_ledger_add(&corpus->ledger, input, error);
}

static mels_status carry(cli_corpus *corpus, cli_row *record, mels_error *error) {
    const int comes_back = record->dropped;
    record->dropped = 0;
    if (comes_back)
        CLI_TRY(mels_cli_ledger_journal(&corpus->ledger, record, error));
    if (!corpus->recipe)
        mels_cli_progress_done(&corpus->progress, record);
    if (!record->failed && record->release < corpus->release)
        mels_cli_progress_count(&corpus->progress, CLI_OF_EARLIER_RELEASE, 1);
    return mels_cli_ledger_add(&corpus->ledger, record, error);
}

/* A matrix just leaves the archive. */
static mels_status drop(cli_corpus *corpus, cli_row *record, mels_error *error) {
    record->dropped = 1;
    return mels_cli_writer_of(record)->extension ? mels_cli_ledger_add(&corpus->ledger, record, error) : MELS_OK;
}

/* Says why a row that was in the manifest is not in the new one. Gathering leaves a failed row in its place. */
static mels_status report_loss(worker *self, cli_facts facts, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    cli_row *failure = &self->task.input;
    const cli_row *record = &self->task.record;
    if (corpus->recipe) {
        mels_cli_progress_count(&corpus->progress, facts.output == CLI_OUTPUT_WHOLE ? CLI_DROPPED : CLI_LOST, 1);
        return MELS_OK;
    }
    mels_cli_row_copy(failure, record);
    mels_cli_row_fail(failure, "%.400s: %.400s %s; run extract again", record->source, record->output,
                      facts.output == CLI_OUTPUT_NONE ? "is missing" : "has changed since it was written");
    mels_cli_progress_done(&corpus->progress, failure);
    return mels_cli_ledger_add(&corpus->ledger, failure, error);
}

static mels_status settle_record(worker *self, cli_facts facts, cli_verdict verdict, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    cli_row *record = &self->task.record;
    const int was_listed = facts.record >= CLI_RECORD_CURRENT && !record->dropped;
    if (verdict.action == CLI_CONVERT && !self->task.input.failed)
        return MELS_OK;
    if (verdict.fate == CLI_CARRY || verdict.fate == CLI_RENEW)
        return carry(corpus, record, error);
    if (verdict.fate == CLI_REMOVE) { /* stale features must not pass for those of the audio as it is now */
        mels_cli_progress_count(&corpus->progress, facts.output == CLI_OUTPUT_WHOLE ? CLI_REMOVED_AS_STALE : CLI_LOST,
                                1);
        return remove_output(self, error);
    }
    if (was_listed && verdict.action != CLI_CONVERT)
        CLI_TRY(report_loss(self, facts, error));
    return verdict.fate == CLI_DROP ? drop(corpus, record, error) : MELS_OK;
}

static mels_status take_task(worker *self, mels_error *error) {
    cli_facts facts;
    CLI_TRY(find_facts(self->corpus, &self->task, &facts, error));
    const cli_verdict verdict = mels_cli_decide(facts);
    assert(verdict.fate == CLI_FORGET || self->task.has_record);
    CLI_TRY(act(self, verdict, error));
    return settle_record(self, facts, verdict, error);
}

/* ---- The job ---- */

static mels_status postpone_task(cli_corpus *corpus, cli_task *task, mels_error *error) {
    if (!task->has_record || task->record.settings != corpus->settings.id)
        return MELS_OK;
    task->record.unchecked = !task->record.failed;
    return mels_cli_ledger_add(&corpus->ledger, &task->record, error);
}

mels_status mels_cli_corpus_postpone(cli_corpus *corpus, cli_queue *queue, mels_error *error) {
    cli_task task;
    do {
        CLI_TRY(mels_cli_queue_next(queue, &task, error));
        CLI_TRY(postpone_task(corpus, &task, error));
    } while (task.has_input || task.has_record);
    return MELS_OK;
}

static mels_status take_batch(worker *self, mels_error *error) {
    cli_task *task = &self->task;
    self->tools.extractor.overlap = self->batch.overlap;
    while (task->has_input || task->has_record) {
        const mels_status status = mels_cli_stopping() ? MELS_ERR_CANCELLED : take_task(self, error);
        CLI_TRY(status == MELS_ERR_CANCELLED ? postpone_task(self->corpus, task, error) : status);
        CLI_TRY(mels_cli_queue_next(&self->batch.queue, task, error));
    }
    return MELS_OK;
}

static mels_status take_batches(worker *self, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    while (!mels_cli_stopping()) {
        pthread_mutex_lock(&corpus->queue_lock);
        const mels_status status = mels_cli_queue_next_batch(&corpus->queue, &self->task, &self->batch, error);
        pthread_mutex_unlock(&corpus->queue_lock);
        if (status != MELS_OK || (!self->task.has_input && !self->task.has_record))
            return status;
        CLI_TRY(take_batch(self, error));
    }
    return CLI_FAIL_STOPPED(error);
}

static mels_status work(worker *self, mels_error *error) {
    cli_job_tools *tools = &self->tools;
    if (self->corpus->recipe) {
        CLI_TRY(mels_cli_extractor_open(&tools->extractor, self->corpus->recipe, &self->corpus->progress, error));
        CLI_TRY(mels_cli_array_open(&tools->array, self->corpus->recipe, error));
    }
    CLI_TRY(take_batches(self, error));
    return tools->fd >= 0 ? mels_cli_close_written(&tools->fd, "a part of the archive", error) : MELS_OK;
}

mels_status mels_cli_corpus_work(void *corpus, size_t index, mels_error *error) {
    worker self = {.corpus = corpus};
    self.tools = (cli_job_tools){.folder = &self.corpus->folder, .index = index, .fd = -1};
    self.batch.temp_dir = self.corpus->request->temp_dir;
    mels_cli_placer_open(&self.placer, &self.corpus->folder);
    const mels_status status = work(&self, error);
    mels_cli_discard_fd(&self.tools.fd);
    mels_cli_batch_close(&self.batch);
    mels_cli_placer_close(&self.placer);
    mels_cli_array_close(&self.tools.array);
    mels_cli_extractor_close(&self.tools.extractor);
    return status;
}
