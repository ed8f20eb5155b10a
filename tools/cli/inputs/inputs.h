/* From files, folders, lists and manifests to rows. */
#ifndef MELS_CLI_INPUTS_H
#define MELS_CLI_INPUTS_H

#include "cli/base/arguments.h"
#include "fields.h"
#include "sorter.h"

/* Where one clip's audio is. */
typedef struct cli_audio {
    int32_t from;     /* MELS_FROM_PATH, _MEMORY or _FD */
    const char *name; /* the path, or else what messages call it */
    const void *data;
    size_t bytes;
    int fd;
    cli_segment segment;
} cli_audio;

/* "-" is standard input. */
cli_audio mels_cli_audio_at(const char *path, cli_segment segment);

typedef struct cli_collection {
    const cli_request *request;
    cli_sorter *sorter;
    cli_fields *fields; /* NULL if they are not wanted */
    /* Optional. It is asked of one input after another, of any shard, until it says yes. */
    int (*is_usable)(const void *user, const cli_row *input);
    const void *user;

    int64_t found; /* for all shards */
    int64_t passed_over, tars_passed_over;
    int any_usable, any_segments;
    char doubt[MELS_MESSAGE_BYTES]; /* the first sign that the inputs are mistyped or out of reach, or "" */
} cli_collection;

/* Adds this shard's inputs to the sorter, as rows of CLI_RANK_INPUT. One that cannot be used is added as failed. */
mels_status mels_cli_collect_inputs(cli_collection *collection, mels_error *error);

/* Puts a segment into the group of its recording, in the order of time. `record` is NULL, or goes with it. */
void mels_cli_group_by_recording(cli_row *input, cli_row *record);

/* Which shard an id belongs to depends on nothing else, so shards agree without talking, even as the corpus grows. */
int mels_cli_in_shard(const cli_shard *shard, const char *id);

/* Whether two paths are the same, or lead to the same file. */
int mels_cli_same_source(const char *a, const char *b);

#endif
