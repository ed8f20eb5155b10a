/* One input of a corpus: an item of the library's, in a form that can wait in a sorter. */
#ifndef MELS_CLI_INPUT_H
#define MELS_CLI_INPUT_H

#include "cli/base/packing.h"
#include "cli/base/sorter.h"
#include "fields.h"

/* A stretch of a recording in seconds, and one of its channels. What is not given is negative. */
typedef struct cli_part {
    double start, duration;
    int64_t channel;
} cli_part;

#define CLI_WHOLE ((cli_part){-1, -1, -1})

static inline int mels_cli_same_part(cli_part a, cli_part b) {
    return a.start == b.start && a.duration == b.duration && a.channel == b.channel;
}

/* Orders by the file, and then by the part of it. */
static inline void mels_cli_key_add_audio(cli_key *key, const char *source, cli_part part) {
    mels_cli_key_add_string(key, source);
    mels_cli_key_add_real(key, part.start);
    mels_cli_key_add_real(key, part.duration);
    mels_cli_key_add_integer(key, part.channel);
}

typedef struct cli_input {
    cli_part part;
    cli_fields_place fields;
    uint64_t fields_hash;
    int64_t rows_left_out; /* those with the same id and audio, but other fields */
    uint64_t flags;        /* MELS_ITEM_ */

    char id[MELS_PATH_BYTES];
    char source[MELS_PATH_BYTES];
    char origin[512];                 /* such as "train.csv, line 7: ", or "" */
    char problem[MELS_MESSAGE_BYTES]; /* why it cannot be used, or "" */
} cli_input;

static const cli_packing mels_cli_input_packing = {offsetof(cli_input, id), offsetof(cli_input, source),
                                                   offsetof(cli_input, origin), offsetof(cli_input, problem)};

#endif
