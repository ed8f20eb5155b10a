/* From files, folders and lists to rows. */
#ifndef MELS_CLI_INPUTS_H
#define MELS_CLI_INPUTS_H

#include "cli/base/arguments.h"
#include "sorter.h"

/* Adds this shard's inputs to `sorter`, as rows of CLI_RANK_INPUT. One that cannot be used is added as failed. */
mels_status mels_cli_collect_inputs(const cli_request *request, cli_sorter *sorter, int64_t *passed_over,
                                    mels_error *error);

/* Which shard an id belongs to depends on nothing else, so shards agree without talking, even as the corpus grows. */
int mels_cli_in_shard(const cli_shard *shard, const char *id);

/* Whether two paths are the same, or lead to the same file. */
int mels_cli_same_source(const char *a, const char *b);

#endif
