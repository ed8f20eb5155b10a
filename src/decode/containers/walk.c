#include "decode/containers/walk.h"

#include "decode/identify.h"
#include "decode/io/bytes.h"
#include "decode/io/filler.h"
#include "decode/io/tags.h"
#include "decode/pcm/layout.h"

const uint8_t *mels_short_head_at(const mels_opening *opening, int64_t at, int64_t bytes, uint8_t head[MELS_HEAD]) {
    const uint8_t *p;
    const size_t there =
        mels_input_view(opening->input, opening->start + at, (size_t)mels_clamp(bytes, 0, MELS_HEAD), &p);
    if (there >= MELS_HEAD)
        return memcpy(head, p, MELS_HEAD);
    memset(head, 0, MELS_HEAD);
    return memcpy(head, p, there);
}

const uint8_t *mels_head_at(const mels_opening *opening, int64_t at, uint8_t head[MELS_HEAD]) {
    return mels_short_head_at(opening, at, MELS_HEAD, head);
}

/* A pipe that has not ended cannot be too short yet. */
static mels_status check_size(mels_opening *opening, int64_t needed) {
    mels_input *input = opening->input;
    if (input->size < 0)
        return MELS_OK;
    const int64_t floor = mels_max(opening->start, mels_min(mels_input_earliest(input), input->size));
    opening->end = mels_find_trailer(input, floor, opening->start + needed);
    const int64_t size = opening->end - opening->start;
    if (needed <= size)
        return MELS_OK;
    mels_damage damage = mels_damage_of(MELS_CAUSE_SHORT_FILE, MELS_UNTIMED, opening->name, NULL);
    damage.byte = opening->end;
    damage.numbers[0] = size;
    damage.numbers[1] = needed;
    return mels_report_damage(opening->report, &damage);
}

mels_status mels_check_end(mels_opening *opening, int64_t end) {
    enum { LONGEST_HEADER = 12 }; /* writers differ on what a size includes */
    MELS_TRY(check_size(opening, end));
    bool joined = false;
    for (int64_t at = opening->start + end; end > 0 && at <= opening->start + end + LONGEST_HEADER && !joined; at++)
        MELS_TRY(mels_check_joined(opening->input, opening->report, mels_skip_tags(opening->input, at), &joined));
    return MELS_OK;
}

/* Reads a pipe to its end, if no more than padding and tags lie between `offset` and that. */
static void look_for_end(mels_input *input, int64_t offset) {
    enum { REACH = MELS_LONGEST_PADDING + MELS_TRAILER_BYTES };
    const uint8_t *p;
    if (mels_input_view(input, offset, REACH, &p) < REACH)
        return;
    const size_t tag = mels_find_tag(p, REACH);
    if (tag < REACH)
        mels_input_peek(input, mels_skip_tags(input, offset + (int64_t)tag), MELS_TRAILER_BYTES);
}

/* The last unit ends at `end`, and the bytes at `walk->at` are none. */
static mels_status check_rest(mels_walk *walk, int64_t end) {
    mels_opening *opening = walk->opening;
    const int64_t at = opening->start + walk->at;
    if (opening->input->size < 0 && !mels_format_at(opening->input, at))
        look_for_end(opening->input, at);
    MELS_TRY(check_size(opening, mels_max(end, walk->needed)));
    bool joined;
    MELS_TRY(mels_check_joined(opening->input, opening->report, at, &joined));
    if (joined)
        return MELS_OK;
    const bool is_filler = opening->input->size >= 0 && mels_count_unexplained(opening->input, at, MELS_TEXT_ANY) == 0;
    const bool is_short = opening->end - at <= MELS_LONGEST_PADDING;
    if (end < walk->needed || (is_filler ? !is_short && !walk->is_counted : !is_short || walk->is_strict))
        return mels_report_at_byte(opening->report, MELS_CAUSE_BROKEN_STRUCTURE, at, opening->name);
    if (is_filler)
        opening->end = mels_min(opening->end, opening->start + end);
    return MELS_OK;
}

/* As far as is known: a pipe's end shows only when it is read. */
static bool is_within(const mels_opening *opening, int64_t at) {
    const mels_input *input = opening->input;
    return input->size < 0 ? input->failure.status == MELS_OK : opening->start + at < input->size;
}

mels_status mels_walk_units(mels_walk *walk, mels_unit_size *measure) {
    enum { UNITS_BETWEEN_POLLS = 1024 };
    mels_opening *opening = walk->opening;
    int64_t end = walk->at - walk->tag_bytes;
    walk->tag_bytes = 0;
    walk->is_done = true;
    while (is_within(opening, walk->at = mels_skip_tags(opening->input, opening->start + walk->at) - opening->start)) {
        mels_short_head_at(opening, walk->at, walk->head_bytes ? walk->head_bytes : MELS_HEAD, walk->head);
        const int64_t bytes = measure(walk);
        if (bytes == MELS_NO_UNIT)
            return check_rest(walk, end);
        if (bytes == MELS_LAST_UNIT)
            return mels_check_end(opening, mels_max(end, walk->needed));
        end = walk->at += bytes;
        if (++walk->units % UNITS_BETWEEN_POLLS == 0 && mels_input_cancelled(opening->input))
            return MELS_OK;
        if (walk->until && end >= walk->until && is_within(opening, end)) {
            walk->is_done = false;
            return MELS_OK;
        }
    }
    MELS_TRY(check_size(opening, mels_max(end, walk->needed)));
    opening->end = mels_min(opening->end, opening->start + mels_max(end, walk->needed));
    return MELS_OK;
}
