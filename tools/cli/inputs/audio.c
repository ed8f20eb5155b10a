#include "audio.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"

#include <stdlib.h>
#include <unistd.h>

cli_audio mels_cli_audio_at(const char *path, cli_part part) {
    if (strcmp(path, "-") == 0)
        return (cli_audio){.from = MELS_FROM_FD, .name = "standard input", .fd = STDIN_FILENO, .part = part};
    return (cli_audio){.from = MELS_FROM_PATH, .name = path, .part = part};
}

mels_source_spec mels_cli_source_spec(const cli_request *request, const cli_audio *audio) {
    return (mels_source_spec){.size = sizeof(mels_source_spec),
                              .from = audio->from,
                              .fd = audio->fd,
                              .path = audio->name,
                              .data = audio->data,
                              .bytes = audio->bytes,
                              .cancelled = mels_cli_is_stopping,
                              .name = audio->name,
                              .temp_dir = request->temp_dir,
                              .raw = (int32_t)request->raw,
                              .raw_rate = (int32_t)request->input_rate,
                              .raw_channels = (int32_t)request->input_channels,
                              .on_damage = (int32_t)request->on_damage,
                              .no_ffmpeg = !request->ffmpeg,
                              .has_track = request->track >= 0,
                              .track = request->track >= 0 ? (int32_t)request->track : 0,
                              .silence_ffmpeg = 1,
                              .max_seconds = request->max_seconds};
}

/* ---- Members of a shard ---- */

enum { BLOCK_BYTES = 64 << 10, HELD_BYTES = 1 << 20 };

struct cli_member_room {
    const char *shard, *temp_dir;
    int scratch;
    char label[2 * MELS_PATH_BYTES]; /* of the member, for messages */
    char held[HELD_BYTES];
};

mels_status mels_cli_member_room_open(const char *shard, const char *temp_dir, cli_member_room **room,
                                      mels_error *error) {
    *room = malloc(sizeof **room);
    if (!*room)
        return CLI_FAIL_MEMORY(error);
    (*room)->shard = shard;
    (*room)->temp_dir = temp_dir;
    (*room)->scratch = -1;
    return MELS_OK;
}

void mels_cli_member_room_close(cli_member_room *room) {
    if (room)
        mels_cli_discard_fd(&room->scratch);
    free(room);
}

mels_status mels_cli_member_copy(cli_member_room *room, const mels_member *member, cli_appender *out,
                                 mels_error *error) {
    for (int64_t left = member->bytes; left > 0; left -= BLOCK_BYTES) {
        const size_t step = left < BLOCK_BYTES ? (size_t)left : BLOCK_BYTES;
        CLI_TRY(member->read(member, room->held, step, error));
        CLI_TRY(mels_cli_put(out, room->held, step, error));
    }
    return MELS_OK;
}

mels_status mels_cli_member_audio(cli_member_room *room, const mels_member *member, cli_audio *audio,
                                  mels_error *error) {
    mels_format(room->label, sizeof room->label, "%s, member %s", room->shard, member->name);
    *audio = (cli_audio){.from = MELS_FROM_MEMORY,
                         .name = room->label,
                         .data = room->held,
                         .bytes = (size_t)member->bytes,
                         .part = CLI_WHOLE};
    if (member->bytes <= HELD_BYTES)
        return member->read(member, room->held, audio->bytes, error);
    mels_cli_discard_fd(&room->scratch);
    CLI_TRY(mels_cli_open_scratch(room->temp_dir, &room->scratch, error));
    audio->from = MELS_FROM_FD;
    audio->fd = room->scratch;
    cli_appender out = {
        .fd = room->scratch, .name = CLI_SCRATCH_NAME, .buffer = room->held + BLOCK_BYTES, .capacity = BLOCK_BYTES};
    CLI_TRY(mels_cli_member_copy(room, member, &out, error));
    return mels_cli_flush(&out, error);
}
