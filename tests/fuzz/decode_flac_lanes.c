/* FLAC's lanes against libFLAC: samples, errors and warnings must be the same.
 *
 * A mutated frame would nearly always fail its CRC, and so test little. The input is therefore cut at its sync codes,
 * and each piece is made a frame again: it is cut or filled to the length that its contents ask for, and gets right
 * CRCs. STREAMINFO's MD5, which nothing reads, holds the choices of a run. */
#include "cpu/flac/flac.h"
#include "decode_harness.h"

#include <stdio.h>

enum { MD5_AT = 26, FRAMES_AT = 42, MOST_BYTES = 1 << 18, LONGEST_FRAME = 1 << 15, MOST_SAMPLES = 1 << 15 };

/* The bytes of the MD5. One in 2^SPOIL_ODDS pieces is left as it is, from number SPOILED on. */
enum { KEEP, WAY, ISA, START, LENGTH, CAPACITY, RENUMBER, SPOILED, SPOIL_ODDS, CUT };

static uint8_t file[MOST_BYTES + LONGEST_FRAME + MELS_FLAC_MARGIN];

static uint32_t crc(const uint8_t *p, size_t bytes, int bits, uint32_t polynomial) {
    uint32_t value = 0;
    for (size_t i = 0; i < bytes; i++) {
        value ^= (uint32_t)p[i] << (bits - 8);
        for (int bit = 0; bit < 8; bit++)
            value = value << 1 ^ (value >> (bits - 1)) * polynomial;
    }
    return value;
}

static int32_t take(const uint8_t *frame, mels_bits *bits, int32_t count) {
    return (int32_t)mels_bits_take(frame, bits, count);
}

static void skip(mels_bits *bits, int32_t count) {
    bits->at = count < bits->end - bits->at ? bits->at + (count > 0 ? count : 0) : bits->end;
}

static int32_t skip_zeros(const uint8_t *frame, mels_bits *bits) {
    int32_t zeros = 0;
    while (bits->at < bits->end && !take(frame, bits, 1))
        zeros++;
    return zeros;
}

/* It lets pass all that has a length, valid or not. */
static void skip_subframe(const uint8_t *frame, mels_bits *bits, int32_t count, int32_t depth) {
    const int32_t type = take(frame, bits, 7) & 63, order = type >= 32 ? type - 31 : type & 7;
    if (take(frame, bits, 1))
        depth -= 1 + skip_zeros(frame, bits) % 64;
    skip(bits, depth * (type == 0 ? 1 : type == 1 ? count : order));
    if (type < 2)
        return;
    if (type >= 32)
        skip(bits, 5 + order * (take(frame, bits, 4) + 1));
    const int32_t parameter_bits = 4 + take(frame, bits, 2) % 2, halvings = take(frame, bits, 4);
    for (int32_t partition = 0; partition < 1 << halvings && bits->at < bits->end; partition++) {
        const int32_t k = take(frame, bits, parameter_bits), residuals = (count >> halvings) - (partition ? 0 : order);
        if (k == (1 << parameter_bits) - 1) {
            skip(bits, residuals * take(frame, bits, 5));
            continue;
        }
        for (int32_t i = 0; i < residuals && bits->at < bits->end; i++) {
            skip_zeros(frame, bits);
            skip(bits, k);
        }
    }
}

/* Gives the header a right CRC-8, and returns its bytes. */
static int32_t mend_header(uint8_t *frame, int32_t *count) {
    const int32_t size_code = frame[2] >> 4, rate_code = frame[2] & 15;
    int32_t at = 5;
    for (int bit = 6; frame[4] & 0x80 && bit > 0 && frame[4] >> bit & 1; bit--)
        at++;
    *count = size_code < 2 ? 192 : size_code < 6 ? 144 << size_code : 1 << size_code;
    if (size_code == 6 || size_code == 7) {
        *count = 1 + (size_code == 6 ? frame[at] : frame[at] << 8 | frame[at + 1]);
        at += size_code - 5;
    }
    at += rate_code == 12 ? 1 : rate_code == 13 || rate_code == 14 ? 2 : 0;
    frame[at] = (uint8_t)crc(frame, (size_t)at, 8, 0x107);
    return at + 1;
}

/* Returns the frame's new length. The bits that fill its last byte are zeroed unless its length is as it was. */
static size_t mend_frame(uint8_t *frame, size_t bytes, int32_t stream_depth) {
    static const int32_t depths[8] = {0, 8, 12, 0, 16, 20, 24, 32};
    memset(frame + bytes, 0xB5, LONGEST_FRAME - bytes);
    int32_t count;
    mels_bits bits = {8 * mend_header(frame, &count), 8 * (LONGEST_FRAME - 2)};
    if (count > 2 * MELS_FLAC_MOST_BLOCK)
        return bytes;
    const int32_t layout = frame[3] >> 4, depth = depths[frame[3] >> 1 & 7], side = layout < 8 ? -1 : layout != 9;
    for (int32_t channel = 0; channel < (layout < 8 ? layout + 1 : 2); channel++)
        skip_subframe(frame, &bits, count, (depth ? depth : stream_depth) + (channel == side));
    if (bits.at == bits.end)
        return bytes;
    const size_t end = (size_t)(bits.at + 7) / 8;
    if (end + 2 != bytes)
        frame[end - 1] &= (uint8_t)(0xFF << (-bits.at & 7));
    const uint32_t sum = crc(frame, end, 16, 0x18005);
    frame[end] = (uint8_t)(sum >> 8);
    frame[end + 1] = (uint8_t)sum;
    return end + 2;
}

