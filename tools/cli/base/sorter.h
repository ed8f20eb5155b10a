/* Sorts any number of payloads by their keys in fixed memory, with a temporary file once they pass a mebibyte. Keys are
 * compared as bytes, and payloads with equal keys stay in the order in which they came. */
#ifndef MELS_CLI_SORTER_H
#define MELS_CLI_SORTER_H

#include "melstream.h"
#include "text/text.h"

enum { CLI_KEY_BYTES = 2 * MELS_PATH_BYTES + 64, CLI_PAYLOAD_BYTES = 5 * MELS_PATH_BYTES + 3 * MELS_MESSAGE_BYTES };

/* Set `length` to 0, and add its parts from the most important on. Strings are ordered as Kaldi wants them. */
typedef struct cli_key {
    size_t length;
    unsigned char bytes[CLI_KEY_BYTES];
} cli_key;

void mels_cli_key_add_string(cli_key *key, const char *string);
void mels_cli_key_add_integer(cli_key *key, int64_t number);
void mels_cli_key_add_real(cli_key *key, double number);

/* It is not aligned. */
typedef struct cli_payload {
    const char *data; /* NULL at the end */
    size_t bytes;
} cli_payload;

typedef struct cli_sorter cli_sorter;

mels_status mels_cli_sorter_open(const char *temp_dir, cli_sorter **sorter, mels_error *error);
void mels_cli_sorter_close(cli_sorter *sorter);

/* Makes it as good as new. */
void mels_cli_sorter_empty(cli_sorter *sorter);

mels_status mels_cli_sorter_add(cli_sorter *sorter, const cli_key *key, cli_payload payload, mels_error *error);

/* Goes to the first payload. No more can be added after this. */
mels_status mels_cli_sorter_rewind(cli_sorter *sorter, mels_error *error);

/* The payload lasts until the next call. */
mels_status mels_cli_sorter_next(cli_sorter *sorter, cli_payload *payload, mels_error *error);

#endif
