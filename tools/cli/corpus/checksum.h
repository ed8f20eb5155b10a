#ifndef MELS_CLI_CHECKSUM_H
#define MELS_CLI_CHECKSUM_H

#include "cli/base/files.h"
#include "cli/inputs/row.h"

/* Reads the row's bytes from `fd`, to `copy` unless that is NULL. The hash takes the first `header_bytes` last. */
mels_status mels_cli_checksum(int fd, const cli_row *row, size_t header_bytes, cli_appender *copy, uint64_t *checksum,
                              mels_error *error);

#endif
