#include "decode/containers/mp4.h"

#include "decode/containers/boxes.h"
#include "decode/containers/walk.h"
#include "decode/io/bytes.h"

enum {
    /* FFmpeg keeps about 50 bytes for each packet of each track, and all of the moov box, covers included. */
    MOST_INDEXED_PACKETS = 1 << 16,
    LARGEST_MOVIE_BOX = 4 << 20
};

typedef struct box_walk {
    mels_walk walk;
    int64_t packets;
    int64_t number;       /* of the latest fragment, or 0 */
    bool counts_by_one;   /* some fragment's number is one more than that before it */
    int64_t first_jump;   /* the offset of the first whose number is higher still, or 0 */
    int64_t fragment_at;  /* of the latest */
    int64_t listed_bytes; /* of its packets, where their sizes need not be read one by one; else -1 */
    int64_t first_short;  /* the offset of the first that lists fewer packets than it holds, or 0 */
} box_walk;

static void note_movie(box_walk *self, mels_box movie) {
    mels_opening *opening = self->walk.opening;
    opening->has_large_index |= movie.end - movie.at > LARGEST_MOVIE_BOX;
    self->walk.is_strict = mels_box_find(opening, movie, "mvex").end != 0;
    for (mels_box track; mels_box_next(opening, &movie, "trak", &track);)
        self->packets += mels_box_field(opening, mels_box_find(opening, track, "mdia/minf/stbl/stsz"), 8);
}

static void note_short_fragment(box_walk *self) {
    if (!self->first_short)
        self->first_short = self->fragment_at;
}

/* The size that a fragment's track gives to all its packets, or 0. Each of the header's fields is there by a flag. */
static int64_t usual_packet_bytes(const mels_opening *opening, mels_box track) {
    const mels_box header = mels_box_find(opening, track, "tfhd");
    const int64_t flags = mels_box_field(opening, header, 0);
    const int64_t at = 8 + (flags & 1 ? 8 : 0) + (flags & 2 ? 4 : 0) + (flags & 8 ? 4 : 0);
    return flags & 0x10 ? mels_box_field(opening, header, at) : 0;
}

/* A run of packets has up to two fields after its count, and up to four for each packet. */
static void note_run(box_walk *self, mels_box run, int64_t usual_bytes) {
    enum { HAS_SIZES = 0x200 };
    const mels_opening *opening = self->walk.opening;
    const int64_t flags = mels_box_field(opening, run, 0), count = mels_box_field(opening, run, 4);
    const int64_t room = run.end - run.at - 8 - (flags & 1 ? 4 : 0) - (flags & 4 ? 4 : 0);
    const int64_t entry_bytes = 4 * ((flags >> 8 & 1) + (flags >> 9 & 1) + (flags >> 10 & 1) + (flags >> 11 & 1));
    if (entry_bytes && room / entry_bytes > count)
        note_short_fragment(self);
    const bool is_known = self->listed_bytes >= 0 && (!count || (usual_bytes && !(flags & HAS_SIZES)));
    self->listed_bytes = is_known ? mels_min(self->listed_bytes + mels_claimed((uint64_t)count * (uint64_t)usual_bytes),
                                             MELS_MAX_POSITION)
                                  : -1;
    self->packets += count;
}

static void note_fragment(box_walk *self, mels_box fragment) {
    const mels_opening *opening = self->walk.opening;
    const int64_t number = mels_box_field(opening, mels_box_find(opening, fragment, "mfhd"), 4);
    self->counts_by_one |= self->number && number == self->number + 1;
    if (self->number && number > self->number + 1 && !self->first_jump)
        self->first_jump = self->walk.at;
    self->number = number;
    self->fragment_at = self->walk.at;
    self->listed_bytes = 0;
    for (mels_box track, run; mels_box_next(opening, &fragment, "traf", &track);) {
        const int64_t usual_bytes = usual_packet_bytes(opening, track);
        while (mels_box_next(opening, &track, "trun", &run))
            note_run(self, run, usual_bytes);
    }
}

