/* What becomes of each task of a corpus: skipped, converted, failed, or carried over. */
#include "corpus.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/inputs/inputs.h"
#include "cli/run/array.h"
#include "outputs.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct worker {
    cli_corpus *corpus;
    cli_converter converter;
    cli_array array;
    cli_placer placer;
    char file[CLI_NAME_BYTES]; /* in the work folder: the .npy being written, or this thread's part of the archive */
    int part;
    int64_t part_bytes;
    cli_task task;
} worker;

/* ---- Converting ---- */

static mels_status write_array(worker *self, int fd, int64_t offset, cli_row *row, mels_error *error) {
    char name[CLI_PATH_BYTES];
    cli_outcome outcome;
    mels_cli_format(name, sizeof name, "%s/%s", self->corpus->folder.path, row->output);
    const cli_sink sink = mels_cli_array_begin(&self->array, fd, offset, name);
    CLI_TRY(mels_cli_convert(&self->converter, row->source, &sink, &outcome, error));
    CLI_TRY(mels_cli_array_end(&self->array, &outcome, error));
    row->frames = outcome.frames;
    row->real_frames = outcome.real_frames;
    row->seconds = outcome.seconds;
    row->damaged = (outcome.warnings & MELS_WARN_DAMAGED) != 0;
    row->bytes = mels_cli_array_bytes(&self->array);
    row->checksum = mels_cli_array_checksum(&self->array);
    mels_cli_format(row->note, sizeof row->note, "%s", outcome.warning);
    return MELS_OK;
}

static mels_status write_npy(worker *self, cli_row *row, mels_error *error) {
    int fd = -1;
    mels_cli_format(row->output, sizeof row->output, "%s.npy", row->id);
    CLI_TRY(mels_cli_folder_create(&self->corpus->folder, self->file, &fd, error));
    mels_status status = write_array(self, fd, 0, row, error);
    if (status == MELS_OK)
        status = mels_cli_close_written(&fd, row->output, error);
    mels_cli_discard_fd(&fd);
    return status == MELS_OK ? mels_cli_place(&self->placer, self->file, row->output, error) : status;
}

static mels_status write_matrix(worker *self, cli_row *row, mels_error *error) {
    const cli_folder *folder = &self->corpus->folder;
    mels_cli_format(row->output, sizeof row->output, "%s/%s", folder->work, self->file);
    if (self->part < 0)
        CLI_TRY(mels_cli_folder_create(folder, self->file, &self->part, error));
    row->offset = self->part_bytes;
    const mels_status status = write_array(self, self->part, row->offset, row, error);
    if (status == MELS_OK)
        self->part_bytes += row->bytes;
    else if (ftruncate(self->part, self->part_bytes) != 0 && !mels_cli_disk_full(error))
        return CLI_FAIL_OS(error, errno, "cannot write %s/%s", folder->path, row->output);
    return status;
}

/* A bad input becomes a failed row; only what ends the run is returned. */
static mels_status convert(worker *self, cli_row *row, mels_error *error) {
    const mels_status status =
        self->corpus->settings.is_ark ? write_matrix(self, row, error) : write_npy(self, row, error);
    if (status == MELS_OK || mels_cli_ends_the_run(status, error))
        return status;
    const int names_source = strstr(error->message, row->source) || mels_cli_starts_with(error->message, "...");
    const int from_table =
        error->os_error == ENOENT && self->corpus->request->list_count && strpbrk(row->source, ",;\t");
    mels_cli_row_fail(row, "%.400s%s%s%s", names_source ? "" : row->source, names_source ? "" : ": ", error->message,
                      from_table ? " (a list's line holds a path, or an id, a space and a path)" : "");
    return MELS_OK;
}

/* ---- Deciding ---- */

typedef enum source_kind { SOURCE_FILE, SOURCE_MISSING, SOURCE_OTHER } source_kind;

