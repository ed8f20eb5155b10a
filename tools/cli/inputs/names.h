/* How inputs are named. An id is the output's path inside the output folder, without ".npy", or its key in an ark. */
#ifndef MELS_CLI_NAMES_H
#define MELS_CLI_NAMES_H

#include "cli/base/text.h"

#define CLI_WORK_PREFIX ".melstream"

/* Whether `path` is relative, with no empty, "." or ".." part. */
int mels_cli_stays_inside(const char *path);

/* Whether it stays inside, and clear of the files that the command keeps in the folder. */
int mels_cli_is_safe_id(const char *id);

/* `path` without its extension, a leading slash, and "." and ".." parts. */
void mels_cli_id_of_path(const char *path, char id[CLI_PATH_BYTES]);

/* Kaldi's keys are words: spaces and unprintable characters become underscores. */
void mels_cli_make_ark_key(char *id);

/* Joins `path` to the working folder `here` if it is relative, and works "." and ".." out without following links.
 * The result ends in a slash. Returns 0 if it is too long. */
int mels_cli_absolute_path(const char *here, const char *path, char result[CLI_PATH_BYTES]);

/* Whether a file found in a folder is, by its name, a transcript, a table, a picture or the like. */
int mels_cli_is_known_non_audio(const char *name);

/* For a member of a tar shard, where the name is all that tells audio from a label. */
int mels_cli_is_named_as_audio(const char *name);

/* The length of an ending such as ".tar" or ".tar.gz", or 0. */
size_t mels_cli_tar_ending(const char *name);

#endif
