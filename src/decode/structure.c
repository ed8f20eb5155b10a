#include "decode/structure.h"

#include "decode/codecs/mpeg.h"
#include "decode/codecs/ogg_pages.h"
#include "decode/io/bytes.h"
#include "decode/io/tags.h"
#include "decode/pcm/layout.h"

#include <assert.h>
#include <inttypes.h>

enum { HEAD = 32 };

/* Copies the bytes at `at`, which counts from the container's start, with zeros for any beyond the end. */
static const uint8_t *head_at(const mels_opening *opening, int64_t at, uint8_t head[HEAD]) {
    const uint8_t *p;
    const size_t there = mels_input_view(opening->input, opening->start + at, HEAD, &p);
    memset(head, 0, HEAD);
    return memcpy(head, p, there < HEAD ? there : HEAD);
}

static int64_t size_of(const mels_opening *opening) {
    return opening->input->size - opening->start;
}

static mels_status check_size(const mels_opening *opening, int64_t needed) {
    if (needed <= size_of(opening))
        return MELS_OK;
    return mels_damage(opening->report, "truncated: this %s file has %" PRId64 " bytes, and needs at least %" PRId64,
                       opening->name, size_of(opening), needed);
}

/* For a container that ends at `end`, or a header's length later: writers differ on what a size includes. */
static mels_status check_end(const mels_opening *opening, int64_t end) {
    enum { LONGEST_HEADER = 12 };
    MELS_TRY(check_size(opening, end));
    bool joined = false;
    for (int64_t at = opening->start + end; end > 0 && at <= opening->start + end + LONGEST_HEADER && !joined; at++)
        MELS_TRY(mels_check_joined(opening->input, opening->report, mels_skip_tags(opening->input, at), &joined));
    return MELS_OK;
}

/* The size of the unit (a box, a chunk, a frame) that begins with `head`, or one of these. */
enum { NO_UNIT = 0, LAST_UNIT = -1 };
typedef int64_t unit_size(const uint8_t *head);

/* Units follow one another from `at` to the end, with tags and a little padding allowed behind them. */
static mels_status check_units(const mels_opening *opening, int64_t at, unit_size *measure) {
    enum { UNITS_BETWEEN_POLLS = 1024 };
    uint8_t head[HEAD];
    for (int64_t units = 1; at < size_of(opening); units++) {
        const int64_t tag_bytes = mels_tag_bytes(opening->input, opening->start + at);
        const int64_t bytes =
            tag_bytes ? mels_min(tag_bytes, size_of(opening) - at) : measure(head_at(opening, at, head));
        bool joined = false;
        if (bytes == NO_UNIT)
            MELS_TRY(mels_check_joined(opening->input, opening->report, opening->start + at, &joined));
        if (joined || bytes == LAST_UNIT || (bytes == NO_UNIT && size_of(opening) - at <= MELS_LONGEST_PADDING))
            break;
        if (bytes == NO_UNIT)
            return mels_damage(opening->report, "damaged: the structure of this %s file breaks off at byte %" PRId64,
                               opening->name, opening->start + at);
        if (units % UNITS_BETWEEN_POLLS == 0 && mels_input_cancelled(opening->input))
            break;
        at += bytes;
    }
    return check_size(opening, at);
}

/* Phones append data of their own to an MP4, so a box that is not needed for playing ends the check. */
static int64_t box_size(const uint8_t *head) {
    static const char names[] = "ftyp moov mdat moof free skip wide uuid styp sidx meta emsg prft";
    const int64_t size = mels_be32(head) == 1 ? mels_claimed(mels_be64(head + 8)) : mels_be32(head);
    for (size_t i = 0; size >= 8 && i < sizeof names; i += 5)
        if (memcmp(head + 4, names + i, 4) == 0)
            return size;
    return LAST_UNIT;
}

/* ffmpeg passes over a second file's boxes. */
static int64_t later_box_size(const uint8_t *head) {
    return mels_begins(head + 4, "ftyp") ? NO_UNIT : box_size(head);
}

static mels_status check_mp4(mels_opening *opening) {
    uint8_t head[HEAD];
    const int64_t first = box_size(head_at(opening, 0, head));
    return first > 0 ? check_units(opening, first, later_box_size) : MELS_OK;
}

/* Lists are entered, not stepped over. */
static int64_t chunk_size(const uint8_t *head) {
    if (mels_begins(head, "RIFF") || mels_begins(head, "LIST"))
        return 12;
    return mels_is_fourcc(head) ? 8 + mels_round_up(mels_le32(head + 4), 2) : NO_UNIT;
}

static mels_status check_riff(mels_opening *opening) {
    uint8_t head[HEAD];
    const uint32_t size = mels_le32(head_at(opening, 0, head) + 4);
    MELS_TRY(check_size(opening, mels_is_placeholder(size) ? 0 : size));
    return check_units(opening, 0, chunk_size);
}

