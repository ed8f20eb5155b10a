/* Hands a fuzzer's input to a mels_reader in pieces of one size, and hashes what comes of it. */
#ifndef MELS_FUZZ_PIECES_H
#define MELS_FUZZ_PIECES_H

#include "melstream.h"

#include <string.h>

typedef struct pieces {
    const uint8_t *data;
    size_t left, each;
} pieces;

static inline mels_status read_piece(void *user, void *buffer, size_t capacity, size_t *count, mels_error *error) {
    pieces *input = user;
    (void)error;
    *count = input->each < input->left ? input->each : input->left;
    *count = *count < capacity ? *count : capacity;
    if (*count) {
        memcpy(buffer, input->data, *count);
        input->data += *count;
        input->left -= *count;
    }
    return MELS_OK;
}

static inline void mix_in(uint64_t *hash, const char *text) {
    for (*hash *= 31; *text; text++)
        *hash = *hash * 1000003 + (unsigned char)*text;
}

#endif
