#include "decode/containers/matroska.h"

#include "decode/io/bytes.h"
#include "decode/io/progress.h"

/* From RFC 9559. */
enum {
    EBML = 0x1A45DFA3,
    SEGMENT = 0x18538067,
    CLUSTER = 0x1F43B675,
    TRACKS = 0x1654AE6B,
    TRACK_ENTRY = 0xAE,
    TRACK_NUMBER = 0xD7,
    TIMESTAMP = 0xE7,
    CHECKSUM = 0xBF,
    SIMPLE_BLOCK = 0xA3,
    BLOCK_GROUP = 0xA0,
    BLOCK = 0xA1,
    VOID = 0xEC,
    OPEN_SIZE = -1,
};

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

static uint64_t all_ones(int bytes) {
    return (UINT64_C(1) << 7 * bytes) - 1;
}

static uint64_t number_at(const uint8_t *p, int bytes) {
    return mels_be64(p) >> (64 - 8 * bytes) & all_ones(bytes);
}

/* A block of silence has fewer bytes than a head, and a pipe must not be waited on for more than the block's own. */
static element element_at(const mels_opening *opening, int64_t at) {
    enum { SHORTEST = 2 };
    uint8_t head[MELS_HEAD];
    const int id_bytes = number_bytes(mels_short_head_at(opening, at, SHORTEST, head)[0]);
    if (id_bytes > 4)
        return (element){0};
    if (id_bytes > 1)
        mels_short_head_at(opening, at, id_bytes + 1, head);
    const int size_bytes = number_bytes(head[id_bytes]);
    if (size_bytes > 8)
        return (element){0};
    if (size_bytes > 1)
        mels_short_head_at(opening, at, id_bytes + size_bytes, head);
    const uint64_t size = number_at(head + id_bytes, size_bytes);
    return (element){mels_be32(head) >> (32 - 8 * id_bytes), id_bytes + size_bytes,
                     size == all_ones(size_bytes) ? OPEN_SIZE : mels_claimed(size)};
}

/* Where the segment says that it ends, or 0. A size of 0 was never filled in. */
static int64_t stated_end(const mels_opening *opening) {
    element found = element_at(opening, 0);
    int64_t at = 0;
    for (int i = 0; i < 8 && (found.id == EBML || found.id == VOID) && found.bytes >= 0; i++) {
        at += found.header_bytes + found.bytes;
        found = element_at(opening, at);
    }
    return found.id == SEGMENT && found.bytes > 0 ? at + found.header_bytes + found.bytes : 0;
}

mels_status mels_matroska_check_size(mels_opening *opening) {
    return mels_check_end(opening, stated_end(opening));
}

/* A body, or what remains of it. */
typedef struct stretch {
    int64_t at;
    int64_t end;
} stretch;

/* Finds the next element with this name, and moves `*parent` past it. */
static bool next_child(const mels_opening *opening, stretch *parent, uint32_t id, stretch *found) {
    while (parent->at < parent->end) {
        const element child = element_at(opening, parent->at);
        *found = (stretch){parent->at + child.header_bytes, parent->at + child.header_bytes + child.bytes};
        if (!child.id || child.bytes < 0 || found->end > parent->end ||
            mels_step_is_cancelled(opening->input, parent->at, found->end))
            return false;
        parent->at = found->end;
        if (child.id == id)
            return true;
    }
    return false;
}

static void note_tracks(mels_matroska_walk *self, stretch list) {
    const mels_opening *opening = self->walk.opening;
    uint8_t head[MELS_HEAD];
    self->has_tracks = self->knows_tracks = true;
    for (stretch entry, field; self->knows_tracks && next_child(opening, &list, TRACK_ENTRY, &entry);) {
        const int64_t bytes = next_child(opening, &entry, TRACK_NUMBER, &field) ? field.end - field.at : 0;
        const uint64_t number = bytes >= 1 && bytes <= 8
                                    ? mels_be64(mels_head_at(opening, field.at, head)) >> (64 - 8 * bytes)
                                    : UINT64_MAX;
        self->knows_tracks = number < sizeof self->has_track;
        if (self->knows_tracks)
            self->has_track[number] = true;
    }
    self->knows_tracks &= list.at == list.end;
}

/* Takes a number of any length from the front of `*rest`. Returns -1 if there is none. */
static int64_t take_number(const mels_opening *opening, stretch *rest, int *bytes) {
    uint8_t head[MELS_HEAD];
    *bytes = number_bytes(mels_short_head_at(opening, rest->at, rest->end - rest->at, head)[0]);
    rest->at += *bytes;
    return *bytes > 8 || rest->at > rest->end ? -1 : (int64_t)number_at(head, *bytes);
}

static int take_byte(const mels_opening *opening, stretch *rest) {
    uint8_t head[MELS_HEAD];
    return mels_short_head_at(opening, rest->at++, 1, head)[0];
}

