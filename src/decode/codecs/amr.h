/* The frames of AMR, as RFC 4867 stores them. Each lasts 20 ms, and its first byte gives its kind. */
#ifndef MELS_DECODE_CODECS_AMR_H
#define MELS_DECODE_CODECS_AMR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct mels_amr {
    int rate;
    int frame_samples;
    int first_pause; /* kinds from here on hold no speech: the sender left it out, or described the background */
    uint8_t bytes[16];
} mels_amr;

static const mels_amr mels_amr_narrow = {8000, 160, 8, {13, 14, 16, 18, 20, 21, 27, 32, 6, 1, 1, 1, 1, 1, 1, 1}};
static const mels_amr mels_amr_wide = {16000, 320, 9, {18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 1, 1, 1, 1, 1, 1}};

/* By FFmpeg's name for a codec; NULL for any other. */
static inline const mels_amr *mels_amr_named(const char *codec) {
    return strcmp(codec, "amr_nb") == 0 ? &mels_amr_narrow : strcmp(codec, "amr_wb") == 0 ? &mels_amr_wide : NULL;
}

/* 0 if no frame begins with this byte. */
static inline int mels_amr_frame_bytes(const mels_amr *amr, uint8_t first) {
    return first && !(first & 0x83) ? amr->bytes[first >> 3] : 0;
}

static inline bool mels_amr_is_pause(const mels_amr *amr, uint8_t first) {
    return mels_amr_frame_bytes(amr, first) && first >> 3 >= amr->first_pause;
}

#endif
