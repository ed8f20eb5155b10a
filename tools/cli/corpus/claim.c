/* Before any work: whether the folder may be written to, and making room in it. A first pass over the tasks only looks.
 * A second, if one is needed, removes what other settings made, so that the folder never holds a mixture. */
#include "state.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "outputs.h"
#include "shards.h"

#include <string.h>

typedef enum standing { SAME_SETTINGS, OTHER_SETTINGS, NO_SETTINGS, FOREIGN_SETTINGS } standing;

typedef struct claim {
    cli_corpus *corpus;
    standing folder;
    cli_placer placer;
    cli_shard_owners own;
    int64_t outdated;   /* outputs of other settings */
    int64_t in_the_way; /* files to set aside */
    char doubt[MELS_MESSAGE_BYTES];
    cli_task task;
} claim;

static mels_status find_standing(claim *self, mels_error *error) {
    const cli_corpus *corpus = self->corpus;
    cli_settings stored = {0};
    mels_status status = mels_cli_settings_read(&corpus->folder, &stored, error);
    if (status == MELS_OK && stored.json)
        status = mels_cli_settings_compare(&corpus->folder, &stored, &corpus->settings, error);
    if (status == MELS_OK)
        self->folder = stored.json ? SAME_SETTINGS : NO_SETTINGS;
    else
        self->folder = stored.id ? OTHER_SETTINGS : FOREIGN_SETTINGS;
    mels_cli_settings_close(&stored);
    return status == MELS_ERR_CONFIG && corpus->request->overwrite ? MELS_OK : status;
}

static int is_unclaimed(const claim *self) {
    return self->folder == NO_SETTINGS || self->folder == FOREIGN_SETTINGS;
}

/* Somebody else's file is never replaced. In a folder that no run has claimed, --overwrite moves it aside. */
static mels_status note_in_the_way(claim *self, const char *name, mels_error *error) {
    const cli_corpus *corpus = self->corpus;
    self->in_the_way++;
    if (is_unclaimed(self) && corpus->request->overwrite)
        return MELS_OK;
    return CLI_FAIL_USAGE(
        error, "%s/%s is in the way, and nothing shows that melstream wrote it; move it, %s", corpus->folder.path, name,
        is_unclaimed(self) ? "choose another folder, or pass --overwrite to set it aside" : "or choose another folder");
}

static mels_status set_aside(claim *self, const char *name, mels_error *error) {
    return mels_cli_set_aside(&self->placer, name, error);
}

typedef mels_status file_step(claim *self, const char *name, mels_error *error);

/* Takes the step for each foreign file under a name that this run will publish. */
static mels_status for_foreign_shard_files(claim *self, file_step *step, mels_error *error) {
    const cli_shard_file last = self->corpus->settings.writer->extension ? CLI_MANIFEST : CLI_INDEX;
    for (cli_shard_file file = CLI_MANIFEST; file <= last; file++) {
        char name[CLI_NAME_BYTES];
        mels_cli_name_shard_file(file, self->corpus->folder.shard, name);
        if (self->own.of[file] == CLI_FOREIGN)
            CLI_TRY(step(self, name, error));
    }
    return MELS_OK;
}

/* Whether the task's record names a file that is there, and is ours. */
static mels_status has_output(const claim *self, int *found, mels_error *error) {
    cli_output_state state = CLI_OUTPUT_NONE;
    if (self->task.has_record && !self->task.record.failed)
        CLI_TRY(mels_cli_identify_output(&self->corpus->folder, &self->task.record, &state, error));
    *found = state == CLI_OUTPUT_WHOLE || state == CLI_OUTPUT_DAMAGED;
    return MELS_OK;
}

static mels_status has_outdated_output(const claim *self, int *found, mels_error *error) {
    *found = self->task.has_record && self->task.record.settings != self->corpus->settings.id;
    return *found ? has_output(self, found, error) : MELS_OK;
}

/* In an unclaimed folder, takes the step if a foreign file has the name of the task's output. In any other, such a file
 * costs that one input alone. */
static mels_status for_foreign_output(claim *self, file_step *step, mels_error *error) {
    const cli_corpus *corpus = self->corpus;
    const cli_row *input = &self->task.input;
    char name[CLI_PATH_BYTES], path[2 * CLI_PATH_BYTES];
    int ours = 0;
    if (!is_unclaimed(self) || !self->task.has_input || input->failed || !corpus->settings.writer->extension)
        return MELS_OK;
    mels_cli_format(name, sizeof name, "%s%s", input->id, mels_cli_writer_for(corpus, input)->extension);
    if (!mels_cli_folder_holds(&corpus->folder, name))
        return MELS_OK;
    mels_cli_format(path, sizeof path, "%s/%s", corpus->folder.path, name);
    if (mels_cli_same_source(path, input->source))
        return CLI_FAIL_USAGE(error, "the output %s is also an input; choose another folder", path);
    CLI_TRY(has_output(self, &ours, error));
    return ours ? MELS_OK : step(self, name, error);
}

static mels_status look_at_task(claim *self, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    const cli_task *task = &self->task;
    int outdated = 0;
    if (corpus->recipe)
        corpus->progress.total += task->has_input;
    else
        corpus->progress.total += task->record.settings == corpus->settings.id && !task->record.dropped;
    CLI_TRY(has_outdated_output(self, &outdated, error));
    self->outdated += outdated;
    if (outdated && task->has_input && !*self->doubt && mels_cli_is_missing(task->input.source))
        mels_cli_format(self->doubt, sizeof self->doubt,
                        "%.700s: it is missing, so its features could not be made again", task->input.source);
    return for_foreign_output(self, note_in_the_way, error);
}

