#include "decode/containers/structure.h"

#include "decode/codecs/amr.h"
#include "decode/codecs/mpeg.h"
#include "decode/codecs/ogg_pages.h"
#include "decode/containers/matroska.h"
#include "decode/containers/mp4.h"
#include "decode/containers/transport.h"
#include "decode/containers/walk.h"
#include "decode/io/bytes.h"
#include "decode/io/filler.h"
#include "decode/io/progress.h"
#include "decode/io/tags.h"
#include "decode/pcm/layout.h"

#include <assert.h>

/* Chunks of an AVI. FFmpeg keeps 24 bytes for each. */
enum { MOST_INDEXED_CHUNKS = 1 << 17 };

static mels_status check_units(mels_opening *opening, int64_t at, mels_unit_size *measure) {
    return mels_walk_units(&(mels_walk){.opening = opening, .at = at}, measure);
}

/* Lists are entered, not stepped over. */
static int64_t chunk_size(mels_walk *walk) {
    const uint8_t *head = walk->head;
    if (mels_begins(head, "RIFF") || mels_begins(head, "LIST"))
        return 12;
    if (walk->needed && walk->at >= walk->needed + 8 &&
        mels_count_unexplained(walk->opening->input, walk->opening->start + walk->at, MELS_TEXT_ANY) == 0)
        return MELS_LAST_UNIT;
    return mels_is_fourcc(head) ? 8 + mels_round_up(mels_le32(head + 4), 2) : MELS_NO_UNIT;
}

static mels_status check_riff(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const uint32_t size = mels_le32(mels_head_at(opening, 0, head) + 4);
    mels_walk walk = {.opening = opening, .needed = mels_is_placeholder(size) ? 0 : size};
    MELS_TRY(mels_walk_units(&walk, chunk_size));
    opening->has_large_index = walk.units > MOST_INDEXED_CHUNKS;
    return MELS_OK;
}

/* The header, and then the data, whose size a live stream leaves at that of its own header. */
static mels_status check_asf(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const int64_t size = opening->input->size - opening->start;
    const int64_t header_bytes = mels_claimed(mels_le64(mels_head_at(opening, 0, head) + 16));
    const int64_t data_bytes = mels_claimed(mels_le64(mels_head_at(opening, header_bytes, head) + 16));
    int64_t end = header_bytes + (data_bytes < MELS_MAX_POSITION ? data_bytes : 0);
    /* Indices may follow. */
    for (int64_t bytes; end < size && !mels_format_at(opening->input, opening->start + end); end += bytes) {
        bytes = mels_claimed(mels_le64(mels_head_at(opening, end, head) + 16));
        if (bytes < 24 || bytes > size - end || mels_step_is_cancelled(opening->input, end, end + bytes))
            break;
    }
    return mels_check_end(opening, end);
}

/* Sound, picture or script: 11 bytes, the body, and the size once more. */
static int64_t flv_tag_size(mels_walk *walk) {
    const uint8_t *head = walk->head;
    const int kind = head[0] & 0x1F;
    return kind == 8 || kind == 9 || kind == 18 ? 15 + (int64_t)(mels_be32(head) & 0xFFFFFF) : MELS_NO_UNIT;
}

static mels_status check_flv(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    return check_units(opening, (int64_t)mels_be32(mels_head_at(opening, 0, head) + 5) + 4, flv_tag_size);
}

static int64_t packet_size(mels_walk *walk) {
    return walk->head[0] == 'G' ? MELS_TRANSPORT_PACKET : MELS_NO_UNIT;
}

static int64_t timed_packet_size(mels_walk *walk) {
    return walk->head[4] == 'G' ? 4 + MELS_TRANSPORT_PACKET : MELS_NO_UNIT;
}

static mels_status check_transport(mels_opening *opening) {
    return check_units(opening, 0, mels_transport_lead(opening) ? timed_packet_size : packet_size);
}

int64_t mels_adts_unit_size(mels_walk *walk) {
    const uint8_t *head = walk->head;
    const int bytes = mels_adts_bytes(head);
    return bytes || head[0] != 0xFF ? bytes : MELS_ADTS_HEADER; /* a header that is itself cut */
}

static mels_status check_adts(mels_opening *opening) {
    return check_units(opening, 0, mels_adts_unit_size);
}

static int64_t latm_size(mels_walk *walk) {
    return mels_latm_bytes(walk->head);
}

