/* From files, folders and lists to rows. */
#ifndef MELS_CLI_INPUTS_H
#define MELS_CLI_INPUTS_H

#include "cli/base/arguments.h"
#include "fields.h"
#include "sorter.h"

typedef struct cli_collection {
    const cli_request *request;
    cli_sorter *sorter;
    cli_fields *fields;
    /* Optional. It is asked of one input after another, of any shard, until it says yes. */
    int (*is_usable)(const void *user, const cli_row *input);
    const void *user;

    int64_t found; /* for all shards */
    int64_t passed_over;
    int any_usable;
    char doubt[MELS_MESSAGE_BYTES]; /* the first sign that the inputs are mistyped or out of reach, or "" */
} cli_collection;

/* Adds this shard's inputs to the sorter, as rows of CLI_RANK_INPUT. One that cannot be used is added as failed. */
mels_status mels_cli_collect_inputs(cli_collection *collection, mels_error *error);

/* Which shard an id belongs to depends on nothing else, so shards agree without talking, even as the corpus grows. */
int mels_cli_in_shard(const cli_shard *shard, const char *id);

/* Whether two paths are the same, or lead to the same file. */
int mels_cli_same_source(const char *a, const char *b);

#endif
