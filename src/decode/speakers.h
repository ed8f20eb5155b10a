/* Which loudspeaker each channel of surround sound is meant for, and the mix to mono that ffmpeg makes of them. */
#ifndef MELS_DECODE_SPEAKERS_H
#define MELS_DECODE_SPEAKERS_H

#include <stdint.h>

enum { MELS_MOST_SPEAKERS = 24 };

/* A letter for each channel: C is the centre, F another in front, S one at the side or behind, and - one that the mix
 * leaves out, such as the low frequencies. Empty if the channels' places are unknown. */
typedef struct mels_speakers {
    char places[MELS_MOST_SPEAKERS + 1];
} mels_speakers;

/* From the channel mask of WAV, which FFmpeg uses too. One that does not fit gives ffmpeg's guess for that count. */
mels_speakers mels_speakers_of_mask(uint64_t mask, int64_t channels);

/* The same from a list of `count` bit numbers of that mask, one for each channel, in any order. */
mels_speakers mels_speakers_in_order(const uint8_t *order, int64_t count, int64_t channels);

/* As the FLAC format orders them, and as Vorbis and Opus do. */
mels_speakers mels_speakers_of_flac(int64_t channels);
mels_speakers mels_speakers_of_vorbis(int64_t channels);

/* Mixes `count` interleaved samples with weights that add up to 1. There must be places. */
void mels_speakers_mix(const mels_speakers *speakers, const float *samples, int64_t count, float *mono);

#endif
