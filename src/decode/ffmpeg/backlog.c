#include "decode/ffmpeg/backlog.h"

#include "base/memory.h"

enum {
    MOST_BYTES = 8 << 20, /* about three minutes at 128 kbit/s */
    ENTRY_BYTES = 512     /* about what we and FFmpeg allocate for a packet, beside its data */
};

struct mels_backlog_entry {
    mels_placed_packet placed;
    mels_av_copy *copy;
    mels_backlog_entry *later;
};

static void drop_oldest(mels_backlog *backlog) {
    mels_backlog_entry *entry = backlog->oldest;
    backlog->oldest = entry->later;
    backlog->bytes -= ENTRY_BYTES + entry->placed.packet.bytes;
    backlog->calls->drop(entry->copy);
    mels_dealloc(entry);
}

bool mels_backlog_add(mels_backlog *backlog, mels_av *av, const mels_placed_packet *placed) {
    mels_backlog_entry *entry = mels_alloc(sizeof *entry);
    mels_av_copy *copy = entry ? backlog->calls->keep(av) : NULL;
    if (!copy) {
        mels_dealloc(entry);
        return false;
    }
    while (backlog->oldest && backlog->bytes > MOST_BYTES)
        drop_oldest(backlog);
    *entry = (mels_backlog_entry){.placed = *placed, .copy = copy};
    if (backlog->oldest)
        backlog->newest->later = entry;
    else
        backlog->oldest = entry;
    backlog->newest = entry;
    backlog->bytes += ENTRY_BYTES + placed->packet.bytes;
    return true;
}

bool mels_backlog_return_to(mels_backlog *backlog, int64_t position) {
    if (!backlog->oldest || backlog->oldest->placed.position > position)
        return false;
    backlog->next = backlog->oldest;
    return true;
}

bool mels_backlog_replay(mels_backlog *backlog, mels_av *av, mels_placed_packet *placed) {
    const mels_backlog_entry *entry = backlog->next;
    backlog->next = entry->later;
    *placed = entry->placed;
    return backlog->calls->reuse(av, entry->copy, &placed->packet);
}

void mels_backlog_forget(mels_backlog *backlog) {
    while (backlog->oldest != backlog->next)
        drop_oldest(backlog);
}

void mels_backlog_clear(mels_backlog *backlog) {
    backlog->next = NULL;
    mels_backlog_forget(backlog);
}
