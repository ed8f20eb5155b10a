/* Telling a format from its content. */
#ifndef MELS_DECODE_IDENTIFY_H
#define MELS_DECODE_IDENTIFY_H

#include "decode/pcm/layout.h"
#include "decode/structure.h"

typedef struct mels_format {
    const char *name;
    const char *demuxer;                        /* ffmpeg's name for it, or NULL if it is never given to ffmpeg */
    mels_layout_parser *parse;                  /* for a container with a layout */
    mels_status (*open)(mels_opening *opening); /* for any other that we decode without ffmpeg */
    mels_envelope_check *envelope;              /* for libsndfile and ffmpeg; may be NULL */
} mels_format;

/* The format of a file that begins at `offset`, or NULL. It knows only signatures that samples hardly ever look like.
 */
const mels_format *mels_format_at(mels_input *input, int64_t offset);

/* Sets the opening's start and name, or fails and says what the input is, if not audio. */
mels_status mels_identify(mels_opening *opening, const mels_format **format);

#endif
