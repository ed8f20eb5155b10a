/* Choosing a decoder: our own reader for PCM, then the codec libraries, then the ffmpeg program. */
#include "base/bounds.h"
#include "decode/io/tags.h"
#include "decode/pcm/layout.h"
#include "decode/structure.h"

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

static mels_status open_with_parser(mels_opening *opening, mels_reader reader) {
    static mels_layout_parser *const parsers[] = {
        [MELS_READER_WAV] = mels_wav_parse,   [MELS_READER_W64] = mels_w64_parse,
        [MELS_READER_AIFF] = mels_aiff_parse, [MELS_READER_CAF] = mels_caf_parse,
        [MELS_READER_AU] = mels_au_parse,     [MELS_READER_SPHERE] = mels_sphere_parse};
    mels_layout layout = {0};
    MELS_TRY(parsers[reader](opening, &layout));
    opening->is_unsized = layout.bytes == MELS_UNSIZED;
    const uint8_t *p = opening->is_unsized ? mels_input_peek(opening->input, layout.start, 8) : NULL;
    if (p && mels_is_repeated_header(p))
        layout.start += layout.start - opening->start;
    return open_layout(opening, &layout);
}

static mels_status open_with(mels_opening *opening, mels_reader reader) {
    switch (reader) {
    case MELS_READER_FFMPEG:
        return MELS_DECLINED;
    case MELS_READER_FLAC:
        return mels_flac_open(opening);
    case MELS_READER_MPEG:
        return mels_mp3_open(opening, opening->start, INT64_MAX);
    case MELS_READER_OGG:
        return mels_ogg_open(opening);
    case MELS_READER_SNDFILE:
        return mels_sndfile_open(opening);
    default:
        return open_with_parser(opening, reader);
    }
}

mels_status mels_open_by_content(mels_opening *opening) {
    if (opening->input->spec->raw != MELS_RAW_NONE)
        return open_raw(opening);
    const mels_format *format;
    MELS_TRY(mels_identify(opening, &format));
    const mels_status status = open_with(opening, format->reader);
    if (status != MELS_OK && status != MELS_DECLINED)
        return status;
    /* The decoders that can stream find damage by themselves. */
    if (format->structure && (status == MELS_DECLINED || format->reader == MELS_READER_SNDFILE)) {
        MELS_TRY(mels_input_spool(opening->input));
        MELS_TRY(mels_check_structure(opening, format->structure));
    }
    if (status == MELS_OK)
        return MELS_OK;
    if (!format->demuxer)
        return MELS_FAIL(&opening->report->error, MELS_ERR_FORMAT,
                         "it looks like %s, but is damaged or of a kind that cannot be read", opening->name);
    return mels_ffmpeg_open(opening, format->demuxer);
}
