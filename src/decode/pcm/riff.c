/* WAV, with its big-endian (RIFX) and 64-bit (RF64, BW64, Wave64) forms. */
#include "decode/io/bytes.h"
#include "decode/pcm/layout.h"

#include <stdio.h>

enum { RIFF_HEADER = 12, CHUNK_HEADER = 8, W64_HEADER = 40, W64_CHUNK_HEADER = 24, FORMAT = 16, EXTENDED_FORMAT = 26 };
enum { TAG_PCM = 1, TAG_FLOAT = 3, TAG_ALAW = 6, TAG_ULAW = 7, TAG_MPEG = 0x50, TAG_MP3 = 0x55, TAG_EXTENDED = 0xFFFE };

static mels_encoding encoding_of(uint32_t tag, uint32_t bits) {
    switch (tag) {
    case TAG_PCM:
        return bits >= 1 && bits <= 8 ? MELS_ENCODING_U8 : mels_integer_encoding(bits);
    case TAG_FLOAT:
        return mels_float_encoding(bits);
    case TAG_ALAW:
        return MELS_ENCODING_ALAW;
    case TAG_ULAW:
        return MELS_ENCODING_ULAW;
    case TAG_MPEG:
    case TAG_MP3:
        return MELS_ENCODING_MPEG;
    default:
        return MELS_ENCODING_OTHER;
    }
}

static mels_status parse_format(mels_opening *opening, int64_t offset, int64_t bytes, mels_layout *layout) {
    if (bytes < FORMAT)
        return MELS_FAIL_BAD_HEADER(opening->report, opening->name, "its fmt chunk is too short");
    const bool extended = bytes >= EXTENDED_FORMAT, big = layout->big_endian;
    const uint8_t *p = mels_input_peek(opening->input, offset, extended ? EXTENDED_FORMAT : FORMAT);
    if (!p)
        return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
    const uint32_t tag = mels_u16(extended && mels_u16(p, big) == TAG_EXTENDED ? p + 24 : p, big);
    const uint32_t block_bytes = mels_u16(p + 12, big), bits = mels_u16(p + 14, big);
    layout->channels = mels_u16(p + 2, big);
    layout->rate = mels_u32(p + 4, big);
    layout->encoding = encoding_of(tag, bits);
    /* Programs disagree on what 24 bits in four bytes mean, and libsndfile looks at the data to find out. */
    if (bits == 24 && block_bytes == 4 * layout->channels)
        layout->encoding = MELS_ENCODING_OTHER;
    snprintf(layout->codec, sizeof layout->codec, "format 0x%04X", tag);
    return MELS_OK;
}

int64_t mels_riff_skip_padding(mels_input *input, int64_t offset, int64_t chunk_bytes) {
    const uint8_t *p = chunk_bytes % 2 ? mels_input_peek(input, offset, 1) : NULL;
    if (!p || !*p)
        return offset + (p != NULL);
    p = mels_input_peek(input, offset, CHUNK_HEADER);
    /* A filler other than zero pushes the name's last letter into the size, and the size's top byte out of it. */
    return p && mels_is_fourcc(p) && (!mels_is_fourcc(p + 1) || mels_begins(p, "data")) ? offset : offset + 1;
}

/* Whether a data chunk that claims to be empty is so: the file's own size is real, and covers a chunk after it. */
static bool is_empty(mels_input *input, const mels_layout *layout) {
    const uint8_t *p = mels_input_peek(input, layout->start, CHUNK_HEADER);
    return p && mels_is_fourcc(p) && layout->riff_end < INT32_MAX / 2 &&
           layout->start + CHUNK_HEADER + mels_u32(p + 4, layout->big_endian) <= layout->riff_end;
}

static int64_t data_bytes(mels_input *input, const mels_layout *layout, uint32_t size) {
    if (size == 0)
        return is_empty(input, layout) ? 0 : MELS_UNSIZED;
    if (mels_is_placeholder(size))
        return input->size == layout->riff_end && layout->start + size <= input->size ? (int64_t)size : MELS_UNSIZED;
    /* The size wraps round in a file that has outgrown the format. */
    return input->size - layout->start - size > UINT32_MAX ? MELS_UNSIZED : (int64_t)size;
}

mels_status mels_wav_parse(mels_opening *opening, mels_layout *layout) {
    mels_input *input = opening->input;
    const uint8_t *p = mels_input_peek(input, opening->start, RIFF_HEADER);
    if (!p)
        return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
    layout->big_endian = mels_begins(p, "RIFX");
    layout->riff_end = opening->start + CHUNK_HEADER + mels_u32(p + 4, layout->big_endian);
    uint64_t wide_size = 0;
    bool has_format = false;
    for (int64_t at = opening->start + RIFF_HEADER; !(has_format && layout->start);) {
        if (!(p = mels_input_peek(input, at, CHUNK_HEADER)))
            return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
        const uint32_t size = mels_u32(p + 4, layout->big_endian);
        at += CHUNK_HEADER;
        if (!mels_is_fourcc(p) && size)
            return MELS_FAIL_BAD_HEADER(opening->report, opening->name, "no chunk leads to the audio");
        if (mels_begins(p, "fmt ")) {
            MELS_TRY(parse_format(opening, at, size, layout));
            has_format = true;
        } else if (mels_begins(p, "data")) {
            layout->start = at;
            const bool wide = size == UINT32_MAX && wide_size && wide_size != UINT64_MAX;
            layout->bytes = wide ? mels_claimed(wide_size) : data_bytes(input, layout, size);
        } else if (mels_begins(p, "ds64") && (p = mels_input_peek(input, at, 16))) {
            layout->riff_end = opening->start + CHUNK_HEADER + mels_claimed(mels_le64(p));
            wide_size = mels_le64(p + 8);
        }
        if (!(has_format && layout->start))
            at = mels_riff_skip_padding(input, at + size, size);
    }
    return MELS_OK;
}

mels_status mels_w64_parse(mels_opening *opening, mels_layout *layout) {
    bool has_format = false;
    layout->chunks = MELS_CHUNKS_W64;
    for (int64_t at = opening->start + W64_HEADER;;) {
        const uint8_t *p = mels_input_peek(opening->input, at, W64_CHUNK_HEADER);
        if (!p)
            return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
        const int64_t size = mels_claimed(mels_le64(p + 16)); /* with the chunk's header */
        if (has_format && mels_begins(p, "data")) {
            layout->start = at + W64_CHUNK_HEADER;
            const bool unsized = size <= W64_CHUNK_HEADER || size == MELS_MAX_POSITION;
            layout->bytes = unsized ? MELS_UNSIZED : size - W64_CHUNK_HEADER;
            return MELS_OK;
        }
        if (size < W64_CHUNK_HEADER)
            return MELS_FAIL_BAD_HEADER(opening->report, opening->name, "no chunk leads to the audio");
        if (mels_begins(p, "fmt ")) {
            MELS_TRY(parse_format(opening, at + W64_CHUNK_HEADER, size - W64_CHUNK_HEADER, layout));
            has_format = true;
        }
        at += mels_round_up(size, 8);
    }
}
