#include "decode/io/tags.h"

#include "decode/io/bytes.h"

enum { ID3V1_BYTES = 128, ID3V2_HEADER = 10, APE_HEADER = 32, CHUNK_HEADER = 8 };

static int64_t id3v2_bytes(const uint8_t *p) {
    if (!mels_begins(p, "ID3") || p[3] < 2 || p[3] > 4 || ((p[6] | p[7] | p[8] | p[9]) & 0x80))
        return 0;
    const bool has_footer = p[3] == 4 && (p[5] & 0x10);
    return (p[6] << 21 | p[7] << 14 | p[8] << 7 | p[9]) + (has_footer ? 2 * ID3V2_HEADER : ID3V2_HEADER);
}

/* An APE tag's header and footer are alike but for a flag. The size in both leaves the header out. */
static bool ape_is_header(const uint8_t *p) {
    return p[23] & 0x20;
}

static int64_t ape_bytes(const uint8_t *p) {
    return (int64_t)mels_le32(p + 12) + (p[23] & 0x80 ? APE_HEADER : 0);
}

int64_t mels_tag_bytes(mels_input *input, int64_t offset) {
    const uint8_t *p = mels_input_peek(input, offset, ID3V2_HEADER);
    if (!p)
        return 0;
    if (mels_begins(p, "TAG"))
        return ID3V1_BYTES;
    if (!mels_begins(p, "APETAGEX"))
        return id3v2_bytes(p);
    p = mels_input_peek(input, offset, APE_HEADER);
    return p && ape_is_header(p) ? mels_max(ape_bytes(p), APE_HEADER) : APE_HEADER;
}

int64_t mels_skip_tags(mels_input *input, int64_t offset) {
    for (int64_t bytes; (bytes = mels_tag_bytes(input, offset)) > 0;)
        offset += bytes;
    return offset;
}

bool mels_is_repeated_header(const uint8_t *p) {
    return memcmp(p, "caff\0\1\0\0", 8) == 0 || mels_begins(p, "riff\x2E\x91\xCF\x11");
}

bool mels_is_metadata_chunk(const uint8_t *p) {
    return mels_begins(p, "LIST") || mels_begins(p, "id3 ") || mels_begins(p, "ID3 ") || mels_begins(p, "cue ");
}

/* The size of the tag or chunk with which these `bytes` bytes end, or 0. */
static int64_t last_tag_bytes(const uint8_t *data, int64_t bytes) {
    const uint8_t *end = data + bytes;
    if (bytes >= APE_HEADER && mels_begins(end - APE_HEADER, "APETAGEX"))
        return ape_bytes(end - APE_HEADER);
    /* Longest first: a chunk may wrap an ID3v2 tag. Either may have a zero after an odd size. */
    for (int64_t size = bytes; size >= ID3V2_HEADER; size--) {
        const uint8_t *p = end - size;
        const int64_t body = mels_le32(p + 4);
        if (mels_is_metadata_chunk(p) && (size == CHUNK_HEADER + body || size == CHUNK_HEADER + body + body % 2))
            return size;
        const int64_t tag = id3v2_bytes(p);
        if (tag == size || (tag == size - 1 && tag % 2 && !end[-1]) || mels_is_repeated_header(p))
            return size;
    }
    return bytes >= ID3V1_BYTES && mels_begins(end - ID3V1_BYTES, "TAG") ? ID3V1_BYTES : 0;
}

int64_t mels_find_trailer(mels_input *input, int64_t floor) {
    const int64_t from = mels_max(floor, input->size - MELS_TRAILER_BYTES);
    int64_t end = mels_max(input->size, floor);
    const uint8_t *data = mels_input_peek(input, from, (size_t)(end - from));
    for (int64_t bytes; data && end > from && (bytes = last_tag_bytes(data, end - from)) > 0;)
        end -= bytes;
    return mels_max(end, floor);
}
