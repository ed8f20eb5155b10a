/* What the ways of naming audio share: an entry is started, then named or failed, and then given to the caller. */
#ifndef MELS_DATASET_ENTRIES_H
#define MELS_DATASET_ENTRIES_H

#include "dataset/files/caller.h"
#include "dataset/manifests/times.h"
#include "melstream_dataset.h"

typedef struct mels_entry {
    mels_extent extent;
    uint64_t flags; /* MELS_ITEM_ */
    const char *fields, *listed_in;
    size_t line;
    size_t added; /* the bytes of `path` that were put in front to find the file */
    int64_t first_byte, byte_count;
    char path[MELS_PATH_BYTES], id[MELS_PATH_BYTES], problem[MELS_MESSAGE_BYTES];
} mels_entry;

typedef struct mels_dataset {
    mels_dataset_spec spec;
    mels_caller caller;
    mels_source_spec source;
    mels_dataset_summary summary;
    char here[MELS_PATH_BYTES], root[MELS_PATH_BYTES]; /* with a root */
    size_t input;                                      /* the index of the one that is being read */
    mels_entry entry;
} mels_dataset;

/* `listed_in` is NULL for a path that no file names. */
mels_entry *mels_entry_start(mels_dataset *dataset, const char *path, const char *listed_in, size_t line);

/* Sets the problem, after the file and the line, unless there is one already. */
void mels_entry_fail(mels_entry *entry, const char *format, ...) MELS_PRINTF(2, 3);

/* `name` is what the id comes from, unless the root says otherwise. */
void mels_entry_name_by_path(mels_dataset *dataset, const char *name);
void mels_entry_name_as_given(mels_entry *entry, const char *id);

mels_status mels_entry_give(mels_dataset *dataset, mels_error *error);

/* Gives an item for a line of a file that names no usable audio. */
mels_status mels_give_bad_line(mels_dataset *dataset, const char *file, size_t line, const char *problem,
                               mels_error *error);

#endif
