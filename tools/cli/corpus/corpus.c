/* The inputs and the rows of earlier runs are sorted together by id. claim.c looks them over, worker.c does the work on
 * several threads, and the rows that come of it are sorted again into the manifest. */
#include "corpus.h"

#include "cli/base/fail.h"
#include "cli/base/terminal.h"
#include "cli/inputs/tar.h"
#include "cli/run/jobs.h"
#include "shards.h"
#include "state.h"

#include <stdlib.h>

typedef enum aftermath { LEAVE_OTHER_SHARDS, REMOVE_OTHER_SHARDS } aftermath;

/* After Ctrl-C, a folder of .npy gets a manifest of what is done. An archive takes too long to put together, so its
 * parts and journal wait for the next run, as everything does after an error. */
static mels_status work_and_publish(cli_corpus *corpus, aftermath then, mels_error *error) {
    const cli_folder *folder = &corpus->folder;
    const size_t jobs = mels_cli_job_count(corpus->request, corpus->progress.total);
    CLI_TRY(mels_cli_queue_start(&corpus->queue, corpus->backlog, error));
    const mels_status status = mels_cli_run_jobs(jobs, mels_cli_corpus_work, corpus, &corpus->progress, error);
    if (status == MELS_ERR_CANCELLED && corpus->settings.writer->extension)
        CLI_TRY(mels_cli_corpus_postpone(corpus, &corpus->queue, error));
    else
        CLI_TRY(status);
    CLI_TRY(mels_cli_publish(&corpus->ledger, corpus->settings.writer, error));
    CLI_TRY(mels_cli_folder_empty_work(folder, folder->work, error));
    if (then == REMOVE_OTHER_SHARDS && status == MELS_OK)
        CLI_TRY(mels_cli_remove_gathered(folder, error));
    return status == MELS_OK ? mels_cli_folder_unmark(folder, CLI_UNFINISHED, error) : CLI_FAIL_STOPPED(error);
}

static mels_status finish(cli_corpus *corpus, aftermath then, mels_error *error) {
    const mels_status status = work_and_publish(corpus, then, error);
    mels_cli_progress_summarise(&corpus->progress, corpus->recipe ? "converted" : "gathered");
    if (status == MELS_OK)
        return mels_cli_progress_verdict(&corpus->progress, error);
    const mels_error cause = *error;
    const char *advice = mels_cli_disk_full(error) ? "The disk is full, so the run has stopped; make room and run"
                                                   : "The run has stopped; run";
    return CLI_FAIL(error, status, "%s. %s the same command again to go on", cause.message, advice);
}

/* A missing GPU must show before --overwrite removes anything. */
static mels_status probe_device(const cli_recipe *recipe, mels_error *error) {
    cli_extractor extractor = {0};
    const mels_status status =
        recipe->device == MELS_DEVICE_CPU ? MELS_OK : mels_cli_extractor_open(&extractor, recipe, NULL, error);
    mels_cli_extractor_close(&extractor);
    return status;
}

static int is_readable(const void *request, const cli_row *input) {
    const cli_audio audio = mels_cli_audio_at(input->source, CLI_NO_SEGMENT);
    const mels_source_spec spec = mels_cli_source_spec(request, &audio);
    mels_error ignored = MELS_INIT(mels_error);
    mels_source *source = NULL;
    cli_tar *tar = NULL;
    struct stat status;
    if (stat(input->source, &status) == 0 && !S_ISREG(status.st_mode))
        return 1; /* a pipe can be read only once */
    const mels_status opened = input->is_tar ? mels_cli_tar_open(input->source, NULL, &tar, &ignored)
                                             : mels_source_open(&spec, &source, &ignored);
    mels_cli_tar_close(tar);
    mels_source_close(source);
    return opened == MELS_OK;
}

static mels_status add_grouped(cli_corpus *corpus, cli_sorter *grouped, mels_error *error) {
    cli_task task;
    CLI_TRY(mels_cli_queue_start(&corpus->queue, corpus->backlog, error));
    do {
        CLI_TRY(mels_cli_queue_next(&corpus->queue, &task, error));
        if (task.has_input) {
            mels_cli_group_by_recording(&task.input, task.has_record ? &task.record : NULL);
            CLI_TRY(mels_cli_sorter_add(grouped, &task.input, error));
        }
        if (task.has_record)
            CLI_TRY(mels_cli_sorter_add(grouped, &task.record, error));
    } while (task.has_input || task.has_record);
    return MELS_OK;
}

