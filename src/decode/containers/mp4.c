#include "decode/containers/mp4.h"

#include "decode/containers/walk.h"
#include "decode/io/bytes.h"

#include <stdlib.h>

enum {
    BOX_HEADER = 8,
    /* FFmpeg keeps about 50 bytes for each packet of each track, and all of the moov box, covers included. */
    MOST_INDEXED_PACKETS = 1 << 16,
    LARGEST_MOVIE_BOX = 4 << 20
};

/* A box's body, or what remains of it. */
typedef struct box {
    int64_t at;
    int64_t end;
} box;

/* With the header; 0 if these bytes are no box, or one that runs to the end of the file. */
static int64_t box_bytes(const uint8_t *head) {
    const bool is_wide = mels_be32(head) == 1;
    const int64_t bytes = is_wide ? mels_claimed(mels_be64(head + BOX_HEADER)) : mels_be32(head);
    return bytes >= (is_wide ? 2 * BOX_HEADER : BOX_HEADER) ? bytes : 0;
}

/* Finds the next box with this name of four letters, and moves `*parent` past it. */
static bool next_box(const mels_opening *opening, box *parent, const char *name, box *found) {
    uint8_t head[MELS_HEAD];
    for (int64_t bytes; parent->at < parent->end && (bytes = box_bytes(mels_head_at(opening, parent->at, head)));) {
        *found = (box){parent->at + (mels_be32(head) == 1 ? 2 * BOX_HEADER : BOX_HEADER),
                       mels_min(parent->at + bytes, parent->end)};
        parent->at += bytes;
        if (memcmp(head + 4, name, 4) == 0)
            return true;
    }
    return false;
}

/* The first box at a path such as "mdia/hdlr", or an empty one. */
static box find_box(const mels_opening *opening, box parent, const char *path) {
    for (box found; next_box(opening, &parent, path, &found); path += 5) {
        if (!path[4])
            return found;
        parent = found;
    }
    return (box){0};
}

/* The number of four bytes at `offset` in a box, or 0. */
static int64_t field(const mels_opening *opening, box within, int64_t offset) {
    uint8_t head[MELS_HEAD];
    return within.at + offset + 4 <= within.end ? mels_be32(mels_head_at(opening, within.at + offset, head)) : 0;
}

/* In a box of version 1, times have eight bytes. */
static bool has_wide_times(const mels_opening *opening, box within) {
    return field(opening, within, 0) >> 24 == 1;
}

/* ---- The outer boxes ---- */

typedef struct box_walk {
    mels_walk walk;
    int64_t packets;
    int64_t number;     /* of the latest fragment, or 0 */
    bool counts_by_one; /* some fragment's number is one more than that before it */
    int64_t first_jump; /* the offset of the first whose number is higher still, or 0 */
} box_walk;

static void note_movie(box_walk *self, box movie) {
    mels_opening *opening = self->walk.opening;
    opening->has_large_index |= movie.end - movie.at > LARGEST_MOVIE_BOX;
    self->walk.is_strict = find_box(opening, movie, "mvex").end != 0;
    for (box track; next_box(opening, &movie, "trak", &track);)
        self->packets += field(opening, find_box(opening, track, "mdia/minf/stbl/stsz"), 8);
}

static void note_fragment(box_walk *self, box fragment) {
    const mels_opening *opening = self->walk.opening;
    const int64_t number = field(opening, find_box(opening, fragment, "mfhd"), 4);
    self->counts_by_one |= self->number && number == self->number + 1;
    if (self->number && number > self->number + 1 && !self->first_jump)
        self->first_jump = self->walk.at;
    self->number = number;
    for (box track, run; next_box(opening, &fragment, "traf", &track);)
        while (next_box(opening, &track, "trun", &run))
            self->packets += field(opening, run, 4);
}

/* The distance to the next fragment, noted as a hole; or MELS_NO_UNIT. */
static int64_t cross_hole(mels_walk *walk) {
    enum { NAME_AT = 4, SIGNS = 16 /* the headers of moof and of mfhd */ };
    mels_opening *opening = walk->opening;
    mels_holes *holes = &opening->holes;
    const uint8_t *p;
    int64_t at = walk->at + BOX_HEADER;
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
    const int64_t bytes = box_bytes(walk->head), left = walk->opening->input->size - walk->opening->start - walk->at;
    if (walk->at && mels_begins(name, "ftyp"))
        return MELS_NO_UNIT;
    if (!bytes && mels_begins(name, "mdat"))
        return MELS_LAST_UNIT;
    if (!bytes || !(is_needed(name) || (mels_is_fourcc(name) && bytes <= left)))
        return walk->is_strict ? cross_hole(walk) : MELS_LAST_UNIT;
    const box body = {walk->at + BOX_HEADER, walk->at + bytes};
    if (mels_begins(name, "moov"))
        note_movie(self, body);
    else if (mels_begins(name, "moof"))
        note_fragment(self, body);
    else if (mels_begins(name, "mfra")) /* the index that closes a file of fragments */
        walk->is_strict = false;
    return bytes;
}

