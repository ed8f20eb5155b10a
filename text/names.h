/* What can be told from the name of a file, without a look at it. Parts of a path are divided by "/". */
#ifndef MELS_TEXT_NAMES_H
#define MELS_TEXT_NAMES_H

#include "text/text.h"

int mels_is_absolute(const char *path);
const char *mels_last_part(const char *path);

/* Whether `path` is relative, with no empty, "." or ".." part. */
int mels_stays_inside(const char *path);

/* `path` without its extension, a leading slash, and "." and ".." parts. */
void mels_id_of_path(const char *path, char id[MELS_PATH_BYTES]);

/* Joins `path` to the working folder `here` if it is relative, and works "." and ".." out without following links.
 * The result ends in a slash. Returns 0 if it is too long. */
int mels_absolute_path(const char *here, const char *path, char result[MELS_PATH_BYTES]);

/* Whether the `length` bytes of `word` are one of `words`, in any case. That has a space before and after each word. */
int mels_is_among(const char *words, const char *word, size_t length);

/* Whether a file found in a folder is, by its name, a transcript, a table, a picture or the like. */
int mels_is_known_non_audio(const char *name);

/* For where the name is all that tells audio from a label, as in a tar shard. */
int mels_is_named_as_audio(const char *name);

/* The length of an ending such as ".tar" or ".tar.gz", or 0. */
size_t mels_tar_ending(const char *name);

#endif
