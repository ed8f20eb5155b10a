/* The pages of an Ogg file's audio, through libogg: one logical stream at a time, link after link of a chain. */
#ifndef MELS_DECODE_CODECS_OGG_PAGES_H
#define MELS_DECODE_CODECS_OGG_PAGES_H

#include "decode/decoder.h"

#include <ogg/ogg.h>

enum { MELS_OGG_MAX_STREAMS = 32 };

typedef struct mels_ogg_pages {
    mels_input *input;
    mels_report *report;
    ogg_sync_state sync;
    double seconds;  /* of the audio so far, for reports; its owner may set it */
    int64_t at;      /* the next byte for libogg */
    bool in_link;    /* an audio stream has been chosen */
    bool in_openers; /* the last page began a stream, so the next may begin another of the same link */
    bool closed;     /* its last page had the end-of-stream mark */
    bool has_audio;  /* one of its pages has come after the headers */
    bool has_junk;   /* since its last page there were bytes that are neither pages nor tags */
    bool lost_start; /* its first pages of audio are corrupt */
    int track;       /* which of a link's audio streams to take; the last, if it has fewer */
    int tracks_seen; /* in this link */
    int serial;      /* of the audio stream */
    uint32_t next_number;
    int others[MELS_OGG_MAX_STREAMS]; /* the link's other streams, such as video */
    int other_count;
} mels_ogg_pages;

/* Lists the audio streams that begin the file, and chooses one. */
mels_status mels_ogg_choose_track(mels_opening *opening);

void mels_ogg_pages_start(mels_ogg_pages *pages, const mels_opening *opening);
void mels_ogg_pages_release(mels_ogg_pages *pages);

/* Gives the next page of audio, or clears `*found` at the end. Reports pages that are lost or cut. */
mels_status mels_ogg_pages_next(mels_ogg_pages *pages, ogg_page *page, bool *found);

/* Goes back to `earlier`, which is a plain copy of `pages` from that time. The input must not be a pipe. */
void mels_ogg_pages_return(mels_ogg_pages *pages, const mels_ogg_pages *earlier);

/* The granule position with which a file ends, if its last pages are those of the current stream; else -1. */
int64_t mels_ogg_last_granule(const mels_ogg_pages *pages);

/* The codec that a stream's first page announces, or NULL if it is no audio that we know. */
const char *mels_ogg_codec_name(const ogg_page *page);

#endif
