/* Where one clip's audio is: in a file, on standard input, or in a member of a tar shard. */
#ifndef MELS_CLI_AUDIO_H
#define MELS_CLI_AUDIO_H

#include "cli/base/arguments.h"
#include "input.h"

typedef struct cli_audio {
    int32_t from;     /* MELS_FROM_PATH, _MEMORY or _FD */
    const char *name; /* the path, or else what messages call it */
    const void *data;
    size_t bytes;
    int fd;
    cli_part part;
} cli_audio;

/* "-" is standard input. */
cli_audio mels_cli_audio_at(const char *path, cli_part part);

mels_source_spec mels_cli_source_spec(const cli_request *request, const cli_audio *audio);

/* Holds one member at a time: in memory, or if it is large in a temporary file with no name. */
typedef struct cli_member_room cli_member_room;

mels_status mels_cli_member_room_open(const char *shard, const char *temp_dir, cli_member_room **room,
                                      mels_error *error);
void mels_cli_member_room_close(cli_member_room *room);

/* An error of these two is one of the whole shard. The audio lasts until the next call. */
mels_status mels_cli_member_audio(cli_member_room *room, const mels_member *member, cli_audio *audio,
                                  mels_error *error);
mels_status mels_cli_member_copy(cli_member_room *room, const mels_member *member, cli_appender *out,
                                 mels_error *error);

#endif
