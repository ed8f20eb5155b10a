#include "decode/ffmpeg/log.h"

#include "os/child.h"
#include "text/ascii.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool begins_with_any(const char *text, const char *const *words) {
    for (; *words; words++)
        if (strncmp(text, *words, strlen(*words)) == 0)
            return true;
    return false;
}

static bool contains_any(const char *text, const char *const *words) {
    for (; *words; words++)
        if (mels_ascii_contains(text, *words))
            return true;
    return false;
}

static bool is_error(const char *level) {
    static const char *const errors[] = {"[error] ", "[fatal] ", "[panic] ", NULL};
    return begins_with_any(level, errors);
}

static bool tells_of_loss(const mels_ffmpeg_log *log, const char *line, const char *level, const char *message) {
    /* ffmpeg decodes a little of every stream to learn what it is, and pictures are none of our concern. */
    static const char *const pictures[] = {"[h26",    "[hevc", "[mpeg1video", "[mpeg2video", "[mpeg4 ",
                                           "[vp",     "[av1",  "[libdav",     "[mjpeg",      "[png",
                                           "[theora", "[vc1",  "[NULL",       NULL};
    /* Timestamps play no part in what we are given. FFmpeg 8.0 has the second of the end of all Opus in WebM. */
    static const char *const harmless[] = {"monotonic", "Error parsing Opus packet header", NULL};
    static const char *const short_packet[] = {"Packet corrupt", "corrupt input packet", NULL};
    static const char *const decoding[] = {"[amr", "[dec:", "[aist", "Error while decoding", NULL};
    static const char *const losses[] = {"corrupt", "truncat", "partial file", "prematurely", NULL};
    if (begins_with_any(line, pictures) || contains_any(message, harmless))
        return false;
    if ((log->short_packets_are_fine && contains_any(message, short_packet)) ||
        (log->decoding_errors_are_fine && (begins_with_any(line, decoding) || begins_with_any(message, decoding))))
        return false;
    if (contains_any(message, losses))
        return true;
    return is_error(level) && (log->has_opened || !log->opening_errors_are_fine);
}

/* A line of the log is "[part @ address] [level] message", with any number of parts. */
static const char *find_level(const char *line) {
    for (const char *end; *line == '[' && (end = strstr(line, "] ")); line = end + 2)
        if (!memchr(line, '@', (size_t)(end - line)))
            return line;
    return NULL;
}

static int number_at(const char *text) {
    const long long number = strtoll(text, NULL, 10);
    return number > 0 && number <= INT32_MAX ? (int)number : 0;
}

/* "mono", "stereo", "quad", "5.1(side)" or "9 channels". */
static int count_channels(const char *layout) {
    int count = layout[0] == 'm' ? 1 : layout[0] == 's' ? 2 : layout[0] == 'q' ? 4 : number_at(layout) % 10000;
    for (layout += strspn(layout, "0123456789"); layout[0] == '.' && layout[1] >= '0' && layout[1] <= '9'; layout += 2)
        count += layout[1] - '0';
    return count;
}

/* "6 channels (FL+FC+FR+SL+SR+LFE)", which the WAV that ffmpeg writes cannot express. */
static mels_speakers take_speakers(const char *layout) {
    static const char *const names[] = {"FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR"};
    static const char opening[] = " channels (";
    const char *next = layout + strspn(layout, "0123456789");
    if (strncmp(next, opening, strlen(opening)) != 0)
        return (mels_speakers){""};
    uint8_t order[MELS_MOST_SPEAKERS] = {0};
    int64_t count = 0;
    for (next += strlen(opening) - 1; (*next == '(' || *next == '+') && count < MELS_MOST_SPEAKERS; count++) {
        const size_t length = strcspn(++next, "+)");
        order[count] = UINT8_MAX;
        for (size_t bit = 0; bit < sizeof names / sizeof *names; bit++)
            if (strlen(names[bit]) == length && strncmp(next, names[bit], length) == 0)
                order[count] = (uint8_t)bit;
        next += length;
    }
    return mels_speakers_in_order(order, count, count_channels(layout));
}