/* The box that holds the latest fragment's packets. */
static void note_data(box_walk *self, int64_t bytes) {
    enum { PADDING = 2 * MELS_BOX_HEADER };
    if (self->listed_bytes >= 0 && bytes > self->listed_bytes + PADDING)
        note_short_fragment(self);
    self->listed_bytes = -1;
}

/* The distance to the next fragment, noted as a hole; or MELS_NO_UNIT. */
static int64_t cross_hole(mels_walk *walk) {
    enum { NAME_AT = 4, SIGNS = 16 /* the headers of moof and of mfhd */ };
    mels_opening *opening = walk->opening;
    mels_holes *holes = &opening->holes;
    const uint8_t *p;
    int64_t at = walk->at + MELS_BOX_HEADER;
    for (size_t there; holes->count < MELS_MOST_HOLES && !mels_input_cancelled(opening->input) &&
                       (there = mels_input_view(opening->input, opening->start + at, MELS_INPUT_VIEW, &p)) >= SIGNS;) {
        const uint8_t *name = mels_find_bytes(p + NAME_AT, there - NAME_AT, "moof\0\0\0\x10mfhd", SIGNS - NAME_AT);
        if (name) {
            holes->items[holes->count].at = walk->at;
            return holes->items[holes->count++].bytes = at + (name - p) - NAME_AT - walk->at;
        }
        at += (int64_t)there - SIGNS + 1;
    }
    return MELS_NO_UNIT;
}

static bool is_needed(const uint8_t *name) {
    static const char names[] = "ftyp moov mdat moof free skip wide uuid styp sidx meta emsg prft";
    for (size_t i = 0; i < sizeof names; i += 5)
        if (memcmp(name, names + i, 4) == 0)
            return true;
    return false;
}

/* Phones append data of their own to an MP4, which is harmless where the moov box lists all the packets. Among
 * fragments, FFmpeg takes the first thing that is no box for the end. It also passes over a second file's boxes. */
static int64_t outer_box_size(mels_walk *walk) {
    box_walk *self = (box_walk *)walk;
    const uint8_t *name = walk->head + 4;
    const int64_t bytes = mels_box_bytes(walk->head),
                  left = walk->opening->input->size - walk->opening->start - walk->at;
    if (walk->at && mels_begins(name, "ftyp"))
        return MELS_NO_UNIT;
    if (!bytes && mels_begins(name, "mdat"))
        return MELS_LAST_UNIT;
    if (!bytes || !(is_needed(name) || (mels_is_fourcc(name) && bytes <= left)))
        return walk->is_strict ? cross_hole(walk) : MELS_LAST_UNIT;
    const mels_box body = {walk->at + MELS_BOX_HEADER, walk->at + bytes};
    if (mels_begins(name, "moov"))
        note_movie(self, body);
    else if (mels_begins(name, "moof"))
        note_fragment(self, body);
    else if (mels_begins(name, "mdat"))
        note_data(self, body.end - body.at);
    else if (mels_begins(name, "mfra")) /* the index that closes a file of fragments */
        walk->is_strict = false;
    return bytes;
}

mels_status mels_mp4_check(mels_opening *opening) {
    box_walk boxes = {.walk.opening = opening, .listed_bytes = -1};
    MELS_TRY(mels_walk_units(&boxes.walk, outer_box_size));
    opening->has_large_index |= boxes.packets > MOST_INDEXED_PACKETS;
    /* Numbers need only rise, so a jump tells of loss only where the others rise by one. */
    const int64_t lost_at = opening->holes.count  ? opening->holes.items[0].at
                            : boxes.counts_by_one ? boxes.first_jump
                                                  : 0;
    if (!lost_at && boxes.first_short)
        return mels_report_at_byte(opening->report, MELS_CAUSE_SHORT_FRAGMENT, opening->start + boxes.first_short,
                                   opening->name);
    if (!lost_at)
        return MELS_OK;
    return mels_report_at_byte(opening->report, MELS_CAUSE_LOST_FRAGMENTS, opening->start + lost_at, opening->name);
}
