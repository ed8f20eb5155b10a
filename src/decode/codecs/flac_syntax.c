#include "decode/codecs/flac_syntax.h"

#include "decode/io/bytes.h"

/* The polynomial is x^8 + x^2 + x + 1, so a byte times x^8 is that byte times x^2 + x + 1. */
static uint32_t crc8(const uint8_t *p, int32_t bytes) {
    uint32_t crc = 0;
    for (int32_t i = 0; i < bytes; i++) {
        const uint32_t byte = crc ^ p[i], product = byte ^ byte << 1 ^ byte << 2, carry = product >> 8;
        crc = (product ^ carry ^ carry << 1 ^ carry << 2) & 0xFF;
    }
    return crc;
}

/* A frame's number is coded as UTF-8 codes a character. Returns its bytes, or 0 unless it is `number` at its shortest.
 */
static int32_t match_number(const uint8_t *p, int64_t number) {
    if (number < 0x80)
        return p[0] == number;
    int32_t bytes = 2;
    while (number >> (5 * bytes + 1))
        bytes++;
    for (int32_t i = bytes - 1; i > 0; i--, number >>= 6)
        if (p[i] != (0x80 | (number & 0x3F)))
            return 0;
    return p[0] == ((0xFF00 >> bytes & 0xFF) | number) ? bytes : 0;
}

/* Some codes of the block size and the rate stand for a number of one or two bytes, further on in the header. */
static int32_t take_number(const uint8_t *p, int32_t *at, int32_t bytes) {
    *at += bytes;
    return (int32_t)(bytes == 1 ? p[*at - 1] : mels_be16(p + *at - 2));
}

static int32_t take_count(const uint8_t *p, int32_t *at) {
    static const int32_t counts[16] = {0, 192, 576, 1152, 2304, 4608, 0, 0, 256, 512, 1024, 2048, 4096};
    const int32_t code = p[2] >> 4;
    return code == 6 || code == 7 ? take_number(p, at, code - 5) + 1 : counts[code];
}

static bool match_rate(const uint8_t *p, int32_t *at, int32_t rate) {
    static const int32_t rates[] = {0, 88200, 176400, 192000, 8000, 16000, 22050, 24000, 32000, 44100, 48000, 96000};
    static const int32_t units[] = {1000, 1, 10};
    const int32_t code = p[2] & 15;
    if (code < 12)
        return code == 0 || rates[code] == rate;
    return code < 15 && take_number(p, at, code == 12 ? 1 : 2) * units[code - 12] == rate;
}

bool mels_flac_parse_header(const uint8_t *p, const mels_flac_stream *stream, int64_t number,
                            mels_flac_header *header) {
    static const int32_t depths[8] = {0, 8, 12, 0, 16};
    if (mels_be16(p) != 0xFFF8 || p[3] & 1 || number > INT32_MAX)
        return false;
    const int32_t layout = p[3] >> 4, depth_code = p[3] >> 1 & 7, number_bytes = match_number(p + 4, number);
    const bool has_side = layout >= 8 && layout <= 10;
    if (!number_bytes || (has_side ? 2 : layout + 1) != stream->channels ||
        (depth_code && depths[depth_code] != stream->depth))
        return false;
    int32_t at = 4 + number_bytes;
    const int32_t count = take_count(p, &at);
    if (!count || count > stream->block || !match_rate(p, &at, stream->rate) || crc8(p, at) != p[at])
        return false;
    *header =
        (mels_flac_header){at + 1, count, has_side ? (mels_stereo)(MELS_LEFT_SIDE + layout - 8) : MELS_LEFT_RIGHT};
    return true;
}

static int32_t take(const uint8_t *bytes, mels_subframe *subframe, int32_t bits) {
    return (int32_t)mels_bits_take(bytes, &subframe->bits, bits);
}

static bool parse_weights(const uint8_t *bytes, mels_subframe *subframe) {
    const int32_t precision = take(bytes, subframe, 4) + 1;
    subframe->shift = mels_bits_take_signed(bytes, &subframe->bits, 5);
    for (int32_t j = 0; j < subframe->order; j++)
        subframe->weights[j] = (int16_t)mels_bits_take_signed(bytes, &subframe->bits, precision);
    return precision < 16 && subframe->shift >= 0;
}

