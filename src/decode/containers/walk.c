#include "decode/containers/walk.h"

#include "decode/io/bytes.h"
#include "decode/io/filler.h"
#include "decode/io/tags.h"
#include "decode/pcm/layout.h"

const uint8_t *mels_head_at(const mels_opening *opening, int64_t at, uint8_t head[MELS_HEAD]) {
    const uint8_t *p;
    const size_t there = mels_input_view(opening->input, opening->start + at, MELS_HEAD, &p);
    memset(head, 0, MELS_HEAD);
    return memcpy(head, p, there < MELS_HEAD ? there : MELS_HEAD);
}

static mels_status check_size(mels_opening *opening, int64_t needed) {
    opening->end = mels_find_trailer(opening->input, opening->start, opening->start + needed);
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

/* The last unit ends at `end`, and the bytes at `walk->at` are none. */
static mels_status check_rest(mels_walk *walk, int64_t end) {
    mels_opening *opening = walk->opening;
    const int64_t at = opening->start + walk->at;
    MELS_TRY(check_size(opening, mels_max(end, walk->needed)));
    bool joined;
    MELS_TRY(mels_check_joined(opening->input, opening->report, at, &joined));
    if (joined)
        return MELS_OK;
    const bool is_filler = mels_count_unexplained(opening->input, at, MELS_TEXT_ANY) == 0;
    const bool is_short = opening->end - at <= MELS_LONGEST_PADDING;
    if (end < walk->needed || (is_filler ? !is_short && !walk->is_counted : !is_short || walk->is_strict))
        return mels_report_at_byte(opening->report, MELS_CAUSE_BROKEN_STRUCTURE, at, opening->name);
    if (is_filler)
        opening->end = mels_min(opening->end, opening->start + end);
    return MELS_OK;
}

mels_status mels_walk_units(mels_walk *walk, mels_unit_size *measure) {
    enum { UNITS_BETWEEN_POLLS = 1024 };
    mels_opening *opening = walk->opening;
    const int64_t size = opening->input->size - opening->start;
    int64_t end = walk->at;
    walk->is_done = true;
    while ((walk->at = mels_skip_tags(opening->input, opening->start + walk->at) - opening->start) < size) {
        mels_head_at(opening, walk->at, walk->head);
        const int64_t bytes = measure(walk);
        if (bytes == MELS_NO_UNIT)
            return check_rest(walk, end);
        if (bytes == MELS_LAST_UNIT)
            return mels_check_end(opening, mels_max(end, walk->needed));
        end = walk->at += bytes;
        if (++walk->units % UNITS_BETWEEN_POLLS == 0 && mels_input_cancelled(opening->input))
            return MELS_OK;
        if (walk->until && end >= walk->until && end < size) {
            walk->is_done = false;
            return MELS_OK;
        }
    }
    MELS_TRY(check_size(opening, mels_max(end, walk->needed)));
    opening->end = mels_min(opening->end, opening->start + mels_max(end, walk->needed));
    return MELS_OK;
}
