/* One job of melstream extract: it finds the facts of each task, and carries out the verdict on them. */
#include "extraction.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"

#include <assert.h>
#include <errno.h>

typedef struct worker {
    cli_extraction *run;
    cli_corpus *corpus; /* of that run */
    cli_job_tools tools;
    cli_schedule batch;
    cli_task task;
    cli_record made; /* of the task's input */

    /* The last source of a record that was compared with the input's. A batch has one recording, and so one answer. */
    char compared[MELS_PATH_BYTES];
    int is_another_file;
} worker;

/* ---- The facts ---- */

/* A record whose source is no longer there is taken for the same file, moved. A copy is the same file too. */
static int is_of_another_file(worker *self) {
    const char *recorded = self->task.record.source, *given = self->task.input.source;
    char source[MELS_PATH_BYTES];
    if (strcmp(self->compared, recorded) != 0 || !*recorded) {
        mels_cli_ledger_locate(&self->corpus->ledger, given, source);
        mels_copy(self->compared, sizeof self->compared, recorded);
        self->is_another_file = !mels_cli_same_source(recorded, source) && !mels_cli_is_missing(recorded) &&
                                !mels_cli_same_content(recorded, given);
    }
    return self->is_another_file;
}

static int is_same_version(const cli_request *request, const cli_record *record, const cli_record *made) {
    return record->source_bytes == made->source_bytes && record->source_mtime_ns == made->source_mtime_ns &&
           mels_cli_same_part(record->part, made->part) && record->stored.kind == made->stored.kind &&
           (!record->result.damaged || request->on_damage == MELS_DAMAGE_KEEP);
}

static void name_reading_flags(const cli_request *request, mels_text text) {
    mels_text_format(&text, "%s", request->on_damage == MELS_DAMAGE_KEEP ? CLI_KEEP_FLAG : "");
    if (request->max_seconds)
        mels_text_format(&text, "%s--max-seconds %.15g", text.length ? " " : "", request->max_seconds);
    if (!request->ffmpeg)
        mels_text_format(&text, "%s--no-ffmpeg", text.length ? " " : "");
}

/* Notes the source's size and date before it is read, so that a change during the read shows next time. */
static void start_record(worker *self, const struct stat *source) {
    const cli_input *input = &self->task.input;
    cli_record *made = &self->made;
    mels_cli_record_clear(made);
    made->part = input->part;
    made->fields = input->fields;
    made->rows_left_out = input->rows_left_out;
    made->source_bytes = source->st_size;
    made->source_mtime_ns = mels_cli_mtime_ns(source);
    made->release = self->corpus->release;
    made->settings = self->corpus->settings.id;
    made->stored.kind = mels_cli_store_kind_for(input, self->corpus->settings.format);
    mels_copy(made->id, sizeof made->id, input->id);
    mels_copy(made->source, sizeof made->source, input->source);
    if (made->stored.kind == CLI_STORE_TAR)
        name_reading_flags(self->corpus->request, MELS_TEXT(made->read_with));
}

static void find_input_facts(worker *self, cli_facts *facts) {
    const cli_request *request = self->corpus->request;
    const cli_input *input = &self->task.input;
    const cli_record *record = &self->task.record;
    struct stat status = {0};
    const int is_there = stat(input->source, &status) == 0;
    const int is_bad = *input->problem && (is_there || !(input->flags & MELS_ITEM_UNREACHABLE));
    facts->input = is_bad ? CLI_INPUT_BAD : is_there ? CLI_INPUT_THERE : CLI_INPUT_MISSING;
    facts->may_rebind = input->flags & MELS_ITEM_NAMED || request->overwrite;
    start_record(self, &status);
    if (facts->record != CLI_RECORD_CURRENT || is_bad)
        return;
    facts->redo = request->force || record->release < request->redo_before ||
                  (record->result.left_out && strcmp(record->read_with, self->made.read_with) != 0);
    if (is_of_another_file(self))
        facts->record = CLI_RECORD_OF_ANOTHER;
    else if (!S_ISREG(status.st_mode) || !is_same_version(request, record, &self->made))
        facts->record = CLI_RECORD_STALE;
}

static mels_status find_facts(worker *self, cli_facts *facts, mels_error *error) {
    const cli_task *task = &self->task;
    CLI_TRY(mels_cli_find_record_facts(self->corpus, task->has_record ? &task->record : NULL, facts, error));
    facts->prunes = self->corpus->request->prune != 0;
    if (task->has_input)
        find_input_facts(self, facts);
    else
        facts->source_left = task->record.dropped || mels_cli_has_left_the_corpus(&self->run->operands, &task->record);
    return MELS_OK;
}

