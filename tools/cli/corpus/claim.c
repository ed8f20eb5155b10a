/* Before any work: whether the folder may be written to, and making room in it. A first pass makes the tasks, and only
 * looks. A second, if one is needed, removes what other settings made, so that the folder never holds a mixture. */
#include "extraction.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "shards.h"
#include "text/names.h"

#include <string.h>

typedef enum standing { SAME_SETTINGS, OTHER_SETTINGS, NO_SETTINGS, FOREIGN_SETTINGS } standing;

typedef struct claim {
    cli_extraction *run;
    cli_corpus *corpus; /* of that run */
    standing folder;
    cli_placer placer;
    cli_shard_owners own;
    int64_t outdated;   /* outputs of other settings */
    int64_t in_the_way; /* files to set aside */
    char doubt[MELS_MESSAGE_BYTES];
    cli_task task;
} claim;

static mels_status stop_at_any(void *user, const char *name, mels_error *error) {
    (void)user, (void)name, (void)error;
    return MELS_ERR_STATE;
}

/* Passes only what a run leaves if it has converted nothing, and is no longer at work. */
static mels_status stop_at_content(void *user, const char *name, mels_error *error) {
    const cli_folder *folder = user;
    cli_shard shard;
    struct stat file;
    if (mels_cli_is_shard_file(CLI_WORK_FOLDER, name, &shard))
        return strcmp(name, folder->work) != 0 && mels_cli_folder_is_locked(folder, name)
                   ? MELS_ERR_STATE
                   : mels_cli_folder_visit_work(folder, name, CLI_JOURNAL_PREFIX, stop_at_any, NULL, error);
    if (mels_cli_is_shard_file(CLI_ARCHIVE, name, &shard) || mels_cli_is_shard_file(CLI_INDEX, name, &shard))
        return fstatat(folder->fd, name, &file, 0) == 0 && !file.st_size ? MELS_OK : MELS_ERR_STATE;
    const int is_bookkeeping = mels_is_among(" . .. " CLI_SETTINGS_NAME " ", name, strlen(name)) ||
                               mels_cli_is_shard_file(CLI_MANIFEST, name, &shard);
    return is_bookkeeping ? MELS_OK : MELS_ERR_STATE;
}

static int holds_no_output(cli_folder *folder) {
    mels_error ignored = MELS_INIT(mels_error);
    return mels_cli_folder_visit(folder, stop_at_content, folder, &ignored) == MELS_OK;
}

static mels_status find_standing(claim *self, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    cli_settings stored = {0};
    mels_status status = mels_cli_settings_read(&corpus->folder, &stored, error);
    if (status == MELS_OK && stored.json)
        status = mels_cli_settings_compare(&corpus->folder, &stored, &corpus->settings, error);
    if (status == MELS_OK)
        self->folder = stored.json ? SAME_SETTINGS : NO_SETTINGS;
    else
        self->folder = stored.id ? OTHER_SETTINGS : FOREIGN_SETTINGS;
    mels_cli_settings_close(&stored);
    const int may_change =
        corpus->request->overwrite || (self->folder == OTHER_SETTINGS && holds_no_output(&corpus->folder));
    return status == MELS_ERR_CONFIG && may_change ? MELS_OK : status;
}

static int is_unclaimed(const claim *self) {
    return self->folder == NO_SETTINGS || self->folder == FOREIGN_SETTINGS;
}

/* Somebody else's file is never replaced. In a folder that no run has claimed, --overwrite moves it aside. */
static mels_status note_in_the_way(void *user, const char *name, mels_error *error) {
    claim *self = user;
    const cli_corpus *corpus = self->corpus;
    self->in_the_way++;
    if (is_unclaimed(self) && corpus->request->overwrite)
        return MELS_OK;
    return CLI_FAIL_USAGE(error, CLI_IN_THE_WAY ", %s", corpus->folder.path, name,
                          is_unclaimed(self) ? "choose another folder, or pass --overwrite to set it aside"
                                             : "or choose another folder");
}

