/* The output folder of a corpus, and who may touch what in it.
 *
 *   settings.json                   written once, by whoever comes first
 *   manifest[-I-of-N].jsonl         one for each shard, replaced whole when its run ends
 *   feats[-I-of-N].ark, .scp        the same
 *   .melstream-dropped[-I-of-N].jsonl   the same: the records that have left the manifest
 *   .melstream-I-of-N/              the work folder of a run that has not ended, locked while the run lives:
 *       lock  unfinished  placing  tmp-*  journal-*.jsonl  part-*.ark
 *
 * A run without --shard is shard 0 of 1. It alone removes what other shards left, once it holds all their rows.
 * Names that start with .melstream are ours. Any other file may be somebody else's, whatever it is called. */
#ifndef MELS_CLI_FOLDER_H
#define MELS_CLI_FOLDER_H

#include "cli/base/arguments.h"
#include "text/text.h"

#include <sys/stat.h>

enum { CLI_NAME_BYTES = 128 };

typedef enum cli_shard_file { CLI_MANIFEST, CLI_DROPPED_ROWS, CLI_ARCHIVE, CLI_INDEX, CLI_WORK_FOLDER } cli_shard_file;

/* Marks in a work folder: the run has not ended; it is renaming an archive that no manifest names yet. */
#define CLI_UNFINISHED "unfinished"
#define CLI_PLACING "placing"

/* The start of a message about somebody else's file. It takes the folder's path and the file's name. */
#define CLI_IN_THE_WAY "%s/%s is in the way, and nothing shows that melstream wrote it; move it"

/* How the name of a journal in a work folder starts. */
#define CLI_JOURNAL_PREFIX "journal-"

void mels_cli_name_shard_file(cli_shard_file file, cli_shard shard, char name[CLI_NAME_BYTES]);

/* Whether `name` is exactly what some shard calls that file. */
int mels_cli_is_shard_file(cli_shard_file file, const char *name, cli_shard *shard);

typedef struct cli_folder {
    const char *path;
    cli_shard shard;
    int fd, work_fd, lock_fd;
    int64_t opened_ns; /* by the file system's clock, which on NFS is not ours */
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

/* Renames `temp`, of the work folder, to `name` at the top of the folder. */
mels_status mels_cli_folder_place(const cli_folder *folder, const char *temp, const char *name, mels_error *error);

mels_status mels_cli_folder_mark(const cli_folder *folder, const char *mark, mels_error *error);
mels_status mels_cli_folder_unmark(const cli_folder *folder, const char *mark, mels_error *error);
int mels_cli_folder_has_mark(const cli_folder *folder, cli_shard shard, const char *mark);

/* `name` is relative to the folder. It is no error if there is nothing to remove. */
int mels_cli_folder_holds(const cli_folder *folder, const char *name);
mels_status mels_cli_folder_remove(const cli_folder *folder, const char *name, mels_error *error);

/* Opens a regular file to read. `*fd` is -1 if there is none of that name. */
mels_status mels_cli_folder_read(const cli_folder *folder, const char *name, int *fd, struct stat *status,
                                 mels_error *error);

/* These call `visit` with paths relative to the folder: all at its top, or those in `work` that start with `prefix`. */
typedef mels_status cli_name_visitor(void *user, const char *name, mels_error *error);
mels_status mels_cli_folder_visit(const cli_folder *folder, cli_name_visitor *visit, void *user, mels_error *error);
mels_status mels_cli_folder_visit_work(const cli_folder *folder, const char *work, const char *prefix,
                                       cli_name_visitor *visit, void *user, mels_error *error);

/* Whether a run holds the lock of that work folder, which must not be this run's own. */
int mels_cli_folder_is_locked(const cli_folder *folder, const char *work);

/* Removes a work folder's journals, parts and temporary files. */
mels_status mels_cli_folder_empty_work(const cli_folder *folder, const char *work, mels_error *error);

/* Removes another run's work folder, unless that run is alive. */
mels_status mels_cli_folder_remove_work(const cli_folder *folder, const char *work, mels_error *error);

#endif
