#include "decode/codecs/mpeg.h"

#include "decode/io/bytes.h"
#include "decode/io/tags.h"

enum {
    LARGEST_FRAME = 3456, /* libmpg123's limit */
    RUN = 5,              /* headers that prove a run; four of the largest frames fit a pipe's history */
    DECODER_DELAY = 529,  /* samples; encoders count on it */
    VBRI_AT = 36,
    VBRI_BYTES = 18,
    LAME_BYTES = 24
};

static int kilobits(const mels_mpeg_frame *frame, int index) {
    static const short table[][15] = {
        {0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448},
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256},
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
    };
    return table[frame->is_mpeg1 ? frame->layer - 1 : frame->layer == 1 ? 3 : 4][index];
}

bool mels_mpeg_parse(const uint8_t *header, int free_bytes, mels_mpeg_frame *frame) {
    static const int rates[] = {44100, 48000, 32000};
    const int version = header[1] >> 3 & 3, layer = 4 - (header[1] >> 1 & 3);
    const int bit_rate = header[2] >> 4, rate = header[2] >> 2 & 3, padding = header[2] >> 1 & 1;
    if (mels_be16(header) < 0xFFE0 || version == 1 || layer == 4 || bit_rate == 15 || rate == 3)
        return false;
    if (!bit_rate && (!free_bytes || layer == 1))
        return false;
    frame->layer = layer;
    frame->is_mpeg1 = version == 3;
    frame->rate = rates[rate] >> (version == 3 ? 0 : version == 2 ? 1 : 2);
    frame->channels = header[3] >> 6 == 3 ? 1 : 2;
    frame->samples = layer == 1 ? 384 : layer == 2 || frame->is_mpeg1 ? 1152 : 576;
    frame->free_bytes = bit_rate ? 0 : free_bytes;
    const int slot = layer == 1 ? 4 : 1;
    const int slots =
        bit_rate ? frame->samples / 8 / slot * 1000 * kilobits(frame, bit_rate) / frame->rate : free_bytes;
    frame->bytes = (slots + padding) * slot;
    return true;
}

static int side_bytes(const mels_mpeg_frame *frame) {
    return frame->is_mpeg1 ? (frame->channels == 1 ? 17 : 32) : (frame->channels == 1 ? 9 : 17);
}

/* A checksum may follow the header. */
static int side_at(const uint8_t *header) {
    return MELS_MPEG_HEADER + (header[1] & 1 ? 0 : 2);
}

int mels_mpeg_reservoir(const mels_mpeg_frame *frame) {
    return frame->layer != 3 ? 0 : frame->is_mpeg1 ? 511 : 255;
}

int mels_mpeg_main_bytes(const uint8_t *header, const mels_mpeg_frame *frame) {
    return (int)mels_max(frame->bytes - side_at(header) - side_bytes(frame), 0);
}

size_t mels_mpeg_mute_if_starved(const uint8_t *data, const mels_mpeg_frame *frame, int64_t reservoir,
                                 uint8_t head[MELS_MPEG_LONGEST_HEAD]) {
    /* The side information begins with the count of those bytes, in nine bits or in eight. */
    const int at = side_at(data), shift = frame->is_mpeg1 ? 7 : 8;
    if (frame->layer != 3 || !mels_mpeg_main_bytes(data, frame) || mels_be16(data + at) >> shift <= reservoir)
        return 0;
    memset(head, 0, MELS_MPEG_LONGEST_HEAD);
    memcpy(head, data, (size_t)at);
    head[at] = (uint8_t)(reservoir << shift >> 8);
    head[at + 1] = (uint8_t)(reservoir << shift);
    return (size_t)at + (size_t)side_bytes(frame);
}

/* With no bit rate in the header, a frame's size is the distance to the next header like it. */
static int measure_free_frame(mels_input *input, int64_t offset) {
    enum { SMALLEST = 48, ALIKE = 0xFFFFFC };
    const uint8_t *p;
    const int there = (int)mels_min((int64_t)mels_input_view(input, offset, LARGEST_FRAME, &p), LARGEST_FRAME);
    for (int at = SMALLEST; at + MELS_MPEG_HEADER <= there; at++)
        if (((mels_be32(p) ^ mels_be32(p + at)) >> 8 & ALIKE) == 0)
            return at - (p[2] >> 1 & 1);
    return 0;
}

static bool has_summary(mels_input *input, int64_t offset, const mels_mpeg_frame *frame) {
    const uint8_t *p = mels_input_peek(input, offset, (size_t)frame->bytes);
    mels_mpeg_summary summary;
    return p && mels_mpeg_summarise(p, frame, &summary);
}

