/* The headers and the content of a tar archive, from libarchive; and the checks that it does not make. */
#ifndef MELS_DATASET_ARCHIVE_H
#define MELS_DATASET_ARCHIVE_H

#include "dataset/files/caller.h"
#include "melstream_dataset.h"

typedef enum mels_header_kind {
    MELS_HEADER_FILE,
    MELS_HEADER_FOLDER,
    MELS_HEADER_SCATTERED, /* a sparse file whose content is skipped: it is not one range of bytes */
    MELS_HEADER_OTHER
} mels_header_kind;

typedef struct mels_header {
    const char *name;
    mels_header_kind kind;
    mels_member member; /* with its bytes, its time, its place and the way to read it */
} mels_header;

typedef mels_status mels_header_visitor(void *user, const mels_header *header, mels_error *error);

/* It uses the spec's path and `reads_content`. */
mels_status mels_archive_visit(const mels_shard_spec *spec, const mels_caller *caller, mels_header_visitor *visit,
                               void *user, mels_error *error);

#endif
