/* Making sense of what ffmpeg prints. Its exit status alone says little: it is 0 for most damaged files. */
#ifndef MELS_DECODE_FFMPEG_LOG_H
#define MELS_DECODE_FFMPEG_LOG_H

#include <stdbool.h>
#include <stddef.h>

enum { MELS_LOG_LINE = 256 };

/* Starts zeroed. Long lines lose their ends. */
typedef struct mels_ffmpeg_log {
    bool short_packets_are_fine;
    char line[MELS_LOG_LINE]; /* unfinished */
    size_t length;
    char complaint[MELS_LOG_LINE]; /* the first line that tells of lost audio or of failure, or "" */
    char stray[MELS_LOG_LINE];     /* the latest line that is not ffmpeg's own, as a broken installation prints */
    bool no_audio;                 /* the input has no audio stream */
    bool no_decoder;               /* this ffmpeg lacks the demuxer or the codec */
    bool signal_changed;           /* the rate or the channels */
    bool finished;                 /* it has said that it got to the end */
} mels_ffmpeg_log;

/* Takes the next bytes of the output of -loglevel level+warning -progress pipe:2. */
void mels_ffmpeg_log_take(mels_ffmpeg_log *log, const char *text, size_t bytes);

#endif
