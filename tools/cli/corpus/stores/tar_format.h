/* Writing GNU's tar. No library does it here, since an array's size is known only once it has been written, and a bad
 * sample must be taken back. */
#ifndef MELS_CLI_TAR_FORMAT_H
#define MELS_CLI_TAR_FORMAT_H

#include "cli/base/files.h"
#include "melstream_dataset.h"

int64_t mels_cli_tar_header_bytes(const char *name);

/* A member is its header, its content, and padding. */
mels_status mels_cli_tar_put_header(cli_appender *out, const mels_member *member, mels_error *error);
mels_status mels_cli_tar_pad(cli_appender *out, mels_error *error);
mels_status mels_cli_tar_end(cli_appender *out, mels_error *error);

/* As cli_output.recognises. */
int mels_cli_tar_recognise(int fd, int64_t size, int64_t bytes);

#endif
