#include "decode/io/tags.h"

#include "decode/io/bytes.h"
#include "decode/io/progress.h"

#include <assert.h>

enum { ID3V1_BYTES = 128, ID3V2_HEADER = 10, APE_HEADER = 32, CHUNK_HEADER = 8, LYRICS_FOOTER = 15 };

/* An ID3v2 tag states its size only in front, so one at the end is searched for: this far, which is room for a cover.
 */
enum { LONGEST_APPENDED = 4 << 20 };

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
    /* Most first bytes settle it, and a pipe is then not waited on for more. */
    const uint8_t *p = mels_input_peek(input, offset, 1);
    if (!p || (*p != 'T' && *p != 'A' && *p != 'I') || !(p = mels_input_peek(input, offset, ID3V2_HEADER)))
        return 0;
    if (mels_begins(p, "TAG"))
        return ID3V1_BYTES;
    if (!mels_begins(p, "APETAGEX"))
        return id3v2_bytes(p);
    p = mels_input_peek(input, offset, APE_HEADER);
    return p && ape_is_header(p) ? mels_max(ape_bytes(p), APE_HEADER) : APE_HEADER;
}

int64_t mels_tag_bytes_before(mels_input *input, int64_t offset) {
    const uint8_t *p = mels_input_peek(input, offset, APE_HEADER);
    return p && mels_begins(p, "APETAGEX") && !ape_is_header(p) ? mels_max(ape_bytes(p) - APE_HEADER, 0) : 0;
}

int64_t mels_skip_tags(mels_input *input, int64_t offset) {
    for (int64_t bytes;
         (bytes = mels_tag_bytes(input, offset)) > 0 && !mels_step_is_cancelled(input, offset, offset + bytes);)
        offset += bytes;
    return offset;
}

int64_t mels_skip_leading_tags(mels_input *input) {
    if (!input->is_pipe)
        return mels_skip_tags(input, input->untagged);
    for (int64_t bytes; (bytes = mels_tag_bytes(input, input->untagged)) > 0;)
        mels_input_keep_from(input, input->untagged += bytes);
    return input->untagged;
}

static size_t find_signature(const uint8_t *p, size_t bytes, const char *name) {
    for (const uint8_t *q = p; (q = memchr(q, name[0], bytes - (size_t)(q - p))) && p + bytes - q >= ID3V2_HEADER; q++)
        if (q[1] == (uint8_t)name[1] && mels_begins(q, name) &&
            (name[0] == 'A' || (id3v2_bytes(q) && !q[4] && !(q[5] & 15))))
            return (size_t)(q - p);
    return bytes;
}

size_t mels_find_tag(const uint8_t *p, size_t bytes) {
    const size_t id3 = find_signature(p, bytes, "ID3"), ape = find_signature(p, bytes, "APETAGEX");
    return id3 < ape ? id3 : ape;
}

bool mels_tag_lies_across(mels_input *input, int64_t from, int64_t end) {
    for (int64_t at = from; at < end; at++)
        if (at + mels_tag_bytes(input, at) > end)
            return true;
    return false;
}

bool mels_is_repeated_header(const uint8_t *p) {
    return memcmp(p, "caff\0\1\0\0", 8) == 0 || mels_begins(p, "riff\x2E\x91\xCF\x11");
}

bool mels_is_metadata_chunk(const uint8_t *p) {
    return mels_begins(p, "LIST") || mels_begins(p, "id3 ") || mels_begins(p, "ID3 ") || mels_begins(p, "cue ");
}

/* Whether a tag or a chunk of `size` bytes begins at `p`. Either may have a zero after an odd size. */
static bool fills(const uint8_t *p, int64_t size, uint8_t last_byte) {
    const int64_t body = mels_le32(p + 4), tag = id3v2_bytes(p);
    if (mels_is_metadata_chunk(p) && (size == CHUNK_HEADER + body || size == CHUNK_HEADER + body + body % 2))
        return true;
    return tag == size || (tag == size - 1 && tag % 2 && !last_byte);
}

/* Lyrics3 begins with its name, and ends with six digits of size and its name again. */
static int64_t lyrics_bytes(const uint8_t *data, int64_t bytes) {
    const uint8_t *footer = data + bytes - LYRICS_FOOTER;
    int64_t size = 0;
    for (int i = 0; i < 6; i++)
        size = 10 * size + (footer[i] & 15);
    const bool has_start = size > footer - data || mels_begins(footer - size, "LYRICS");
    return has_start && mels_begins(footer + 6, "LYRICS200") ? size + LYRICS_FOOTER : 0;
}