bool mels_mpeg_run_at(mels_input *input, int64_t offset, mels_mpeg_place place, mels_mpeg_frame *first) {
    const bool expected = place == MELS_MPEG_EXPECTED;
    const uint8_t *p = mels_input_peek(input, offset, MELS_MPEG_HEADER);
    if (!p || !mels_mpeg_parse(p, expected, first))
        return false;
    if (first->free_bytes) {
        const int free_bytes = measure_free_frame(input, offset);
        if (!(p = mels_input_peek(input, offset, MELS_MPEG_HEADER)) || !mels_mpeg_parse(p, free_bytes, first))
            return false;
    }
    if (has_summary(input, offset, first))
        return true;
    /* Where frames are expected, a second header is proof enough, and a pipe is not waited on for more. */
    const bool needs_little = expected && !first->free_bytes;
    mels_mpeg_frame frame = *first;
    for (int seen = 1; seen < (needs_little ? 2 : RUN); seen++) {
        offset += frame.bytes;
        p = mels_input_peek(input, offset, MELS_MPEG_HEADER);
        if (p && mels_mpeg_parse(p, first->free_bytes, &frame) && frame.rate == first->rate &&
            frame.layer == first->layer)
            continue;
        const int credit = seen + expected + (offset == input->size || mels_tag_bytes(input, offset));
        return credit >= (needs_little ? 3 : RUN - 1);
    }
    return true;
}

/* The fields of a Xing frame are each there or not, by a flag. LAME's own, which ffmpeg writes too, follow them. */
static void read_xing(const uint8_t *p, const uint8_t *end, int64_t frame_samples, mels_mpeg_summary *summary) {
    static const int field_bytes[] = {4, 4, 100, 4};
    const uint32_t flags = mels_be32(p + 4);
    p += 8;
    for (int i = 0; i < 4; i++) {
        if (!(flags >> i & 1))
            continue;
        if (end - p < field_bytes[i])
            break;
        if (i < 2)
            *(i ? &summary->bytes : &summary->frames) = mels_be32(p);
        p += field_bytes[i];
    }
    const uint32_t trims = end - p >= LAME_BYTES && p[0] ? mels_be32(p + 20) : 0;
    if (summary->frames) {
        summary->first = DECODER_DELAY + (trims >> 12 & 0xFFF);
        summary->last = summary->frames * frame_samples - mels_max((int64_t)(trims & 0xFFF) - DECODER_DELAY, 0);
    }
}

bool mels_mpeg_summarise(const uint8_t *data, const mels_mpeg_frame *frame, mels_mpeg_summary *summary) {
    const int xing_at = MELS_MPEG_HEADER + side_bytes(frame), checked_from = MELS_MPEG_HEADER + 2 /* past a checksum */;
    *summary = (mels_mpeg_summary){0};
    if (frame->layer != 3 || frame->bytes < xing_at + 8 ||
        mels_leading_zeros(data + checked_from, (size_t)(xing_at - checked_from)) < (size_t)(xing_at - checked_from))
        return false;
    if (mels_begins(data + xing_at, "Xing") || mels_begins(data + xing_at, "Info")) {
        read_xing(data + xing_at, data + frame->bytes, frame->samples, summary);
        return true;
    }
    if (frame->bytes < VBRI_AT + VBRI_BYTES || !mels_begins(data + VBRI_AT, "VBRI"))
        return false;
    summary->bytes = mels_be32(data + VBRI_AT + 10);
    summary->frames = mels_be32(data + VBRI_AT + 14);
    summary->last = summary->frames * frame->samples;
    summary->is_audio = true;
    return true;
}

int mels_adts_bytes(const uint8_t *header) {
    const int bytes = (int)(mels_be32(header + 3) >> 13 & 0x1FFF);
    return (mels_be16(header) & 0xFFF6) == 0xFFF0 && (header[2] >> 2 & 15) < 13 && bytes > MELS_ADTS_HEADER ? bytes : 0;
}

int mels_latm_bytes(const uint8_t *header) {
    return (mels_be16(header) & 0xFFE0) == 0x56E0 ? 3 + (int)(mels_be16(header + 1) & 0x1FFF) : 0;
}

bool mels_adts_run_at(mels_input *input, int64_t offset) {
    uint32_t kind = 0;
    for (int seen = 0; seen < RUN; seen++) {
        const uint8_t *p = mels_input_peek(input, offset, MELS_ADTS_HEADER);
        if (!p || !mels_adts_bytes(p) || (seen && mels_be32(p) >> 6 != kind))
            return false;
        kind = mels_be32(p) >> 6;
        offset += mels_adts_bytes(p);
    }
    return true;
}