/* The header, and then the data, whose size a live stream leaves at that of its own header. */
static mels_status check_asf(mels_opening *opening) {
    uint8_t head[HEAD];
    const int64_t header_bytes = mels_claimed(mels_le64(head_at(opening, 0, head) + 16));
    const int64_t data_bytes = mels_claimed(mels_le64(head_at(opening, header_bytes, head) + 16));
    int64_t end = header_bytes + (data_bytes < MELS_MAX_POSITION ? data_bytes : 0);
    MELS_TRY(check_size(opening, end));
    /* Indices may follow. */
    for (int64_t bytes; end < size_of(opening) && !mels_format_at(opening->input, opening->start + end); end += bytes) {
        bytes = mels_claimed(mels_le64(head_at(opening, end, head) + 16));
        if (bytes < 24 || bytes > size_of(opening) - end)
            break;
    }
    return end <= size_of(opening) ? check_end(opening, end) : MELS_OK;
}

/* Sound, picture or script: 11 bytes, the body, and the size once more. */
static int64_t flv_tag_size(const uint8_t *head) {
    const int kind = head[0] & 0x1F;
    return kind == 8 || kind == 9 || kind == 18 ? 15 + (int64_t)(mels_be32(head) & 0xFFFFFF) : NO_UNIT;
}

static mels_status check_flv(mels_opening *opening) {
    uint8_t head[HEAD];
    return check_units(opening, (int64_t)mels_be32(head_at(opening, 0, head) + 5) + 4, flv_tag_size);
}

static int64_t packet_size(const uint8_t *head) {
    return head[0] == 'G' ? MELS_TRANSPORT_PACKET : NO_UNIT;
}

static int64_t timed_packet_size(const uint8_t *head) {
    return head[4] == 'G' ? 4 + MELS_TRANSPORT_PACKET : NO_UNIT;
}

static mels_status check_transport(mels_opening *opening) {
    uint8_t head[HEAD];
    const bool plain =
        packet_size(head_at(opening, 0, head)) && packet_size(head_at(opening, MELS_TRANSPORT_PACKET, head));
    return check_units(opening, 0, plain ? packet_size : timed_packet_size);
}

static int64_t adts_size(const uint8_t *head) {
    const int bytes = mels_adts_bytes(head);
    return bytes || head[0] != 0xFF ? bytes : MELS_ADTS_HEADER; /* a header that is itself cut */
}

static mels_status check_adts(mels_opening *opening) {
    return check_units(opening, 0, adts_size);
}

static int64_t latm_size(const uint8_t *head) {
    return mels_latm_bytes(head);
}

static mels_status check_latm(mels_opening *opening) {
    return check_units(opening, 0, latm_size);
}

/* By the mode in a frame's first byte, from RFC 4867. */
static int64_t narrow_amr_size(const uint8_t *head) {
    static const uint8_t sizes[] = {13, 14, 16, 18, 20, 21, 27, 32, 6, 1, 1, 1, 1, 1, 1, 1};
    return head[0] && !(head[0] & 0x83) ? sizes[head[0] >> 3] : NO_UNIT;
}

static int64_t wide_amr_size(const uint8_t *head) {
    static const uint8_t sizes[] = {18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 1, 1, 1, 1, 1, 1};
    return head[0] && !(head[0] & 0x83) ? sizes[head[0] >> 3] : NO_UNIT;
}

static mels_status check_amr(mels_opening *opening) {
    uint8_t head[HEAD];
    if (mels_begins(head_at(opening, 0, head), "#!AMR\n"))
        return check_units(opening, 6, narrow_amr_size);
    return mels_begins(head, "#!AMR-WB\n") ? check_units(opening, 9, wide_amr_size) : MELS_OK;
}

/* From ATSC A/52. An enhanced frame states its 16-bit words; a plain one has 1,536 samples at the stated bit rate. */
static int64_t ac3_size(const uint8_t *head) {
    static const int64_t kilobits[] = {32,  40,  48,  56,  64,  80,  96,  112, 128, 160,
                                       192, 224, 256, 320, 384, 448, 512, 576, 640};
    enum { RATE_48K, RATE_44K, RATE_32K };
    const int rate = head[4] >> 6, code = head[4] & 63;
    if (mels_be16(head) != 0x0B77)
        return NO_UNIT;
    if (head[5] >> 3 > 10)
        return 2 * ((int64_t)(mels_be16(head + 2) & 0x7FF) + 1);
    if (rate > RATE_32K || code > 37)
        return 8; /* a header that is itself cut */
    const int64_t bit_rate = kilobits[code / 2];
    return rate == RATE_44K ? 2 * (bit_rate * 320 / 147 + code % 2) : (rate == RATE_48K ? 4 : 6) * bit_rate;
}

static mels_status check_ac3(mels_opening *opening) {
    return check_units(opening, 0, ac3_size);
}

/* Core frames alone: extensions and padding between them end the check. */
static int64_t dts_size(const uint8_t *head) {
    return mels_be32(head) == 0x7FFE8001 ? (int64_t)(mels_be32(head + 4) >> 4 & 0x3FFF) + 1 : LAST_UNIT;
}

static mels_status check_dts(mels_opening *opening) {
    return check_units(opening, 0, dts_size);
}

static int64_t truehd_size(const uint8_t *head) {
    return 2 * (int64_t)(mels_be16(head) & 0xFFF);
}