/* ---- The input ---- */

static mels_status remove_old_output(worker *self, mels_error *error) {
    const cli_record *record = &self->task.record;
    return mels_cli_store(record->stored.kind)->remove(&self->tools.placer, record, error);
}

static mels_status write_output(worker *self, cli_record_fate fate, mels_error *error) {
    cli_record *made = &self->made;
    const cli_store *store = mels_cli_store(made->stored.kind);
    CLI_TRY(store->write(&self->tools, made, error));
    if (!made->result.left_out)
        *made->read_with = '\0';
    /* The old output goes first, since the new record could not vouch for it after a kill. */
    if (fate != CLI_FORGET)
        CLI_TRY(remove_old_output(self, error));
    return store->commit(&self->tools, made, error);
}

/* A bad input becomes a failure in the manifest; only what ends the run is returned. */
static mels_status convert(worker *self, cli_record_fate fate, mels_error *error) {
    const cli_input *input = &self->task.input;
    const mels_status status = write_output(self, fate, error);
    if (status == MELS_OK || mels_cli_ends_the_run(status, error))
        return status;
    const int is_of_table =
        error->os_error == ENOENT && self->corpus->request->lists.count && strpbrk(input->source, ",;\t");
    mels_cli_result_fail_with(&self->made.result, input, error,
                              is_of_table ? " (a list's line holds a path, or an id, a space and a path)" : "");
    return MELS_OK;
}

static mels_status act(worker *self, cli_verdict verdict, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    const cli_input *input = &self->task.input;
    cli_record *record = &self->task.record;
    cli_result *result = &self->made.result;
    if (verdict.action == CLI_SKIP) {
        mels_copy(record->source, sizeof record->source, input->source);
        record->fields = input->fields;
        record->rows_left_out = input->rows_left_out;
        mels_cli_progress_skipped(&corpus->progress);
        mels_cli_progress_count(&corpus->progress, CLI_SAMPLES_LEFT_OUT, record->result.left_out);
        return MELS_OK;
    }
    if (verdict.action == CLI_KEEP)
        mels_cli_result_fail(result, "%.800s: it can no longer be reached; its features from an earlier run are kept",
                             input->source);
    else if (verdict.action == CLI_REFUSE)
        mels_cli_result_fail(result,
                             "%.400s: it would share the output \"%.100s\" with %.400s, of an earlier run; pass "
                             "--overwrite to replace that",
                             input->source, input->id, record->source);
    else if (*input->problem)
        mels_cli_result_fail(result, "%s", input->problem);
    else
        CLI_TRY(convert(self, verdict.fate, error));
    mels_cli_progress_count(&corpus->progress, CLI_SAMPLES_LEFT_OUT, result->left_out);
    mels_cli_progress_done(&corpus->progress, input->source, result);
    const int old_record_stands = verdict.action == CLI_KEEP || (verdict.fate == CLI_RENEW && result->failed);
    return old_record_stands ? MELS_OK : mels_cli_ledger_add(&corpus->ledger, &self->made, error);
}

/* ---- The old record ---- */

/* One shard cannot take a record out of the manifests that others wrote, so it leaves a later one that hides it. */
static mels_status hide(cli_corpus *corpus, cli_record *record, mels_error *error) {
    if (corpus->folder.shard.count == 1 || record->settings != corpus->settings.id)
        return MELS_OK;
    mels_cli_result_fail(&record->result, "it has left the corpus");
    record->dropped = 1;
    record->fields = (cli_fields_place){0};
    return mels_cli_ledger_add(&corpus->ledger, record, error);
}

/* Why an output that was in the manifest is not in the new one. */
static cli_tally cause_of_loss(cli_facts facts, cli_verdict verdict) {
    if (facts.output != CLI_OUTPUT_WHOLE)
        return CLI_LOST;
    if (verdict.fate == CLI_REMOVE)
        return facts.input == CLI_INPUT_NONE ? CLI_PRUNED : CLI_REMOVED_AS_STALE;
    return CLI_DROPPED;
}

