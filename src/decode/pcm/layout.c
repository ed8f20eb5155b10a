#include "decode/pcm/layout.h"

#include "decode/io/bytes.h"

#include <stdio.h>

static const struct {
    int bytes;
    const char *name;
} encodings[] = {
    [MELS_ENCODING_U8] = {1, "unsigned 8-bit PCM"},
    [MELS_ENCODING_S8] = {1, "8-bit PCM"},
    [MELS_ENCODING_S16] = {2, "16-bit PCM"},
    [MELS_ENCODING_S24] = {3, "24-bit PCM"},
    [MELS_ENCODING_S32] = {4, "32-bit PCM"},
    [MELS_ENCODING_F32] = {4, "32-bit float"},
    [MELS_ENCODING_F64] = {8, "64-bit float"},
    [MELS_ENCODING_ULAW] = {1, "mu-law"},
    [MELS_ENCODING_ALAW] = {1, "A-law"},
};

int mels_encoding_bytes(mels_encoding encoding) {
    return encodings[encoding].bytes;
}

const char *mels_encoding_name(mels_encoding encoding) {
    return encodings[encoding].name;
}

mels_encoding mels_integer_encoding(int64_t bits) {
    static const mels_encoding by_bytes[] = {MELS_ENCODING_S8, MELS_ENCODING_S16, MELS_ENCODING_S24, MELS_ENCODING_S32};
    return bits >= 1 && bits <= 32 ? by_bytes[(bits - 1) / 8] : MELS_ENCODING_OTHER;
}

mels_encoding mels_float_encoding(int64_t bits) {
    return bits == 32 ? MELS_ENCODING_F32 : bits == 64 ? MELS_ENCODING_F64 : MELS_ENCODING_OTHER;
}

/* Just under 2^32 (ffmpeg) or about 2^31 (sox, arecord, GStreamer, LAME), less a header or a part of a sample. */
bool mels_is_placeholder(uint32_t size) {
    return size >= 0xFFFE0000 || (size >= 0x7FFE0000 && size <= 0x80000100);
}

int64_t mels_round_rate(double rate) {
    return rate > 0 && rate < INT32_MAX ? (int64_t)(rate + 0.5) : 0; // NOLINT(bugprone-incorrect-roundings): positive
}

void mels_layout_name_codec(mels_layout *layout, const uint8_t *fourcc) {
    snprintf(layout->codec, sizeof layout->codec, "'%.4s'", mels_is_fourcc(fourcc) ? (const char *)fourcc : "?");
}
