/* What the stores share that give each input a file of its own. */
#ifndef MELS_CLI_OWN_FILE_H
#define MELS_CLI_OWN_FILE_H

#include "store.h"

typedef mels_status cli_file_filler(cli_job_tools *tools, cli_record *record, mels_error *error);

/* Names the record's output, and has `fill` write the tools' file. */
mels_status mels_cli_write_own_file(cli_job_tools *tools, cli_record *record, const char *extension,
                                    cli_file_filler *fill, mels_error *error);

/* Makes way for the file, and puts the record into the journal. Unless `*is_there`, the file is still to be placed. */
mels_status mels_cli_journal_own_file(cli_job_tools *tools, cli_record *record, int *is_there, mels_error *error);

mels_status mels_cli_fail_as_in_the_way(const cli_folder *folder, const char *name, mels_error *error);

#endif
