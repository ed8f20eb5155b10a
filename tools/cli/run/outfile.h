/* The one output that -o names. It appears whole or not at all. */
#ifndef MELS_CLI_OUTFILE_H
#define MELS_CLI_OUTFILE_H

#include "cli/base/arguments.h"
#include "text/text.h"

typedef struct cli_outfile {
    int fd; /* a seekable file to write to */
    const char *name;
    const char *path; /* NULL: standard output */
    int streamed;     /* standard output, a pipe or a device, to which the file is copied at the end */
    int replaces;
    int has_temp_name;
    char temp_name[MELS_PATH_BYTES];
} cli_outfile;

/* Whether `output` is "-", a pipe or a device. */
int mels_cli_is_stream(const char *output);

/* Warns if the output's name promises another kind of file. `extension` and `content` describe what it will be. */
void mels_cli_warn_of_extension(const cli_request *request, const char *extension, const char *content);

/* Close the file even if this fails. Without a commit, closing leaves nothing behind. */
mels_status mels_cli_outfile_open(cli_outfile *file, const cli_request *request, mels_error *error);
mels_status mels_cli_outfile_commit(cli_outfile *file, mels_error *error);
void mels_cli_outfile_close(cli_outfile *file);

/* Tells a person at a terminal what was written. */
void mels_cli_outfile_announce(const cli_outfile *file, const cli_request *request, const char *content);

#endif