mels_status mels_mp4_check(mels_opening *opening) {
    box_walk boxes = {.walk.opening = opening};
    MELS_TRY(mels_walk_units(&boxes.walk, outer_box_size));
    opening->has_large_index |= boxes.packets > MOST_INDEXED_PACKETS;
    /* Numbers need only rise, so a jump tells of loss only where the others rise by one. */
    const int64_t lost_at = opening->holes.count  ? opening->holes.items[0].at
                            : boxes.counts_by_one ? boxes.first_jump
                                                  : 0;
    if (!lost_at)
        return MELS_OK;
    return mels_report_at_byte(opening->report, MELS_CAUSE_LOST_FRAGMENTS, opening->start + lost_at, opening->name);
}

/* ---- A track's timing ---- */

static box find_audio_track(const mels_opening *opening, box movie) {
    box track;
    for (int32_t seen = 0; next_box(opening, &movie, "trak", &track);)
        if (field(opening, find_box(opening, track, "mdia/hdlr"), 8) == mels_be32((const uint8_t *)"soun") &&
            seen++ == opening->tracks->chosen)
            return track;
    return (box){0};
}

static int64_t ticks_per_second(const mels_opening *opening, box header) {
    return field(opening, header, has_wide_times(opening, header) ? 20 : 12);
}

/* The sum of the packets' times if all but the last have that of a codec's frame, and otherwise 0. A recorder that
 * notes the clock's times instead can state less than it holds, and trimming to that would lose audio. */
static int64_t even_ticks(const mels_opening *opening, box times) {
    const int64_t entries = field(opening, times, 4), count = field(opening, times, 8),
                  each = field(opening, times, 12);
    const bool is_frame =
        each <= 16384 && (each % 128 == 0 || each % 480 == 0 || each == 160 || each == 320 || each == 576);
    const int64_t last = entries == 2 ? field(opening, times, 20) : 0;
    if (!is_frame || entries < 1 || entries > 2 || (entries == 2 && (field(opening, times, 16) != 1 || last > each)))
        return 0;
    return count * each + last;
}

/* Apple's encoders note " 00000000 LEAD-IN PADDING SAMPLES ..." in hexadecimal, and FFmpeg heeds only the lead-in. */
static bool read_apple_note(const mels_opening *opening, box movie, int64_t ticks, mels_mp4_timing *timing) {
    enum { LONGEST_LEAD_IN = 16383, NOTE = 45 };
    box meta = find_box(opening, movie, "udta/meta"), item;
    meta.at += 4;
    uint8_t head[MELS_HEAD];
    for (box list = find_box(opening, meta, "ilst"); next_box(opening, &list, "----", &item);) {
        const box name = find_box(opening, item, "name"), data = find_box(opening, item, "data");
        if (!name.end || !data.end || !mels_begins(mels_head_at(opening, name.at + 4, head), "iTunSMPB"))
            continue;
        const uint8_t *p = mels_input_peek(opening->input, opening->start + data.at + 8, NOTE);
        char text[NOTE + 1] = "", *next = text;
        if (p)
            memcpy(text, p, NOTE);
        int64_t numbers[4];
        for (int i = 0; i < 4; i++)
            numbers[i] = mels_claimed(strtoull(next, &next, 16));
        if (numbers[1] < 1 || numbers[1] > LONGEST_LEAD_IN || numbers[1] >= ticks)
            return false;
        /* A note that outlived an edit of the audio no longer adds up. */
        const bool adds_up = numbers[3] && llabs(numbers[1] + numbers[2] + numbers[3] - ticks) <= 2048;
        timing->first = numbers[1];
        timing->length = mels_min(adds_up ? numbers[3] : ticks, ticks - numbers[1]);
        return true;
    }
    return false;
}

mels_mp4_timing mels_mp4_find_timing(const mels_opening *opening) {
    const mels_mp4_timing uneven = {0};
    const box movie = find_box(opening, (box){0, opening->end - opening->start}, "moov"),
              track = find_audio_track(opening, movie);
    const int64_t ticks = even_ticks(opening, find_box(opening, track, "mdia/minf/stbl/stts"));
    mels_mp4_timing timing = {ticks_per_second(opening, find_box(opening, track, "mdia/mdhd")), .length = ticks};
    const box edits = find_box(opening, track, "edts/elst");
    const int64_t edit_count = field(opening, edits, 4), low = has_wide_times(opening, edits) ? 4 : 0;
    const int64_t played = field(opening, edits, 8 + low), skipped = field(opening, edits, 12 + 2 * low);
    if (!ticks || timing.ticks_per_second < MELS_MIN_RATE || timing.ticks_per_second > MELS_MAX_RATE ||
        edit_count > 1 || skipped >= mels_min(ticks, INT32_MAX) || (low && field(opening, edits, 8)) ||
        find_box(opening, movie, "mvex").end)
        return uneven;
    if (read_apple_note(opening, movie, ticks, &timing))
        return skipped && skipped != timing.first
                   ? uneven
                   : (mels_mp4_timing){timing.ticks_per_second, timing.first - skipped, timing.length};
    timing.length -= skipped;
    /* An edit's length is in the movie's coarser ticks, so it counts only if it differs by more than one of those. */
    const int64_t coarse = ticks_per_second(opening, find_box(opening, movie, "mvhd"));
    if (played && coarse && (played + 1) * timing.ticks_per_second / coarse <= timing.length)
        timing.length = played * timing.ticks_per_second / coarse;
    return timing;
}
