#include "decode/containers/matroska.h"

#include "decode/containers/walk.h"
#include "decode/io/bytes.h"

/* From RFC 9559. */
enum { EBML = 0x1A45DFA3, SEGMENT = 0x18538067, CLUSTER = 0x1F43B675, VOID = 0xEC, OPEN_SIZE = -1 };

typedef struct element {
    uint32_t id; /* 0: these bytes are no element */
    int header_bytes;
    int64_t bytes; /* of the body, or OPEN_SIZE as a live stream writes it */
} element;

/* A number's length is one more than the zero bits that it begins with. */
static int number_bytes(uint8_t first) {
    int bytes = 1;
    while (bytes <= 8 && !(first & (0x100 >> bytes)))
        bytes++;
    return bytes;
}

static element parse_element(const uint8_t *head) {
    const int id_bytes = number_bytes(head[0]), size_bytes = number_bytes(head[id_bytes]);
    if (id_bytes > 4 || size_bytes > 8)
        return (element){0};
    const uint64_t ones = (UINT64_C(1) << 7 * size_bytes) - 1,
                   size = mels_be64(head + id_bytes) >> (64 - 8 * size_bytes) & ones;
    return (element){mels_be32(head) >> (32 - 8 * id_bytes), id_bytes + size_bytes,
                     size == ones ? OPEN_SIZE : mels_claimed(size)};
}

/* Where the segment says that it ends, or 0. A size of 0 was never filled in. */
static int64_t stated_end(const mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    element found = parse_element(mels_head_at(opening, 0, head));
    int64_t at = 0;
    for (int i = 0; i < 8 && (found.id == EBML || found.id == VOID) && found.bytes >= 0; i++) {
        at += found.header_bytes + found.bytes;
        found = parse_element(mels_head_at(opening, at, head));
    }
    return found.id == SEGMENT && found.bytes > 0 ? at + found.header_bytes + found.bytes : 0;
}

mels_status mels_matroska_check_size(mels_opening *opening) {
    return mels_check_end(opening, stated_end(opening));
}

/* What a segment holds has a name of four bytes. These are what a cluster holds. */
static bool is_expected(uint32_t id) {
    static const uint32_t in_cluster[] = {0xA3, 0xA0, 0xE7, 0xA7, 0xAB, 0xAF, 0xBF, 0x5854, VOID};
    for (size_t i = 0; i < sizeof in_cluster / sizeof *in_cluster; i++)
        if (id == in_cluster[i])
            return true;
    return id >> 28 == 1;
}

typedef struct block_walk {
    mels_walk walk;
    int64_t segment_end; /* or 0 */
} block_walk;

/* The segment and its clusters are entered, not stepped over. */
static int64_t element_size(mels_walk *walk) {
    const int64_t segment_end = ((const block_walk *)walk)->segment_end;
    const element found = parse_element(walk->head);
    if (segment_end && walk->at >= segment_end && found.id != CLUSTER)
        return MELS_LAST_UNIT;
    if (!is_expected(found.id) || (found.id == EBML && walk->at > 0))
        return MELS_NO_UNIT;
    if (found.id != SEGMENT && found.id != CLUSTER)
        return found.bytes == OPEN_SIZE ? MELS_NO_UNIT : found.header_bytes + found.bytes;
    walk->needed = mels_max(walk->needed, walk->at + found.header_bytes + found.bytes);
    return found.header_bytes;
}

mels_status mels_matroska_check_blocks(mels_opening *opening) {
    block_walk blocks = {{.opening = opening, .is_strict = true}, stated_end(opening)};
    return mels_walk_units(&blocks.walk, element_size);
}
