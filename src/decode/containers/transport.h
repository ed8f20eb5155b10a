/* Following one audio track through the packets of an MPEG transport stream. FFmpeg passes over many lost packets
 * without a word, and stays with a track whose audio has moved to another. */
#ifndef MELS_DECODE_CONTAINERS_TRANSPORT_H
#define MELS_DECODE_CONTAINERS_TRANSPORT_H

#include "decode/decoder.h"

enum { MELS_TRANSPORT_PIDS = 8192 };

/* Another audio track that began while ours was silent. */
typedef struct mels_transport_rival {
    int pid; /* 0: there is none */
    int64_t at;
    int64_t first_time; /* in ticks of 90 kHz */
    bool has_lasted;    /* longer than tracks that play together are ever stored apart */
} mels_transport_rival;

typedef struct mels_transport_walk {
    const mels_opening *opening;
    int pid;
    int lead;   /* bytes before each packet */
    int64_t at; /* of the next packet */
    bool is_done;
    int64_t unit_at;  /* where the track's latest unit (a PES packet) began, or -1 */
    int64_t missing;  /* bytes that this unit still lacks, or -1 if it does not say */
    int counter;      /* of the track's latest packet */
    bool follows_pat; /* the stream's first table has come since that packet */
    mels_transport_rival rival;
    mels_transport_rival forerunner; /* one that lasted before ours began, and has not been heard since */
    uint8_t heard[MELS_TRANSPORT_PIDS / 8];
} mels_transport_walk;

/* The bytes in front of each packet: four on a Blu-ray disc, else none. */
int mels_transport_lead(const mels_opening *opening);

void mels_transport_start(mels_transport_walk *walk, const mels_opening *opening, int32_t pid);

/* Goes on through the track's unit that begins at `offset`, or with MELS_MAX_POSITION to the end, and reports each
 * loss on the way as lying at `seconds`. */
mels_status mels_transport_check(mels_transport_walk *walk, int64_t offset, double seconds);

#endif
