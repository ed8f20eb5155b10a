/* The decoder that uses FFmpeg's libraries, through the module. libav.c opens it, libav_frames.c turns its packets into
 * samples, and libav_skip.c finds the start of a part. */
#ifndef MELS_DECODE_FFMPEG_LIBAV_H
#define MELS_DECODE_FFMPEG_LIBAV_H

#include "decode/codecs/amr.h"
#include "decode/containers/inner.h"
#include "decode/containers/live.h"
#include "decode/ffmpeg/backlog.h"
#include "decode/ffmpeg/ffmpeg.h"

/* How the size of a codec's packets shows without decoding them. */
typedef enum mels_packet_sizes { MELS_SIZES_UNKNOWN, MELS_SIZES_EVEN, MELS_SIZES_OF_OPUS } mels_packet_sizes;

/* The codec, from where it was started. */
typedef struct mels_libav_run {
    int64_t goal;        /* the sample that it was started for */
    int64_t packet_used; /* bytes */
    bool is_draining;    /* the codec has been told of the end */
    bool ended;
    mels_av_frame frame;
    int64_t frame_used;
} mels_libav_run;

/* The container, from its first packet on. */
typedef struct mels_libav_pass {
    mels_placed_packet latest; /* its place is set only while counting */
    int64_t packets;           /* read so far */
    bool has_changed;          /* the signal; times that the demuxer works out by itself do not follow that */
    int64_t frame_samples;     /* of the latest frame that had any */
    int64_t made;              /* samples decoded, counted or filled in */
    int64_t filled;            /* those of them that stand in for holes */
    int64_t damage_count;      /* the report's, at the packet before */
    int64_t anchor_time;       /* a packet's time, or MELS_AV_NO_TIME, */
    int64_t anchor_made;       /* and what `made` was then */

    /* Set by a skip, which first decodes a few packets to learn these. */
    int64_t usual_samples; /* of a packet */
    bool is_counting;      /* each packet that is read gets its place */
    int64_t counted;       /* the place of the next one */
    bool is_seeking;       /* the packets' times tell their places, from this pair: */
    int64_t base_time;
    int64_t base_position;
    double tick; /* in seconds */
} mels_libav_pass;

typedef struct mels_libav {
    mels_decoder decoder;
    const mels_av_calls *calls;
    mels_av *av;
    mels_opening container;
    const mels_format *format;
    const char *codec_name;
    const mels_amr *amr; /* or NULL */
    mels_stated_length stated;
    mels_packet_sizes sizes;
    int64_t lead_in;   /* samples to decode before a wanted one, for the codec's state to settle */
    bool is_broadcast; /* it may begin within a frame */
    mels_inner_check inner;
    bool is_live; /* the container comes through `live`, which leaves nothing for `inner` to check */
    mels_live live;
    bool keeps_backlog; /* since the first restart, so that a lone part takes no memory for it */
    mels_backlog backlog;
    mels_libav_pass pass;
    mels_libav_run run;
} mels_libav;

/* ---- libav_frames.c ---- */

/* Opens the container, or opens it again, and lists its tracks. The status is the module's, with no message. */
mels_status mels_libav_begin_pass(mels_libav *self, mels_tracks *tracks);

/* Turns a call's failure into damage that can be gone on from. */
mels_status mels_libav_note(mels_libav *self, mels_status status, mels_cause cause);

/* Sets the pass's latest packet, whose data is NULL at the end. */
mels_status mels_libav_read_packet(mels_libav *self);

/* Checks that nothing was lost before the latest packet. A gap in the times is closed up, since recorders leave such
 * gaps. Once damage is known, silence fills it. */
mels_status mels_libav_check_packet(mels_libav *self);

/* Takes a frame from the codec, if it has one. */
mels_status mels_libav_receive_frame(mels_libav *self);

/* Sends the codec the next packet, or tells it of the end. */
mels_status mels_libav_feed_codec(mels_libav *self);

/* Goes on until there is something to deliver, or to the end. */
mels_status mels_libav_advance(mels_libav *self);

/* ---- libav_skip.c ---- */

/* Chooses how to skip, once the first frame has been decoded. */
void mels_libav_plan_skips(mels_libav *self);

mels_status mels_libav_skip(mels_decoder *decoder, int64_t count);
int64_t mels_libav_origin(const mels_decoder *decoder, int64_t start);
mels_status mels_libav_restart(mels_decoder *decoder, int64_t start);

#endif
