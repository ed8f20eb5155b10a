/* Making sense of what ffmpeg prints. Its exit status alone says little: it is 0 for most damaged files. */
#ifndef MELS_DECODE_FFMPEG_LOG_H
#define MELS_DECODE_FFMPEG_LOG_H

#include "decode/tracks.h"

#include <stdbool.h>
#include <stddef.h>

enum { MELS_LOG_LINE = 256 };

/* Starts zeroed. Long lines lose their ends. */
typedef struct mels_ffmpeg_log {
    bool short_packets_are_fine;
    bool opening_errors_are_fine; /* we check the container ourselves, and ffmpeg also complains of chapters and covers
                                   */
    bool decoding_errors_are_fine;
    bool has_opened;    /* the input */
    bool has_mapped;    /* what it lists from now on is its output */
    mels_tracks tracks; /* in the order of their streams */
    int streams[MELS_MOST_TRACKS];
    char line[MELS_LOG_LINE]; /* unfinished */
    size_t length;
    char complaint[MELS_LOG_LINE];   /* the first line that tells of lost audio or of failure, or "" */
    char first_error[MELS_LOG_LINE]; /* the same, harmless or not */
    char stray[MELS_LOG_LINE];       /* the latest line that is not ffmpeg's own, as a broken installation prints */
    bool no_audio;                   /* the input has no audio stream */
    bool no_decoder;                 /* this ffmpeg lacks the demuxer or the codec */
    bool signal_changed;             /* the rate or the channels */
    bool finished;                   /* it has said that it got to the end */
} mels_ffmpeg_log;

/* Takes the next bytes of the output of -loglevel level+info -progress pipe:2. */
void mels_ffmpeg_log_take(mels_ffmpeg_log *log, const char *text, size_t bytes);

#endif
