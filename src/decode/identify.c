#include "decode/identify.h"

#include "decode/codecs/mpeg.h"
#include "decode/io/bytes.h"
#include "decode/io/tags.h"
#include "text/ascii.h"

#include <stdio.h>

enum {
    TEXT_BYTES = 512,       /* looked at to tell what a refused input is */
    LONGEST_JUNK = 16 << 20 /* in front of MPEG frames: room for cover art whose tag is broken */
};

/* `bytes` bytes of `pattern`, in which '?' stands for any, lie at `offset`. */
typedef struct signature {
    int offset;
    const char *pattern;
    size_t bytes;
    mels_format format;
} signature;

#define AT(offset, pattern) offset, pattern, sizeof(pattern) - 1
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The members of a mels_format after its name, for each way of decoding. */
#define OWN(kind) .reader = MELS_READER_##kind
#define LAYOUT(kind, ffmpeg_name) OWN(kind), .demuxer = (ffmpeg_name)
#define SNDFILE(kind) OWN(SNDFILE), .structure = MELS_STRUCTURE_##kind
#define FFMPEG(ffmpeg_name, kind) .demuxer = (ffmpeg_name), .structure = MELS_STRUCTURE_##kind

static const mels_format mpeg = {"MP3", OWN(MPEG), .demuxer = "mp3"};
static const mels_format adts = {"AAC", FFMPEG("aac", ADTS)};
static const mels_format latm = {"AAC", FFMPEG("loas", LATM)};
static const mels_format transport = {"MPEG transport stream", FFMPEG("mpegts", TRANSPORT)};
static const mels_format htk = {"HTK waveform", SNDFILE(HTK)};

/* ffmpeg is told the demuxer, and so never runs one that is not named here. Each reads its own input and nothing else:
 * no playlist or other format that refers to further files may be added. */
