/* What lies behind the audio that a header describes. */
#include "decode/identify.h"
#include "decode/io/bytes.h"
#include "decode/io/filler.h"
#include "decode/io/progress.h"
#include "decode/io/tags.h"
#include "decode/pcm/layout.h"

#include <inttypes.h>

enum { RIFF_HEADER = 12, CHUNK_HEADER = 8 };

/* Some writers count the header, or a part of it, into the audio's size. A header with a picture in it is no excuse
 * for a cut of that size. */
static bool counts_header(const mels_layout *layout, int64_t end) {
    enum { LONGEST_PLAIN_HEADER = 1024 };
    const int64_t missing = layout->start + layout->bytes - end, header = layout->start - layout->origin;
    const bool is_all = missing == header || missing == header - CHUNK_HEADER;
    return layout->riff_end && (is_all || missing < mels_min(header, LONGEST_PLAIN_HEADER));
}

int64_t mels_find_audio_end(mels_input *input, mels_report *report, const mels_layout *layout, int64_t floor,
                            bool *is_cut) {
    *is_cut = false;
    if (layout->bytes == MELS_UNSIZED)
        return mels_find_trailer(input, floor, MELS_NO_STATED_END);
    const int64_t stated = layout->start + layout->bytes;
    /* Nearly every file: no tag can have been appended after a cut, so none need be searched for. */
    if (stated <= input->size && (layout->riff_end == input->size || mels_format_at(input, stated)))
        return stated;
    const int64_t end = mels_find_trailer(input, floor, stated);
    if (end >= stated)
        return stated;
    if (end > layout->start && counts_header(layout, end))
        mels_doubt(report,
                   "the size of its audio seems to count the header too, and was read as %" PRId64 " bytes less",
                   stated - end);
    else if (mels_layout_has_round_size(layout))
        mels_doubt(report,
                   "its header's size of %" PRId64 " bytes was taken for a placeholder, so a cut would not show",
                   layout->bytes);
    else
        *is_cut = true;
    return end;
}

/* Whether more audio seems to lie at `offset`. What follows a chunk or a tag is more likely a botched chunk, and a
 * little of anything is a remnant; but neither is passed over without a word. */
static bool is_more_audio(mels_input *input, mels_report *report, const mels_layout *layout, int64_t offset) {
    enum { LONGEST_QUIET_REMNANT = 1024, LONGEST_ALIGNMENT = 7 };
    const mels_text_kind text = mels_encoding_bytes(layout->encoding) == 1 ? MELS_TEXT_UTF8 : MELS_TEXT_ANY;
    const int64_t bytes = mels_count_unexplained(input, offset, text);
    if (bytes >= MELS_SUBSTANTIAL_BYTES && offset <= layout->start + layout->bytes + LONGEST_ALIGNMENT)
        return true;
    if (bytes > LONGEST_QUIET_REMNANT)
        mels_doubt(report,
                   "what follows its audio at byte %" PRId64 " is neither a chunk, a tag nor text, and was left unread",
                   offset);
    return false;
}

mels_status mels_check_joined(mels_input *input, mels_report *report, int64_t offset, bool *joined) {
    const mels_format *format = mels_format_at(input, offset);
    *joined = format != NULL;
    if (!format)
        return MELS_OK;
    return mels_report_at_byte(report, MELS_CAUSE_SECOND_FILE, offset, format->name);
}

/* The size of the chunk at `offset` with its header, or 0. Samples may look like a name, but hardly like a size too. */
static int64_t chunk_bytes(mels_input *input, mels_chunks chunks, int64_t offset) {
    enum { LARGEST = 1 << 27 };
    static const int header_bytes[] = {[MELS_CHUNKS_IFF] = 8, [MELS_CHUNKS_CAF] = 12, [MELS_CHUNKS_W64] = 24};
    const int header = header_bytes[chunks];
    const uint8_t *p = header ? mels_input_peek(input, offset, (size_t)header) : NULL;
    if (!p || (chunks != MELS_CHUNKS_W64 && !mels_is_fourcc(p)))
        return 0;
    const int64_t bytes = chunks == MELS_CHUNKS_IFF   ? header + (int64_t)mels_be32(p + 4)
                          : chunks == MELS_CHUNKS_CAF ? header + mels_claimed(mels_be64(p + 4))
                                                      : mels_claimed(mels_le64(p + 16));
    return bytes >= header && bytes <= LARGEST ? bytes : 0;
}

