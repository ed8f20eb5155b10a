/* NIST SPHERE: "NIST_1A", the header's size, and then lines such as "sample_rate -i 16000". */
#include "decode/io/bytes.h"
#include "decode/pcm/layout.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIZE_AT = 8, SMALLEST_HEADER = 1024, FIELDS_BYTES = 8192 };

/* The text of a field's value, which runs on past its line; "" if there is none. */
static const char *field(const char *header, const char *name) {
    char key[32];
    const int length = snprintf(key, sizeof key, "\n%s -", name);
    const char *line = strstr(header, key);
    const char *space = line ? strchr(line + length, ' ') : NULL;
    return space ? space + 1 : "";
}

static int64_t number(const char *text, int64_t otherwise) {
    return *text ? mels_clamp(strtoll(text, NULL, 10), 0, MELS_MAX_POSITION) : otherwise;
}

static mels_encoding encoding_of(const char *coding, int64_t value_bytes) {
    if (!*coding || strcmp(coding, "pcm") == 0)
        return mels_integer_encoding(8 * value_bytes);
    if (strcmp(coding, "ulaw") == 0 || strcmp(coding, "mu-law") == 0)
        return MELS_ENCODING_ULAW;
    return strcmp(coding, "alaw") == 0 ? MELS_ENCODING_ALAW : MELS_ENCODING_OTHER;
}

/* A coding may be "ulaw,embedded-shorten-v2.00". Of those, FFmpeg knows only PCM under shorten. */
static mels_status check_packing(const mels_opening *opening, const char *coding) {
    static const char mark[] = ",embedded-", known[] = "pcm,embedded-shorten";
    const char *packing = strstr(coding, mark);
    if (!packing || strncmp(coding, known, strlen(known)) == 0)
        return MELS_OK;
    return MELS_FAIL(
        &opening->report->error, MELS_ERR_FORMAT,
        "this NIST SPHERE file holds %.*s samples packed with %s, which cannot be read: convert it with %s",
        (int)(packing - coding), coding, packing + strlen(mark),
        strstr(packing, "shorten") ? "sph2pipe -p -f wav" : "NIST's w_decode");
}

mels_status mels_sphere_parse(mels_opening *opening, mels_layout *layout) {
    char header[FIELDS_BYTES + 1] = "";
    const uint8_t *p = mels_input_peek(opening->input, opening->start, SMALLEST_HEADER);
    if (p)
        memcpy(header, p, SMALLEST_HEADER);
    const int64_t header_bytes = number(header + SIZE_AT, 0);
    if (p && header_bytes < SMALLEST_HEADER)
        return MELS_FAIL_BAD_HEADER(opening->report, opening->name, "its size is less than 1024");
    const size_t text_bytes = (size_t)mels_min(header_bytes, FIELDS_BYTES);
    if (!p || !(p = mels_input_peek(opening->input, opening->start, text_bytes)))
        return MELS_FAIL_CUT_HEADER(opening->report, opening->name);
    memcpy(header, p, text_bytes);

    const char *coding = field(header, "sample_coding");
    snprintf(layout->codec, sizeof layout->codec, "%.*s", (int)strcspn(coding, " \r\n"), coding);
    layout->encoding = encoding_of(layout->codec, number(field(header, "sample_n_bytes"), 2));
    MELS_TRY(check_packing(opening, layout->codec));
    const char *byte_order = field(header, "sample_byte_format");
    if (strncmp(byte_order, "shortpack", 9) == 0)
        return MELS_FAIL(&opening->report->error, MELS_ERR_FORMAT,
                         "nothing decodes NIST SPHERE packed with shortpack: convert it with NIST's w_decode");
    layout->big_endian = byte_order[0] == '1' || strncmp(byte_order, "210", 3) == 0 || byte_order[0] == '3';
    layout->rate = number(field(header, "sample_rate"), 0);
    layout->channels = number(field(header, "channel_count"), 1);
    layout->start = opening->start + header_bytes;
    opening->promised = number(field(header, "sample_count"), 0);
    const int64_t sample_bytes = mels_min(layout->channels, MELS_MAX_CHANNELS) * mels_encoding_bytes(layout->encoding);
    layout->bytes = opening->promised && sample_bytes
                        ? mels_min(opening->promised, MELS_MAX_POSITION / sample_bytes) * sample_bytes
                        : MELS_UNSIZED;
    return MELS_OK;
}