/* "1[0x2](eng): Audio: aac (LC), 48000 Hz, mono, fltp, 69 kb/s (default)". Broadcasts list streams in any order. */
static void take_track(mels_ffmpeg_log *log, const char *text) {
    static const char kind[] = ": Audio: ", unit[] = " Hz, ";
    const char *codec = strstr(text, kind), *language = strchr(text, '('), *rate = strstr(text, unit);
    const int stream = number_at(text);
    mels_tracks *tracks = &log->tracks;
    int at = 0;
    while (at < tracks->count && log->streams[at] < stream)
        at++;
    if (!codec || tracks->count == MELS_MOST_TRACKS || (at < tracks->count && log->streams[at] == stream))
        return;
    for (int i = tracks->count++; i > at; i--) {
        tracks->items[i] = tracks->items[i - 1];
        log->streams[i] = log->streams[i - 1];
    }
    log->streams[at] = stream;
    mels_track *track = &tracks->items[at];
    *track = (mels_track){.is_default = strstr(text, "(default)") != NULL,
                          .channels = rate ? count_channels(rate + strlen(unit)) : 0};
    if (rate)
        track->speakers = take_speakers(rate + strlen(unit));
    const char *id = text + strspn(text, "0123456789");
    if (*id == '[')
        track->id = (int32_t)(strtoul(id + 1, NULL, 16) & INT32_MAX);
    while (rate && rate > text && rate[-1] != ' ')
        rate--;
    track->rate = rate ? number_at(rate) : 0;
    if (language && language < codec && strncmp(language, "(und)", 5) != 0)
        snprintf(track->language, sizeof track->language, "%.*s", (int)strcspn(language + 1, ")"), language + 1);
    codec += strlen(kind);
    snprintf(track->codec, sizeof track->codec, "%.*s", (int)strcspn(codec, " ,"), codec);
}

/* It describes the input and its streams, says which stream it takes, and describes the output. */
static void take_information(mels_ffmpeg_log *log, const char *message) {
    static const char *const opened[] = {"Input #0", NULL}, *const stream[] = {"Stream #0:", NULL};
    message += strspn(message, " ");
    log->has_opened |= begins_with_any(message, opened);
    if (log->has_mapped || !begins_with_any(message, stream))
        return;
    message += strlen(stream[0]);
    log->has_mapped = strncmp(message + strspn(message, "0123456789"), " -> ", 4) == 0;
    if (!log->has_mapped)
        take_track(log, message);
    for (int i = 0; log->has_mapped && i < log->tracks.count; i++)
        if (log->streams[i] == number_at(message))
            log->tracks.chosen = i;
}

static void take_line(mels_ffmpeg_log *log, const char *line) {
    static const char *const no_audio[] = {"matches no streams", "does not contain any stream", NULL};
    static const char *const no_decoder[] = {"not found for input stream", "no decoder found", "Unknown input format",
                                             NULL};
    static const char own_name[] = MELS_CHILD_PROTOCOL ":" MELS_CHILD_INPUT ": ";
    const char *level = find_level(line);
    log->finished |= strstr(line, "progress=end") != NULL;
    if (!level) {
        if (*line && !strchr(line, '='))
            snprintf(log->stray, sizeof log->stray, "%s", line);
        return;
    }
    const char *message = strstr(level, "] ") + 2;
    if (strncmp(message, own_name, sizeof own_name - 1) == 0)
        message += sizeof own_name - 1;
    if (strncmp(level, "[info]", 6) == 0) {
        take_information(log, message);
        return;
    }
    const bool is_loss = tells_of_loss(log, line, level, message);
    if (is_loss && !log->complaint[0]) {
        log->no_audio = contains_any(message, no_audio);
        snprintf(log->complaint, sizeof log->complaint, "%s", message);
    }
    if (!log->first_error[0] && (is_loss || is_error(level)))
        snprintf(log->first_error, sizeof log->first_error, "%s", message);
    log->signal_changed |= strstr(message, "properties on the fly") != NULL;
    log->no_decoder |= is_error(level) && contains_any(message, no_decoder);
}

void mels_ffmpeg_log_take(mels_ffmpeg_log *log, const char *text, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        if (text[i] == '\n' || text[i] == '\r') {
            log->line[log->length] = '\0';
            log->length = 0;
            take_line(log, log->line);
        } else if (log->length < sizeof log->line - 1) {
            log->line[log->length++] = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);
        }
    }
}
