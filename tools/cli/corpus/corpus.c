/* melstream extract into a folder, and melstream gather.
 *
 * The inputs and the rows of earlier runs are sorted together by id. One pass over them claims the folder, a second
 * does the work on several threads, and the rows that come of it are sorted again into the manifest. */
#include "corpus.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"
#include "cli/commands/commands.h"
#include "cli/inputs/inputs.h"
#include "cli/run/jobs.h"
#include "outputs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum tenure {
    OURS,      /* its settings are these */
    UNCLAIMED, /* it has no settings.json */
    TAKEN_OVER /* by --overwrite */
} tenure;

static mels_status find_tenure(const cli_corpus *corpus, tenure *held, mels_error *error) {
    cli_settings stored;
    int found = 0;
    mels_status status = mels_cli_settings_read(&corpus->folder, &stored, &found, error);
    if (status == MELS_OK && found)
        status = mels_cli_settings_compare(&corpus->folder, &stored, &corpus->settings, error);
    *held = status == MELS_OK && found ? OURS : corpus->request->overwrite ? TAKEN_OVER : UNCLAIMED;
    return status == MELS_ERR_CONFIG && *held == TAKEN_OVER ? MELS_OK : status;
}

static int holds(const cli_folder *folder, const char *name) {
    struct stat status;
    return fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* In a folder that no run has claimed, a file under one of our names is somebody else's. */
static mels_status refuse_to_replace(const cli_folder *folder, const char *stem, const char *extension,
                                     mels_error *error) {
    char name[CLI_PATH_BYTES];
    mels_cli_format(name, sizeof name, "%s.%s", stem, extension);
    if (holds(folder, name) && !holds(folder, "settings.json"))
        return CLI_FAIL_USAGE(error,
                              "%s/%s is in the way, and there is no settings.json to say that melstream made it; "
                              "choose another folder, or pass --overwrite",
                              folder->path, name);
    return MELS_OK;
}

/* What other settings made goes before any work starts, so that the folder never holds a mixture. */
static mels_status remove_outdated(const cli_corpus *corpus, cli_placer *placer, const cli_row *record,
                                   mels_error *error) {
    char name[CLI_NAME_BYTES];
    if (record->failed || record->settings == corpus->settings.id)
        return MELS_OK;
    if (record->offset < 0)
        return mels_cli_remove_output(placer, record->output, error);
    /* Another shard's archive is for that shard to replace, or for gathering to remove. */
    const char *suffix = strcmp(record->output, "feats.ark") == 0 ? "" : corpus->folder.suffix;
    mels_cli_format(name, sizeof name, "feats%s.ark", suffix);
    if (strcmp(record->output, name) != 0)
        return MELS_OK;
    mels_cli_format(name, sizeof name, "feats%s.scp", suffix);
    CLI_TRY(mels_cli_remove_output(placer, name, error));
    return mels_cli_remove_output(placer, record->output, error);
}

static mels_status survey_tasks(cli_corpus *corpus, int guarded, cli_placer *placer, mels_error *error) {
    cli_task task;
    CLI_TRY(mels_cli_queue_start(&corpus->queue, corpus->backlog, error));
    do {
        if (mels_cli_stopping())
            return CLI_FAIL_STOPPED(error);
        CLI_TRY(mels_cli_queue_next(&corpus->queue, &task, error));
        if (corpus->recipe)
            corpus->progress.total += task.has_input;
        else
            corpus->progress.total += task.has_record && task.record.settings == corpus->settings.id;
        if (task.has_input && guarded && !task.input.failed && !corpus->settings.is_ark)
            CLI_TRY(refuse_to_replace(&corpus->folder, task.input.id, "npy", error));
        if (task.has_record && !guarded)
            CLI_TRY(remove_outdated(corpus, placer, &task.record, error));
    } while (task.has_input || task.has_record);
    corpus->progress.repeats = corpus->queue.repeats;
    return MELS_OK;
}

/* Counts the tasks. With `guarded` it sees that no output is in the way, and otherwise it removes outdated ones. */
static mels_status survey(cli_corpus *corpus, int guarded, mels_error *error) {
    cli_placer placer;
    mels_cli_placer_open(&placer, &corpus->folder);
    CLI_TRY(mels_cli_ledger_open(&corpus->ledger, &corpus->folder, corpus->request->temp_dir, error));
    CLI_TRY(mels_cli_ledger_load(&corpus->ledger, corpus->backlog, error));
    const mels_status status = survey_tasks(corpus, guarded, &placer, error);
    mels_cli_placer_close(&placer);
    return status;
}

static mels_status claim_folder(cli_corpus *corpus, mels_error *error) {
    const cli_folder *folder = &corpus->folder;
    tenure held = UNCLAIMED;
    CLI_TRY(find_tenure(corpus, &held, error));
    const int guarded = held == UNCLAIMED && folder->existed;
    if (guarded)
        CLI_TRY(refuse_to_replace(folder, "manifest", "jsonl", error));
    if (guarded && corpus->settings.is_ark) {
        CLI_TRY(refuse_to_replace(folder, "feats", "ark", error));
        CLI_TRY(refuse_to_replace(folder, "feats", "scp", error));
    }
    CLI_TRY(survey(corpus, guarded, error));
    return held == OURS ? MELS_OK : mels_cli_settings_write(folder, &corpus->settings, held == TAKEN_OVER, error);
}

static mels_status postpone_the_rest(cli_corpus *corpus, mels_error *error) {
    cli_task task;
    do {
        CLI_TRY(mels_cli_queue_next(&corpus->queue, &task, error));
        CLI_TRY(mels_cli_corpus_postpone(corpus, &task, error));
    } while (task.has_input || task.has_record);
    return MELS_OK;
}

/* After Ctrl-C, a folder of .npy gets a manifest of what is done. An archive takes too long to put together, so its
 * parts and journal wait for the next run, as everything does after an error. */
static mels_status work_and_publish(cli_corpus *corpus, size_t jobs, int gathers, mels_error *error) {
    CLI_TRY(mels_cli_queue_start(&corpus->queue, corpus->backlog, error));
    const mels_status status = mels_cli_run_jobs(jobs, mels_cli_corpus_work, corpus, &corpus->progress, error);
    if (status == MELS_ERR_CANCELLED && !corpus->settings.is_ark)
        CLI_TRY(postpone_the_rest(corpus, error));
    else
        CLI_TRY(status);
    CLI_TRY(mels_cli_publish(&corpus->ledger, corpus->settings.is_ark, error));
    CLI_TRY(mels_cli_folder_tidy(&corpus->folder, gathers, error));
    return status == MELS_OK ? mels_cli_folder_mark_finished(&corpus->folder, error) : CLI_FAIL_STOPPED(error);
}

static mels_status finish(cli_corpus *corpus, size_t jobs, int gathers, mels_error *error) {
    const mels_status status = work_and_publish(corpus, jobs, gathers, error);
    mels_cli_progress_summarise(&corpus->progress, corpus->recipe ? "converted" : "gathered");
    if (status == MELS_OK)
        return mels_cli_progress_verdict(&corpus->progress, error);
    const mels_error cause = *error;
    const char *advice = mels_cli_disk_full(error) ? "The disk is full, so the run has stopped; make room and run"
                                                   : "The run has stopped; run";
    return CLI_FAIL(error, status, "%s. %s the same command again to go on", cause.message, advice);
}

static mels_status extract(cli_corpus *corpus, mels_error *error) {
    const cli_request *request = corpus->request;
    cli_neighbours neighbours = {0};
    CLI_TRY(mels_cli_engine_probe(corpus->recipe, error)); /* before --overwrite removes anything */
    CLI_TRY(mels_cli_settings_describe(corpus->recipe, &corpus->settings, error));
    CLI_TRY(mels_cli_collect_inputs(request, corpus->backlog, &corpus->progress.passed_over, error));
    CLI_TRY(mels_cli_folder_open(&corpus->folder, request->output, request->shard, error));
    if (request->shard.count == 1)
        CLI_TRY(mels_cli_folder_find_neighbours(&corpus->folder, &neighbours, error));
    CLI_TRY(claim_folder(corpus, error));
    CLI_TRY(mels_cli_folder_mark_unfinished(&corpus->folder, error));
    if (neighbours.running && !request->quiet)
        mels_cli_say("warning: shards are still at work in %s, so their files stay", request->output);
    const size_t jobs = mels_cli_job_count(request, corpus->progress.total);
    CLI_TRY(mels_cli_engine_open(corpus->recipe, jobs, &corpus->engine, error));
    return finish(corpus, jobs, request->shard.count == 1 && !neighbours.running, error);
}

static mels_status gather(cli_corpus *corpus, mels_error *error) {
    const cli_request *request = corpus->request;
    const char *path = request->inputs[0];
    cli_neighbours neighbours;
    int found = access(path, F_OK) == 0;
    if (found) {
        CLI_TRY(mels_cli_folder_open(&corpus->folder, path, request->shard, error));
        CLI_TRY(mels_cli_settings_read(&corpus->folder, &corpus->settings, &found, error));
    }
    if (!found)
        return CLI_FAIL_USAGE(error, "%s is not a folder that melstream extract wrote: it has no settings.json", path);
    CLI_TRY(mels_cli_folder_find_neighbours(&corpus->folder, &neighbours, error));
    if (neighbours.running)
        return CLI_FAIL(error, MELS_ERR_STATE, "shards are still at work in %s; gather once they have ended", path);
    if (neighbours.finished < neighbours.shard_count)
        return CLI_FAIL(error, MELS_ERR_STATE,
                        "not every shard has finished in %s (%lld of %lld have); run the others, or extract without "
                        "--shard",
                        path, (long long)neighbours.finished, (long long)neighbours.shard_count);
    CLI_TRY(survey(corpus, 0, error));
    return finish(corpus, mels_cli_job_count(request, corpus->progress.total), 1, error);
}

static mels_status run(const cli_request *request, const cli_recipe *recipe, mels_error *error) {
    cli_corpus *corpus = calloc(1, sizeof *corpus);
    if (!corpus)
        return CLI_FAIL_MEMORY(error);
    corpus->request = request;
    corpus->recipe = recipe;
    corpus->folder = CLI_FOLDER_CLOSED;
    corpus->queue_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    mels_cli_progress_start(&corpus->progress, (int)request->quiet);
    mels_status status = mels_cli_sorter_open(request->temp_dir, &corpus->backlog, error);
    if (status == MELS_OK)
        status = recipe ? extract(corpus, error) : gather(corpus, error);
    mels_cli_engine_close(corpus->engine);
    mels_cli_ledger_close(&corpus->ledger);
    mels_cli_folder_close(&corpus->folder);
    mels_cli_sorter_close(corpus->backlog);
    free(corpus);
    return status;
}

mels_status mels_cli_extract_corpus(const cli_recipe *recipe, mels_error *error) {
    return run(recipe->request, recipe, error);
}

mels_status mels_cli_gather(const cli_request *request, mels_error *error) {
    return run(request, NULL, error);
}