static size_t next_sync(const uint8_t *data, size_t bytes, size_t at) {
    while (at + 1 < bytes && !(data[at] == 0xFF && (data[at + 1] & 0xFE) == 0xF8))
        at++;
    return at + 1 < bytes ? at : bytes;
}

/* Fills `file`, and returns its length. */
static size_t mend(const uint8_t *data, size_t bytes, const uint8_t *choices) {
    const int32_t depth = ((data[20] & 1) << 4 | data[21] >> 4) + 1;
    size_t at = next_sync(data, bytes, FRAMES_AT), length = at;
    memcpy(file, data, at);
    for (unsigned number = 0; at < bytes && length < MOST_BYTES; number++) {
        const size_t next = next_sync(data, bytes, at + 2),
                     piece = next - at < LONGEST_FRAME ? next - at : LONGEST_FRAME;
        uint8_t *frame = memcpy(file + length, data + at, piece);
        if (choices[RENUMBER] % 4 && number < 0x80)
            frame[4] = (uint8_t)number;
        const bool is_spoiled =
            number >= choices[SPOILED] && (number - choices[SPOILED]) % (1U << choices[SPOIL_ODDS] % 8) == 0;
        /* A change of rate that is kept would spend the run in the resampler. Code 0 is STREAMINFO's rate. */
        if (choices[KEEP] % 2 && !is_spoiled)
            frame[2] &= 0xF0;
        length += is_spoiled ? piece : mend_frame(frame, piece, depth);
        at = next;
    }
    return choices[CUT] < length ? length - choices[CUT] : length;
}

typedef struct outcome {
    uint64_t hash;
    char words[2048];
} outcome;

static int64_t read_gulp(void *user, void *buffer, size_t bytes) {
    int64_t given = 0;
    for (int i = 0; i < 8; i++)
        given += read_dribble(user, (char *)buffer + given, bytes - (size_t)given);
    return given;
}

static outcome decode(size_t bytes, const uint8_t *choices, const char *decoder) {
    static float block[8 * 4096];
    setenv("MELSTREAM_FLAC", decoder, 1);
    dribble pipe = {file, bytes};
    const mels_source_spec spec = {.size = sizeof spec,
                                   .from = choices[WAY] % 4 < 2 ? MELS_FROM_MEMORY : MELS_FROM_CALLBACKS,
                                   .data = file,
                                   .bytes = bytes,
                                   .read = choices[WAY] % 2 ? read_gulp : read_dribble,
                                   .user = &pipe,
                                   .no_ffmpeg = 1,
                                   .on_damage = choices[KEEP] % 2 ? MELS_DAMAGE_KEEP : MELS_DAMAGE_ERROR};
    mels_error error = MELS_INIT(mels_error);
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source *source = NULL;
    mels_status status = mels_source_open(&spec, &source, &error);
    mels_source_describe(source, &info);
    if (source)
        status = mels_source_select(source, (int64_t)choices[START] * choices[START],
                                    choices[LENGTH] ? 37 * choices[LENGTH] : MOST_SAMPLES, &error);
    outcome result = {0};
    for (int64_t count = 1; status == MELS_OK && count;) {
        status = mels_source_read(source, info.format, block, 4096 - 16 * choices[CAPACITY], &count, &error);
        const size_t halves = (size_t)(count * info.channels) * (info.format == MELS_S16 ? 1 : 2);
        for (size_t i = 0; i < halves; i++) {
            uint16_t half;
            memcpy(&half, (char *)block + 2 * i, sizeof half);
            result.hash = result.hash * 1000003 + half + 1;
        }
    }
    mels_source_describe(source, &info);
    snprintf(result.words, sizeof result.words, "status %d (%s), %lld of %lld samples, warnings %llu (%s; %s)", status,
             error.message, (long long)info.position, (long long)info.length, (unsigned long long)info.warnings,
             source ? info.damage : "", source ? info.doubt : "");
    mels_source_close(source);
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    if (bytes < FRAMES_AT || bytes > MOST_BYTES || !begins(data, bytes, "fLaC"))
        return 0;
    const uint8_t *choices = data + MD5_AT;
    const mels_kernels *second = mels_kernels_at(1);
    const bool takes_second = choices[ISA] % 2 && second && mels_flac_kernels_of(second);
    setenv("MELSTREAM_ISA", takes_second ? second->name : "", 1);
    const size_t length = mend(data, bytes, choices);
    const outcome ours = decode(length, choices, "lanes"), theirs = decode(length, choices, "libflac");
    if (ours.hash != theirs.hash || strcmp(ours.words, theirs.words) != 0) {
        fprintf(stderr, "the lanes: %s\nlibFLAC: %s\n", ours.words, theirs.words);
        abort();
    }
    return 0;
}