static const signature audio[] = {
    {AT(0, "RIFF????WAVE"), {"WAV", LAYOUT(WAV, "wav")}},
    {AT(0, "fLaC"), {"FLAC", OWN(FLAC)}},
    {AT(0, "OggS"), {"Ogg", OWN(OGG), FFMPEG("ogg", OGG)}},
    {AT(0, "RIFX????WAVE"), {"WAV", LAYOUT(WAV, "wav")}},
    {AT(0, "RF64????WAVE"), {"RF64", LAYOUT(WAV, "wav")}},
    {AT(0, "BW64????WAVE"), {"BW64", LAYOUT(WAV, "wav")}},
    {AT(0, "riff\x2E\x91\xCF\x11"), {"Wave64", LAYOUT(W64, "w64")}},
    {AT(0, "FORM????AIF?"), {"AIFF", LAYOUT(AIFF, "aiff")}},
    {AT(0, "caff"), {"CAF", LAYOUT(CAF, "caf")}},
    {AT(0, ".snd"), {"AU", LAYOUT(AU, "au")}},
    {AT(0, "dns."), {"AU", LAYOUT(AU, NULL)}},
    {AT(0, "NIST_1A"), {"NIST SPHERE", LAYOUT(SPHERE, "nistsphere")}},

    {AT(0, "FORM????8SVX"), {"8SVX", SNDFILE(IFF), .demuxer = "iff"}},
    {AT(0, "FORM????16SV"), {"8SVX", SNDFILE(IFF), .demuxer = "iff"}},
    {AT(0, "\x64\xA3?\0"), {"IRCAM", SNDFILE(NONE), .demuxer = "ircam"}},
    {AT(0, "\0?\xA3\x64"), {"IRCAM", SNDFILE(NONE), .demuxer = "ircam"}},
    {AT(0, " paf"), {"PARIS audio", SNDFILE(NONE)}},
    {AT(0, "fap "), {"PARIS audio", SNDFILE(NONE)}},
    {AT(0, "PVF1\n"), {"PVF", SNDFILE(NONE)}},
    {AT(0, "2BIT"), {"AVR", SNDFILE(AVR)}},
    {AT(0, "ALawSoundFile"), {"Psion WVE", SNDFILE(WVE)}},
    {AT(0, "MATLAB 5"), {"MATLAB 5", SNDFILE(MAT5)}},

    {AT(4, "ftyp"), {"MP4/M4A", FFMPEG("mov", MP4)}},
    {AT(4, "moov"), {"QuickTime", FFMPEG("mov", MP4)}},
    {AT(4, "mdat"), {"QuickTime", FFMPEG("mov", MP4)}},
    {AT(0, "\0\0??wide"), {"QuickTime", FFMPEG("mov", MP4)}},
    {AT(0, "\0\0??free"), {"QuickTime", FFMPEG("mov", MP4)}},
    {AT(0, "\x1A\x45\xDF\xA3"), {"WebM/Matroska", FFMPEG("matroska", MATROSKA)}},
    {AT(0, "RIFF????AVI "), {"AVI", FFMPEG("avi", RIFF)}},
    {AT(0, "RIFF????XWMA"), {"xWMA", FFMPEG("xwma", RIFF)}},
    {AT(0, "RIFF????QLCM"), {"QCP", FFMPEG("qcp", RIFF)}},
    {AT(0, "\x30\x26\xB2\x75\x8E\x66\xCF\x11"), {"WMA/ASF", FFMPEG("asf", ASF)}},
    {AT(0, "FLV\1"), {"FLV", FFMPEG("flv", FLV)}},
    {AT(0, "\0\0\1\xBA"), {"MPEG program stream", FFMPEG("mpeg", NONE)}},
    {AT(0, "\6\x0E\x2B\x34\2\5\1\1"), {"MXF", FFMPEG("mxf", NONE)}},
    {AT(0, "nut/multimed"), {"NUT", FFMPEG("nut", NONE)}},
    {AT(0, ".RMF"), {"RealMedia", FFMPEG("rm", NONE)}},
    {AT(0, ".ra\xFD"), {"RealAudio", FFMPEG("rm", NONE)}},
    {AT(0, "#!AMR"), {"AMR", FFMPEG("amr", AMR)}},
    {AT(0, "wvpk"), {"WavPack", FFMPEG("wv", WAVPACK)}},
    {AT(0, "MAC ?\x0F"), {"Monkey's Audio", FFMPEG("ape", NONE)}},
    {AT(0, "TTA1"), {"True Audio", FFMPEG("tta", TTA)}},
    {AT(0, "tBaK"), {"TAK", FFMPEG("tak", NONE)}},
    {AT(0, "ajkg"), {"Shorten", FFMPEG("shn", NONE)}},
    {AT(0, "MPCK"), {"Musepack", FFMPEG("mpc8", NONE)}},
    {AT(0, "MP+"), {"Musepack", FFMPEG("mpc", NONE)}},
    {AT(0, "DSD \x1C\0"), {"DSF", FFMPEG("dsf", DSD)}},
    {AT(0, "FRM8"), {"DSDIFF", FFMPEG("iff", DSD)}},
    {AT(0, ".SoX"), {"SoX", FFMPEG("sox", NONE)}},
    /* libsndfile takes the header of every block but the first for audio. */
    {AT(0, "Creative Voice File"), {"VOC", FFMPEG("voc", VOC)}},
    {AT(0, "\2dss"), {"DSS", FFMPEG("dss", NONE)}},
    {AT(0, "\3dss"), {"DSS", FFMPEG("dss", NONE)}},
    {AT(0, "\x7F\xFE\x80\1"), {"DTS", FFMPEG("dts", DTS)}},
    {AT(4, "\xF8\x72\x6F\xBA"), {"TrueHD", FFMPEG("truehd", TRUEHD)}},
    {AT(0, "\x0B\x77"), {"AC-3", FFMPEG("ac3", AC3)}},
};

/* These may well hold MP3 frames, which must not be taken for the audio. */
static const signature archives[] = {
    {AT(0, "PK\3\4"), {.name = "a ZIP archive: unpack it first"}},
    {AT(257, "ustar"), {.name = "a tar archive: unpack it first"}},
    {AT(0, "\x1F\x8B\x08"), {.name = "a gzip file: unpack it first"}},
    {AT(0, "\x28\xB5\x2F\xFD"), {.name = "a zstd file: unpack it first"}},
    {AT(0, "\3757zXZ"), {.name = "an xz file: unpack it first"}},
    {AT(0, "7z\xBC\xAF"), {.name = "a 7z archive: unpack it first"}},
    {AT(0, "Rar!\x1A"), {.name = "a RAR archive: unpack it first"}},
    {AT(0, "PAR1"), {.name = "a Parquet table"}},
    {AT(0, "%PDF"), {.name = "a PDF document"}},
};

