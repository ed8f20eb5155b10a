#include "decode/io/damage.h"

#include <assert.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Braces name a field of the damage; {0} and {1} are its numbers. */
static const struct {
    int32_t kind;
    const char *message;
} causes[] = {
    [MELS_CAUSE_NONE] = {MELS_DAMAGED_NONE, ""},
    [MELS_CAUSE_FEWER_SAMPLES] =
        {MELS_DAMAGED_TRUNCATED,
         "truncated: it holds {0} of the {1} samples that its header promises ({0 in seconds} of {1 in seconds} s)"},
    [MELS_CAUSE_FEWER_BYTES] = {MELS_DAMAGED_TRUNCATED,
                                "truncated: it holds {0} of the {1} bytes of audio that its header promises"},
    [MELS_CAUSE_SHORT_FILE] = {MELS_DAMAGED_TRUNCATED,
                               "truncated: this {format} file has {0} bytes, and needs at least {1}"},
    [MELS_CAUSE_CUT_SAMPLE] = {MELS_DAMAGED_TRUNCATED,
                               "truncated: it ends within a sample ({0} bytes, and a sample has {1})"},
    [MELS_CAUSE_CUT_FRAME] = {MELS_DAMAGED_TRUNCATED, "truncated: it ends within a frame, at {seconds} s"},
    [MELS_CAUSE_CUT_HEADER] = {MELS_DAMAGED_TRUNCATED, "truncated: it ends within its header"},
    [MELS_CAUSE_CUT_NAMED_HEADER] = {MELS_DAMAGED_TRUNCATED, "truncated: it ends within its {format} header"},
    [MELS_CAUSE_CUT_OGG] = {MELS_DAMAGED_TRUNCATED, "truncated: the Ogg stream stops before its last page"},
    [MELS_CAUSE_TAG_IN_FRAME] = {MELS_DAMAGED_TRUNCATED, "truncated: a tag begins within its frame at {seconds} s"},
    [MELS_CAUSE_NO_NEXT_FRAME] = {MELS_DAMAGED_TRUNCATED, "truncated or damaged: no frame follows that at {seconds} s"},
    [MELS_CAUSE_NO_AUDIO] = {MELS_DAMAGED_TRUNCATED, "truncated or damaged: {words}"},
    [MELS_CAUSE_SHRANK] = {MELS_DAMAGED_TRUNCATED, "truncated while it was being read"},
    [MELS_CAUSE_PIECE] =
        {MELS_DAMAGED_TRUNCATED,
         "damaged: frames are missing before its first, as in a piece cut from {0 in seconds} s of a longer file"},
    [MELS_CAUSE_LOST_FRAMES] = {MELS_DAMAGED_HOLE, "damaged: frames are missing or corrupt at {seconds} s"},
    [MELS_CAUSE_LOST_PAGES] = {MELS_DAMAGED_HOLE, "damaged: Ogg pages are missing or corrupt before byte {byte}"},
    [MELS_CAUSE_LOST_FRAGMENTS] = {MELS_DAMAGED_HOLE,
                                   "damaged: fragments of this {format} file are missing at byte {byte}"},
    [MELS_CAUSE_LOST_PACKETS] = {MELS_DAMAGED_HOLE, "damaged: packets of its audio are missing before byte {byte}"},
    [MELS_CAUSE_SHORT_INDEX] = {MELS_DAMAGED_HOLE, "damaged: its index leads to {0} of its {1} packets of audio"},
    [MELS_CAUSE_SHORT_FRAGMENT] =
        {MELS_DAMAGED_HOLE,
         "damaged: the fragment at byte {byte} of this {format} file lists fewer packets than it holds"},
    [MELS_CAUSE_CUT_LINK] = {MELS_DAMAGED_HOLE, "damaged: a link of the Ogg chain is cut short before byte {byte}"},
    [MELS_CAUSE_BROKEN_STRUCTURE] = {MELS_DAMAGED_HOLE,
                                     "damaged: the structure of this {format} file breaks off at byte {byte}"},
    [MELS_CAUSE_BAD_FRAME] = {MELS_DAMAGED_HOLE, "damaged: a frame at {seconds} s cannot be decoded"},
    [MELS_CAUSE_BAD_PACKET] = {MELS_DAMAGED_HOLE, "damaged: a packet at {seconds} s cannot be decoded"},
    [MELS_CAUSE_UNREAD_PACKET] = {MELS_DAMAGED_HOLE,
                                  "damaged or truncated: a packet at {seconds} s cannot be read ({words})"},
    [MELS_CAUSE_UNDECODED_PACKET] = {MELS_DAMAGED_HOLE,
                                     "damaged or truncated: a packet at {seconds} s cannot be decoded ({words})"},
    [MELS_CAUSE_SHORT_PACKET] = {MELS_DAMAGED_HOLE, "damaged or truncated: a packet at {seconds} s is incomplete"},
    [MELS_CAUSE_NOTHING_DECODES] = {MELS_DAMAGED_HOLE, "damaged or truncated: none of its audio can be decoded"},
    [MELS_CAUSE_FAILED_SEEK] = {MELS_DAMAGED_HOLE, "damaged: it cannot be read from the offset on"},
    [MELS_CAUSE_CODEC_STOPS] = {MELS_DAMAGED_HOLE, "damaged at {seconds} s: {words}"},
    [MELS_CAUSE_FFMPEG_COMPLAINS] = {MELS_DAMAGED_HOLE, "damaged or truncated: ffmpeg reports: {words}"},
    [MELS_CAUSE_NEW_RATE] = {MELS_DAMAGED_CHANGE, "the sample rate changes from {0} to {1} Hz at {seconds} s"},
    [MELS_CAUSE_NEW_CHANNELS] = {MELS_DAMAGED_CHANGE, "the channel count changes from {0} to {1} at {seconds} s"},
    [MELS_CAUSE_NEW_ENCODING] = {MELS_DAMAGED_CHANGE,
                                 "damaged: it goes on in another encoding or bit depth at {seconds} s"},
    [MELS_CAUSE_NEW_SIGNAL] = {MELS_DAMAGED_CHANGE, "the sample rate or the channel count changes midway"},
    [MELS_CAUSE_MOVED_AUDIO] =
        {MELS_DAMAGED_CHANGE,
         "damaged: from byte {byte} on, a stretch of its audio is in another track (PID), which was not read"},
    [MELS_CAUSE_REWRITTEN] = {MELS_DAMAGED_CHANGE, "it has changed while it was being read"},
    [MELS_CAUSE_SECOND_FILE] = {MELS_DAMAGED_JOINED,
                                "damaged: a second file ({format}) is joined to the first at byte {byte}"},
    [MELS_CAUSE_SECOND_FLAC] = {MELS_DAMAGED_JOINED,
                                "damaged: a second FLAC file is joined to the first at {seconds} s"},
    [MELS_CAUSE_SECOND_WAV_ENCODING] = {MELS_DAMAGED_JOINED,
                                        "damaged: a second WAV with another encoding follows at {seconds} s"},
    [MELS_CAUSE_SECOND_WAV_HEADER] = {MELS_DAMAGED_JOINED,
                                      "damaged: a second WAV follows, and its header is cut or damaged"},
    [MELS_CAUSE_MORE_AUDIO] = {MELS_DAMAGED_JOINED,
                               "damaged: its header's audio ends, but more follows at byte {byte}"},
    [MELS_CAUSE_NOT_FINITE] = {MELS_DAMAGED_SAMPLE,
                               "sample {0} of channel {1}, at {seconds} s, is not finite ({words})"},
    [MELS_CAUSE_BAD_HEADER] = {MELS_DAMAGED_HEADER, "damaged {format} header: {words}"},
    [MELS_CAUSE_UNREAD_HEADER] = {MELS_DAMAGED_HEADER,
                                  "damaged or truncated {format} file: its header cannot be read ({words})"},
    [MELS_CAUSE_FFMPEG_REFUSES] = {MELS_DAMAGED_HEADER, "damaged or truncated {format} file: ffmpeg reports: {words}"},
    [MELS_CAUSE_NO_FLAC_HEADER] = {MELS_DAMAGED_HEADER,
                                   "damaged: it begins with a FLAC frame, and lacks the header that must come first"},
};

