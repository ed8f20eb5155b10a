/* The module libmelstream_libav: FFmpeg's libraries behind a few calls that name none of their types. It is private
 * to one release of melstream, and makes no decisions of its own. */
#ifndef MELS_DECODE_FFMPEG_MODULE_H
#define MELS_DECODE_FFMPEG_MODULE_H

#include "decode/tracks.h"

#define MELS_AV_NO_TIME INT64_MIN

/* All that the module ever reads. */
typedef struct mels_av_input {
    void *user;
    int64_t bytes; /* -1 for a live input, which is read forward and no further than is needed */
    size_t (*read)(void *user, int64_t offset, void *buffer, size_t bytes); /* 0 if it fails, or a live input ends */
    bool (*still_has)(void *user, int64_t offset); /* only for a live input, before a short step back */
} mels_av_input;

/* It lasts until the next is read. */
typedef struct mels_av_packet {
    const uint8_t *data; /* NULL at the end */
    int64_t bytes;
    int64_t offset;  /* in the input, of the container's unit that it begins; or -1 */
    int64_t time;    /* in the track's ticks, or MELS_AV_NO_TIME */
    double tick;     /* in seconds */
    int64_t trimmed; /* samples that the container takes off its two ends */
    bool is_dropped; /* the container drops all of them */
    bool is_corrupt;
    bool reconfigures; /* it brings the codec another set-up than that so far */
} mels_av_packet;

typedef struct mels_av_frame {
    int64_t samples; /* 0: the codec needs another packet, or has ended */
    int32_t rate;
    int32_t channels;
    bool is_aac_lc; /* the plain profile of AAC */
} mels_av_frame;

typedef struct mels_av mels_av;
typedef struct mels_av_copy mels_av_copy;

/* A call that fails gives MELS_ERR_MEMORY, MELS_ERR_UNSUPPORTED for what the libraries lack, or MELS_ERR_DAMAGED. */
typedef struct mels_av_calls {
    const char *release; /* MELS_VERSION */
    /* Switches the libraries' log off, for the process. */
    void (*silence)(void);
    /* Reads the container's header and lists its audio tracks. Close `*av` whether or not this succeeds. */
    mels_status (*open)(const mels_av_input *input, const char *demuxer, mels_tracks *tracks, mels_av **av);
    void (*close)(mels_av *av);
    /* Sets up the codec of one track. */
    mels_status (*choose)(mels_av *av, int32_t track);
    /* Readies the codec for a start in the middle of the track. Its state is then the same whatever it has decoded
     * since the first of these calls. */
    mels_status (*renew)(mels_av *av);
    mels_status (*read)(mels_av *av, mels_av_packet *packet);
    /* Copies the latest packet, makes a copy the latest again, and frees one. Without memory they give NULL or false.
     */
    mels_av_copy *(*keep)(const mels_av *av);
    bool (*reuse)(mels_av *av, const mels_av_copy *copy, mels_av_packet *packet);
    void (*drop)(mels_av_copy *copy);
    /* Goes to the last packet that is not after `time`. */
    bool (*seek)(mels_av *av, int64_t time);
    /* Gives the codec a part of the latest packet; with no bytes, it tells it of the end. */
    mels_status (*send)(mels_av *av, int64_t offset, int64_t bytes);
    mels_status (*receive)(mels_av *av, mels_av_frame *frame);
    /* Interleaves a part of the latest frame, as floats. */
    void (*copy)(const mels_av *av, int64_t first, int64_t count, float *samples);
    /* Gives each channel of the latest frame the number of its speaker's bit in the channel mask of WAV, or a higher
     * one. Returns how many there are, or 0 if they are not named or are more than `capacity`. */
    int64_t (*speakers)(const mels_av *av, uint8_t *order, int64_t capacity);
    /* The libraries' words for the latest failure. */
    const char *(*why)(mels_av *av);
} mels_av_calls;

MELS_API const mels_av_calls *mels_av_module(void);

#endif
