/* Telling a format from its content. */
#ifndef MELS_DECODE_IDENTIFY_H
#define MELS_DECODE_IDENTIFY_H

#include "decode/decoder.h"

enum { MELS_TRANSPORT_PACKET = 188 };

/* Who is tried first. Those from MELS_READER_WAV on parse a header into a mels_layout. */
typedef enum mels_reader {
    MELS_READER_FFMPEG,
    MELS_READER_FLAC,
    MELS_READER_MPEG,
    MELS_READER_OGG,
    MELS_READER_SNDFILE,
    MELS_READER_WAV,
    MELS_READER_W64,
    MELS_READER_AIFF,
    MELS_READER_CAF,
    MELS_READER_AU,
    MELS_READER_SPHERE
} mels_reader;

/* The outer structures that mels_check_structure knows. */
typedef enum mels_structure {
    MELS_STRUCTURE_NONE,
    MELS_STRUCTURE_MP4,
    MELS_STRUCTURE_MATROSKA,
    MELS_STRUCTURE_OGG,
    MELS_STRUCTURE_RIFF,
    MELS_STRUCTURE_ASF,
    MELS_STRUCTURE_FLV,
    MELS_STRUCTURE_TRANSPORT,
    MELS_STRUCTURE_ADTS,
    MELS_STRUCTURE_LATM,
    MELS_STRUCTURE_AMR,
    MELS_STRUCTURE_AC3,
    MELS_STRUCTURE_DTS,
    MELS_STRUCTURE_TRUEHD,
    MELS_STRUCTURE_VOC,
    MELS_STRUCTURE_WAVPACK,
    MELS_STRUCTURE_TTA,
    MELS_STRUCTURE_DSD,
    MELS_STRUCTURE_HTK,
    MELS_STRUCTURE_IFF,
    MELS_STRUCTURE_AVR,
    MELS_STRUCTURE_WVE,
    MELS_STRUCTURE_MAT5
} mels_structure;

typedef struct mels_format {
    const char *name;
    const char *demuxer; /* ffmpeg's name for it, or NULL if it is never given to ffmpeg */
    mels_reader reader;
    mels_structure structure;
} mels_format;

/* The format of a file that begins at `offset`, or NULL. It knows only signatures that samples hardly ever look like.
 */
const mels_format *mels_format_at(mels_input *input, int64_t offset);

/* Sets the opening's start and name, or fails and says what the input is, if not audio. */
mels_status mels_identify(mels_opening *opening, const mels_format **format);

#endif
