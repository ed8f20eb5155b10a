/* Reads a tar shard as a stream, with libarchive. That library is loaded when the first shard is met. */
#ifndef MELS_CLI_TAR_H
#define MELS_CLI_TAR_H

#include "inputs.h"

typedef enum cli_member_kind { CLI_MEMBER_AUDIO, CLI_MEMBER_FILE, CLI_MEMBER_FOLDER, CLI_MEMBER_LINK } cli_member_kind;

/* The name is the archive's word, and must never be used as a path. */
typedef struct cli_member {
    const char *name; /* NULL past the last */
    cli_member_kind kind;
    int64_t bytes, mtime;
} cli_member;

typedef struct cli_tar cli_tar;

/* Close it even if this fails. */
mels_status mels_cli_tar_open(const char *path, const char *temp_dir, cli_tar **tar, mels_error *error);
void mels_cli_tar_close(cli_tar *tar);

/* An error of any of these is one of the whole shard. */
mels_status mels_cli_tar_next(cli_tar *tar, cli_member *member, mels_error *error);
mels_status mels_cli_tar_copy(cli_tar *tar, cli_appender *out, mels_error *error);

/* Makes the member's content ready to decode, until the next call: in memory, or in a temporary file with no name. */
mels_status mels_cli_tar_audio(cli_tar *tar, cli_audio *audio, mels_error *error);

#endif