/* Sorts the tasks again, so that the segments of a recording come together, whatever their ids. */
static mels_status group_segments(cli_corpus *corpus, mels_error *error) {
    cli_sorter *grouped = NULL;
    CLI_TRY(mels_cli_sorter_open(corpus->request->temp_dir, &grouped, error));
    const mels_status status = add_grouped(corpus, grouped, error);
    mels_cli_sorter_close(corpus->backlog);
    corpus->backlog = grouped;
    return status;
}

static mels_status extract(cli_corpus *corpus, mels_error *error) {
    const cli_request *request = corpus->request;
    cli_neighbours neighbours = {0};
    CLI_TRY(probe_device(corpus->recipe, error));
    CLI_TRY(mels_cli_settings_describe(corpus->recipe, &corpus->settings, error));
    corpus->inputs = (cli_collection){.request = request,
                                      .sorter = corpus->backlog,
                                      .fields = &corpus->fields,
                                      .is_usable = request->overwrite ? is_readable : NULL,
                                      .user = request};
    CLI_TRY(mels_cli_collect_inputs(&corpus->inputs, error));
    corpus->progress.tallies[CLI_PASSED_OVER] = corpus->inputs.passed_over;
    CLI_TRY(mels_cli_folder_open(&corpus->folder, request->output, request->shard, error));
    if (request->shard.count == 1)
        CLI_TRY(mels_cli_find_neighbours(&corpus->folder, corpus->settings.id, &neighbours, error));
    CLI_TRY(mels_cli_claim_for_extracting(corpus, error));
    if (corpus->inputs.any_segments)
        CLI_TRY(group_segments(corpus, error));
    mels_cli_progress_expect(&corpus->progress, corpus->progress.total);
    CLI_TRY(mels_cli_operands_open(&corpus->operands, request, &corpus->ledger, error));
    CLI_TRY(mels_cli_folder_mark(&corpus->folder, CLI_UNFINISHED, error));
    if (neighbours.running && !request->quiet)
        mels_cli_say("warning: shards are still at work in %s, so their files stay", request->output);
    return finish(corpus, request->shard.count == 1 && !neighbours.running ? REMOVE_OTHER_SHARDS : LEAVE_OTHER_SHARDS,
                  error);
}

static mels_status gather(cli_corpus *corpus, mels_error *error) {
    const char *path = corpus->request->inputs[0];
    if (!mels_cli_is_missing(path)) {
        CLI_TRY(mels_cli_folder_open(&corpus->folder, path, corpus->request->shard, error));
        CLI_TRY(mels_cli_settings_read(&corpus->folder, &corpus->settings, error));
    }
    if (!corpus->settings.json)
        return CLI_FAIL_USAGE(error, "%s is not a folder that melstream extract wrote: it has no settings.json", path);
    CLI_TRY(mels_cli_claim_for_gathering(corpus, error));
    return finish(corpus, REMOVE_OTHER_SHARDS, error);
}

static mels_status run(const cli_request *request, const cli_recipe *recipe, mels_error *error) {
    cli_corpus *corpus = calloc(1, sizeof *corpus);
    if (!corpus)
        return CLI_FAIL_MEMORY(error);
    corpus->request = request;
    corpus->recipe = recipe;
    corpus->release = mels_cli_parse_release(mels_version());
    corpus->folder = CLI_FOLDER_CLOSED;
    corpus->queue_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    mels_cli_fields_open(&corpus->fields, request->temp_dir);
    mels_cli_progress_start(&corpus->progress, (int)request->quiet);
    mels_status status = mels_cli_sorter_open(request->temp_dir, &corpus->backlog, error);
    if (status == MELS_OK)
        status = recipe ? extract(corpus, error) : gather(corpus, error);
    mels_cli_operands_close(&corpus->operands);
    mels_cli_ledger_close(&corpus->ledger);
    mels_cli_folder_close(&corpus->folder);
    mels_cli_sorter_close(corpus->backlog);
    mels_cli_fields_close(&corpus->fields);
    mels_cli_settings_close(&corpus->settings);
    free(corpus);
    return status;
}

mels_status mels_cli_extract_corpus(const cli_recipe *recipe, mels_error *error) {
    return run(recipe->request, recipe, error);
}

mels_status mels_cli_gather(const cli_request *request, mels_error *error) {
    return run(request, NULL, error);
}
