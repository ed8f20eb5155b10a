#include "decode/containers/boxes.h"

#include "decode/containers/walk.h"
#include "decode/io/bytes.h"
#include "decode/io/progress.h"

int64_t mels_box_bytes(const uint8_t *head) {
    const bool is_wide = mels_be32(head) == 1;
    const int64_t bytes = is_wide ? mels_claimed(mels_be64(head + MELS_BOX_HEADER)) : mels_be32(head);
    return bytes >= (is_wide ? 2 * MELS_BOX_HEADER : MELS_BOX_HEADER) ? bytes : 0;
}

bool mels_box_next(const mels_opening *opening, mels_box *parent, const char *name, mels_box *found) {
    uint8_t head[MELS_HEAD];
    for (int64_t bytes;
         parent->at < parent->end && (bytes = mels_box_bytes(mels_head_at(opening, parent->at, head)));) {
        *found = (mels_box){parent->at + (mels_be32(head) == 1 ? 2 * MELS_BOX_HEADER : MELS_BOX_HEADER),
                            mels_min(parent->at + bytes, parent->end)};
        if (mels_step_is_cancelled(opening->input, parent->at, parent->at + bytes))
            break;
        parent->at += bytes;
        if (memcmp(head + 4, name, 4) == 0)
            return true;
    }
    return false;
}

mels_box mels_box_find(const mels_opening *opening, mels_box parent, const char *path) {
    for (mels_box found; mels_box_next(opening, &parent, path, &found); path += 5) {
        if (!path[4])
            return found;
        parent = found;
    }
    return (mels_box){0};
}

int64_t mels_box_field(const mels_opening *opening, mels_box within, int64_t offset) {
    uint8_t head[MELS_HEAD];
    return within.at + offset + 4 <= within.end ? mels_be32(mels_head_at(opening, within.at + offset, head)) : 0;
}
