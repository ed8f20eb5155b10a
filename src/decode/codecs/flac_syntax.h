/* The headers and checksums of FLAC's frames (RFC 9639), for the lanes. These functions accept only what is valid and
 * ordinary. What they refuse may be either damaged or unusual, which is for libFLAC to say. */
#ifndef MELS_DECODE_CODECS_FLAC_SYNTAX_H
#define MELS_DECODE_CODECS_FLAC_SYNTAX_H

#include "cpu/flac/flac.h"

enum { MELS_FLAC_LONGEST_HEADER = 16 /* bytes */ };

/* What STREAMINFO says of every frame. */
typedef struct mels_flac_stream {
    int32_t block; /* samples in each frame but the last; 0 if that varies */
    int32_t rate, channels, depth;
} mels_flac_stream;

typedef struct mels_flac_header {
    int32_t bytes;
    int32_t count; /* of samples */
    mels_stereo stereo;
} mels_flac_header;

/* Whether frame `number` of the stream begins at `p`, where MELS_FLAC_LONGEST_HEADER bytes can be read. */
bool mels_flac_parse_header(const uint8_t *p, const mels_flac_stream *stream, int64_t number, mels_flac_header *header);

/* Reads a subframe up to its residuals. It comes with `bits` and `count` set and all else zero. Its samples have
 * `depth` bits, of which the last `*wasted` are zeros that are not stored. */
bool mels_flac_parse_subframe(const uint8_t *bytes, int32_t depth, mels_subframe *subframe, int32_t *wasted);

/* Whether a whole frame agrees with the CRC-16 at its end. */
bool mels_flac_is_intact(const uint8_t *frame, size_t bytes);

#endif