static mels_status set_aside(void *user, const char *name, mels_error *error) {
    claim *self = user;
    return mels_cli_set_aside(&self->placer, name, error);
}

static mels_status for_foreign_shard_files(claim *self, cli_name_visitor *step, mels_error *error) {
    const cli_corpus *corpus = self->corpus;
    return mels_cli_visit_foreign(&corpus->folder, corpus->settings.format, &self->own, step, self, error);
}

static mels_status has_outdated_output(const claim *self, int *found, mels_error *error) {
    *found = self->task.has_record && self->task.record.settings != self->corpus->settings.id;
    return *found ? mels_cli_has_output(self->corpus, &self->task.record, found, error) : MELS_OK;
}

/* In an unclaimed folder, takes the step if a foreign file has the name of the task's output. In any other, such a file
 * costs that one input alone. */
static mels_status for_foreign_output(claim *self, cli_name_visitor *step, mels_error *error) {
    const cli_corpus *corpus = self->corpus;
    const cli_input *input = &self->task.input;
    char name[MELS_PATH_BYTES], path[2 * MELS_PATH_BYTES];
    int ours = 0;
    if (!is_unclaimed(self) || !self->task.has_input || *input->problem || corpus->settings.format == CLI_ARK)
        return MELS_OK;
    mels_format(name, sizeof name, "%s%s", input->id,
                mels_cli_store(mels_cli_store_kind_for(input, CLI_NPY))->extension);
    if (!mels_cli_folder_holds(&corpus->folder, name))
        return MELS_OK;
    mels_format(path, sizeof path, "%s/%s", corpus->folder.path, name);
    if (mels_cli_same_source(path, input->source))
        return CLI_FAIL_USAGE(error, "the output %s is also an input; choose another folder", path);
    if (self->task.has_record)
        CLI_TRY(mels_cli_has_output(corpus, &self->task.record, &ours, error));
    return ours ? MELS_OK : step(self, name, error);
}

/* ---- The first pass ---- */

static mels_status look_at_task(claim *self, mels_error *error) {
    const cli_task *task = &self->task;
    int outdated = 0;
    CLI_TRY(has_outdated_output(self, &outdated, error));
    self->outdated += outdated;
    if (outdated && task->has_input && !*self->doubt && mels_cli_is_missing(task->input.source))
        mels_format(self->doubt, sizeof self->doubt, "%.700s: it is missing, so its features could not be made again",
                    task->input.source);
    return for_foreign_output(self, note_in_the_way, error);
}

/* The next in the order of the ids. At the end, it has neither part. */
static mels_status join_task(claim *self, mels_error *error) {
    cli_inputs *inputs = &self->run->inputs;
    cli_history *history = &self->corpus->history;
    cli_task *task = &self->task;
    CLI_TRY(mels_cli_history_next(history, inputs->has_ahead ? inputs->ahead.id : NULL, &task->record,
                                  &task->has_record, error));
    task->has_input = !task->has_record && inputs->has_ahead;
    if (!task->has_input)
        return MELS_OK;
    CLI_TRY(mels_cli_inputs_next(inputs, &task->input, error));
    /* Of several inputs with one id, the last gets the record. */
    if (inputs->has_ahead && strcmp(inputs->ahead.id, task->input.id) == 0)
        return MELS_OK;
    return mels_cli_history_take(history, task->input.id, &task->record, &task->has_record, error);
}

static mels_status schedule_task(claim *self, mels_error *error) {
    const cli_task *task = &self->task;
    char record[sizeof task->record];
    const size_t bytes = task->has_record ? mels_cli_pack(mels_cli_record_packing, &task->record, record) : 0;
    return mels_cli_schedule_add(&self->run->tasks, task->has_input ? &task->input : NULL, (cli_payload){record, bytes},
                                 error);
}

