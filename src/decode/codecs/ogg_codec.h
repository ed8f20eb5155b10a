/* The codecs that decode the packets of an Ogg stream. Each one's state begins with a mels_ogg_codec. */
#ifndef MELS_DECODE_CODECS_OGG_CODEC_H
#define MELS_DECODE_CODECS_OGG_CODEC_H

#include "melstream.h"

#include <ogg/ogg.h>
#include <stdbool.h>

typedef struct mels_ogg_codec {
    int64_t rate; /* comes in as the rate of the chain so far, or 0 */
    int64_t channels;
    int64_t granules_per_sample;
    bool has_speakers;     /* in the order of Vorbis */
    int64_t lead_granules; /* that come before the first sample */
    bool is_countable;     /* Opus: the latest packet is one that is counted, not decoded, if it is unheard */
    bool has_empty_frame;  /* Opus: a packet has had one, for which the decoder makes up audio */
} mels_ogg_codec;

/* Those that return a status give MELS_ERR_DAMAGED or MELS_ERR_MEMORY, and leave the message to their caller. */
typedef struct mels_ogg_codec_calls {
    size_t bytes; /* of the state, which starts zeroed */
    int headers;  /* packets before the audio */
    /* Takes header `index`. That of index 1 holds the comments, and is not passed. */
    mels_status (*header)(mels_ogg_codec *codec, int index, ogg_packet *packet);
    /* Decodes a packet. `last_granule` is the stream's end if that lies on this packet's page, else -1. With `unheard`,
     * its samples will be dropped and more packets follow before any are kept. */
    mels_status (*decode)(mels_ogg_codec *codec, ogg_packet *packet, int64_t last_granule, bool unheard);
    /* The granules that `packet` would add behind `previous`, which is NULL where decoding starts. */
    int64_t (*measure)(mels_ogg_codec *codec, ogg_packet *previous, ogg_packet *packet);
    /* Starts afresh behind a hole. */
    void (*restart)(mels_ogg_codec *codec);
    /* Takes up to `capacity` of the decoded samples, or drops them if `samples` is NULL. */
    int64_t (*take)(mels_ogg_codec *codec, float *samples, int64_t capacity);
    void (*release)(mels_ogg_codec *codec);
    /* Optional. One keeps a copy of the state while no samples are waiting, and the other goes back to that copy. */
    void (*save)(mels_ogg_codec *codec);
    void (*restore)(mels_ogg_codec *codec);
} mels_ogg_codec_calls;

extern const mels_ogg_codec_calls mels_vorbis_calls, mels_opus_calls;

#endif