static bool parse_partitions(const uint8_t *bytes, mels_subframe *subframe) {
    const int32_t method = take(bytes, subframe, 2), halvings = take(bytes, subframe, 4);
    subframe->parameter_bits = 4 + method;
    subframe->partition = subframe->count >> halvings;
    return method < 2 && subframe->partition << halvings == subframe->count && subframe->partition > subframe->order;
}

bool mels_flac_parse_subframe(const uint8_t *bytes, int32_t depth, mels_subframe *subframe, int32_t *wasted) {
    enum { CONSTANT = 0, VERBATIM = 1, FIXED = 8, LAST_FIXED = 12, LINEAR = 32, LAST_LINEAR = 63 };
    static const int16_t fixed_weights[5][4] = {{0}, {1}, {2, -1}, {3, -3, 1}, {4, -6, 4, -1}};
    const int32_t type = take(bytes, subframe, 7);
    *wasted = take(bytes, subframe, 1);
    while (*wasted && *wasted < depth && !take(bytes, subframe, 1))
        ++*wasted;
    depth -= *wasted;
    const bool is_fixed = type >= FIXED && type <= LAST_FIXED, is_linear = type >= LINEAR && type <= LAST_LINEAR;
    if (depth < 1 || !(type <= VERBATIM || is_fixed || is_linear))
        return false;
    if (type == VERBATIM) {
        subframe->plain_bits = depth;
        return true;
    }
    /* A constant is its first sample, predicted ever after with no residual. */
    subframe->order = is_linear ? type - LINEAR + 1 : is_fixed ? type - FIXED : 1;
    for (int32_t i = 0; i < subframe->order; i++)
        subframe->first[i] = mels_bits_take_signed(bytes, &subframe->bits, depth);
    if (!is_linear)
        memcpy(subframe->weights, fixed_weights[subframe->order], sizeof *fixed_weights);
    return type == CONSTANT || ((is_fixed || parse_weights(bytes, subframe)) && parse_partitions(bytes, subframe));
}

/* An intact frame, as a polynomial over GF(2), is a multiple of x^16 + x^15 + x^2 + 1 = (x + 1)(x^15 + x + 1). So it
 * has an even number of ones, and nothing remains of it when x^15 is replaced by x + 1. Squaring that rule gives y^15 =
 * y + 1 for y = x^2, x^4 and so on. With y = x^64 it moves whole words, and so needs neither tables nor
 * multiplications. */
enum { REMAINDER_WORDS = 15, FOLDED_WORDS = 14 };

/* Appends FOLDED_WORDS words to the remainder, which has its highest word first. Returns their sum. */
static inline uint64_t fold_words(uint64_t *remainder, const uint8_t *p) {
    uint64_t sum = 0, carry = remainder[FOLDED_WORDS];
    for (size_t j = 0; j < FOLDED_WORDS; j++) {
        uint64_t word;
        memcpy(&word, p + j * sizeof word, sizeof word);
        sum ^= word;
        word ^= remainder[j];
        remainder[j] ^= carry;
        carry = word;
    }
    remainder[FOLDED_WORDS] = carry;
    return sum;
}

bool mels_flac_is_intact(const uint8_t *frame, size_t bytes) {
    uint64_t remainder[REMAINDER_WORDS] = {0}, ones = 0, rest = 0;
    uint8_t last[FOLDED_WORDS * sizeof(uint64_t)] = {0}; /* zeros after a multiple leave it one */
    for (; bytes > sizeof last; bytes -= sizeof last, frame += sizeof last)
        ones ^= fold_words(remainder, frame);
    ones ^= fold_words(remainder, memcpy(last, frame, bytes));
    for (size_t i = 0; i < sizeof remainder; i += 4) { /* x^60 = x^4 + 1 */
        const uint64_t high = rest >> 28;
        rest = ((rest & 0xFFFFFFF) << 32 | mels_be32((const uint8_t *)remainder + i)) ^ high ^ high << 4;
    }
    while (rest >> 15)
        rest = (rest & 0x7FFF) ^ rest >> 15 ^ rest >> 15 << 1;
    for (int shift = 32; shift; shift /= 2)
        ones ^= ones >> shift;
    return !rest && !(ones & 1);
}