/* The size of the tag or chunk with which these `bytes` bytes end, if they show it; or 0. */
static int64_t short_trailer_bytes(const uint8_t *data, int64_t bytes) {
    const uint8_t *end = data + bytes;
    if (bytes >= APE_HEADER && mels_begins(end - APE_HEADER, "APETAGEX"))
        return ape_bytes(end - APE_HEADER);
    if (bytes >= LYRICS_FOOTER && lyrics_bytes(data, bytes))
        return lyrics_bytes(data, bytes);
    /* Longest first: a chunk may wrap an ID3v2 tag. */
    for (int64_t size = bytes; size >= ID3V2_HEADER; size--)
        if (fills(end - size, size, end[-1]) || mels_is_repeated_header(end - size))
            return size;
    return bytes >= ID3V1_BYTES && mels_begins(end - ID3V1_BYTES, "TAG") ? ID3V1_BYTES : 0;
}

/* An APE tag with no header begins with an item: its size, its flags, and a key of two letters or more. */
static bool is_ape_item(const uint8_t *p) {
    return mels_le32(p) < MELS_TRAILER_BYTES && mels_le32(p + 4) < 8 && p[8] >= ' ' && p[8] <= '~' && p[9] >= ' ' &&
           p[9] <= '~';
}

/* Whether anything that short_trailer_bytes finds may begin with these MELS_TRAILER_SIGN bytes. */
static bool may_begin_trailer(const uint8_t *p) {
    /* The first letters of the names settle nearly all audio at once. */
    static const bool is_initial[256] = {['I'] = 1, ['T'] = 1, ['A'] = 1, ['L'] = 1, ['i'] = 1, ['c'] = 1, ['r'] = 1};
    if (is_ape_item(p))
        return true;
    return is_initial[*p] && (id3v2_bytes(p) || mels_begins(p, "TAG") || mels_begins(p, "APETAGEX") ||
                              mels_begins(p, "LYRICS") || mels_is_metadata_chunk(p) || mels_is_repeated_header(p));
}

int64_t mels_bytes_before_trailer(const uint8_t *data, int64_t bytes, int64_t wanted) {
    const int64_t last = mels_clamp(bytes - (MELS_TRAILER_SIGN - 1), 0, wanted);
    int64_t at = mels_clamp(bytes - MELS_TRAILER_BYTES, 0, last);
    while (at < last && !may_begin_trailer(data + at))
        at++;
    return at;
}

/* The size of a longer one that begins after `floor`, or 0. It has an 'I' in its name: "ID3" or "LIST". */
static int64_t long_trailer_bytes(mels_input *input, int64_t floor, int64_t end, uint8_t last_byte) {
    enum { BEFORE = CHUNK_HEADER, STEP = MELS_INPUT_VIEW - BEFORE - ID3V2_HEADER };
    for (int64_t at = mels_max(floor, end - LONGEST_APPENDED); end - at > MELS_TRAILER_BYTES; at += STEP) {
        const int64_t from = mels_max(at - BEFORE, floor), reach = mels_min(at + STEP, end - ID3V2_HEADER) - from;
        const uint8_t *data = mels_input_peek(input, from, (size_t)reach + ID3V2_HEADER);
        for (const uint8_t *p = data; p && (p = memchr(p, 'I', (size_t)(data + reach - p))); p++) {
            if (p[1] != 'D' && p[1] != 'S')
                continue;
            for (int64_t i = mels_max(p - data - BEFORE, 0); i <= p - data; i++)
                if (fills(data + i, end - from - i, last_byte))
                    return end - from - i;
        }
    }
    return 0;
}

int64_t mels_find_trailer(mels_input *input, int64_t floor, int64_t stated_end) {
    assert(input->size >= 0);
    int64_t end = input->size;
    for (int64_t bytes = 1; bytes && end > floor && end != stated_end; end -= bytes) {
        const int64_t near = mels_min(end - floor, MELS_TRAILER_BYTES);
        const uint8_t *data = mels_input_peek(input, end - near, (size_t)near);
        bytes = data ? short_trailer_bytes(data, near) : 0;
        if (data && !bytes)
            bytes = long_trailer_bytes(input, floor, end, data[near - 1]);
        if (mels_step_is_cancelled(input, end, end - bytes))
            break;
    }
    return mels_max(end, floor);
}
