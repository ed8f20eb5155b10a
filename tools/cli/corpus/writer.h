/* The kinds of output that a corpus can have. All that differs between them is here. */
#ifndef MELS_CLI_WRITER_H
#define MELS_CLI_WRITER_H

#include "cli/inputs/row.h"
#include "cli/run/array.h"
#include "folder.h"

/* What one job writes with. */
typedef struct cli_job_tools {
    const cli_folder *folder;
    size_t index;
    cli_extractor extractor;
    cli_array array;
    char file[CLI_NAME_BYTES]; /* in the work folder: the output being written, or the job's part of the archive */
    int fd;                    /* of that file, or -1 */
    int64_t part_bytes;
} cli_job_tools;

typedef struct cli_writer {
    /* Of each input's own file, which the caller opens as `file` and `fd`. NULL if all outputs share an archive. */
    const char *extension;
    size_t header_bytes; /* the checksum takes these last */

    /* Converts the row's input, and fills in what the row says of its output. */
    mels_status (*write)(cli_job_tools *tools, cli_row *row, mels_error *error);

    /* Whether a file that is no longer than the row says is its output, or what is left of that. */
    int (*recognises)(int fd, int64_t size, const cli_row *row);
} cli_writer;

extern const cli_writer mels_cli_npy_writer, mels_cli_ark_writer, mels_cli_tar_writer;

/* For a row that names an output. */
const cli_writer *mels_cli_writer_of(const cli_row *record);

#endif
