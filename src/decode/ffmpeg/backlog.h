/* The packets that were read since decoding last began, so that the next part can begin among them. */
#ifndef MELS_DECODE_FFMPEG_BACKLOG_H
#define MELS_DECODE_FFMPEG_BACKLOG_H

#include "decode/ffmpeg/module.h"

/* A packet, and where counting puts it among the samples. */
typedef struct mels_placed_packet {
    mels_av_packet packet;
    int64_t position;
    int64_t samples; /* -1 if only decoding it would tell */
} mels_placed_packet;

typedef struct mels_backlog_entry mels_backlog_entry;

/* It starts zeroed, but for `calls`. */
typedef struct mels_backlog {
    const mels_av_calls *calls;
    mels_backlog_entry *oldest;
    mels_backlog_entry *newest;
    mels_backlog_entry *next; /* to be given again, or NULL */
    int64_t bytes;
} mels_backlog;

/* Adds the module's latest packet, and drops the oldest ones to stay within a few MiB. False if there is no memory. */
bool mels_backlog_add(mels_backlog *backlog, mels_av *av, const mels_placed_packet *placed);

/* Goes back to the oldest packet. False if that lies beyond `position`. */
bool mels_backlog_return_to(mels_backlog *backlog, int64_t position);

/* Makes `next` the module's latest packet again, and moves on. False if there is no memory. */
bool mels_backlog_replay(mels_backlog *backlog, mels_av *av, mels_placed_packet *placed);

/* Drops the packets that have been given, and keeps those that are still to be given again. */
void mels_backlog_forget(mels_backlog *backlog);

void mels_backlog_clear(mels_backlog *backlog);

#endif