static mels_status look(claim *self, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    int64_t total = 0;
    CLI_TRY(mels_cli_find_owners(&corpus->folder, corpus->folder.shard, &self->own, error));
    CLI_TRY(for_foreign_shard_files(self, note_in_the_way, error));
    CLI_TRY(mels_cli_corpus_load(corpus, error));
    for (;; total += self->task.has_input) {
        CLI_TRY(mels_cli_stopping() ? CLI_FAIL_STOPPED(error) : join_task(self, error));
        if (!self->task.has_input && !self->task.has_record)
            break;
        CLI_TRY(look_at_task(self, error));
        CLI_TRY(schedule_task(self, error));
    }
    mels_cli_progress_expect(&corpus->progress, total);
    mels_cli_progress_count_inputs(&corpus->progress, &self->run->inputs);
    /* Their memory and their temporary files are not needed again. */
    mels_cli_inputs_close(&self->run->inputs);
    mels_cli_history_close(&corpus->history);
    return MELS_OK;
}

/* ---- The second ---- */

static mels_status check_before_removing(const claim *self, mels_error *error) {
    const cli_corpus *corpus = self->corpus;
    const cli_inputs *inputs = &self->run->inputs;
    const char *doubt = *inputs->summary.doubt ? inputs->summary.doubt : self->doubt;
    if (self->outdated && is_unclaimed(self) && !corpus->request->overwrite)
        return CLI_FAIL_USAGE(error,
                              "%s has lost its settings.json, and holds features of other settings; choose another "
                              "folder, or pass --overwrite",
                              corpus->folder.path);
    if (inputs->is_usable && !inputs->any_usable && !*doubt)
        doubt = "none of the inputs can be read as audio";
    if (*doubt)
        return CLI_FAIL(error, MELS_ERR_FORMAT, "%.800s. Check the inputs; nothing in %.100s has been removed", doubt,
                        corpus->folder.path);
    return MELS_OK;
}

static mels_status clear_for_tasks(claim *self, mels_error *error) {
    cli_schedule *tasks = &self->run->tasks;
    const cli_record *record = &self->task.record;
    CLI_TRY(mels_cli_schedule_rewind(tasks, error));
    for (int outdated = 0; tasks->ahead.data;) {
        mels_cli_look_at_task(tasks, &self->task);
        CLI_TRY(mels_cli_stopping() ? CLI_FAIL_STOPPED(error) : has_outdated_output(self, &outdated, error));
        if (outdated)
            CLI_TRY(mels_cli_store(record->stored.kind)->remove(&self->placer, record, error));
        CLI_TRY(for_foreign_output(self, set_aside, error));
        CLI_TRY(mels_cli_schedule_step(tasks, error));
    }
    return MELS_OK;
}

static mels_status make_room(claim *self, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    const int takes_over = self->folder == OTHER_SETTINGS || self->folder == FOREIGN_SETTINGS;
    const int clears = takes_over || self->outdated || self->in_the_way;
    if (clears || corpus->request->prune)
        CLI_TRY(check_before_removing(self, error));
    if (clears) {
        CLI_TRY(clear_for_tasks(self, error));
        CLI_TRY(for_foreign_shard_files(self, set_aside, error));
        corpus->progress.tallies[CLI_REMOVED_AS_OUTDATED] = self->outdated;
    }
    CLI_TRY(mels_cli_remove_outdated_archive(corpus, corpus->folder.shard, error));
    if (corpus->folder.shard.count > 1)
        CLI_TRY(mels_cli_remove_outdated_archive(corpus, (cli_shard){0, 1}, error));
    if (self->folder == FOREIGN_SETTINGS)
        CLI_TRY(set_aside(self, CLI_SETTINGS_NAME, error));
    if (self->folder == OTHER_SETTINGS)
        return mels_cli_settings_replace(&corpus->folder, &corpus->settings, error);
    return self->folder == SAME_SETTINGS ? MELS_OK
                                         : mels_cli_settings_create(&corpus->folder, &corpus->settings, error);
}

mels_status mels_cli_claim(cli_extraction *run, mels_error *error) {
    claim self = {.run = run, .corpus = &run->corpus};
    CLI_TRY(find_standing(&self, error));
    CLI_TRY(look(&self, error));
    mels_cli_placer_open(&self.placer, &run->corpus.folder);
    const mels_status status = make_room(&self, error);
    mels_cli_placer_close(&self.placer);
    return status;
}