static const signature others[] = {
    {AT(0, "version https://git-lfs"), {.name = "a Git LFS pointer: fetch the real file with 'git lfs pull'"}},
    {AT(0, "/annex/objects/"), {.name = "a git-annex pointer: fetch the real file with 'git annex get'"}},
    {AT(0, "#EXTM3U"), {.name = "a playlist, and those are never followed"}},
    {AT(0, "[playlist]"), {.name = "a playlist, and those are never followed"}},
    {AT(0, "ffconcat"), {.name = "a playlist, and those are never followed"}},
    {AT(0, "\0\5\x16\7"), {.name = "the AppleDouble metadata that macOS writes beside a file"}},
    {AT(0, "\x89PNG"), {.name = "a PNG image"}},
    {AT(0, "\xFF\xD8\xFF"), {.name = "a JPEG image"}},
    {AT(0, "\x93NUMPY"), {.name = "a NumPy array"}},
    {AT(0, "MThd"), {.name = "a MIDI score"}},
};

static const mels_format *match(const mels_opening *opening, const signature *table, size_t count) {
    for (const signature *s = table; s < table + count; s++) {
        const uint8_t *p = mels_input_peek(opening->input, opening->start + s->offset, s->bytes);
        size_t same = 0;
        while (p && same < s->bytes && (s->pattern[same] == '?' || (uint8_t)s->pattern[same] == p[same]))
            same++;
        if (same == s->bytes)
            return &s->format;
    }
    return NULL;
}

static const mels_format *frames_at(mels_input *input, int64_t offset) {
    mels_mpeg_frame frame;
    return mels_mpeg_run_at(input, offset, MELS_MPEG_AMONG_JUNK, &frame) ? &mpeg
           : mels_adts_run_at(input, offset)                             ? &adts
                                                                         : NULL;
}

const mels_format *mels_format_at(mels_input *input, int64_t offset) {
    if (!mels_input_peek(input, offset, 1)) /* as behind the audio of nearly every file */
        return NULL;
    const mels_opening there = {.input = input, .start = offset};
    for (const signature *s = audio; s < audio + COUNT(audio); s++) {
        size_t telling = 0;
        for (size_t i = 0; i < s->bytes; i++)
            telling += s->pattern[i] && s->pattern[i] != '?';
        if (telling >= 4 && match(&there, s, 1))
            return &s->format;
    }
    return frames_at(input, offset);
}

/* Packets of 188 bytes, each with a time of four bytes in front on a Blu-ray disc, that begin with 'G'. */
static bool is_transport_stream(const mels_opening *opening, int lead) {
    enum { PACKETS = 4 };
    for (int64_t i = 0; i < PACKETS; i++) {
        const uint8_t *p =
            mels_input_peek(opening->input, opening->start + lead + i * (lead + MELS_TRANSPORT_PACKET), 1);
        if (!p || *p != 'G')
            return false;
    }
    return true;
}

/* A FLAC frame's header begins like one of AAC, but ends with a checksum, of the polynomial x^8 + x^2 + x + 1. */
static bool is_flac_frame(const mels_opening *opening) {
    enum { SHORTEST = 6, LONGEST = 16 };
    const uint8_t *p = mels_input_peek(opening->input, opening->start, LONGEST);
    if (!p || (mels_be16(p) & 0xFFFE) != 0xFFF8)
        return false;
    unsigned checksum = 0;
    for (int bytes = 1; bytes <= LONGEST; bytes++) {
        checksum ^= p[bytes - 1];
        for (int bit = 0; bit < 8; bit++)
            checksum = checksum & 0x80 ? (checksum << 1) ^ 0x107 : checksum << 1;
        if (!checksum && bytes >= SHORTEST)
            return !mels_adts_run_at(opening->input, opening->start);
    }
    return false;
}

static const mels_format *recognise(const mels_opening *opening) {
    const mels_format *format = match(opening, audio, COUNT(audio));
    if (format)
        return format;
    mels_mpeg_frame frame;
    if (mels_mpeg_run_at(opening->input, opening->start, MELS_MPEG_EXPECTED, &frame))
        return &mpeg;
    const uint8_t *p = mels_input_peek(opening->input, opening->start, 12);
    if (p && mels_adts_bytes(p))
        return &adts;
    /* A count, the sampling period in units of 100 ns, two bytes a sample, and the kind "waveform". */
    if (p && mels_be32(p + 8) == 0x20000 && mels_be32(p + 4) >= 13 && mels_be32(p + 4) <= 10000)
        return &htk;
    const int latm_bytes = p ? mels_latm_bytes(p) : 0;
    if (latm_bytes && (p = mels_input_peek(opening->input, opening->start + latm_bytes, 3)) && mels_latm_bytes(p))
        return &latm;
    return is_transport_stream(opening, 0) || is_transport_stream(opening, 4) ? &transport : NULL;
}

