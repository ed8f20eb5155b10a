/* What every decoder offers. Each one's own struct begins with a mels_decoder, in one allocation. */
#ifndef MELS_DECODE_DECODER_H
#define MELS_DECODE_DECODER_H

#include "decode/io/input.h"
#include "decode/io/report.h"
#include "decode/speakers.h"
#include "decode/tracks.h"

typedef struct mels_decoder mels_decoder;

typedef struct mels_decoder_calls {
    /* Delivers up to `capacity` samples in `format`, and none only at the end or if it is now paused. `*count` comes in
     * as 0. */
    mels_status (*read)(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count);
    /* Optional, and called once before any read. Passes over as many of the first `count` samples as it can without
     * decoding them, and adds those to `position`. It stops if it is paused. */
    mels_status (*skip)(mels_decoder *decoder, int64_t count);
    /* Optional. Releases what the decoder holds, however far its opening came. */
    void (*release)(mels_decoder *decoder);
    /* Only for a decoder whose samples depend on where decoding began. Names the place where decoding begins for a part
     * that starts at sample `start`. Two parts with the same origin have the same samples wherever they overlap. It
     * depends on the file and `start` alone, except that a decoder may name the origin of the decoding that is under
     * way, if it knows that to give the same samples. Origin 0 gives the samples of a full decode, bit for bit, and so
     * does any skip of a decoder without this call. */
    int64_t (*origin)(const mels_decoder *decoder, int64_t start);
    /* Optional, with or without `origin`, and for any time after reads that met no error and no damage. Leaves the
     * decoder as a fresh opening and a skip of `start` samples would: `position` is at most `start`, and the samples
     * and reports from `start` on are the same. `start` is at most `limit`. MELS_DECLINED sets no error and leaves the
     * decoder unharmed, to be read on or to be replaced by a new opening. */
    mels_status (*restart)(mels_decoder *decoder, int64_t start);
} mels_decoder_calls;

typedef struct mels_change {
    int64_t rate;
    int64_t channels;
    int32_t format;
    bool is_due;
} mels_change;

struct mels_decoder {
    const mels_decoder_calls *calls;
    mels_input *input;
    mels_report *report;
    int32_t rate;
    int32_t channels;
    int32_t format;     /* MELS_S16 or MELS_F32 */
    bool is_integer;    /* no sample can be NaN or infinite */
    bool cannot_skip;   /* although it has a `skip`, that may pass over nothing in this file, and meets all damage */
    int64_t length;     /* as the header promises, or -1 */
    int64_t position;   /* samples read or skipped */
    int64_t limit;      /* what the codec gives from this sample on is its padding */
    int64_t silence;    /* samples of it that come next */
    mels_change change; /* what comes after that; see steady.h */
    mels_speakers speakers;
    char codec[96];
};

enum { MELS_MOST_HOLES = 16 };

/* Stretches of a fragmented MP4 that lie in ruins, as offsets from its start. Sound fragments follow each. */
typedef struct mels_holes {
    int count;
    struct {
        int64_t at;
        int64_t bytes;
    } items[MELS_MOST_HOLES];
} mels_holes;

/* What a decoder is opened with. An opener leaves its decoder here even when it fails, for the caller to destroy.
 * It returns MELS_DECLINED, with no message, for content that another decoder may know. */
typedef struct mels_opening {
    mels_input *input;
    mels_report *report;
    mels_tracks *tracks;
    int64_t start; /* of the container, past any tag */
    int64_t
        end; /* of the container, before any tag; set for libsndfile and FFmpeg, which see nothing outside the two */
    char name[64];        /* of the format, as far as it is known */
    int64_t promised;     /* samples that the header states, for a decoder that will not check them; or 0 */
    bool is_unsized;      /* the header leaves the size open, so the audio runs to the end of the input */
    bool has_large_index; /* which FFmpeg would load into memory */
    bool will_jump;       /* the caller reads parts in any order, which is worth spooling a pipe for */
    bool lacks_sndfile;   /* libsndfile was to read it, but is not in this build */
    mels_holes holes;
    mels_decoder *decoder;
} mels_opening;

#define MELS_DECLINED MELS_ERR_UNSUPPORTED

/* Replaces `opening->decoder` with a zeroed one of `bytes` bytes. NULL, with the error set, if there is no memory. */
void *mels_decoder_create(mels_opening *opening, size_t bytes, const mels_decoder_calls *calls);
void mels_decoder_destroy(mels_decoder *decoder);

/* Refuses a rate or a channel count beyond the library's limits. It guesses the speakers, so set those afterwards. */
mels_status mels_decoder_set_signal(mels_decoder *decoder, int64_t rate, int64_t channels);

mels_status mels_decoder_read(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count);

/* The `restart` of a decoder whose skips are exact and can begin anywhere. It declines to go back. */
mels_status mels_decoder_skip_on(mels_decoder *decoder, int64_t start);

/* Reports damage at the decoder's position, as mels_report_damage does. `words` may be NULL. */
mels_status mels_decoder_damage(mels_decoder *decoder, mels_cause cause, const char *words);

/* The damage of audio that stops at `position`, short of the `promised` samples. */
mels_status mels_decoder_ended_early(mels_decoder *decoder, int64_t position, int64_t promised);

/* The damage of a signal that differs from here on. If the caller keeps what can be read, the decoder is paused. */
mels_status mels_decoder_change(mels_decoder *decoder, int64_t rate, int64_t channels, int32_t format);

/* Stands silence in for `samples` that were lost to damage, already reported, so that later ones keep their times. */
void mels_decoder_fill_hole(mels_decoder *decoder, int64_t samples);

/* A paused decoder gives no more of its own samples until the silence or the change has been dealt with. */
static inline bool mels_decoder_is_paused(const mels_decoder *decoder) {
    return decoder->silence || decoder->change.is_due;
}

/* Whether it may have to decode all that comes before a position, and meets all the damage there. */
static inline bool mels_decoder_decodes_all(const mels_decoder *decoder) {
    return !decoder->calls->skip || decoder->cannot_skip;
}

static inline double mels_decoder_seconds(const mels_decoder *decoder) {
    return decoder->rate ? (double)decoder->position / decoder->rate : 0;
}

static inline size_t mels_sample_bytes(int32_t format, int32_t channels) {
    return (format == MELS_S16 ? sizeof(int16_t) : sizeof(float)) * (size_t)channels;
}

/* Finds the format of `opening->input` and opens the decoder for it. */
mels_status mels_open_by_content(mels_opening *opening);

mels_status mels_flac_open(mels_opening *opening);
mels_status mels_ogg_open(mels_opening *opening);
mels_status mels_sndfile_open(mels_opening *opening);

/* The frames lie between these offsets; `end` may be beyond the input's. */
mels_status mels_mp3_open(mels_opening *opening, int64_t start, int64_t end);

#endif
