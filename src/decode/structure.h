/* Checks of a container's outer structure, for the damage that ffmpeg and libsndfile pass over without a word. They
 * read sizes, never audio. */
#ifndef MELS_DECODE_STRUCTURE_H
#define MELS_DECODE_STRUCTURE_H

#include "decode/decoder.h"

enum { MELS_TRANSPORT_PACKET = 188 };

/* The input's size must be known. A container that states its samples sets `opening->promised`. */
typedef mels_status mels_envelope_check(mels_opening *opening);

mels_envelope_check mels_check_mp4, mels_check_ogg, mels_check_riff, mels_check_asf, mels_check_flv,
    mels_check_transport, mels_check_adts, mels_check_latm, mels_check_amr, mels_check_ac3, mels_check_dts,
    mels_check_truehd, mels_check_voc, mels_check_wavpack, mels_check_tta, mels_check_dsd, mels_check_iff,
    mels_check_avr, mels_check_wve, mels_check_mat5;

#endif