static int64_t padded(mels_chunks chunks, int64_t bytes) {
    return mels_round_up(bytes, chunks == MELS_CHUNKS_W64 ? 8 : chunks == MELS_CHUNKS_IFF ? 2 : 1);
}

static mels_status report_unread(mels_report *report, int64_t offset) {
    return mels_report_at_byte(report, MELS_CAUSE_MORE_AUDIO, offset, NULL);
}

/* Whether a chunk begins at `offset`. Audio can look like a name, but hardly like a name and a size that fits. */
static bool is_chunk(const uint8_t *p, int64_t offset, const mels_layout *layout) {
    enum { MODEST = 1 << 20 };
    const int64_t size = mels_u32(p + 4, layout->big_endian);
    const bool within_riff = offset + CHUNK_HEADER + size <= layout->riff_end;
    return mels_is_metadata_chunk(p) || (mels_is_fourcc(p) && (within_riff || size < MODEST));
}

mels_status mels_wav_sequel(mels_input *input, mels_report *report, mels_layout *layout, bool *found) {
    const int64_t end = layout->start + layout->bytes;
    *found = false;
    for (int64_t at = mels_riff_skip_padding(input, end, layout->bytes);;) {
        at = mels_skip_tags(input, at);
        const uint8_t *p = mels_input_peek(input, at, RIFF_HEADER);
        if (p && mels_is_fourcc(p) && mels_begins(p + 8, "WAVE") && mels_format_at(input, at)) {
            mels_report unheard = {.error = MELS_INIT(mels_error)};
            mels_opening next = {.input = input, .report = &unheard, .start = at, .name = "second WAV"};
            *layout = (mels_layout){.origin = at};
            *found = mels_wav_parse(&next, layout) == MELS_OK;
            return *found ? MELS_OK : mels_report_at_byte(report, MELS_CAUSE_SECOND_WAV_HEADER, at, NULL);
        }
        bool joined;
        MELS_TRY(mels_check_joined(input, report, at, &joined));
        if (joined)
            return MELS_OK;
        if (!(p = mels_input_peek(input, at, RIFF_HEADER)) || !is_chunk(p, at, layout)) {
            const bool was_committed = mels_input_hold(input);
            *found = is_more_audio(input, report, layout, at);
            if (was_committed)
                mels_input_commit(input);
            layout->start = end;
            layout->bytes = MELS_UNSIZED;
            return MELS_OK;
        }
        const int64_t size = mels_u32(p + 4, layout->big_endian);
        if (mels_step_is_cancelled(input, at, at + CHUNK_HEADER + size))
            return MELS_ERR_CANCELLED;
        at = mels_riff_skip_padding(input, at + CHUNK_HEADER + size, size);
    }
}

static mels_status check_wav_tail(mels_input *input, mels_report *report, mels_layout layout) {
    const int64_t end = layout.start + layout.bytes;
    bool found;
    MELS_TRY(mels_wav_sequel(input, report, &layout, &found));
    return found ? report_unread(report, end) : MELS_OK;
}

mels_status mels_check_tail(mels_input *input, mels_report *report, const mels_layout *layout) {
    if (layout->bytes == MELS_UNSIZED || !layout->start)
        return MELS_OK;
    if (layout->riff_end)
        return check_wav_tail(input, report, *layout);
    int64_t at = layout->start;
    for (int64_t bytes = layout->bytes;;) {
        /* Some writers leave out the last padding. */
        const bool unpadded = mels_format_at(input, at + bytes) != NULL;
        at = mels_skip_tags(input, at + (unpadded ? bytes : padded(layout->chunks, bytes)));
        bool joined;
        MELS_TRY(mels_check_joined(input, report, at, &joined));
        if (joined)
            return MELS_OK;
        if (!(bytes = chunk_bytes(input, layout->chunks, at)))
            return is_more_audio(input, report, layout, at) ? report_unread(report, at) : MELS_OK;
        if (mels_step_is_cancelled(input, at, at + bytes))
            return MELS_ERR_CANCELLED;
    }
}