/* A block may hold several frames. The sizes of all but the last then come first, in one of three forms. */
static bool has_sound_lacing(const mels_opening *opening, stretch rest, int lacing) {
    enum { XIPH = 1, FIXED = 2, LARGEST_FRAME = 1 << 24 };
    const int frames = take_byte(opening, &rest) + 1;
    if (lacing == FIXED)
        return rest.at <= rest.end && (rest.end - rest.at) % frames == 0;
    int64_t size = 0;
    for (int i = 0, bytes; i < frames - 1 && size >= 0 && rest.at <= rest.end; i++, rest.end -= size) {
        if (lacing == XIPH) {
            size = 0;
            for (int part = 255; part == 255 && size < LARGEST_FRAME; size += part)
                part = take_byte(opening, &rest);
            continue;
        }
        /* After the first, each is a difference, with half of its range added. */
        const int64_t number = take_number(opening, &rest, &bytes);
        size = number < 0 || !i ? number : size + number - ((INT64_C(1) << (7 * bytes - 1)) - 1);
    }
    return size >= 0 && rest.at <= rest.end;
}

/* A block begins with its track's number, two bytes of time and one of flags. */
static bool is_sound_block(const mels_matroska_walk *self, stretch block) {
    const mels_opening *opening = self->walk.opening;
    int bytes;
    const int64_t track = take_number(opening, &block, &bytes);
    if (track < 0 || (self->knows_tracks && (track >= (int64_t)sizeof self->has_track || !self->has_track[track])))
        return false;
    block.at += 2;
    const int lacing = take_byte(opening, &block) >> 1 & 3;
    return block.at <= block.end && (!lacing || has_sound_lacing(opening, block, lacing));
}

/* Only a cluster begins with a time, which may follow a checksum. */
static bool looks_like_cluster(const mels_opening *opening, stretch body) {
    enum { CHECKSUM_BYTES = 6 };
    uint8_t head[MELS_HEAD];
    mels_head_at(opening, body.at, head);
    return body.end - body.at > CHECKSUM_BYTES && head[head[0] == CHECKSUM ? CHECKSUM_BYTES : 0] == TIMESTAMP;
}

/* For all that a segment or a cluster holds, but for clusters. A wrong name would make FFmpeg step over audio. */
static bool is_sound(mels_matroska_walk *self, uint32_t id, stretch body) {
    enum { POSITION = 0xA7, PREVIOUS_SIZE = 0xAB, ENCRYPTED_BLOCK = 0xAF, SILENT_TRACKS = 0x5854 };
    const mels_opening *opening = self->walk.opening;
    stretch block;
    switch (id) {
    case SIMPLE_BLOCK:
        return is_sound_block(self, body);
    case BLOCK_GROUP:
        return next_child(opening, &body, BLOCK, &block) && is_sound_block(self, block);
    case TIMESTAMP:
    case CHECKSUM:
    case POSITION:
    case PREVIOUS_SIZE:
        return body.end - body.at <= 8;
    case TRACKS:
        note_tracks(self, body);
        return true;
    case ENCRYPTED_BLOCK:
    case SILENT_TRACKS:
    case VOID:
        return true;
    default: /* what a segment holds has a name of four bytes */
        return id >> 28 == 1 && !looks_like_cluster(opening, body);
    }
}

/* A block that the file ends within is reported as a cut. In a pipe, the look at the block is what finds that end. */
static bool is_cut_block(const mels_opening *opening, uint32_t id, stretch body) {
    const int64_t size = opening->input->size, end = size < 0 ? opening->end : mels_min(opening->end, size);
    return (id == SIMPLE_BLOCK || id == BLOCK_GROUP) && opening->start + body.end > end;
}

/* The segment and its clusters are entered, not stepped over. */
static int64_t element_size(mels_walk *walk) {
    mels_matroska_walk *self = (mels_matroska_walk *)walk;
    const element found = element_at(walk->opening, walk->at);
    const stretch body = {walk->at + found.header_bytes, walk->at + found.header_bytes + found.bytes};
    if (self->segment_end && walk->at >= self->segment_end && found.id != CLUSTER)
        return MELS_LAST_UNIT;
    if (found.id == CLUSTER && walk->at < self->cluster_end)
        return MELS_NO_UNIT;
    if (found.id == CLUSTER)
        self->cluster_end = body.end;
    if (found.id == SEGMENT || found.id == CLUSTER) {
        walk->needed = mels_max(walk->needed, body.end);
        return found.header_bytes;
    }
    if (found.bytes == OPEN_SIZE || (found.id == EBML && walk->at > 0))
        return MELS_NO_UNIT;
    return is_sound(self, found.id, body) || is_cut_block(walk->opening, found.id, body) ? body.end - walk->at
                                                                                         : MELS_NO_UNIT;
}

void mels_matroska_start(mels_matroska_walk *blocks, mels_opening *opening) {
    *blocks = (mels_matroska_walk){.walk = {.opening = opening, .head_bytes = 1, .is_strict = true},
                                   .segment_end = stated_end(opening)};
}

mels_status mels_matroska_check_blocks(mels_matroska_walk *blocks, int64_t offset) {
    mels_walk *walk = &blocks->walk;
    walk->until = offset;
    return walk->is_done || walk->at >= offset ? MELS_OK : mels_walk_units(walk, element_size);
}
