/* The ways in which a corpus keeps features: .npy files, Kaldi's archive, and tar shards. */
#ifndef MELS_CLI_STORE_H
#define MELS_CLI_STORE_H

#include "cli/corpus/ledger.h"
#include "cli/corpus/outputs.h"
#include "cli/run/array.h"

/* What one job writes with. */
typedef struct cli_job_tools {
    cli_ledger *ledger;
    size_t index;
    cli_placer placer;
    cli_extractor extractor;
    cli_array array;
    char file[CLI_NAME_BYTES]; /* in the work folder: the output being written, or the job's part of the archive */
    int fd;                    /* of that file, or -1 */
    int64_t part_bytes;
} cli_job_tools;

typedef struct cli_store {
    int64_t format;        /* of the folders that have it: CLI_NPY or CLI_ARK */
    const char *extension; /* after the id, in a folder of CLI_NPY */

    /* Converts the record's source into the work folder, and fills in its result and its output. */
    mels_status (*write)(cli_job_tools *tools, cli_record *record, mels_error *error);
    /* Puts the record into the journal, and then its output in place. */
    mels_status (*commit)(cli_job_tools *tools, cli_record *record, mels_error *error);
    mels_status (*remove)(cli_placer *placer, const cli_record *record, mels_error *error);
    mels_status (*check)(const cli_folder *folder, const cli_record *record, cli_scrutiny scrutiny,
                         cli_output_state *state, mels_error *error);
    /* Removes what belonged to the record's output, if that itself is gone. NULL if an output is a single file. */
    mels_status (*sweep)(cli_placer *placer, const cli_record *record, mels_error *error);
} cli_store;

extern const cli_store mels_cli_npy_store, mels_cli_ark_store, mels_cli_tar_store;

static inline const cli_store *mels_cli_store(int64_t kind) {
    return kind == CLI_STORE_ARK   ? &mels_cli_ark_store
           : kind == CLI_STORE_TAR ? &mels_cli_tar_store
                                   : &mels_cli_npy_store;
}

static inline cli_store_kind mels_cli_store_kind_for(const cli_input *input, int64_t format) {
    return format == CLI_ARK ? CLI_STORE_ARK : input->flags & MELS_ITEM_SHARD ? CLI_STORE_TAR : CLI_STORE_NPY;
}

/* For putting the archive together. */
cli_output mels_cli_matrix_of(const cli_record *record);

#endif
