/* Finding the module with FFmpeg's libraries. */
#ifndef MELS_DECODE_FFMPEG_LOADER_H
#define MELS_DECODE_FFMPEG_LOADER_H

#include "decode/ffmpeg/module.h"

/* Loads it, once for the process. NULL if it is missing, lacks its libraries or belongs to another release. */
const mels_av_calls *mels_load_libav(void);

#endif
