#include "decode/pcm/layout.h"

#include "decode/io/bytes.h"

#include <stdio.h>

static const struct {
    int bytes;
    const char *name;
} encodings[] = {
    [MELS_ENCODING_U8] = {1, "unsigned 8-bit PCM"}, [MELS_ENCODING_S8] = {1, "8-bit PCM"},
    [MELS_ENCODING_S16] = {2, "16-bit PCM"},        [MELS_ENCODING_S24] = {3, "24-bit PCM"},
    [MELS_ENCODING_S24_IN_32] = {4, "24-bit PCM"},  [MELS_ENCODING_S32] = {4, "32-bit PCM"},
    [MELS_ENCODING_F32] = {4, "32-bit float"},      [MELS_ENCODING_F64] = {8, "64-bit float"},
    [MELS_ENCODING_ULAW] = {1, "mu-law"},           [MELS_ENCODING_ALAW] = {1, "A-law"},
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

static bool is_round(int64_t size) {
    return size >= 1000000000 && size < INT64_C(1) << 40 && (size % 100000000 == 0 || size % (1 << 28) == 0);
}

/* The round number may be the audio's size or the file's, or one less, as in 0x3FFFFFFF. */
bool mels_layout_has_round_size(const mels_layout *layout) {
    const int64_t header = layout->start - layout->origin, bytes = layout->bytes;
    return is_round(bytes) || is_round(bytes + 1) || is_round(bytes + header) || is_round(bytes + header - 8) ||
           is_round(bytes + 8);
}

int64_t mels_layout_samples(const mels_layout *layout, int64_t bytes) {
    const mels_blocks *blocks = &layout->blocks;
    if (blocks->bytes < 1 || blocks->samples < 1 || layout->channels < 1)
        return -1;
    int64_t samples = mels_min(bytes / blocks->bytes, MELS_MAX_POSITION / blocks->samples) * blocks->samples;
    /* Behind the header and its sample, each channel in turn has four bytes of eight samples. */
    const int64_t rest = bytes % blocks->bytes - blocks->header_bytes;
    if (blocks->header_bytes && rest >= 0)
        samples += 1 + rest / (4 * layout->channels) * 8;
    /* Many writers get the count wrong, so it is believed only where it ends within the last block. */
    const int64_t stated = blocks->stated_samples;
    return stated && stated < samples && samples - stated < blocks->samples ? stated : samples;
}

int64_t mels_round_rate(double rate) {
    return rate > 0 && rate < INT32_MAX ? (int64_t)(rate + 0.5) : 0; // NOLINT(bugprone-incorrect-roundings): positive
}

void mels_layout_name_codec(mels_layout *layout, const uint8_t *fourcc) {
    snprintf(layout->codec, sizeof layout->codec, "'%.4s'", mels_is_fourcc(fourcc) ? (const char *)fourcc : "?");
}
