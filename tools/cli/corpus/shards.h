/* The files that each shard publishes: whose they are, which shards have finished, and clearing up after them. */
#ifndef MELS_CLI_SHARDS_H
#define MELS_CLI_SHARDS_H

#include "folder.h"

typedef enum cli_owner { CLI_NO_FILE, CLI_OURS, CLI_FOREIGN } cli_owner;

/* A name proves nothing. A manifest is ours if it holds a row of ours; an archive if that manifest's rows fit it. */
typedef struct cli_shard_owners {
    cli_owner of[CLI_INDEX + 1]; /* by cli_shard_file */
    uint64_t settings;           /* of the manifest's rows, or 0 if it has none */
} cli_shard_owners;

mels_status mels_cli_find_owners(const cli_folder *folder, cli_shard shard, cli_shard_owners *owners,
                                 mels_error *error);

/* Calls `visit` with the name of each foreign file that has a name which this run, in that format, will publish. */
mels_status mels_cli_visit_foreign(const cli_folder *folder, int64_t format, const cli_shard_owners *owners,
                                   cli_name_visitor *visit, void *user, mels_error *error);

/* Removes the shard's index and archive, as far as they are ours. */
mels_status mels_cli_remove_archive(const cli_folder *folder, cli_shard shard, const cli_shard_owners *owners,
                                    mels_error *error);

typedef struct cli_neighbours {
    int64_t running;     /* other shards that hold their lock */
    int64_t shard_count; /* N of the shard that wrote last */
    int64_t finished;    /* how many of those N have done all their inputs with these settings */
} cli_neighbours;

mels_status mels_cli_find_neighbours(const cli_folder *folder, uint64_t settings, cli_neighbours *neighbours,
                                     mels_error *error);

/* For a run without shards, once its manifest holds all their rows. */
mels_status mels_cli_remove_gathered(const cli_folder *folder, mels_error *error);

#endif
