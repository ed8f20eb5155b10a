/* What we read of MP4 and QuickTime ourselves: whether the boxes are all there, and how long a track really is. */
#ifndef MELS_DECODE_CONTAINERS_MP4_H
#define MELS_DECODE_CONTAINERS_MP4_H

#include "decode/decoder.h"

/* Checks the outer boxes and the order of the fragments. Sets the opening's end, holes and has_large_index. */
mels_status mels_mp4_check(mels_opening *opening);

/* Checks that the chosen track's tables agree on its packets. FFmpeg reads only those that all of them list. */
mels_status mels_mp4_check_index(const mels_opening *opening);

/* Of a track whose packets follow evenly, and are played from the file's time 0 in one stretch. Else all is zero. */
typedef struct mels_mp4_timing {
    int64_t ticks_per_second;
    int64_t first;  /* the time, in ticks, that FFmpeg gives to the first sample */
    int64_t length; /* in ticks, without the encoder's lead-in and padding */
} mels_mp4_timing;

/* For the chosen track. */
mels_mp4_timing mels_mp4_find_timing(const mels_opening *opening);

#endif
