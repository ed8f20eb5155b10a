/* Lists and manifests as files, or as standard input. */
#ifndef MELS_DATASET_TEXTFILE_H
#define MELS_DATASET_TEXTFILE_H

#include "dataset/files/bytes.h"
#include "dataset/files/reader.h"

typedef mels_status mels_text_parser(void *user, mels_reader *reader, mels_error *error);

/* Runs `parse` over the file. One that cannot be opened, or is no text, gives MELS_ERR_CONFIG. */
mels_status mels_read_text_file(const char *path, const mels_caller *caller, mels_text_parser *parse, void *user,
                                mels_error *error);

#endif
