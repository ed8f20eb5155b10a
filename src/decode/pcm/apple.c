/* AIFF, AIFF-C and CAF. */
#include "decode/io/bytes.h"
#include "decode/io/progress.h"
#include "decode/pcm/layout.h"
#include "text/ascii.h"

#include <math.h>

enum { FORM_HEADER = 12, CHUNK_HEADER = 8, COMMON = 18, COMMON_WITH_CODEC = 22, SOUND_HEADER = 8 };
enum { CAF_HEADER = 8, CAF_CHUNK_HEADER = 12, CAF_DESCRIPTION = 32, CAF_EDIT_COUNT = 4 };

/* The 80-bit format: a sign, 15 bits of exponent with a bias of 16383, and 64 of mantissa. */
static double extended_real(const uint8_t *p) {
    const int exponent = (int)mels_be16(p) - 16383;
    return exponent < 0 || exponent > 31 ? 0 : ldexp((double)mels_be64(p + 2), exponent - 63);
}

static void set_aiff_encoding(mels_layout *layout, const uint8_t *codec, uint32_t bits) {
    static const struct {
        char codec[5];
        mels_encoding encoding; /* OTHER: integers of the header's width */
        bool little_endian;
    } codecs[] = {
        {"NONE", MELS_ENCODING_OTHER, false}, {"twos", MELS_ENCODING_OTHER, false}, {"sowt", MELS_ENCODING_OTHER, true},
        {"in24", MELS_ENCODING_S24, false},   {"in32", MELS_ENCODING_S32, false},   {"42ni", MELS_ENCODING_S24, true},
        {"23ni", MELS_ENCODING_S32, true},    {"fl32", MELS_ENCODING_F32, false},   {"fl64", MELS_ENCODING_F64, false},
        {"ulaw", MELS_ENCODING_ULAW, false},  {"alaw", MELS_ENCODING_ALAW, false},  {"raw ", MELS_ENCODING_U8, false},
    };
    mels_layout_name_codec(layout, codec);
    for (size_t i = 0; i < sizeof codecs / sizeof *codecs; i++)
        if (mels_ascii_same((const char *)codec, codecs[i].codec, 4)) {
            layout->encoding = codecs[i].encoding ? codecs[i].encoding : mels_integer_encoding(bits);
            layout->big_endian = !codecs[i].little_endian;
        }
}

static mels_status parse_common(mels_opening *opening, int64_t offset, bool has_codec, mels_layout *layout,
                                int64_t *samples) {
    const uint8_t *p = mels_input_peek(opening->input, offset, has_codec ? COMMON_WITH_CODEC : COMMON);
    if (!p)
        return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
    layout->channels = mels_be16(p);
    *samples = mels_be32(p + 2);
    layout->rate = mels_round_rate(extended_real(p + 8));
    if (has_codec && mels_begins(p + COMMON, "ima4"))
        layout->blocks = (mels_blocks){.bytes = 34 * layout->channels, .samples = 64};
    if (has_codec && mels_begins(p + COMMON, "GSM "))
        layout->blocks = (mels_blocks){.bytes = 33, .samples = 160, .stated_samples = *samples};
    set_aiff_encoding(layout, has_codec ? p + COMMON : (const uint8_t *)"NONE", mels_be16(p + 6));
    return MELS_OK;
}

static mels_status parse_sound(mels_opening *opening, int64_t offset, uint32_t size, mels_layout *layout) {
    const uint8_t *p = mels_input_peek(opening->input, offset, SOUND_HEADER);
    if (!p)
        return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
    const int64_t lead = SOUND_HEADER + (int64_t)mels_be32(p);
    const bool sox_placeholder = size >= 0x7EFF0000 && size <= 0x7F000100;
    layout->chunks = MELS_CHUNKS_IFF;
    layout->start = offset + lead;
    layout->bytes = size <= lead || sox_placeholder || mels_is_placeholder(size) ? MELS_UNSIZED : size - lead;
    return MELS_OK;
}

