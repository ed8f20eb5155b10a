/* Choosing a decoder: our own reader for PCM, then the codec libraries, then FFmpeg. */
#include "base/bounds.h"
#include "decode/containers/live.h"
#include "decode/containers/structure.h"
#include "decode/ffmpeg/ffmpeg.h"
#include "decode/io/tags.h"
#include "decode/pcm/layout.h"

#include <stdio.h>
#include <string.h>

#ifdef MELS_NO_SNDFILE
mels_status mels_sndfile_open(mels_opening *opening) {
    opening->lacks_sndfile = true;
    return MELS_DECLINED;
}
#endif

static mels_status open_raw(mels_opening *opening) {
    static const mels_encoding encodings[] = {[MELS_RAW_S16LE] = MELS_ENCODING_S16,
                                              [MELS_RAW_F32LE] = MELS_ENCODING_F32,
                                              [MELS_RAW_MULAW] = MELS_ENCODING_ULAW,
                                              [MELS_RAW_ALAW] = MELS_ENCODING_ALAW};
    const mels_source_spec *spec = opening->input->spec;
    const mels_layout layout = {.encoding = encodings[spec->raw],
                                .is_raw = true,
                                .rate = spec->raw_rate,
                                .channels = spec->raw_channels ? spec->raw_channels : 1,
                                .bytes = MELS_UNSIZED};
    snprintf(opening->name, sizeof opening->name, "raw");
    MELS_TRY(mels_pcm_open(opening, &layout));
    /* Bare samples name no speakers, so they are mixed as those of a buffer are. */
    opening->decoder->speakers = (mels_speakers){""};
    return MELS_OK;
}

/* Finds where compressed audio ends. Neither libsndfile nor FFmpeg minds if that is short of what the header says. */
static mels_status find_end(mels_opening *opening, const mels_layout *layout, int64_t *end) {
    MELS_TRY(mels_input_spool(opening->input));
    bool is_cut;
    *end = mels_find_audio_end(opening->input, opening->report, layout, layout->start, &is_cut);
    const bool is_as_stated = layout->bytes != MELS_UNSIZED && *end == layout->start + layout->bytes;
    const bool has_chunks = layout->riff_end || layout->chunks != MELS_CHUNKS_NONE;
    opening->end = is_as_stated && has_chunks ? opening->input->size : mels_min(*end, opening->input->size);
    opening->is_unsized = !is_as_stated && !is_cut;
    if (is_cut) {
        mels_damage damage =
            mels_damage_of_numbers(MELS_CAUSE_FEWER_BYTES, MELS_UNTIMED, *end - layout->start, layout->bytes);
        damage.byte = *end;
        return mels_report_damage(opening->report, &damage);
    }
    return is_as_stated ? mels_check_tail(opening->input, opening->report, layout) : MELS_OK;
}

static mels_status open_layout(mels_opening *opening, const mels_layout *layout) {
    if (mels_encoding_bytes(layout->encoding))
        return mels_pcm_open(opening, layout);
    int64_t end = INT64_MAX;
    if (layout->bytes != MELS_UNSIZED || layout->encoding != MELS_ENCODING_MPEG)
        MELS_TRY(find_end(opening, layout, &end));
    if (layout->encoding == MELS_ENCODING_MPEG)
        return mels_mp3_open(opening, layout->start, end);
    const size_t length = strlen(opening->name);
    snprintf(opening->name + length, sizeof opening->name - length, ", %s", layout->codec);
    MELS_TRY(mels_sndfile_open(opening));
    mels_decoder *decoder = opening->decoder;
    /* libsndfile believes a size of zero. */
    if (opening->is_unsized && end > layout->start && decoder->length == 0)
        return MELS_DECLINED;
    /* It also makes a whole block of whatever is left over, even of one byte of padding. */
    const int64_t samples = mels_layout_samples(layout, end - layout->start);
    if (samples >= 0)
        decoder->length = decoder->limit = mels_min(decoder->length, samples);
    return MELS_OK;
}