static mels_status check_truehd(mels_opening *opening) {
    return check_units(opening, 0, truehd_size);
}

static int64_t voc_block_size(const uint8_t *head) {
    return head[0] >= 1 && head[0] <= 9 ? 4 + (int64_t)(mels_le32(head) >> 8) : NO_UNIT;
}

static mels_status check_voc(mels_opening *opening) {
    uint8_t head[HEAD];
    return check_units(opening, mels_le16(head_at(opening, 0, head) + 20), voc_block_size);
}

static int64_t wavpack_block_size(const uint8_t *head) {
    return mels_begins(head, "wvpk") ? 8 + (int64_t)mels_le32(head + 4) : NO_UNIT;
}

static mels_status check_wavpack(mels_opening *opening) {
    uint8_t head[HEAD];
    const uint32_t samples = mels_le32(head_at(opening, 0, head) + 12);
    opening->promised = samples == UINT32_MAX ? 0 : samples;
    return check_units(opening, 0, wavpack_block_size);
}

static mels_status check_tta(mels_opening *opening) {
    uint8_t head[HEAD];
    opening->promised = mels_le32(head_at(opening, 0, head) + 14);
    /* A table of the frames' sizes, between two checksums. A frame lasts 256 / 245 seconds. */
    const int64_t frame_samples = mels_max(256 * (int64_t)mels_le32(head + 10) / 245, 1), table = 22;
    const int64_t table_end = table + 4 * mels_ceil_div(opening->promised, frame_samples);
    int64_t end = table_end + 4;
    for (int64_t at = table; at < table_end && end <= size_of(opening); at += 4)
        end += mels_le32(head_at(opening, at, head));
    return check_end(opening, end);
}

static mels_status check_ogg(mels_opening *opening) {
    mels_ogg_pages pages;
    mels_ogg_pages_start(&pages, opening);
    mels_status status = MELS_OK;
    ogg_page page;
    for (bool found = true; found && status == MELS_OK;)
        status = mels_ogg_pages_next(&pages, &page, &found);
    mels_ogg_pages_release(&pages);
    return status;
}

static mels_status check_dsd(mels_opening *opening) {
    uint8_t head[HEAD];
    const bool is_dsf = mels_begins(head_at(opening, 0, head), "DSD ");
    return check_end(opening, mels_claimed(is_dsf ? mels_le64(head + 12) : mels_be64(head + 4)));
}

static mels_status check_iff(mels_opening *opening) {
    uint8_t head[HEAD];
    return check_end(opening, mels_be32(head_at(opening, 0, head) + 4));
}

static mels_status check_avr(mels_opening *opening) {
    uint8_t head[HEAD];
    const int64_t channels = mels_be16(head_at(opening, 0, head) + 12) ? 2 : 1;
    return check_end(opening, 128 + channels * (mels_be16(head + 14) / 8) * mels_be32(head + 26));
}

static mels_status check_wve(mels_opening *opening) {
    uint8_t head[HEAD];
    return check_end(opening, 32 + (int64_t)mels_be32(head_at(opening, 0, head) + 18));
}

/* Two arrays, the rate and the samples, each with its kind and size. libsndfile overstates the second by 8 bytes. */
static mels_status check_mat5(mels_opening *opening) {
    uint8_t head[HEAD];
    const bool big = head_at(opening, 126, head)[0] == 'M';
    const int64_t second = 136 + (int64_t)mels_u32(head + 6, big);
    return check_end(opening, second + mels_u32(head_at(opening, second, head) + 4, big));
}

mels_status mels_check_structure(mels_opening *opening, mels_structure structure) {
    static mels_status (*const checks[])(mels_opening *) = {
        [MELS_STRUCTURE_MP4] = check_mp4,   [MELS_STRUCTURE_OGG] = check_ogg,
        [MELS_STRUCTURE_RIFF] = check_riff, [MELS_STRUCTURE_ASF] = check_asf,
        [MELS_STRUCTURE_FLV] = check_flv,   [MELS_STRUCTURE_TRANSPORT] = check_transport,
        [MELS_STRUCTURE_ADTS] = check_adts, [MELS_STRUCTURE_LATM] = check_latm,
        [MELS_STRUCTURE_AMR] = check_amr,   [MELS_STRUCTURE_AC3] = check_ac3,
        [MELS_STRUCTURE_DTS] = check_dts,   [MELS_STRUCTURE_TRUEHD] = check_truehd,
        [MELS_STRUCTURE_VOC] = check_voc,   [MELS_STRUCTURE_WAVPACK] = check_wavpack,
        [MELS_STRUCTURE_TTA] = check_tta,   [MELS_STRUCTURE_DSD] = check_dsd,
        [MELS_STRUCTURE_IFF] = check_iff,   [MELS_STRUCTURE_AVR] = check_avr,
        [MELS_STRUCTURE_WVE] = check_wve,   [MELS_STRUCTURE_MAT5] = check_mat5};
    assert(structure != MELS_STRUCTURE_NONE && opening->input->size >= 0);
    return checks[structure](opening);
}
