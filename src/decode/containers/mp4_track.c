/* What the tables of the chosen track say. */
#include "decode/containers/boxes.h"
#include "decode/containers/mp4.h"
#include "decode/containers/walk.h"
#include "decode/io/bytes.h"
#include "decode/io/progress.h"

#include <stdlib.h>

/* In a box of version 1, times have eight bytes. */
static bool has_wide_times(const mels_opening *opening, mels_box within) {
    return mels_box_field(opening, within, 0) >> 24 == 1;
}

static mels_box find_movie(const mels_opening *opening) {
    return mels_box_find(opening, (mels_box){0, opening->end - opening->start}, "moov");
}

static mels_box find_audio_track(const mels_opening *opening, mels_box movie) {
    mels_box track;
    for (int32_t seen = 0; mels_box_next(opening, &movie, "trak", &track);)
        if (mels_box_field(opening, mels_box_find(opening, track, "mdia/hdlr"), 8) ==
                mels_be32((const uint8_t *)"soun") &&
            seen++ == opening->tracks->chosen)
            return track;
    return (mels_box){0};
}

static int64_t ticks_per_second(const mels_opening *opening, mels_box header) {
    return mels_box_field(opening, header, has_wide_times(opening, header) ? 20 : 12);
}

/* The sum of the packets' times if all but the last have that of a codec's frame, and otherwise 0. A recorder that
 * notes the clock's times instead can state less than it holds, and so can a table that leaves packets out.
 * Trimming to that would lose audio. */
static int64_t even_ticks(const mels_opening *opening, mels_box tables) {
    const mels_box times = mels_box_find(opening, tables, "stts");
    const int64_t entries = mels_box_field(opening, times, 4), count = mels_box_field(opening, times, 8),
                  each = mels_box_field(opening, times, 12);
    const bool is_frame =
        each <= 16384 && (each % 128 == 0 || each % 480 == 0 || each == 160 || each == 320 || each == 576);
    const int64_t last = entries == 2 ? mels_box_field(opening, times, 20) : 0;
    if (!is_frame || entries < 1 || entries > 2 ||
        (entries == 2 && (mels_box_field(opening, times, 16) != 1 || last > each)))
        return 0;
    return count + entries < mels_box_field(opening, mels_box_find(opening, tables, "stsz"), 8) ? 0
                                                                                                : count * each + last;
}

