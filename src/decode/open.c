/* Choosing a decoder: our own reader for PCM, then the codec libraries, then the ffmpeg program. */
#include "base/bounds.h"
#include "decode/identify.h"
#include "decode/io/tags.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static mels_status open_raw(mels_opening *opening) {
    const mels_source_spec *spec = opening->input->spec;
    const mels_layout layout = {.encoding = spec->raw == MELS_RAW_S16LE ? MELS_ENCODING_S16 : MELS_ENCODING_F32,
                                .is_raw = true,
                                .rate = spec->raw_rate,
                                .channels = spec->raw_channels ? spec->raw_channels : 1,
                                .bytes = MELS_UNSIZED};
    snprintf(opening->name, sizeof opening->name, "raw");
    return mels_pcm_open(opening, &layout);
}

/* Neither libsndfile nor ffmpeg minds compressed data that is shorter than its header says. */
static mels_status check_size(const mels_opening *opening, const mels_layout *layout) {
    const int64_t held = mels_max(opening->input->size - layout->start, 0);
    if (opening->input->size < 0 || held >= layout->bytes)
        return MELS_OK;
    return mels_damage(opening->report,
                       "truncated: it holds %" PRId64 " of the %" PRId64 " bytes of audio that its header promises",
                       held, layout->bytes);
}

static mels_status open_layout(mels_opening *opening, const mels_layout *layout) {
    if (mels_encoding_bytes(layout->encoding))
        return mels_pcm_open(opening, layout);
    if (layout->bytes != MELS_UNSIZED || layout->encoding != MELS_ENCODING_MPEG)
        MELS_TRY(mels_input_spool(opening->input));
    MELS_TRY(check_size(opening, layout));
    MELS_TRY(mels_check_tail(opening->input, opening->report, layout));
    if (layout->encoding == MELS_ENCODING_MPEG)
        return mels_mp3_open(opening, layout->start,
                             layout->bytes == MELS_UNSIZED ? INT64_MAX : layout->start + layout->bytes);
    const size_t length = strlen(opening->name);
    snprintf(opening->name + length, sizeof opening->name - length, ", %s", layout->codec);
    MELS_TRY(mels_sndfile_open(opening));
    /* libsndfile believes a size of zero. */
    const bool overlooked = layout->bytes == MELS_UNSIZED && opening->input->size > layout->start;
    return overlooked && opening->decoder->length == 0 ? MELS_DECLINED : MELS_OK;
}

static mels_status parse_header(mels_opening *opening, const mels_format *format, mels_layout *layout) {
    MELS_TRY(format->parse(opening, layout));
    const uint8_t *p = layout->bytes == MELS_UNSIZED ? mels_input_peek(opening->input, layout->start, 8) : NULL;
    if (p && mels_is_repeated_header(p))
        layout->start += layout->start - opening->start;
    return MELS_OK;
}

mels_status mels_open_by_content(mels_opening *opening) {
    if (opening->input->spec->raw != MELS_RAW_NONE)
        return open_raw(opening);
    const mels_format *format;
    MELS_TRY(mels_identify(opening, &format));
    mels_layout layout = {0};
    if (format->parse)
        MELS_TRY(parse_header(opening, format, &layout));
    const mels_status status = format->parse  ? open_layout(opening, &layout)
                               : format->open ? format->open(opening)
                                              : MELS_DECLINED;
    if (status != MELS_OK && status != MELS_DECLINED)
        return status;
    /* The decoders that can stream find damage by themselves. */
    if (format->envelope && (status == MELS_DECLINED || format->open == mels_sndfile_open)) {
        MELS_TRY(mels_input_spool(opening->input));
        MELS_TRY(format->envelope(opening));
    }
    if (status == MELS_OK)
        return MELS_OK;
    if (!format->demuxer)
        return MELS_FAIL(&opening->report->error, MELS_ERR_FORMAT,
                         "it looks like %s, but is damaged or of a kind that cannot be read", opening->name);
    return mels_ffmpeg_open(opening, format->demuxer, layout.bytes == MELS_UNSIZED);
}
