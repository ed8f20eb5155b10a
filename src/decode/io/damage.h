/* Damage as plain data: what it is and where it lies. Only mels_damage_text makes a message of it. */
#ifndef MELS_DECODE_IO_DAMAGE_H
#define MELS_DECODE_IO_DAMAGE_H

#include "melstream.h"

/* Each has one message, in damage.c, which shows the fields that it uses. */
typedef enum mels_cause {
    MELS_CAUSE_NONE,

    MELS_CAUSE_FEWER_SAMPLES,
    MELS_CAUSE_FEWER_BYTES,
    MELS_CAUSE_SHORT_FILE,
    MELS_CAUSE_CUT_SAMPLE,
    MELS_CAUSE_CUT_FRAME,
    MELS_CAUSE_CUT_HEADER,
    MELS_CAUSE_CUT_NAMED_HEADER,
    MELS_CAUSE_CUT_OGG,
    MELS_CAUSE_TAG_IN_FRAME,
    MELS_CAUSE_NO_NEXT_FRAME,
    MELS_CAUSE_NO_AUDIO,
    MELS_CAUSE_SHRANK,
    MELS_CAUSE_PIECE,

    MELS_CAUSE_LOST_FRAMES,
    MELS_CAUSE_LOST_PAGES,
    MELS_CAUSE_LOST_FRAGMENTS,
    MELS_CAUSE_LOST_PACKETS,
    MELS_CAUSE_SHORT_INDEX,
    MELS_CAUSE_SHORT_FRAGMENT,
    MELS_CAUSE_CUT_LINK,
    MELS_CAUSE_BROKEN_STRUCTURE,
    MELS_CAUSE_BAD_FRAME,
    MELS_CAUSE_BAD_PACKET,
    MELS_CAUSE_UNREAD_PACKET,
    MELS_CAUSE_UNDECODED_PACKET,
    MELS_CAUSE_SHORT_PACKET,
    MELS_CAUSE_NOTHING_DECODES,
    MELS_CAUSE_FAILED_SEEK,
    MELS_CAUSE_CODEC_STOPS,
    MELS_CAUSE_FFMPEG_COMPLAINS,

    MELS_CAUSE_NEW_RATE,
    MELS_CAUSE_NEW_CHANNELS,
    MELS_CAUSE_NEW_ENCODING,
    MELS_CAUSE_NEW_SIGNAL,
    MELS_CAUSE_MOVED_AUDIO,
    MELS_CAUSE_REWRITTEN,

    MELS_CAUSE_SECOND_FILE,
    MELS_CAUSE_SECOND_FLAC,
    MELS_CAUSE_SECOND_WAV_ENCODING,
    MELS_CAUSE_SECOND_WAV_HEADER,
    MELS_CAUSE_MORE_AUDIO,

    MELS_CAUSE_NOT_FINITE,

    MELS_CAUSE_BAD_HEADER,
    MELS_CAUSE_UNREAD_HEADER,
    MELS_CAUSE_FFMPEG_REFUSES,
    MELS_CAUSE_NO_FLAC_HEADER
} mels_cause;

enum { MELS_UNTIMED = -1, MELS_DAMAGE_TEXT = 400 /* bytes that hold any message */ };

/* It owns all that it holds, so it can be copied. Zeroed, it is no damage. */
typedef struct mels_damage {
    int32_t kind; /* MELS_DAMAGED_, which follows from the cause */
    mels_cause cause;
    double seconds; /* in the recording, or MELS_UNTIMED */
    int64_t byte;   /* in the input, or -1 */
    int64_t numbers[2];
    int32_t rate;    /* where the numbers count samples */
    char format[64]; /* its name */
    char words[256]; /* a library's own, or some other detail */
    struct {
        double seconds; /* 0: there is none */
        double at;
    } unfilled; /* the first hole from here on that was too long to be filled with silence */
} mels_damage;

/* `format` and `words` may be NULL. */
mels_damage mels_damage_of(mels_cause cause, double seconds, const char *format, const char *words);

/* Damage whose message gives two numbers. */
mels_damage mels_damage_of_numbers(mels_cause cause, double seconds, int64_t first, int64_t second);

/* Writes the message, or "" for no damage, and returns `text`. */
const char *mels_damage_text(const mels_damage *damage, char text[MELS_DAMAGE_TEXT]);

#endif
