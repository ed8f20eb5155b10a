/* The frames of MPEG audio, layers I to III: their headers, the summary in the first, and finding them among junk. */
#ifndef MELS_DECODE_CODECS_MPEG_H
#define MELS_DECODE_CODECS_MPEG_H

#include "decode/io/input.h"

enum { MELS_MPEG_HEADER = 4 };

typedef struct mels_mpeg_frame {
    int layer;
    bool is_mpeg1; /* not one of the versions for low rates */
    int rate;
    int channels;
    int samples;
    int bytes;      /* with the header */
    int free_bytes; /* of a frame without its padding, in a stream whose headers give no bit rate; else 0 */
} mels_mpeg_frame;

/* `free_bytes` is that of the stream so far. False if these four bytes are no header. */
bool mels_mpeg_parse(const uint8_t *header, int free_bytes, mels_mpeg_frame *frame);

/* The most bytes of a frame's main data that may lie in earlier frames; 0 in layers I and II. */
int mels_mpeg_reservoir(const mels_mpeg_frame *frame);

/* The bytes that a frame of layer III has for main data, its own or that of later frames. */
int mels_mpeg_main_bytes(const uint8_t *header, const mels_mpeg_frame *frame);

/* If a frame needs more than the `reservoir` bytes of main data that came before it, writes the start of a silent frame
 * that passes those bytes on, and returns how many of the frame's first bytes that replaces. Otherwise returns 0. */
enum { MELS_MPEG_LONGEST_HEAD = 38 };
size_t mels_mpeg_mute_if_starved(const uint8_t *data, const mels_mpeg_frame *frame, int64_t reservoir,
                                 uint8_t head[MELS_MPEG_LONGEST_HEAD]);

/* Where audio is expected, less proof of it is asked for than among junk. */
typedef enum mels_mpeg_place { MELS_MPEG_AMONG_JUNK, MELS_MPEG_EXPECTED } mels_mpeg_place;

/* Whether a run of like frames begins at `offset`; `*first` is then its first. */
bool mels_mpeg_run_at(mels_input *input, int64_t offset, mels_mpeg_place place, mels_mpeg_frame *first);

/* What a Xing, Info or VBRI frame says of the frames that it heads. */
typedef struct mels_mpeg_summary {
    int64_t frames; /* 0: not given */
    int64_t bytes;  /* from the summary's own frame on; 0: not given */
    int64_t first;  /* of the decoded samples, those before this one are lead-in, */
    int64_t last;   /* and those from this one to the end of `frames` are padding */
    bool is_audio;  /* the summary's frame decodes to silence, and counts */
} mels_mpeg_summary;

/* `data` holds all of the frame. */
bool mels_mpeg_summarise(const uint8_t *data, const mels_mpeg_frame *frame, mels_mpeg_summary *summary);

/* Whether a run of AAC frames with ADTS headers, which share MPEG audio's sync word, begins at `offset`. */
bool mels_adts_run_at(mels_input *input, int64_t offset);

/* The size of the ADTS frame with this header of MELS_ADTS_HEADER bytes, or 0. */
enum { MELS_ADTS_HEADER = 7 };
int mels_adts_bytes(const uint8_t *header);

/* The size of the frame of AAC in LATM, as broadcasts carry it, with this header of three bytes; or 0. */
int mels_latm_bytes(const uint8_t *header);

#endif