/* Formats without a header can begin anywhere: a recording of a broadcast starts in the middle of a frame. */
static const mels_format *search_junk(mels_opening *opening) {
    const uint8_t *p;
    size_t there;
    for (int64_t at = opening->start; at - opening->start < LONGEST_JUNK; at++) {
        if (!(there = mels_input_view(opening->input, at, 1, &p)))
            break;
        const uint8_t *sync = memchr(p, 0xFF, there);
        at += sync ? sync - p : (int64_t)there - 1;
        const mels_format *format = sync ? frames_at(opening->input, at) : NULL;
        if (format) {
            opening->start = at;
            return format;
        }
    }
    return NULL;
}

static const char *describe_text(const uint8_t *p, size_t bytes) {
    char text[TEXT_BYTES + 1] = "";
    if (!mels_is_text(p, bytes))
        return NULL;
    memcpy(text, p, bytes);
    if (mels_ascii_contains(text, "<html") || mels_ascii_contains(text, "<!doctype html") ||
        mels_ascii_contains(text, "<head"))
        return "an HTML page, as a failed download leaves";
    if (!mels_is_mostly_utf8(p, bytes))
        return NULL;
    const char first = text[strspn(text, "\xEF\xBB\xBF \t\r\n")];
    return first == '<' ? "HTML or XML text" : first == '{' || first == '[' ? "JSON text" : "text";
}

static mels_status refuse(const mels_opening *opening, const mels_format *known) {
    mels_error *error = &opening->report->error;
    const uint8_t *p;
    const size_t bytes =
        (size_t)mels_min((int64_t)mels_input_view(opening->input, opening->start, TEXT_BYTES, &p), TEXT_BYTES);
    if (known)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "not audio: it is %s", known->name);
    if (opening->start)
        return MELS_FAIL_RUINED(opening->report, MELS_CAUSE_NO_AUDIO, NULL, "it has a tag, but no audio after that");
    if (!bytes)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "it is empty (0 bytes)");
    if (bytes >= 4 && bytes < 12 && (mels_begins(p, "RIFF") || mels_begins(p, "RF64") || mels_begins(p, "FORM")))
        return MELS_FAIL_RUINED(opening->report, MELS_CAUSE_CUT_HEADER, NULL, NULL);
    const char *text = describe_text(p, bytes);
    if (text)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "not audio: it is %s", text);
    char shown[3 * 8 + 1] = "";
    for (size_t i = 0; i < bytes && i < 8; i++)
        snprintf(shown + 3 * i, 4, " %02x", p[i]);
    return MELS_FAIL(error, MELS_ERR_FORMAT,
                     "not audio in any known format (it begins with%s); for PCM, mu-law or A-law without a header, "
                     "name its raw format, rate and channels, as with --raw or in Python Segment(file, raw=...)",
                     shown);
}

/* Taggers leave zeros behind a tag that its size does not cover. */
static const mels_format *recognise_after_zeros(mels_opening *opening) {
    mels_opening padded = *opening;
    const uint8_t *p;
    while (padded.start - opening->start < MELS_INPUT_VIEW && (p = mels_input_peek(opening->input, padded.start, 1)) &&
           !*p)
        padded.start++;
    const mels_format *format = recognise(&padded);
    if (format)
        opening->start = padded.start;
    return format;
}

mels_status mels_identify(mels_opening *opening, const mels_format **format) {
    opening->start = mels_skip_leading_tags(opening->input);
    if (is_flac_frame(opening))
        return MELS_FAIL_RUINED(opening->report, MELS_CAUSE_NO_FLAC_HEADER, NULL, NULL);
    *format = recognise(opening);
    if (!*format && opening->start)
        *format = recognise_after_zeros(opening);
    const mels_format *archive = *format ? NULL : match(opening, archives, COUNT(archives));
    if (!*format && !archive)
        *format = search_junk(opening);
    if (!*format)
        return refuse(opening, archive ? archive : match(opening, others, COUNT(others)));
    snprintf(opening->name, sizeof opening->name, "%s", (*format)->name);
    return MELS_OK;
}
