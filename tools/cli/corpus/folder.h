/* The output folder of a corpus, and who may touch what in it.
 *
 *   settings.json                   written once, by whoever comes first
 *   manifest[-I-of-N].jsonl         one for each shard, replaced whole when its run ends
 *   feats[-I-of-N].ark, .scp        the same
 *   .melstream-I-of-N/              the work folder of a run that has not ended, locked while the run lives:
 *       lock  unfinished  tmp-*  journal-*.jsonl  part-*.ark
 *
 * A run without --shard is shard 0 of 1. It alone removes what other shards left, once it holds all their rows. */
#ifndef MELS_CLI_FOLDER_H
#define MELS_CLI_FOLDER_H

#include "cli/base/arguments.h"
#include "cli/base/text.h"

enum { CLI_NAME_BYTES = 128 };

typedef struct cli_folder {
    const char *path;
    cli_shard shard;
    int fd, work_fd, lock_fd;
    int existed;
    int64_t opened_ns;           /* by the file system's clock, which on NFS is not ours */
    char suffix[CLI_NAME_BYTES]; /* "-I-of-N", or "" without shards */
    char work[CLI_NAME_BYTES];
    char run[CLI_NAME_BYTES]; /* tells this run's journal and parts from those of earlier ones */
} cli_folder;

#define CLI_FOLDER_CLOSED ((cli_folder){.fd = -1, .work_fd = -1, .lock_fd = -1})

/* Makes the folder, takes the shard's lock and clears its temporary files. Close the folder even if this fails. */
mels_status mels_cli_folder_open(cli_folder *folder, const char *path, cli_shard shard, mels_error *error);

/* Removes temporary files, and the work folder too unless it holds work to resume. */
void mels_cli_folder_close(cli_folder *folder);

/* Makes an empty file in the work folder. */
mels_status mels_cli_folder_create(const cli_folder *folder, const char *name, int *fd, mels_error *error);

/* Calls `visit` with the path, relative to the folder, of every manifest and journal. */
typedef mels_status cli_name_visitor(void *user, const char *name, mels_error *error);
mels_status mels_cli_folder_visit_records(const cli_folder *folder, cli_name_visitor *visit, void *user,
                                          mels_error *error);

typedef struct cli_neighbours {
    int64_t running;     /* other shards that hold their lock */
    int64_t shard_count; /* N of the shard that wrote last */
    int64_t finished;    /* how many of those N have done all their inputs */
} cli_neighbours;

mels_status mels_cli_folder_find_neighbours(const cli_folder *folder, cli_neighbours *neighbours, mels_error *error);

/* A run counts as unfinished from the first of these calls to the second, however it ends in between. */
mels_status mels_cli_folder_mark_unfinished(const cli_folder *folder, mels_error *error);
mels_status mels_cli_folder_mark_finished(const cli_folder *folder, mels_error *error);

/* Once the manifest is in place: removes this shard's journals and parts and, with `gathered`, other shards' files. */
mels_status mels_cli_folder_tidy(const cli_folder *folder, int gathered, mels_error *error);

#endif