static mels_status check_latm(mels_opening *opening) {
    return check_units(opening, 0, latm_size);
}

static int64_t narrow_amr_size(mels_walk *walk) {
    return mels_amr_frame_bytes(&mels_amr_narrow, walk->head[0]);
}

static int64_t wide_amr_size(mels_walk *walk) {
    return mels_amr_frame_bytes(&mels_amr_wide, walk->head[0]);
}

static mels_status check_amr(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const bool is_wide = mels_begins(mels_head_at(opening, 0, head), "#!AMR-WB\n");
    if (!is_wide && !mels_begins(head, "#!AMR\n"))
        return mels_check_end(opening, 0);
    mels_walk walk = {.opening = opening, .at = is_wide ? 9 : 6, .is_strict = true};
    MELS_TRY(mels_walk_units(&walk, is_wide ? wide_amr_size : narrow_amr_size));
    opening->promised = walk.units * (is_wide ? mels_amr_wide : mels_amr_narrow).frame_samples;
    return MELS_OK;
}

/* From ATSC A/52. An enhanced frame states its 16-bit words; a plain one has 1,536 samples at the stated bit rate. */
static int64_t ac3_size(mels_walk *walk) {
    const uint8_t *head = walk->head;
    static const int64_t kilobits[] = {32,  40,  48,  56,  64,  80,  96,  112, 128, 160,
                                       192, 224, 256, 320, 384, 448, 512, 576, 640};
    enum { RATE_48K, RATE_44K, RATE_32K };
    const int rate = head[4] >> 6, code = head[4] & 63;
    if (mels_be16(head) != 0x0B77)
        return MELS_NO_UNIT;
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
static int64_t dts_size(mels_walk *walk) {
    return mels_be32(walk->head) == 0x7FFE8001 ? (int64_t)(mels_be32(walk->head + 4) >> 4 & 0x3FFF) + 1
                                               : MELS_LAST_UNIT;
}

static mels_status check_dts(mels_opening *opening) {
    return check_units(opening, 0, dts_size);
}

static int64_t truehd_size(mels_walk *walk) {
    return 2 * (int64_t)(mels_be16(walk->head) & 0xFFF);
}

static mels_status check_truehd(mels_opening *opening) {
    return check_units(opening, 0, truehd_size);
}

static int64_t voc_block_size(mels_walk *walk) {
    return walk->head[0] >= 1 && walk->head[0] <= 9 ? 4 + (int64_t)(mels_le32(walk->head) >> 8) : MELS_NO_UNIT;
}

static mels_status check_voc(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    return check_units(opening, mels_le16(mels_head_at(opening, 0, head) + 20), voc_block_size);
}

static int64_t wavpack_block_size(mels_walk *walk) {
    return mels_begins(walk->head, "wvpk") ? 8 + (int64_t)mels_le32(walk->head + 4) : MELS_NO_UNIT;
}

static mels_status check_wavpack(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const uint32_t samples = mels_le32(mels_head_at(opening, 0, head) + 12);
    opening->promised = samples == UINT32_MAX ? 0 : samples;
    return mels_walk_units(&(mels_walk){.opening = opening, .is_counted = opening->promised > 0}, wavpack_block_size);
}

static mels_status check_tta(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    opening->promised = mels_le32(mels_head_at(opening, 0, head) + 14);
    /* A table of the frames' sizes, between two checksums. A frame lasts 256 / 245 seconds. */
    const int64_t frame_samples = mels_max(256 * (int64_t)mels_le32(head + 10) / 245, 1), table = 22;
    const int64_t table_end = table + 4 * mels_ceil_div(opening->promised, frame_samples);
    int64_t end = table_end + 4;
    for (int64_t at = table;
         at < table_end && end <= opening->input->size && !mels_step_is_cancelled(opening->input, at, at + 4); at += 4)
        end += mels_le32(mels_head_at(opening, at, head));
    return mels_check_end(opening, end);
}

static mels_status check_ogg(mels_opening *opening) {
    mels_ogg_pages pages;
    mels_ogg_pages_start(&pages, opening);
    mels_status status = MELS_OK;
    ogg_page page;
    for (bool found = true; found && status == MELS_OK;)
        status = mels_ogg_pages_next(&pages, &page, &found);
    mels_ogg_pages_release(&pages);
    opening->end = mels_find_trailer(opening->input, opening->start, MELS_NO_STATED_END);
    return status;
}

static mels_status check_dsd(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const bool is_dsf = mels_begins(mels_head_at(opening, 0, head), "DSD ");
    return mels_check_end(opening, mels_claimed(is_dsf ? mels_le64(head + 12) : mels_be64(head + 4)));
}

/* libsndfile reads these formats to the end of the file, whatever their headers say. */
static mels_status check_exact_end(mels_opening *opening, int64_t end) {
    MELS_TRY(mels_check_end(opening, end));
    if (end < opening->end - opening->start &&
        mels_count_unexplained(opening->input, opening->start + end, MELS_TEXT_UTF8) == 0)
        opening->end = opening->start + end;
    return MELS_OK;
}

static mels_status check_htk(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const int64_t end = 12 + 2 * (int64_t)mels_be32(mels_head_at(opening, 0, head));
    /* It has no signature, so a file of another size may well be something else. libsndfile refuses that. */
    const bool fits = end <= mels_find_trailer(opening->input, opening->start, opening->start + end) - opening->start;
    opening->end = opening->input->size;
    return fits ? check_exact_end(opening, end) : MELS_OK;
}

static mels_status check_iff(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const int64_t size = mels_be32(mels_head_at(opening, 0, head) + 4); /* some writers count the first eight bytes */
    return check_exact_end(opening, size == opening->input->size - opening->start ? size : size + 8);
}

static mels_status check_avr(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const int64_t channels = mels_be16(mels_head_at(opening, 0, head) + 12) ? 2 : 1;
    return check_exact_end(opening, 128 + channels * (mels_be16(head + 14) / 8) * mels_be32(head + 26));
}

static mels_status check_wve(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    return check_exact_end(opening, 32 + (int64_t)mels_be32(mels_head_at(opening, 0, head) + 18));
}

/* Two arrays, the rate and the samples, each with its kind and size. libsndfile overstates the second by 8 bytes. */
static mels_status check_mat5(mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const bool big = mels_head_at(opening, 126, head)[0] == 'M';
    const int64_t second = 136 + (int64_t)mels_u32(head + 6, big);
    const int64_t end = second + mels_u32(mels_head_at(opening, second, head) + 4, big);
    const bool is_libsndfiles = mels_begins(mels_head_at(opening, 21, head), "written by libsndfile");
    return check_exact_end(opening, is_libsndfiles ? end : end + 8);
}

static mels_status check_nothing(mels_opening *opening) {
    return mels_check_end(opening, 0);
}

mels_status mels_check_structure(mels_opening *opening, mels_structure structure) {
    static mels_status (*const checks[])(mels_opening *) = {[MELS_STRUCTURE_MP4] = mels_mp4_check,
                                                            [MELS_STRUCTURE_NONE] = check_nothing,
                                                            [MELS_STRUCTURE_MATROSKA] = mels_matroska_check_size,
                                                            [MELS_STRUCTURE_OGG] = check_ogg,
                                                            [MELS_STRUCTURE_RIFF] = check_riff,
                                                            [MELS_STRUCTURE_ASF] = check_asf,
                                                            [MELS_STRUCTURE_FLV] = check_flv,
                                                            [MELS_STRUCTURE_TRANSPORT] = check_transport,
                                                            [MELS_STRUCTURE_ADTS] = check_adts,
                                                            [MELS_STRUCTURE_LATM] = check_latm,
                                                            [MELS_STRUCTURE_AMR] = check_amr,
                                                            [MELS_STRUCTURE_AC3] = check_ac3,
                                                            [MELS_STRUCTURE_DTS] = check_dts,
                                                            [MELS_STRUCTURE_TRUEHD] = check_truehd,
                                                            [MELS_STRUCTURE_VOC] = check_voc,
                                                            [MELS_STRUCTURE_WAVPACK] = check_wavpack,
                                                            [MELS_STRUCTURE_TTA] = check_tta,
                                                            [MELS_STRUCTURE_DSD] = check_dsd,
                                                            [MELS_STRUCTURE_HTK] = check_htk,
                                                            [MELS_STRUCTURE_IFF] = check_iff,
                                                            [MELS_STRUCTURE_AVR] = check_avr,
                                                            [MELS_STRUCTURE_WVE] = check_wve,
                                                            [MELS_STRUCTURE_MAT5] = check_mat5};
    assert(opening->input->size >= 0);
    return checks[structure](opening);
}
