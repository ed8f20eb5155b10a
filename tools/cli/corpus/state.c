#include "state.h"

#include "cli/base/fail.h"
#include "cli/base/release.h"
#include "shards.h"

void mels_cli_corpus_start(cli_corpus *corpus, const cli_request *request) {
    corpus->request = request;
    corpus->release = mels_cli_parse_release(mels_version());
    corpus->folder = CLI_FOLDER_CLOSED;
    corpus->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    mels_cli_fields_open(&corpus->fields, request->temp_dir);
    mels_cli_progress_start(&corpus->progress, (int)request->quiet);
}

void mels_cli_corpus_close(cli_corpus *corpus) {
    mels_cli_ledger_close(&corpus->ledger);
    mels_cli_history_close(&corpus->history);
    mels_cli_folder_close(&corpus->folder);
    mels_cli_fields_close(&corpus->fields);
    mels_cli_settings_close(&corpus->settings);
}

mels_status mels_cli_corpus_load(cli_corpus *corpus, mels_error *error) {
    CLI_TRY(mels_cli_ledger_open(&corpus->ledger, &corpus->folder, &corpus->fields, error));
    return mels_cli_history_open(&corpus->history, &corpus->folder, &corpus->fields, error);
}

/* ---- Records and their outputs ---- */

mels_status mels_cli_find_record_facts(const cli_corpus *corpus, const cli_record *record, cli_facts *facts,
                                       mels_error *error) {
    *facts = (cli_facts){.input = CLI_INPUT_NONE, .record = CLI_RECORD_NONE, .output = CLI_OUTPUT_NONE};
    if (!record || record->settings != corpus->settings.id)
        return MELS_OK;
    const cli_store *store = mels_cli_store(record->stored.kind);
    if (record->result.failed)
        facts->record = CLI_RECORD_FAILURE;
    else if (store->format == corpus->settings.format)
        facts->record = CLI_RECORD_CURRENT;
    return facts->record == CLI_RECORD_CURRENT
               ? store->check(&corpus->folder, record, CLI_VERIFY, &facts->output, error)
               : MELS_OK;
}

mels_status mels_cli_has_output(const cli_corpus *corpus, const cli_record *record, int *found, mels_error *error) {
    cli_output_state state = CLI_OUTPUT_NONE;
    if (!record->result.failed)
        CLI_TRY(mels_cli_store(record->stored.kind)->check(&corpus->folder, record, CLI_IDENTIFY, &state, error));
    *found = state == CLI_OUTPUT_WHOLE || state == CLI_OUTPUT_DAMAGED;
    return MELS_OK;
}

mels_status mels_cli_remove_outdated_archive(const cli_corpus *corpus, cli_shard shard, mels_error *error) {
    cli_shard_owners owners;
    CLI_TRY(mels_cli_find_owners(&corpus->folder, shard, &owners, error));
    const int outdated = owners.settings ? owners.settings != corpus->settings.id : corpus->settings.format != CLI_ARK;
    return outdated ? mels_cli_remove_archive(&corpus->folder, shard, &owners, error) : MELS_OK;
}

mels_status mels_cli_carry(cli_corpus *corpus, cli_record *record, mels_error *error) {
    const int comes_back = record->dropped;
    record->dropped = 0;
    if (comes_back)
        CLI_TRY(mels_cli_ledger_journal(&corpus->ledger, record, error));
    if (!record->result.failed && record->release < corpus->release)
        mels_cli_progress_count(&corpus->progress, CLI_OF_EARLIER_RELEASE, 1);
    return mels_cli_ledger_add(&corpus->ledger, record, error);
}

/* A matrix just leaves the archive. */
mels_status mels_cli_drop(cli_corpus *corpus, cli_record *record, mels_error *error) {
    record->dropped = 1;
    return corpus->settings.format == CLI_ARK ? MELS_OK : mels_cli_ledger_add(&corpus->ledger, record, error);
}

mels_status mels_cli_forget(const cli_corpus *corpus, const cli_record *record, mels_error *error) {
    const cli_store *store = mels_cli_store(record->stored.kind);
    if (!store->sweep || record->result.failed)
        return MELS_OK;
    cli_placer placer;
    mels_cli_placer_open(&placer, &corpus->folder);
    const mels_status status = store->sweep(&placer, record, error);
    mels_cli_placer_close(&placer);
    return status;
}

/* ---- The end ---- */

mels_status mels_cli_corpus_publish(cli_corpus *corpus, mels_error *error) {
    CLI_TRY(mels_cli_publish(&corpus->ledger, corpus->settings.format, error));
    return mels_cli_folder_empty_work(&corpus->folder, corpus->folder.work, error);
}

mels_status mels_cli_corpus_conclude(cli_corpus *corpus, const char *verb, mels_status status, mels_error *error) {
    if (status == MELS_OK)
        status = mels_cli_folder_unmark(&corpus->folder, CLI_UNFINISHED, error);
    mels_cli_progress_summarise(&corpus->progress, verb);
    if (status == MELS_OK)
        return mels_cli_progress_verdict(&corpus->progress, error);
    if (status == MELS_ERR_MEMORY && corpus->request->chunk) /* its advice is another command */
        return status;
    const mels_error cause = *error;
    const char *advice = mels_cli_disk_full(error) ? "The disk is full, so the run has stopped; make room and run"
                                                   : "The run has stopped; run";
    return CLI_FAIL(error, status, "%s. %s the same command again to go on",
                    status == MELS_ERR_CANCELLED ? "interrupted" : cause.message, advice);
}