static mels_status settle_record(worker *self, cli_facts facts, cli_verdict verdict, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    cli_record *record = &self->task.record;
    const int has_input = self->task.has_input, was_listed = facts.record >= CLI_RECORD_CURRENT && !record->dropped;
    if (verdict.action == CLI_CONVERT && !self->made.result.failed)
        return MELS_OK;
    if (verdict.fate == CLI_CARRY || verdict.fate == CLI_RENEW) {
        mels_cli_progress_count(&corpus->progress, CLI_NOT_GIVEN, !has_input && !record->result.failed);
        return mels_cli_carry(corpus, record, error);
    }
    if (verdict.fate == CLI_REMOVE || (was_listed && verdict.action != CLI_CONVERT))
        mels_cli_progress_count(&corpus->progress, cause_of_loss(facts, verdict), 1);
    if (verdict.fate == CLI_REMOVE) /* stale features must not pass for those of the audio as it is now */
        CLI_TRY(remove_old_output(self, error));
    if (verdict.fate == CLI_DROP)
        CLI_TRY(mels_cli_drop(corpus, record, error));
    const int is_remembered = verdict.fate == CLI_DROP && corpus->settings.format == CLI_NPY;
    return has_input || is_remembered ? MELS_OK : hide(corpus, record, error);
}

/* ---- The job ---- */

static mels_status take_task(worker *self, mels_error *error) {
    cli_facts facts;
    mels_cli_look_at_task(&self->batch, &self->task);
    CLI_TRY(find_facts(self, &facts, error));
    const cli_verdict verdict = mels_cli_decide(facts);
    assert(verdict.fate == CLI_FORGET || self->task.has_record);
    if (self->task.has_record && verdict.fate == CLI_FORGET)
        CLI_TRY(mels_cli_forget(self->corpus, &self->task.record, error));
    if (self->task.has_input)
        CLI_TRY(act(self, verdict, error));
    return self->task.has_record ? settle_record(self, facts, verdict, error) : MELS_OK;
}

mels_status mels_cli_postpone(cli_corpus *corpus, cli_schedule *tasks, mels_error *error) {
    cli_task task;
    while (tasks->ahead.data) {
        mels_cli_look_at_task(tasks, &task);
        if (task.has_record && task.record.settings == corpus->settings.id) {
            task.record.unchecked = !task.record.result.failed;
            CLI_TRY(mels_cli_ledger_add(&corpus->ledger, &task.record, error));
        }
        CLI_TRY(mels_cli_schedule_step(tasks, error));
    }
    return MELS_OK;
}

static mels_status take_batch(worker *self, mels_error *error) {
    self->tools.extractor.overlap = self->batch.overlap;
    *self->compared = '\0';
    while (self->batch.ahead.data) {
        const mels_status status = mels_cli_stopping() ? MELS_ERR_CANCELLED : take_task(self, error);
        if (status == MELS_ERR_CANCELLED)
            return mels_cli_postpone(self->corpus, &self->batch, error);
        CLI_TRY(status);
        CLI_TRY(mels_cli_schedule_step(&self->batch, error));
    }
    return MELS_OK;
}

static mels_status take_batches(worker *self, mels_error *error) {
    while (!mels_cli_stopping()) {
        pthread_mutex_lock(&self->corpus->lock);
        const mels_status status = mels_cli_schedule_take_batch(&self->run->tasks, &self->batch, error);
        pthread_mutex_unlock(&self->corpus->lock);
        if (status != MELS_OK || !self->batch.ahead.data)
            return status;
        CLI_TRY(take_batch(self, error));
    }
    return CLI_FAIL_STOPPED(error);
}

static mels_status work(worker *self, mels_error *error) {
    cli_job_tools *tools = &self->tools;
    CLI_TRY(mels_cli_extractor_open(&tools->extractor, self->run->recipe, &self->corpus->progress, error));
    CLI_TRY(mels_cli_array_open(&tools->array, self->run->recipe, error));
    CLI_TRY(take_batches(self, error));
    return tools->fd >= 0 ? mels_cli_close_written(&tools->fd, "a part of the archive", error) : MELS_OK;
}

mels_status mels_cli_extraction_work(void *run, size_t index, mels_error *error) {
    worker self = {.run = run, .corpus = &((cli_extraction *)run)->corpus};
    self.tools = (cli_job_tools){.ledger = &self.corpus->ledger, .index = index, .fd = -1};
    self.batch.temp_dir = self.corpus->request->temp_dir;
    mels_cli_placer_open(&self.tools.placer, &self.corpus->folder);
    const mels_status status = work(&self, error);
    mels_cli_discard_fd(&self.tools.fd);
    mels_cli_schedule_close(&self.batch);
    mels_cli_placer_close(&self.tools.placer);
    mels_cli_array_close(&self.tools.array);
    mels_cli_extractor_close(&self.tools.extractor);
    return status;
}
