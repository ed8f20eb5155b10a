#include "decode/io/filler.h"

#include "decode/io/bytes.h"
#include "decode/io/tags.h"

enum { BLOCK = 512 };

/* Zeros may stand anywhere: they pad, end strings, and are half of UTF-16. */
static bool is_filler(const uint8_t *p, size_t bytes, mels_text_kind text) {
    if (bytes < 3 || memcmp(p + 1, p + 2, bytes - 2) == 0) /* the first may pad an odd size */
        return true;
    uint8_t letters[BLOCK];
    size_t count = 0;
    for (size_t i = mels_begins(p, "\xFF\xFE") || mels_begins(p, "\xFE\xFF") ? 2 : 0; i < bytes; i++)
        if (p[i])
            letters[count++] = p[i];
    return mels_is_text(letters, count) && !memchr(letters, 0xFF, count) &&
           (text == MELS_TEXT_ANY || mels_is_mostly_utf8(letters, count));
}

int64_t mels_count_unexplained(mels_input *input, int64_t offset, mels_text_kind text) {
    enum { BLOCKS_BETWEEN_POLLS = 256 };
    mels_input_peek(input, offset, (size_t)2 * MELS_SUBSTANTIAL_BYTES); /* a pipe's end may be that near */
    const int64_t end = input->size >= 0 ? mels_find_trailer(input, offset, MELS_NO_STATED_END) : MELS_MAX_POSITION;
    int64_t unexplained = 0;
    for (int64_t blocks = 1; offset < end && unexplained < MELS_SUBSTANTIAL_BYTES; blocks++) {
        const uint8_t *p;
        const size_t bytes =
            (size_t)mels_min(mels_min((int64_t)mels_input_view(input, offset, BLOCK, &p), BLOCK), end - offset);
        if (!bytes || (blocks % BLOCKS_BETWEEN_POLLS == 0 && mels_input_cancelled(input)))
            break;
        const size_t before_tag = mels_find_tag(p, bytes);
        unexplained += is_filler(p, before_tag, text) ? 0 : (int64_t)before_tag;
        offset += (int64_t)before_tag;
        if (before_tag < bytes)
            offset += mels_max(mels_tag_bytes(input, offset), 1);
    }
    return unexplained;
}