/* Notes the source's size and date before it is read, so that a change during the read shows next time. */
static source_kind stamp(cli_row *input) {
    struct stat status;
    if (stat(input->source, &status) != 0)
        return SOURCE_MISSING;
    input->source_bytes = status.st_size;
    input->source_mtime_ns = mels_cli_mtime_ns(&status);
    return S_ISREG(status.st_mode) ? SOURCE_FILE : SOURCE_OTHER;
}

static int is_same_version(const cli_corpus *corpus, const cli_row *record, const cli_row *input) {
    return record->source_bytes == input->source_bytes && record->source_mtime_ns == input->source_mtime_ns &&
           (!record->damaged || corpus->request->on_damage == MELS_DAMAGE_KEEP);
}

static int is_missing(const char *path) {
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

/* A record whose source is no longer there is taken for the same file, moved. A copy is the same file too. */
static int is_of_another_file(const cli_corpus *corpus, const cli_row *record, const cli_row *input) {
    char source[CLI_PATH_BYTES];
    mels_cli_ledger_locate(&corpus->ledger, input->source, source);
    return !mels_cli_same_source(record->source, source) && !is_missing(record->source) &&
           !mels_cli_same_content(record->source, input->source);
}

static int is_usable(const cli_corpus *corpus, const cli_row *record) {
    return !record->failed && record->settings == corpus->settings.id &&
           (record->offset >= 0) == corpus->settings.is_ark;
}

/* The operand that would have found `source`, were it still there; or NULL. */
static const char *operand_for(const cli_corpus *corpus, const char *source) {
    const cli_request *request = corpus->request;
    for (size_t i = 0; i < request->input_count; i++) {
        char operand[CLI_PATH_BYTES];
        mels_cli_ledger_locate(&corpus->ledger, request->inputs[i], operand);
        const size_t length = strlen(operand);
        if (length && mels_cli_starts_with(source, operand) &&
            (!source[length] || source[length] == '/' || operand[length - 1] == '/'))
            return request->inputs[i];
    }
    return NULL;
}

/* A whole folder that is missing is more likely mistyped or unmounted than meant to be forgotten. */
static int has_left_the_corpus(const cli_corpus *corpus, const cli_row *record) {
    const int missing = is_missing(record->source);
    if (record->failed)
        return missing || operand_for(corpus, record->source);
    const char *operand = missing ? operand_for(corpus, record->source) : NULL;
    return operand && !is_missing(operand);
}

/* A record that none of this run's inputs replaces. It stays, since a folder may be filled by several runs. */
static mels_status carry_over(cli_corpus *corpus, cli_row *record, mels_error *error) {
    const int gathering = !corpus->recipe;
    if (record->settings != corpus->settings.id || (!gathering && has_left_the_corpus(corpus, record)))
        return MELS_OK;
    const mels_status status =
        is_usable(corpus, record) ? mels_cli_check_output(&corpus->folder, record, error) : MELS_OK;
    if (status != MELS_OK && status != MELS_ERR_DAMAGED)
        return status;
    if (status == MELS_ERR_DAMAGED && gathering)
        mels_cli_row_fail(record, "%.400s: %.400s; run extract again", record->source, error->message);
    else if (status == MELS_ERR_DAMAGED || !(record->failed || is_usable(corpus, record)))
        return MELS_OK;
    if (gathering)
        mels_cli_progress_done(&corpus->progress, record);
    return mels_cli_ledger_add(&corpus->ledger, record, 0, error);
}

static mels_status skip(cli_corpus *corpus, cli_task *task, mels_error *error) {
    memcpy(task->record.source, task->input.source, strlen(task->input.source) + 1);
    mels_cli_progress_skipped(&corpus->progress);
    return mels_cli_ledger_add(&corpus->ledger, &task->record, 0, error);
}

/* The audio is out of reach, so its features may be all that is left of it. They and their row stay. */
static mels_status keep_orphan(cli_corpus *corpus, cli_task *task, mels_error *error) {
    mels_cli_row_fail(&task->input, "%.800s: it can no longer be reached; its features from an earlier run are kept",
                      task->input.source);
    mels_cli_progress_done(&corpus->progress, &task->input);
    return mels_cli_ledger_add(&corpus->ledger, &task->record, 0, error);
}

static mels_status take_input(worker *self, cli_task *task, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    cli_row *input = &task->input, *record = &task->record;
    const source_kind kind = input->failed ? SOURCE_OTHER : stamp(input);
    const int recorded = !input->failed && task->has_record && is_usable(corpus, record);
    const int other = recorded && is_of_another_file(corpus, record, input);
    const int stale = kind != SOURCE_FILE || other || (recorded && !is_same_version(corpus, record, input));
    if (recorded && (!stale || (kind == SOURCE_MISSING && !other))) {
        const mels_status status = mels_cli_check_output(&corpus->folder, record, error);
        if (status == MELS_OK)
            return stale ? keep_orphan(corpus, task, error) : skip(corpus, task, error);
        if (status == MELS_ERR_CANCELLED)
            return status;
    }

    input->settings = corpus->settings.id;
    if (other && !input->named && !corpus->request->overwrite) {
        mels_cli_row_fail(input,
                          "%.400s: it would share the output \"%.100s\" with %.400s, of an earlier run; pass "
                          "--overwrite to replace that",
                          input->source, input->id, record->source);
        CLI_TRY(carry_over(corpus, record, error));
    } else if (!input->failed) {
        CLI_TRY(convert(self, input, error));
        /* Features that are stale or torn must not outlive their row. */
        if (input->failed && recorded && !corpus->settings.is_ark)
            CLI_TRY(mels_cli_remove_output(&self->placer, record->output, error));
    }
    mels_cli_progress_done(&corpus->progress, input);
    return mels_cli_ledger_add(&corpus->ledger, input, 1, error);
}

mels_status mels_cli_corpus_postpone(cli_corpus *corpus, cli_task *task, mels_error *error) {
    if (!task->has_record || task->record.settings != corpus->settings.id)
        return MELS_OK;
    task->record.unchecked = !task->record.failed;
    return mels_cli_ledger_add(&corpus->ledger, &task->record, 0, error);
}

static mels_status take_tasks(worker *self, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    cli_task *task = &self->task;
    while (!mels_cli_stopping()) {
        pthread_mutex_lock(&corpus->queue_lock);
        mels_status status = mels_cli_queue_next(&corpus->queue, task, error);
        pthread_mutex_unlock(&corpus->queue_lock);
        if (status != MELS_OK || (!task->has_input && !task->has_record))
            return status;
        status = task->has_input ? take_input(self, task, error) : carry_over(corpus, &task->record, error);
        CLI_TRY(status == MELS_ERR_CANCELLED ? mels_cli_corpus_postpone(corpus, task, error) : status);
    }
    return CLI_FAIL_STOPPED(error);
}

static mels_status work(worker *self, size_t index, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    if (corpus->settings.is_ark)
        mels_cli_format(self->file, sizeof self->file, "part-%s-%zu.ark", corpus->folder.run, index);
    else
        mels_cli_format(self->file, sizeof self->file, "tmp-%zu", index);
    if (corpus->recipe) {
        CLI_TRY(mels_cli_converter_open(&self->converter, corpus->recipe, corpus->engine, index, error));
        CLI_TRY(mels_cli_array_open(&self->array, corpus->recipe, error));
    }
    CLI_TRY(take_tasks(self, error));
    return self->part >= 0 ? mels_cli_close_written(&self->part, "a part of the archive", error) : MELS_OK;
}

mels_status mels_cli_corpus_work(void *corpus, size_t index, mels_error *error) {
    worker self = {.corpus = corpus, .part = -1};
    mels_cli_placer_open(&self.placer, &self.corpus->folder);
    const mels_status status = work(&self, index, error);
    mels_cli_discard_fd(&self.part);
    mels_cli_placer_close(&self.placer);
    mels_cli_array_close(&self.array);
    mels_cli_converter_close(&self.converter);
    return status;
}
