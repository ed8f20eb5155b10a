/* What extracting into a folder and gathering it share. */
#ifndef MELS_CLI_STATE_H
#define MELS_CLI_STATE_H

#include "cli/run/progress.h"
#include "history.h"
#include "settings.h"
#include "stores/store.h"

typedef struct cli_corpus {
    const cli_request *request;
    int64_t release; /* this one */
    cli_settings settings;
    cli_folder folder;
    cli_fields fields;
    cli_history history;
    cli_ledger ledger;
    cli_progress progress;
    pthread_mutex_t lock; /* for the jobs to take their work under */
} cli_corpus;

/* `corpus` is zeroed. */
void mels_cli_corpus_start(cli_corpus *corpus, const cli_request *request);
void mels_cli_corpus_close(cli_corpus *corpus);

/* Opens the history and the ledger. */
mels_status mels_cli_corpus_load(cli_corpus *corpus, mels_error *error);

/* Fills in the facts of a record and its output. `record` may be NULL. */
mels_status mels_cli_find_record_facts(const cli_corpus *corpus, const cli_record *record, cli_facts *facts,
                                       mels_error *error);

/* Whether the record names a file that is there, and is ours. */
mels_status mels_cli_has_output(const cli_corpus *corpus, const cli_record *record, int *found, mels_error *error);

/* Another shard's archive is for that shard to replace, or for gathering to remove. */
mels_status mels_cli_remove_outdated_archive(const cli_corpus *corpus, cli_shard shard, mels_error *error);

/* The fates of those names. */
mels_status mels_cli_carry(cli_corpus *corpus, cli_record *record, mels_error *error);
mels_status mels_cli_drop(cli_corpus *corpus, cli_record *record, mels_error *error);

/* Removes what is left of an output that is gone, since nothing leads to it once its record is forgotten. */
mels_status mels_cli_forget(const cli_corpus *corpus, const cli_record *record, mels_error *error);

/* Publishes the manifest and clears the work folder. */
mels_status mels_cli_corpus_publish(cli_corpus *corpus, mels_error *error);

/* Prints the summary of a run that has ended with `status`, and returns what the command is to. */
mels_status mels_cli_corpus_conclude(cli_corpus *corpus, const char *verb, mels_status status, mels_error *error);

#endif
