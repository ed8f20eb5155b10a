/* A run over a corpus: what corpus.c and claim.c set up, and the threads of worker.c share. */
#ifndef MELS_CLI_STATE_H
#define MELS_CLI_STATE_H

#include "cli/inputs/inputs.h"
#include "cli/inputs/queue.h"
#include "cli/run/progress.h"
#include "ledger.h"
#include "operands.h"
#include "settings.h"

typedef struct cli_corpus {
    const cli_request *request;
    const cli_recipe *recipe; /* NULL when gathering, which has no inputs and converts nothing */
    int64_t release;          /* this one */
    cli_settings settings;
    cli_folder folder;
    cli_collection inputs;
    cli_operands operands;
    cli_fields fields;
    cli_sorter *backlog; /* the inputs, and the records of earlier runs */
    pthread_mutex_t queue_lock;
    cli_queue queue;
    cli_ledger ledger;
    cli_progress progress;
} cli_corpus;

static inline const cli_writer *mels_cli_writer_for(const cli_corpus *corpus, const cli_row *input) {
    return input->is_tar ? &mels_cli_tar_writer : corpus->settings.writer;
}

/* These load the records and count the tasks. They change nothing unless all is in order. The first then removes what
 * other settings made, and leaves the folder with this run's settings.json. */
mels_status mels_cli_claim_for_extracting(cli_corpus *corpus, mels_error *error);
mels_status mels_cli_claim_for_gathering(cli_corpus *corpus, mels_error *error);

/* A cli_job: takes tasks until there are none, or the run is stopped. */
mels_status mels_cli_corpus_work(void *corpus, size_t index, mels_error *error);

/* Keeps the records of the tasks that a stopped run did not get to. */
mels_status mels_cli_corpus_postpone(cli_corpus *corpus, cli_queue *queue, mels_error *error);

#endif