static mels_status clear_for_task(claim *self, mels_error *error) {
    int outdated = 0;
    CLI_TRY(has_outdated_output(self, &outdated, error));
    if (outdated && mels_cli_writer_of(&self->task.record)->extension)
        CLI_TRY(mels_cli_remove_output(&self->placer, self->task.record.output, error));
    return for_foreign_output(self, set_aside, error);
}

static mels_status for_each_task(claim *self, mels_status (*step)(claim *, mels_error *), mels_error *error) {
    cli_queue *queue = &self->corpus->queue;
    CLI_TRY(mels_cli_queue_start(queue, self->corpus->backlog, error));
    while (!mels_cli_stopping()) {
        CLI_TRY(mels_cli_queue_next(queue, &self->task, error));
        if (!self->task.has_input && !self->task.has_record)
            return MELS_OK;
        CLI_TRY(step(self, error));
    }
    return CLI_FAIL_STOPPED(error);
}

static mels_status look(claim *self, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    CLI_TRY(mels_cli_find_owners(&corpus->folder, corpus->folder.shard, &self->own, error));
    CLI_TRY(for_foreign_shard_files(self, note_in_the_way, error));
    CLI_TRY(mels_cli_ledger_open(&corpus->ledger, &corpus->folder, &corpus->fields, error));
    CLI_TRY(mels_cli_ledger_load(&corpus->ledger, corpus->backlog, error));
    CLI_TRY(for_each_task(self, look_at_task, error));
    corpus->progress.tallies[CLI_REPEATED] = corpus->queue.repeats;
    return MELS_OK;
}

static mels_status check_before_clearing(const claim *self, mels_error *error) {
    const cli_corpus *corpus = self->corpus;
    const char *doubt = *corpus->inputs.doubt ? corpus->inputs.doubt : self->doubt;
    if (self->outdated && is_unclaimed(self) && !corpus->request->overwrite)
        return CLI_FAIL_USAGE(error,
                              "%s has lost its settings.json, and holds features of other settings; choose another "
                              "folder, or pass --overwrite",
                              corpus->folder.path);
    if (corpus->inputs.is_usable && !corpus->inputs.any_usable && !*doubt)
        doubt = "none of the inputs can be read as audio";
    if (*doubt)
        return CLI_FAIL(error, MELS_ERR_FORMAT, "%.800s. Check the inputs; nothing in %.100s has been removed", doubt,
                        corpus->folder.path);
    return MELS_OK;
}

/* Another shard's archive is for that shard to replace, or for gathering to remove. */
static mels_status remove_outdated_archive(const cli_corpus *corpus, cli_shard shard, mels_error *error) {
    cli_shard_owners owners;
    CLI_TRY(mels_cli_find_owners(&corpus->folder, shard, &owners, error));
    const int outdated =
        owners.settings ? owners.settings != corpus->settings.id : corpus->settings.writer->extension != NULL;
    return outdated ? mels_cli_remove_archive(&corpus->folder, shard, &owners, error) : MELS_OK;
}

static mels_status claim_for_extracting(claim *self, mels_error *error) {
    cli_corpus *corpus = self->corpus;
    CLI_TRY(find_standing(self, error));
    CLI_TRY(look(self, error));
    const int takes_over = self->folder == OTHER_SETTINGS || self->folder == FOREIGN_SETTINGS;
    if (takes_over || self->outdated || self->in_the_way) {
        CLI_TRY(check_before_clearing(self, error));
        CLI_TRY(for_each_task(self, clear_for_task, error));
        CLI_TRY(for_foreign_shard_files(self, set_aside, error));
        corpus->progress.tallies[CLI_REMOVED_AS_OUTDATED] = self->outdated;
    }
    CLI_TRY(remove_outdated_archive(corpus, corpus->folder.shard, error));
    if (corpus->folder.shard.count > 1)
        CLI_TRY(remove_outdated_archive(corpus, (cli_shard){0, 1}, error));
    if (self->folder == FOREIGN_SETTINGS)
        CLI_TRY(set_aside(self, CLI_SETTINGS_NAME, error));
    if (self->folder == OTHER_SETTINGS)
        return mels_cli_settings_replace(&corpus->folder, &corpus->settings, error);
    return self->folder == SAME_SETTINGS ? MELS_OK
                                         : mels_cli_settings_create(&corpus->folder, &corpus->settings, error);
}

mels_status mels_cli_claim_for_extracting(cli_corpus *corpus, mels_error *error) {
    claim self = {.corpus = corpus};
    mels_cli_placer_open(&self.placer, &corpus->folder);
    const mels_status status = claim_for_extracting(&self, error);
    mels_cli_placer_close(&self.placer);
    return status;
}

mels_status mels_cli_claim_for_gathering(cli_corpus *corpus, mels_error *error) {
    const char *path = corpus->folder.path;
    claim self = {.corpus = corpus, .folder = SAME_SETTINGS};
    cli_neighbours neighbours;
    CLI_TRY(mels_cli_find_neighbours(&corpus->folder, corpus->settings.id, &neighbours, error));
    if (neighbours.running)
        return CLI_FAIL(error, MELS_ERR_STATE, "shards are still at work in %s; gather once they have ended", path);
    if (neighbours.finished < neighbours.shard_count)
        return CLI_FAIL(error, MELS_ERR_STATE,
                        "not every shard has finished in %s with its present settings (%lld of %lld have); run the "
                        "others, or extract without --shard",
                        path, (long long)neighbours.finished, (long long)neighbours.shard_count);
    CLI_TRY(look(&self, error));
    if (self.outdated)
        return CLI_FAIL(error, MELS_ERR_STATE,
                        "%s still holds %lld outputs of other settings; extract without --shard to finish it", path,
                        (long long)self.outdated);
    return remove_outdated_archive(corpus, corpus->folder.shard, error);
}
