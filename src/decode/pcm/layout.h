/* Containers that keep their audio in one run of bytes: WAV and its kin, AIFF, CAF, AU and NIST SPHERE. We parse them
 * ourselves because libsndfile shrinks a header's promise to fit the file, and believes placeholders. */
#ifndef MELS_DECODE_PCM_LAYOUT_H
#define MELS_DECODE_PCM_LAYOUT_H

#include "decode/decoder.h"

typedef enum mels_encoding {
    MELS_ENCODING_OTHER, /* for libsndfile or ffmpeg */
    MELS_ENCODING_MPEG,
    MELS_ENCODING_U8,
    MELS_ENCODING_S8,
    MELS_ENCODING_S16,
    MELS_ENCODING_S24,
    MELS_ENCODING_S24_IN_32, /* in the low three bytes */
    MELS_ENCODING_S32,
    MELS_ENCODING_F32,
    MELS_ENCODING_F64,
    MELS_ENCODING_ULAW,
    MELS_ENCODING_ALAW
} mels_encoding;

enum { MELS_UNSIZED = -1 };

/* How a container heads the chunks that may follow its audio. */
typedef enum mels_chunks { MELS_CHUNKS_NONE, MELS_CHUNKS_IFF, MELS_CHUNKS_CAF, MELS_CHUNKS_W64 } mels_chunks;

/* How a compressed encoding divides its data; zero if that is unknown. */
typedef struct mels_blocks {
    int64_t bytes;
    int64_t samples;
    int64_t header_bytes;   /* of a block of ADPCM, which can be decoded in part; else 0 */
    int64_t stated_samples; /* in all, or 0 */
} mels_blocks;

typedef struct mels_layout {
    mels_encoding encoding;
    mels_chunks chunks; /* a WAV has riff_end instead */
    bool big_endian;
    bool is_raw;      /* no header, and so no tags either */
    int64_t riff_end; /* where a WAV says that it ends, or 0. More audio may follow its data: see mels_wav_sequel. */
    char codec[32];   /* what the header calls an encoding that is not PCM */
    int64_t rate;
    int64_t channels;
    uint32_t speaker_mask; /* or 0 */
    mels_blocks blocks;
    int64_t origin; /* where the container begins */
    int64_t start;  /* of the audio */
    int64_t bytes;  /* or MELS_UNSIZED: to the end of the input */
} mels_layout;

/* Each parses the header at `opening->start` into a zeroed layout. */
typedef mels_status mels_layout_parser(mels_opening *opening, mels_layout *layout);
mels_layout_parser mels_wav_parse, mels_w64_parse, mels_aiff_parse, mels_caf_parse, mels_au_parse, mels_sphere_parse;

/* A WAV's chunk of odd size is followed by a zero byte at `offset`, which some writers leave out. */
int64_t mels_riff_skip_padding(mels_input *input, int64_t offset, int64_t chunk_bytes);

/* Looks behind a WAV's data for more audio: the rest of a recording whose header was last updated some time before it
 * stopped, or a second WAV joined to the first. Moves the layout there and sets `*found` if there is some. */
mels_status mels_wav_sequel(mels_input *input, mels_report *report, mels_layout *layout, bool *found);

/* Reports what follows sized audio as damage, unless it is chunks, tags or padding: it would otherwise go unread. */
mels_status mels_check_tail(mels_input *input, mels_report *report, const mels_layout *layout);

/* Reports a file of its own at `offset` as damage, and says whether there is one. */
mels_status mels_check_joined(mels_input *input, mels_report *report, int64_t offset, bool *joined);

/* Where the audio ends, once the input's size is known, and not before `floor`. Sets `*is_cut` if that is short of a
 * size that was meant in earnest. */
int64_t mels_find_audio_end(mels_input *input, mels_report *report, const mels_layout *layout, int64_t floor,
                            bool *is_cut);

/* The samples that `bytes` of a compressed encoding really hold, or -1 if only its decoder can tell. */
int64_t mels_layout_samples(const mels_layout *layout, int64_t bytes);

/* Signed integers or floats of `bits` bits, stored in whole bytes. */
mels_encoding mels_integer_encoding(int64_t bits);
mels_encoding mels_float_encoding(int64_t bits);

/* The bytes of one value, or 0 if the encoding is not PCM. */
int mels_encoding_bytes(mels_encoding encoding);
const char *mels_encoding_name(mels_encoding encoding);

/* Whether a 32-bit size is one that programs write when they cannot come back to fill it in. */
bool mels_is_placeholder(uint32_t size);

/* Whether the size is one that a program may have made up, such as 2,000,000,000. Only a shorter file shows that. */
bool mels_layout_has_round_size(const mels_layout *layout);

/* A rate that a header stores as a real number, rounded; 0 if it is absurd. */
int64_t mels_round_rate(double rate);

/* Names the encoding by the four letters of its header. */
void mels_layout_name_codec(mels_layout *layout, const uint8_t *fourcc);

mels_status mels_pcm_open(mels_opening *opening, const mels_layout *layout);

#endif
