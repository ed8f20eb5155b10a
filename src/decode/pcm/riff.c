/* WAV, with its big-endian (RIFX) and 64-bit (RF64, BW64, Wave64) forms. */
#include "decode/io/bytes.h"
#include "decode/io/progress.h"
#include "decode/pcm/layout.h"

#include <stdio.h>

enum { RIFF_HEADER = 12, CHUNK_HEADER = 8, W64_HEADER = 40, W64_CHUNK_HEADER = 24, FORMAT = 16, EXTENDED_FORMAT = 26 };
enum { TAG_MS_ADPCM = 2, TAG_IMA_ADPCM = 0x11, TAG_GSM = 0x31, TAG_G721 = 0x40 };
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

static void describe_blocks(mels_layout *layout, uint32_t tag, int64_t bytes, int64_t samples) {
    mels_blocks *blocks = &layout->blocks;
    if (tag != TAG_MS_ADPCM && tag != TAG_IMA_ADPCM && tag != TAG_GSM && tag != TAG_G721)
        return;
    blocks->bytes = tag == TAG_G721 ? 1 : bytes;
    blocks->samples = tag == TAG_G721 ? 2 : samples;
    blocks->header_bytes = layout->channels * (tag == TAG_MS_ADPCM ? 7 : tag == TAG_IMA_ADPCM ? 4 : 0);
}

static mels_status parse_format(mels_opening *opening, int64_t offset, int64_t bytes, mels_layout *layout) {
    if (bytes < FORMAT)
        return MELS_FAIL_BAD_HEADER(opening->report, opening->name, "its fmt chunk is too short");
    const bool big = layout->big_endian;
    const size_t wanted = (size_t)mels_min(bytes, EXTENDED_FORMAT);
    const uint8_t *stored = mels_input_peek(opening->input, offset, wanted);
    if (!stored)
        return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
    uint8_t p[EXTENDED_FORMAT] = {0};
    memcpy(p, stored, wanted);
    const bool extended = bytes >= EXTENDED_FORMAT && mels_u16(p, big) == TAG_EXTENDED;
    const uint32_t tag = mels_u16(extended ? p + 24 : p, big);
    const uint32_t block_bytes = mels_u16(p + 12, big), bits = mels_u16(p + 14, big);
    if (tag == TAG_PCM && bits > 32 && bits != 64)
        return MELS_FAIL(&opening->report->error, MELS_ERR_FORMAT,
                         "its samples are %u-bit integers, and only those of up to 32 bits or of 64 can be read", bits);
    layout->channels = mels_u16(p + 2, big);
    layout->rate = mels_u32(p + 4, big);
    layout->speaker_mask = extended ? mels_u32(p + 20, big) : 0;
    layout->encoding = encoding_of(tag, bits);
    if (layout->encoding == MELS_ENCODING_S24 && block_bytes == 4 * layout->channels)
        layout->encoding = MELS_ENCODING_S24_IN_32;
    describe_blocks(layout, tag, block_bytes, mels_u16(p + 18, big));
    snprintf(layout->codec, sizeof layout->codec, "format 0x%04X", tag);
    return MELS_OK;
}

/* Programs disagree on what 24 bits in four bytes mean: the high three bytes, as the format says, the low three, as
 * ALSA has it, or a float, as Cool Edit wrote. The first values that are not silence tell which. */
static mels_encoding find_24_bits(mels_input *input, const mels_layout *layout) {
    enum { ENOUGH = 256, LONGEST_SILENCE = 16 << 20 };
    const int64_t end =
        layout->start + (layout->bytes == MELS_UNSIZED ? LONGEST_SILENCE : mels_min(layout->bytes, LONGEST_SILENCE));
    bool high = true, low = true, real = true;
    const uint8_t *p;
    for (int64_t at = layout->start, seen = 0;
         seen < ENOUGH && at + 4 <= end && !mels_step_is_cancelled(input, at, at + 4) &&
         (p = mels_input_peek(input, at, 4));
         at += 4) {
        const uint32_t value = mels_u32(p, layout->big_endian), exponent = value >> 23 & 0xFF;
        seen += value != 0;
        high &= (value & 0xFF) == 0;
        low &= value >> 24 == 0 || value >> 23 == 0x1FF;
        real &= value << 1 == 0 || (exponent > 90 && exponent < 130);
    }
    return high ? MELS_ENCODING_S32 : low ? MELS_ENCODING_S24_IN_32 : real ? MELS_ENCODING_F32 : MELS_ENCODING_S32;
}

static void settle_encoding(mels_input *input, mels_layout *layout) {
    if (layout->encoding != MELS_ENCODING_S24_IN_32)
        return;
    const bool was_committed = mels_input_hold(input);
    layout->encoding = find_24_bits(input, layout);
    if (was_committed)
        mels_input_commit(input);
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
    for (int64_t at = opening->start + RIFF_HEADER;;) {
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
        } else if (mels_begins(p, "fact")) {
            p = mels_input_peek(input, at, 4);
            layout->blocks.stated_samples = p ? mels_u32(p, layout->big_endian) : 0;
        } else if (mels_begins(p, "ds64") && (p = mels_input_peek(input, at, 16))) {
            layout->riff_end = opening->start + CHUNK_HEADER + mels_claimed(mels_le64(p));
            wide_size = mels_le64(p + 8);
        }
        if (has_format && layout->start)
            break;
        if (mels_step_is_cancelled(input, at - CHUNK_HEADER, at + size))
            return MELS_ERR_CANCELLED;
        /* No other decoder will need the header of plain samples, so a pipe need not keep a picture in it. */
        if (has_format && mels_encoding_bytes(layout->encoding))
            mels_input_commit(input);
        at = mels_riff_skip_padding(input, at + size, size);
    }
    settle_encoding(input, layout);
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
            settle_encoding(opening->input, layout);
            return MELS_OK;
        }
        if (size < W64_CHUNK_HEADER)
            return MELS_FAIL_BAD_HEADER(opening->report, opening->name, "no chunk leads to the audio");
        if (mels_begins(p, "fmt ")) {
            MELS_TRY(parse_format(opening, at + W64_CHUNK_HEADER, size - W64_CHUNK_HEADER, layout));
            has_format = true;
        }
        if (mels_step_is_cancelled(opening->input, at, at + mels_round_up(size, 8)))
            return MELS_ERR_CANCELLED;
        at += mels_round_up(size, 8);
    }
}