mels_status mels_aiff_parse(mels_opening *opening, mels_layout *layout) {
    const uint8_t *p = mels_input_peek(opening->input, opening->start, FORM_HEADER);
    const bool compressed = p && mels_begins(p + 8, "AIFC");
    const int64_t form_end = p ? opening->start + CHUNK_HEADER + mels_be32(p + 4) : 0;
    int64_t samples = -1;
    for (int64_t at = opening->start + FORM_HEADER; samples < 0 || !layout->start;) {
        p = mels_input_peek(opening->input, at, CHUNK_HEADER);
        if (!p && samples == 0 && at == form_end) /* with no samples, the sound chunk may be left out */
            return MELS_OK;
        if (!p)
            return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
        const uint32_t size = mels_be32(p + 4);
        at += CHUNK_HEADER;
        if (mels_begins(p, "COMM"))
            MELS_TRY(parse_common(opening, at, compressed && size >= COMMON_WITH_CODEC, layout, &samples));
        else if (mels_begins(p, "SSND"))
            MELS_TRY(parse_sound(opening, at, size, layout));
        if (mels_step_is_cancelled(opening->input, at - CHUNK_HEADER, at + size + size % 2))
            return MELS_ERR_CANCELLED;
        at += (int64_t)size + size % 2;
    }
    /* An empty sound chunk is really so if the file's size was brought up to date for chunks behind it. */
    const bool followed =
        form_end > layout->start && (p = mels_input_peek(opening->input, layout->start, 4)) && mels_is_fourcc(p);
    if (samples == 0 && layout->bytes == MELS_UNSIZED && followed && form_end < INT32_MAX / 2)
        layout->bytes = 0;
    /* Some writers count the byte that pads an odd size as sound. */
    if (samples && layout->bytes == samples * layout->channels * mels_encoding_bytes(layout->encoding) + 1)
        layout->bytes--;
    return MELS_OK;
}

static void parse_description(const uint8_t *p, mels_layout *layout) {
    const uint64_t rate_bits = mels_be64(p);
    double rate;
    memcpy(&rate, &rate_bits, sizeof rate);
    const uint32_t flags = mels_be32(p + 12), packet_bytes = mels_be32(p + 16), bits = mels_be32(p + 28);
    layout->rate = mels_round_rate(rate);
    layout->channels = mels_be32(p + 24);
    layout->big_endian = !(flags & 2);
    mels_layout_name_codec(layout, p + 8);
    layout->encoding = mels_begins(p + 8, "ulaw")    ? MELS_ENCODING_ULAW
                       : mels_begins(p + 8, "alaw")  ? MELS_ENCODING_ALAW
                       : !mels_begins(p + 8, "lpcm") ? MELS_ENCODING_OTHER
                       : flags & 1                   ? mels_float_encoding(bits)
                                                     : mels_integer_encoding(bits);
    if (packet_bytes != layout->channels * mels_encoding_bytes(layout->encoding))
        layout->encoding = MELS_ENCODING_OTHER;
}

mels_status mels_caf_parse(mels_opening *opening, mels_layout *layout) {
    int64_t at = opening->start + CAF_HEADER;
    const uint8_t *p = mels_input_peek(opening->input, at, CAF_CHUNK_HEADER + CAF_DESCRIPTION);
    if (p && !mels_begins(p, "desc"))
        return MELS_FAIL_BAD_HEADER(opening->report, opening->name, "it does not begin with a desc chunk");
    if (p)
        parse_description(p + CAF_CHUNK_HEADER, layout);
    for (; p; p = mels_input_peek(opening->input, at, CAF_CHUNK_HEADER)) {
        const uint64_t size = mels_be64(p + 4);
        at += CAF_CHUNK_HEADER;
        if (mels_begins(p, "data")) {
            layout->chunks = MELS_CHUNKS_CAF;
            layout->start = at + CAF_EDIT_COUNT;
            const bool unsized = size == UINT64_MAX || size <= CAF_EDIT_COUNT;
            layout->bytes = unsized ? MELS_UNSIZED : mels_claimed(size) - CAF_EDIT_COUNT;
            return MELS_OK;
        }
        if (mels_step_is_cancelled(opening->input, at - CAF_CHUNK_HEADER, at + mels_claimed(size)))
            return MELS_ERR_CANCELLED;
        at += mels_claimed(size);
    }
    return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
}
