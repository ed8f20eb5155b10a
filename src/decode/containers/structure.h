/* Checks of a container's outer structure, for the damage that ffmpeg and libsndfile pass over without a word. They
 * read sizes, never audio. */
#ifndef MELS_DECODE_CONTAINERS_STRUCTURE_H
#define MELS_DECODE_CONTAINERS_STRUCTURE_H

#include "decode/containers/walk.h"
#include "decode/identify.h"

/* The input's size must be known. It sets `opening->end`, and a container that states its samples sets
 * `opening->promised`. */
mels_status mels_check_structure(mels_opening *opening, mels_structure structure);

/* The units of AAC with ADTS headers. */
mels_unit_size mels_adts_unit_size;

#endif