mels_damage mels_damage_of_numbers(mels_cause cause, double seconds, int64_t first, int64_t second) {
    return (mels_damage){
        .kind = causes[cause].kind, .cause = cause, .seconds = seconds, .byte = -1, .numbers = {first, second}};
}

mels_damage mels_damage_of(mels_cause cause, double seconds, const char *format, const char *words) {
    mels_damage damage = mels_damage_of_numbers(cause, seconds, 0, 0);
    snprintf(damage.format, sizeof damage.format, "%s", format ? format : "");
    snprintf(damage.words, sizeof damage.words, "%s", words ? words : "");
    return damage;
}

static bool is_field(const char *text, const char *field) {
    return strncmp(text, field, strlen(field)) == 0;
}

/* Writes the field that `field` begins with. */
static void write_field(const mels_damage *damage, const char *field, char *text, size_t room) {
    const int64_t number = damage->numbers[field[1] == '1'];
    if (is_field(field, "{format}"))
        snprintf(text, room, "%s", damage->format);
    else if (is_field(field, "{words}"))
        snprintf(text, room, "%s", damage->words);
    else if (is_field(field, "{seconds}"))
        snprintf(text, room, "%.3f", damage->seconds);
    else if (is_field(field, "{byte}"))
        snprintf(text, room, "%" PRId64, damage->byte);
    else if (is_field(field + 2, " in seconds}"))
        snprintf(text, room, "%.3f", (double)number / damage->rate);
    else
        snprintf(text, room, "%" PRId64, number);
}

const char *mels_damage_text(const mels_damage *damage, char text[MELS_DAMAGE_TEXT]) {
    size_t length = 0;
    for (const char *next = causes[damage->cause].message; *next && length < MELS_DAMAGE_TEXT - 1; next++) {
        if (*next != '{') {
            text[length++] = *next;
            continue;
        }
        write_field(damage, next, text + length, MELS_DAMAGE_TEXT - length);
        length += strlen(text + length);
        next += strcspn(next, "}");
        assert(*next);
    }
    text[length] = '\0';
    if (damage->unfilled.seconds > 0)
        snprintf(text + length, MELS_DAMAGE_TEXT - length,
                 "; a hole of %.0f s at %.3f s is too long and was not filled, so later audio comes early",
                 damage->unfilled.seconds, damage->unfilled.at);
    return text;
}
