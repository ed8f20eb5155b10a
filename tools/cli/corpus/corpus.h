/* A run over a corpus: what corpus.c sets up and the threads of worker.c share. */
#ifndef MELS_CLI_CORPUS_H
#define MELS_CLI_CORPUS_H

#include "cli/inputs/queue.h"
#include "cli/run/engine.h"
#include "cli/run/progress.h"
#include "ledger.h"
#include "settings.h"

typedef struct cli_corpus {
    const cli_request *request;
    const cli_recipe *recipe; /* NULL when gathering, which has no inputs and converts nothing */
    cli_engine *engine;
    cli_settings settings;
    cli_folder folder;
    cli_sorter *backlog; /* the inputs, and the records of earlier runs */
    pthread_mutex_t queue_lock;
    cli_queue queue;
    cli_ledger ledger;
    cli_progress progress;
} cli_corpus;

/* A cli_job: takes tasks until there are none, or the run is stopped. */
mels_status mels_cli_corpus_work(void *corpus, size_t index, mels_error *error);

/* For a task that a stopped run did not get to: keeps its record, if it has one. */
mels_status mels_cli_corpus_postpone(cli_corpus *corpus, cli_task *task, mels_error *error);

#endif
