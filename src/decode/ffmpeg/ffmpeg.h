/* Decoding with FFmpeg: by its libraries, through a module that is loaded when it is first needed, or by its program.
 */
#ifndef MELS_DECODE_FFMPEG_FFMPEG_H
#define MELS_DECODE_FFMPEG_FFMPEG_H

#include "decode/containers/mp4.h"
#include "decode/identify.h"

/* Each declines if it is not installed. The libraries also decline a codec that they lack, and then set the error. */
mels_status mels_libav_open(mels_opening *opening, const mels_format *format);
mels_status mels_program_open(mels_opening *opening, const mels_format *format);

/* Opens a pipe with the libraries, to be decoded as it arrives. If that cannot be, it declines with no message, and the
 * pipe can still be spooled from its start. */
mels_status mels_libav_open_live(mels_opening *opening, const mels_format *format);

/* Whether damage within this container shows only in FFmpeg's log. */
static inline bool mels_needs_ffmpeg_log(const mels_format *format) {
    return format->reader == MELS_READER_FFMPEG && (!format->structure || format->structure == MELS_STRUCTURE_ASF);
}

/* What the container says of the chosen track's length. */
typedef struct mels_stated_length {
    mels_mp4_timing timing; /* zero for any other container */
    int64_t least;          /* fewer samples than this show that the audio was cut */
} mels_stated_length;

/* Sets the decoder's length and limit, once its rate is known. */
mels_stated_length mels_state_length(mels_decoder *decoder, const mels_opening *opening, const mels_format *format);

/* For a decoder that has reached the end after `samples`. */
mels_status mels_check_length(mels_decoder *decoder, const mels_stated_length *stated, int64_t samples);

#endif
