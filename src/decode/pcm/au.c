/* Sun and NeXT audio. */
#include "decode/io/bytes.h"
#include "decode/pcm/layout.h"

#include <stdio.h>

enum { HEADER = 24 };

mels_status mels_au_parse(mels_opening *opening, mels_layout *layout) {
    static const mels_encoding encodings[] = {
        [1] = MELS_ENCODING_ULAW, [2] = MELS_ENCODING_S8,  [3] = MELS_ENCODING_S16, [4] = MELS_ENCODING_S24,
        [5] = MELS_ENCODING_S32,  [6] = MELS_ENCODING_F32, [7] = MELS_ENCODING_F64, [27] = MELS_ENCODING_ALAW,
    };
    const uint8_t *p = mels_input_peek(opening->input, opening->start, HEADER);
    if (!p)
        return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
    const bool big = layout->big_endian = mels_begins(p, ".snd");
    const uint32_t offset = mels_u32(p + 4, big), size = mels_u32(p + 8, big), code = mels_u32(p + 12, big);
    if (offset < HEADER)
        return MELS_FAIL_BAD_HEADER(opening->report, opening->name, "the audio would begin within it");
    layout->start = opening->start + offset;
    layout->bytes = size == 0 || mels_is_placeholder(size) ? MELS_UNSIZED : (int64_t)size;
    layout->encoding = code < sizeof encodings / sizeof *encodings ? encodings[code] : MELS_ENCODING_OTHER;
    layout->rate = mels_u32(p + 16, big);
    layout->channels = mels_u32(p + 20, big);
    if (code == 23 || code == 25 || code == 26) /* G.721 and G.723, of 4, 3 and 5 bits */
        layout->blocks = (mels_blocks){.bytes = code == 23 ? 4 : code == 25 ? 3 : 5, .samples = 8};
    snprintf(layout->codec, sizeof layout->codec, "encoding %u", code);
    return MELS_OK;
}