/* Apple's encoders note " 00000000 LEAD-IN PADDING SAMPLES ..." in hexadecimal, and FFmpeg heeds only the lead-in. */
static bool read_apple_note(const mels_opening *opening, mels_box movie, int64_t ticks, mels_mp4_timing *timing) {
    enum { LONGEST_LEAD_IN = 16383, NOTE = 45 };
    mels_box meta = mels_box_find(opening, movie, "udta/meta"), item;
    meta.at += 4;
    uint8_t head[MELS_HEAD];
    for (mels_box list = mels_box_find(opening, meta, "ilst"); mels_box_next(opening, &list, "----", &item);) {
        const mels_box name = mels_box_find(opening, item, "name"), data = mels_box_find(opening, item, "data");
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
    const mels_box movie = find_movie(opening), track = find_audio_track(opening, movie);
    const int64_t ticks = even_ticks(opening, mels_box_find(opening, track, "mdia/minf/stbl"));
    mels_mp4_timing timing = {ticks_per_second(opening, mels_box_find(opening, track, "mdia/mdhd")), .length = ticks};
    const mels_box edits = mels_box_find(opening, track, "edts/elst");
    const int64_t edit_count = mels_box_field(opening, edits, 4), low = has_wide_times(opening, edits) ? 4 : 0;
    const int64_t played = mels_box_field(opening, edits, 8 + low),
                  skipped = mels_box_field(opening, edits, 12 + 2 * low);
    if (!ticks || timing.ticks_per_second < MELS_MIN_RATE || timing.ticks_per_second > MELS_MAX_RATE ||
        edit_count > 1 || skipped >= mels_min(ticks, INT32_MAX) || (low && mels_box_field(opening, edits, 8)) ||
        mels_box_find(opening, movie, "mvex").end)
        return uneven;
    if (read_apple_note(opening, movie, ticks, &timing))
        return skipped && skipped != timing.first
                   ? uneven
                   : (mels_mp4_timing){timing.ticks_per_second, timing.first - skipped, timing.length};
    timing.length -= skipped;
    /* An edit's length is in the movie's coarser ticks, so it counts only if it differs by more than one of those. */
    const int64_t coarse = ticks_per_second(opening, mels_box_find(opening, movie, "mvhd"));
    if (played && coarse && (played + 1) * timing.ticks_per_second / coarse <= timing.length)
        timing.length = played * timing.ticks_per_second / coarse;
    return timing;
}

/* ---- The index ---- */

/* The entries of a table that its box really holds. They begin at its offset 8. */
static int64_t count_entries(const mels_opening *opening, mels_box table, int64_t entry_bytes) {
    return mels_clamp((table.end - table.at - 8) / entry_bytes, 0, mels_box_field(opening, table, 4));
}

static int64_t add_product(int64_t sum, int64_t count, int64_t each) {
    return mels_min(sum + mels_claimed((uint64_t)count * (uint64_t)each), MELS_MAX_POSITION);
}

/* Each entry gives the packets in a chunk, from some chunk on. */
static int64_t packets_in_chunks(const mels_opening *opening, mels_box tables) {
    enum { ENTRY = 12 };
    const mels_box runs = mels_box_find(opening, tables, "stsc");
    const int64_t chunks = mels_max(count_entries(opening, mels_box_find(opening, tables, "stco"), 4),
                                    count_entries(opening, mels_box_find(opening, tables, "co64"), 8));
    const int64_t end = 8 + ENTRY * count_entries(opening, runs, ENTRY);
    int64_t packets = 0;
    for (int64_t at = 8; at < end && !mels_step_is_cancelled(opening->input, at, at + ENTRY); at += ENTRY) {
        const int64_t first = mels_box_field(opening, runs, at), each = mels_box_field(opening, runs, at + 4);
        const int64_t next = at + ENTRY < end ? mels_box_field(opening, runs, at + ENTRY) : chunks + 1;
        packets = add_product(packets, mels_max(mels_min(next, chunks + 1) - first, 0), each);
    }
    return packets;
}

/* Each entry gives the ticks of so many packets. */
static void add_up_times(const mels_opening *opening, mels_box times, int64_t *packets, int64_t *ticks) {
    enum { ENTRY = 8 };
    const int64_t end = 8 + ENTRY * count_entries(opening, times, ENTRY);
    *packets = *ticks = 0;
    for (int64_t at = 8; at < end && !mels_step_is_cancelled(opening->input, at, at + ENTRY); at += ENTRY) {
        const int64_t count = mels_box_field(opening, times, at);
        *packets = add_product(*packets, count, 1);
        *ticks = add_product(*ticks, count, mels_box_field(opening, times, at + 4));
    }
}

static void check_duration(const mels_opening *opening, mels_box header, int64_t ticks) {
    const int64_t second = ticks_per_second(opening, header);
    const int64_t stated = mels_box_field(opening, header, has_wide_times(opening, header) ? 28 : 16);
    if (second && stated != UINT32_MAX && stated / 2 > ticks && stated - ticks > second)
        mels_doubt(opening->report,
                   "its index lists %.3f s of audio where its header states %.3f s, so audio may be missing",
                   (double)ticks / (double)second, (double)stated / (double)second);
}

mels_status mels_mp4_check_index(const mels_opening *opening) {
    enum { SLACK = 4 /* packets, by which careless writers' tables differ */ };
    const mels_box movie = find_movie(opening), track = find_audio_track(opening, movie);
    const mels_box tables = mels_box_find(opening, track, "mdia/minf/stbl"),
                   sizes = mels_box_find(opening, tables, "stsz");
    if (!sizes.end)
        return MELS_OK;
    int64_t timed, ticks;
    add_up_times(opening, mels_box_find(opening, tables, "stts"), &timed, &ticks);
    /* Where all packets have one size, QuickTime's tables may count different things. */
    const int64_t sized = mels_box_field(opening, sizes, 8);
    const int64_t listed = mels_box_field(opening, sizes, 4) ? sized : mels_max(sized, timed);
    const int64_t found = mels_min(sized, packets_in_chunks(opening, tables));
    if (found + SLACK < listed) {
        const mels_damage damage = mels_damage_of_numbers(MELS_CAUSE_SHORT_INDEX, MELS_UNTIMED, found, listed);
        return mels_report_damage(opening->report, &damage);
    }
    if (timed >= sized && !mels_box_find(opening, movie, "mvex").end)
        check_duration(opening, mels_box_find(opening, track, "mdia/mdhd"), ticks);
    return MELS_OK;
}
