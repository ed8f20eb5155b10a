#include "decode/ffmpeg/log.h"

#include "os/child.h"

#include <stdio.h>
#include <string.h>

static bool begins_with_any(const char *text, const char *const *words) {
    for (; *words; words++)
        if (strncmp(text, *words, strlen(*words)) == 0)
            return true;
    return false;
}

static bool contains_any(const char *text, const char *const *words) {
    for (; *words; words++)
        if (strcasestr(text, *words))
            return true;
    return false;
}

static bool tells_of_loss(const char *line, const char *level, const char *message) {
    /* ffmpeg decodes a little of every stream to learn what it is, and pictures are none of our concern. */
    static const char *const pictures[] = {"[h26",    "[hevc", "[mpeg1video", "[mpeg2video", "[mpeg4 ",
                                           "[vp",     "[av1",  "[libdav",     "[mjpeg",      "[png",
                                           "[theora", "[vc1",  "[NULL",       NULL};
    /* Timestamps play no part in what we are given. */
    static const char *const harmless[] = {"monotonic", NULL};
    static const char *const errors[] = {"[error] ", "[fatal] ", "[panic] ", NULL};
    static const char *const losses[] = {"corrupt", "truncat", "partial file", "prematurely", NULL};
    if (begins_with_any(line, pictures) || contains_any(message, harmless))
        return false;
    return begins_with_any(level, errors) || contains_any(message, losses);
}

/* A line of the log is "[part @ address] [level] message", with any number of parts. */
static const char *find_level(const char *line) {
    for (const char *end; *line == '[' && (end = strstr(line, "] ")); line = end + 2)
        if (!memchr(line, '@', (size_t)(end - line)))
            return line;
    return NULL;
}

static void take_line(mels_ffmpeg_log *log, const char *line) {
    static const char *const no_audio[] = {"matches no streams", "does not contain any stream", NULL};
    static const char *const no_decoder[] = {"not found for input stream", "no decoder found", "Unknown input format",
                                             NULL};
    static const char *const short_packet[] = {"Packet corrupt", "corrupt input packet", NULL};
    static const char own_name[] = "file:" MELS_CHILD_INPUT ": ";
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
    if (!tells_of_loss(line, level, message) || (log->short_packets_are_fine && contains_any(message, short_packet)))
        return;
    if (!log->complaint[0]) {
        log->no_audio = contains_any(message, no_audio);
        snprintf(log->complaint, sizeof log->complaint, "%s", message);
    }
    log->no_decoder |= contains_any(message, no_decoder);
    log->signal_changed |= strstr(message, "properties on the fly") != NULL;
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
