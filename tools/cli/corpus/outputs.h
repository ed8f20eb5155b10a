/* The files that records name: placing, checking and removing them. No link inside the folder is followed on the way
 * to writing or removing one. */
#ifndef MELS_CLI_OUTPUTS_H
#define MELS_CLI_OUTPUTS_H

#include "cli/base/files.h"
#include "folder.h"
#include "verdict.h"

/* Keeps the last subfolder open, since records come sorted. One for each thread. */
typedef struct cli_placer {
    const cli_folder *folder;
    int fd;
    char subfolder[MELS_PATH_BYTES];
} cli_placer;

void mels_cli_placer_open(cli_placer *placer, const cli_folder *folder);
void mels_cli_placer_close(cli_placer *placer);

/* Makes the folders on the way to `output`, and says whether something has its name already. */
mels_status mels_cli_prepare_place(cli_placer *placer, const char *output, int *taken, mels_error *error);

/* Renames `temp`, of the work folder, to `output`. */
mels_status mels_cli_place(cli_placer *placer, const char *temp, const char *output, mels_error *error);
mels_status mels_cli_remove_output(cli_placer *placer, const char *output, mels_error *error);

/* Gives somebody else's file the first free name of the form NAME.aside-N, and says so. */
mels_status mels_cli_set_aside(cli_placer *placer, const char *output, mels_error *error);

/* What a record says of a file, or of a stretch of one. */
typedef struct cli_output {
    const char *name;
    int64_t offset, bytes;
    uint64_t checksum;
    size_t header_bytes; /* the checksum takes these last, since they are written last */
    int64_t as_of;       /* the record's */
    int is_in_archive;   /* which is synced, and whose owner is settled for all its records at once */
    /* For any other: whether a file that is no longer than `bytes` is this output, or what is left of it. */
    int (*recognises)(int fd, int64_t size, int64_t bytes);
} cli_output;

typedef enum cli_scrutiny {
    CLI_IDENTIFY, /* without reading it all: what is ours and of the right size counts as whole */
    CLI_VERIFY    /* its checksum too, unless its date vouches for it */
} cli_scrutiny;

mels_status mels_cli_check_output(const cli_folder *folder, const cli_output *output, cli_scrutiny scrutiny,
                                  cli_output_state *state, mels_error *error);

/* These read the output's bytes from `fd`. The second also passes them to `copy` unless that is NULL, and gives
 * MELS_ERR_DAMAGED if their checksum is not the output's. */
mels_status mels_cli_checksum(int fd, const cli_output *output, uint64_t *checksum, mels_error *error);
mels_status mels_cli_read_output(int fd, const cli_output *output, cli_appender *copy, mels_error *error);

#endif
