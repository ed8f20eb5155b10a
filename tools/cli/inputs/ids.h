/* An id is the output's path inside the output folder, without ".npy", or its key in a Kaldi archive. */
#ifndef MELS_CLI_IDS_H
#define MELS_CLI_IDS_H

#include "cli/base/arguments.h"

#define CLI_WORK_PREFIX ".melstream"

/* Whether it stays inside the folder, and clear of the files that the command keeps there. */
int mels_cli_is_safe_id(const char *id);

/* Kaldi's keys are words: spaces and unprintable characters become underscores. */
void mels_cli_make_ark_key(char *id);

/* Which shard an id belongs to depends on nothing else, so shards agree without talking, even as the corpus grows. */
int mels_cli_in_shard(const cli_shard *shard, const char *id);

#endif
