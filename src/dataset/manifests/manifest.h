/* Reads a manifest: JSONL, CSV or TSV, told apart by content. It touches no file itself. */
#ifndef MELS_DATASET_MANIFEST_H
#define MELS_DATASET_MANIFEST_H

#include "dataset/files/caller.h"
#include "dataset/manifests/row.h"

typedef struct mels_manifest_hooks {
    const mels_dataset_spec *spec;
    const mels_caller *caller;
    mels_status (*take)(void *user, mels_row *row, mels_error *error);
    void *user;
} mels_manifest_hooks;

/* A bad row is handed on with its problem. A file that is no manifest at all gives MELS_ERR_CONFIG. */
mels_status mels_read_manifest(mels_reader *reader, const mels_manifest_hooks *hooks, mels_error *error);

/* Whether the next line is a JSON object or a table's header. It steps past empty lines only. */
mels_status mels_looks_like_manifest(mels_reader *reader, bool *looks, mels_error *error);

#endif
