/* The outputs that rows name: placing, checking and removing them. No link inside the folder is followed on the way
 * to writing or removing one. */
#ifndef MELS_CLI_OUTPUTS_H
#define MELS_CLI_OUTPUTS_H

#include "cli/base/files.h"
#include "cli/inputs/row.h"
#include "folder.h"
#include "verdict.h"

/* Keeps the last subfolder open, since rows come sorted. One for each thread. */
typedef struct cli_placer {
    const cli_folder *folder;
    int fd;
    char subfolder[CLI_PATH_BYTES];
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

/* Whose the file is that the record names, without reading it all: what is ours and of the right size counts as whole.
 */
mels_status mels_cli_identify_output(const cli_folder *folder, const cli_row *record, cli_output_state *state,
                                     mels_error *error);

/* The same, with its checksum verified unless its date vouches for it. */
mels_status mels_cli_check_output(const cli_folder *folder, const cli_row *record, cli_output_state *state,
                                  mels_error *error);

/* Reads the row's bytes from `fd`, to `copy` unless that is NULL. MELS_ERR_DAMAGED if their checksum is not the row's.
 */
mels_status mels_cli_read_output(int fd, const cli_row *row, cli_appender *copy, mels_error *error);

#endif
