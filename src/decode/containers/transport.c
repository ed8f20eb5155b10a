/* The packets' layout is that of ISO/IEC 13818-1. */
#include "decode/containers/transport.h"

#include "decode/containers/walk.h"
#include "decode/identify.h"
#include "decode/io/bytes.h"
#include "decode/io/progress.h"

enum {
    HEADER = 4,
    UNIT_HEADER = 6,   /* up to the end of its length */
    TIMED_HEADER = 14, /* up to the end of its time */
    TICKS_PER_SECOND = 90000
};

typedef struct packet {
    int pid;
    int counter;
    bool begins_unit;
    bool may_jump; /* it says that its counter starts anew */
    const uint8_t *payload;
    int bytes;
} packet;

int mels_transport_lead(const mels_opening *opening) {
    uint8_t head[MELS_HEAD];
    const bool is_plain =
        mels_head_at(opening, 0, head)[0] == 'G' && mels_head_at(opening, MELS_TRANSPORT_PACKET, head)[0] == 'G';
    return is_plain ? 0 : 4;
}

void mels_transport_start(mels_transport_walk *walk, const mels_opening *opening, int32_t pid) {
    *walk = (mels_transport_walk){.opening = opening, .pid = pid, .lead = mels_transport_lead(opening), .unit_at = -1};
}

/* False for a packet with no payload, which is not counted. */
static bool parse(const uint8_t *p, packet *found) {
    const bool has_field = p[3] & 0x20;
    const int start = (int)mels_min(HEADER + (has_field ? 1 + p[HEADER] : 0), MELS_TRANSPORT_PACKET);
    *found = (packet){.pid = (int)(mels_be16(p + 1) & 0x1FFF),
                      .counter = p[3] & 15,
                      .begins_unit = p[1] & 0x40,
                      .may_jump = has_field && p[HEADER] && p[HEADER + 1] & 0x80,
                      .payload = p + start,
                      .bytes = MELS_TRANSPORT_PACKET - start};
    return p[3] & 0x10;
}

/* The time of a unit of audio that begins here, or -1. Private streams also carry subtitles, so their first bytes must
 * be those of AC-3, DTS or Opus. */
static int64_t audio_time(const packet *found) {
    const uint8_t *p = found->payload;
    if (!found->begins_unit || found->bytes < TIMED_HEADER || mels_be32(p) >> 8 != 1 || !(p[7] & 0x80))
        return -1;
    const int stream = p[3], body = 9 + p[8];
    const uint32_t sync = body + 2 <= found->bytes ? mels_be16(p + body) : 0;
    const bool is_private_audio = (stream == 0xBD || stream == 0xFD) && (sync == 0x0B77 || sync >> 5 == 0x3FF);
    if (stream >> 5 != 6 && !is_private_audio)
        return -1;
    return (int64_t)(p[9] >> 1 & 7) << 30 | (int64_t)(mels_be16(p + 10) >> 1) << 15 | mels_be16(p + 12) >> 1;
}

static mels_status report(const mels_transport_walk *walk, mels_cause cause, int64_t at, double seconds) {
    mels_damage damage = mels_damage_of(cause, seconds, NULL, NULL);
    damage.byte = walk->opening->start + at;
    return mels_report_damage(walk->opening->report, &damage);
}

static mels_status note_other(mels_transport_walk *walk, const packet *found, double seconds) {
    mels_transport_rival *rival = &walk->rival;
    const int64_t time = audio_time(found);
    walk->follows_pat |= found->pid == 0;
    if (time < 0 || !found->pid)
        return MELS_OK;
    const bool is_new = !(walk->heard[found->pid / 8] >> found->pid % 8 & 1);
    walk->heard[found->pid / 8] |= (uint8_t)(1 << found->pid % 8);
    if (found->pid == walk->forerunner.pid)
        walk->forerunner.pid = 0;
    if (is_new && !rival->pid)
        *rival = (mels_transport_rival){.pid = found->pid, .at = walk->at, .first_time = time};
    if (found->pid != rival->pid || rival->has_lasted || time - rival->first_time <= TICKS_PER_SECOND)
        return MELS_OK;
    rival->has_lasted = true;
    return walk->unit_at < 0 ? MELS_OK : report(walk, MELS_CAUSE_MOVED_AUDIO, rival->at, seconds);
}

/* Where streams were joined, as the segments of HLS are, the counter starts again behind a table and a whole unit. */
static bool follows_on(const mels_transport_walk *walk, const packet *found) {
    if (walk->missing >= 0 && found->begins_unit != (walk->missing == 0))
        return false;
    const bool is_joint = found->begins_unit && walk->follows_pat && found->counter == 0;
    return found->counter == (walk->counter + 1) % 16 || found->may_jump || is_joint;
}

static mels_status note_ours(mels_transport_walk *walk, const packet *found, double seconds) {
    const bool is_lost = walk->unit_at >= 0 && !follows_on(walk, found);
    if (walk->unit_at < 0 && walk->rival.has_lasted)
        walk->forerunner = walk->rival;
    walk->rival = (mels_transport_rival){0};
    walk->counter = found->counter;
    walk->follows_pat = false;
    if (is_lost)
        walk->missing = -1;
    if (found->begins_unit) {
        const int64_t length = found->bytes >= UNIT_HEADER ? mels_be16(found->payload + 4) : 0;
        walk->unit_at = walk->at;
        walk->missing = length ? UNIT_HEADER + length : -1;
    }
    if (walk->missing > 0)
        walk->missing = mels_max(walk->missing - found->bytes, 0);
    return is_lost ? report(walk, MELS_CAUSE_LOST_PACKETS, walk->at, seconds) : MELS_OK;
}

/* It ends at bytes that are no packet, which the check of the outer structure has reported. */
mels_status mels_transport_check(mels_transport_walk *walk, int64_t offset, double seconds) {
    const mels_opening *opening = walk->opening;
    const int64_t step = walk->lead + MELS_TRANSPORT_PACKET;
    for (; !walk->is_done && walk->unit_at <= offset + walk->lead; walk->at += step) {
        const int64_t at = opening->start + walk->at;
        const uint8_t *p = at + step <= opening->end && !mels_step_is_cancelled(opening->input, at, at + step)
                               ? mels_input_peek(opening->input, at + walk->lead, MELS_TRANSPORT_PACKET)
                               : NULL;
        walk->is_done = !p || *p != 'G';
        packet found;
        if (!walk->is_done && parse(p, &found))
            MELS_TRY((found.pid == walk->pid ? note_ours : note_other)(walk, &found, seconds));
        if (walk->is_done && walk->forerunner.pid)
            return report(walk, MELS_CAUSE_MOVED_AUDIO, walk->forerunner.at, 0);
    }
    return MELS_OK;
}
