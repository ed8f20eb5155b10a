/* The structure of Matroska and WebM. Where it is broken, FFmpeg's libraries go on from the next cluster, or end, and
 * return no error. */
#ifndef MELS_DECODE_CONTAINERS_MATROSKA_H
#define MELS_DECODE_CONTAINERS_MATROSKA_H

#include "decode/decoder.h"

/* Checks the size that the file states, if it states one, and sets the opening's end. */
mels_status mels_matroska_check_size(mels_opening *opening);

/* Checks that every block is there, which takes a look at each. */
mels_status mels_matroska_check_blocks(mels_opening *opening);

#endif
