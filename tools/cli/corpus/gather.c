/* melstream gather: checks the outputs that the shards recorded, and joins their manifests and archives. */
#include "corpus.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/run/jobs.h"
#include "shards.h"
#include "state.h"

#include <stdlib.h>

static mels_status refuse_foreign(void *user, const char *name, mels_error *error) {
    const cli_folder *folder = user;
    return CLI_FAIL_USAGE(error, CLI_IN_THE_WAY, folder->path, name);
}

static mels_status check_shards(cli_corpus *corpus, mels_error *error) {
    const char *path = corpus->folder.path;
    cli_neighbours neighbours;
    cli_shard_owners own;
    CLI_TRY(mels_cli_find_neighbours(&corpus->folder, corpus->settings.id, &neighbours, error));
    if (neighbours.running)
        return CLI_FAIL(error, MELS_ERR_STATE, "shards are still at work in %s; gather once they have ended", path);
    if (neighbours.finished < neighbours.shard_count)
        return CLI_FAIL(error, MELS_ERR_STATE,
                        "not every shard has finished in %s with its present settings (%lld of %lld have); run the "
                        "others, or extract without --shard",
                        path, (long long)neighbours.finished, (long long)neighbours.shard_count);
    CLI_TRY(mels_cli_find_owners(&corpus->folder, corpus->folder.shard, &own, error));
    return mels_cli_visit_foreign(&corpus->folder, corpus->settings.format, &own, refuse_foreign, &corpus->folder,
                                  error);
}

/* Counts the records, and changes nothing. */
static mels_status check_records(cli_corpus *corpus, mels_error *error) {
    cli_record record;
    int64_t outdated = 0;
    for (int found = 1, has_output = 0; found;) {
        if (mels_cli_stopping())
            return CLI_FAIL_STOPPED(error);
        CLI_TRY(mels_cli_history_next(&corpus->history, NULL, &record, &found, error));
        if (found && record.settings == corpus->settings.id) {
            corpus->progress.total += !record.dropped;
        } else if (found && record.stored.kind != CLI_STORE_ARK) { /* an outdated archive is ours to remove */
            CLI_TRY(mels_cli_has_output(corpus, &record, &has_output, error));
            outdated += has_output;
        }
    }
    if (outdated)
        return CLI_FAIL(error, MELS_ERR_STATE,
                        "%s still holds %lld outputs of other settings; extract without --shard to finish it",
                        corpus->folder.path, (long long)outdated);
    return mels_cli_history_rewind(&corpus->history, error);
}

/* Leaves a failure in the place of a record whose output is not whole. */
static mels_status report_loss(cli_corpus *corpus, const cli_record *record, cli_output_state output,
                               mels_error *error) {
    cli_record failure;
    mels_cli_record_copy(&failure, record);
    mels_cli_result_fail(&failure.result, "%.400s: %.400s %s; run extract again", record->source, record->output,
                         output == CLI_OUTPUT_NONE ? "is missing" : "has changed since it was written");
    mels_cli_progress_done(&corpus->progress, failure.source, &failure.result);
    return mels_cli_ledger_add(&corpus->ledger, &failure, error);
}

static mels_status gather_record(cli_corpus *corpus, cli_record *record, mels_error *error) {
    cli_facts facts;
    CLI_TRY(mels_cli_find_record_facts(corpus, record, &facts, error));
    facts.source_left = record->dropped;
    const cli_record_fate fate = mels_cli_decide(facts).fate;
    if (fate == CLI_CARRY) {
        mels_cli_progress_done(&corpus->progress, record->source, &record->result);
        mels_cli_progress_count(&corpus->progress, CLI_FIELDS_LEFT_OUT, record->rows_left_out);
        mels_cli_progress_count(&corpus->progress, CLI_SAMPLES_LEFT_OUT, record->result.left_out);
        return mels_cli_carry(corpus, record, error);
    }
    if (fate == CLI_FORGET)
        CLI_TRY(mels_cli_forget(corpus, record, error));
    if (facts.record == CLI_RECORD_CURRENT && !record->dropped)
        CLI_TRY(report_loss(corpus, record, facts.output, error));
    return fate == CLI_DROP ? mels_cli_drop(corpus, record, error) : MELS_OK;
}

static mels_status gather_records(void *user, size_t index, mels_error *error) {
    cli_corpus *corpus = user;
    cli_record record;
    (void)index;
    for (int found = 0; !mels_cli_stopping();) {
        pthread_mutex_lock(&corpus->lock);
        const mels_status status = mels_cli_history_next(&corpus->history, NULL, &record, &found, error);
        pthread_mutex_unlock(&corpus->lock);
        if (status != MELS_OK || !found)
            return status;
        CLI_TRY(gather_record(corpus, &record, error));
    }
    return CLI_FAIL_STOPPED(error);
}

static mels_status work(cli_corpus *corpus, mels_error *error) {
    const size_t jobs = mels_cli_job_count(corpus->request, corpus->progress.total);
    CLI_TRY(mels_cli_run_jobs(jobs, gather_records, corpus, &corpus->progress, error));
    CLI_TRY(mels_cli_corpus_publish(corpus, error));
    return mels_cli_remove_gathered(&corpus->folder, error);
}

static mels_status gather(cli_corpus *corpus, mels_error *error) {
    const char *path = corpus->request->inputs[0];
    if (!mels_cli_is_missing(path)) {
        CLI_TRY(mels_cli_folder_open(&corpus->folder, path, corpus->request->shard, error));
        CLI_TRY(mels_cli_settings_read(&corpus->folder, &corpus->settings, error));
    }
    if (!corpus->settings.json)
        return CLI_FAIL_USAGE(error, "%s is not a folder that melstream extract wrote: it has no settings.json", path);
    CLI_TRY(check_shards(corpus, error));
    CLI_TRY(mels_cli_corpus_load(corpus, error));
    CLI_TRY(check_records(corpus, error));
    CLI_TRY(mels_cli_remove_outdated_archive(corpus, corpus->folder.shard, error));
    return mels_cli_corpus_conclude(corpus, "gathered", work(corpus, error), error);
}

mels_status mels_cli_gather(const cli_request *request, mels_error *error) {
    cli_corpus *corpus = calloc(1, sizeof *corpus);
    if (!corpus)
        return CLI_FAIL_MEMORY(error);
    mels_cli_corpus_start(corpus, request);
    const mels_status status = gather(corpus, error);
    mels_cli_corpus_close(corpus);
    free(corpus);
    return status;
}