static mels_status open_with_parser(mels_opening *opening, mels_reader reader) {
    static mels_layout_parser *const parsers[] = {
        [MELS_READER_WAV] = mels_wav_parse,   [MELS_READER_W64] = mels_w64_parse,
        [MELS_READER_AIFF] = mels_aiff_parse, [MELS_READER_CAF] = mels_caf_parse,
        [MELS_READER_AU] = mels_au_parse,     [MELS_READER_SPHERE] = mels_sphere_parse};
    mels_layout layout = {.origin = opening->start};
    MELS_TRY(parsers[reader](opening, &layout));
    const uint8_t *p = layout.bytes == MELS_UNSIZED ? mels_input_peek(opening->input, layout.start, 8) : NULL;
    if (p && mels_is_repeated_header(p))
        layout.start += layout.start - opening->start;
    return open_layout(opening, &layout);
}

/* The decoders that can stream find damage and tags by themselves. For the others it is done here. */
static mels_status check_container(mels_opening *opening, const mels_format *format) {
    if (opening->input->is_pipe)
        MELS_TRY(mels_input_spool(opening->input));
    return opening->end ? MELS_OK : mels_check_structure(opening, format->structure);
}

/* The program comes first where the libraries would take memory that grows with the file, and for the containers whose
 * damage only its log shows. */
static mels_status open_ffmpeg(mels_opening *opening, const mels_format *format) {
    mels_error *error = &opening->report->error;
    if (opening->input->spec->no_ffmpeg)
        return MELS_FAIL(error, MELS_ERR_FORMAT,
                         "this format (%s) is decoded by ffmpeg, which is switched off: install ffmpeg and allow it, "
                         "or convert the file",
                         opening->name);
    const bool program_first = opening->has_large_index || mels_needs_ffmpeg_log(format);
    error->status = MELS_OK;
    mels_status status = (program_first ? mels_program_open : mels_libav_open)(opening, format);
    if (status == MELS_DECLINED)
        status = (program_first ? mels_libav_open : mels_program_open)(opening, format);
    if (status != MELS_DECLINED)
        return status;
    if (error->status == MELS_OK) {
        mels_error_set(error, MELS_ERR_FORMAT, 0,
                       "this format (%s) is decoded by ffmpeg, but melstream finds neither its libraries nor, on PATH, "
                       "its program: install ffmpeg (sudo apt-get install ffmpeg)",
                       opening->name);
        mels_error_blame(error, MELS_FAULT_MACHINE);
    }
    return error->status;
}

static mels_status open_live(mels_opening *opening, const mels_format *format) {
    const mels_input *input = opening->input;
    if (!input->is_pipe || input->spec->no_ffmpeg || opening->will_jump || !mels_can_be_live(format->structure))
        return MELS_DECLINED;
    return mels_libav_open_live(opening, format);
}

static mels_status open_with(mels_opening *opening, const mels_format *format) {
    switch (format->reader) {
    case MELS_READER_FFMPEG:
        return open_live(opening, format);
    case MELS_READER_FLAC:
        return mels_flac_open(opening);
    case MELS_READER_MPEG:
        return mels_mp3_open(opening, opening->start, INT64_MAX);
    case MELS_READER_OGG:
        return mels_ogg_open(opening);
    case MELS_READER_SNDFILE:
        MELS_TRY(check_container(opening, format));
        return mels_sndfile_open(opening);
    default:
        return open_with_parser(opening, format->reader);
    }
}

static mels_status open_by_content(mels_opening *opening) {
    if (opening->input->spec->raw != MELS_RAW_NONE)
        return open_raw(opening);
    const mels_format *format;
    MELS_TRY(mels_identify(opening, &format));
    const mels_status status = open_with(opening, format);
    if (status != MELS_DECLINED)
        return status;
    if (!format->demuxer)
        return MELS_FAIL(&opening->report->error, MELS_ERR_FORMAT,
                         "it looks like %s, but is damaged or of a kind that cannot be read", opening->name);
    MELS_TRY(check_container(opening, format));
    return open_ffmpeg(opening, format);
}

mels_status mels_open_by_content(mels_opening *opening) {
    const mels_status status = open_by_content(opening);
    if (status != MELS_ERR_FORMAT || !opening->lacks_sndfile)
        return status;
    mels_error_set(&opening->report->error, MELS_ERR_UNSUPPORTED, 0,
                   "this format (%s) needs libsndfile, which this build of melstream lacks: convert the file, or build "
                   "with MELS_SNDFILE=ON",
                   opening->name);
    mels_error_blame(&opening->report->error, MELS_FAULT_INPUT);
    return MELS_ERR_UNSUPPORTED;
}
