/* MP3 and the other layers of MPEG audio. We walk the frames and hand libmpg123 one at a time: left to itself, it
 * passes over holes and cut ends in silence, and trims only the first of several joined files. */
#include "decode/codecs/mpeg.h"
#include "decode/decoder.h"
#include "decode/io/bytes.h"
#include "decode/io/progress.h"
#include "decode/io/tags.h"

#include <math.h>
#include <mpg123.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FILTER_PERIOD = 8, /* frames after which the synthesis filter adds in the same order again */
    OVERLAP = 3, /* frames before a wanted one that must be decoded rightly, for the filters to hold what they would */
    SMALLEST_FRAMES = 256 /* of MPEG-2, that together fill the bit reservoir; they have one byte for it each */
};

typedef struct mp3 {
    mels_decoder decoder;
    mpg123_handle *codec;
    int64_t at;
    int64_t end;
    bool ended;
    mels_mpeg_frame frame; /* the latest */
    /* The current part: one of the files that may have been joined. */
    mels_mpeg_summary summary;
    int64_t part_start;
    int64_t part_end; /* of its latest frame */
    int64_t frames;
    int64_t frame_bytes; /* of all those */
    bool varies;         /* in its bit rate */
    int64_t unheard;     /* frames that are still to be counted, not decoded */
    bool has_skipped;    /* some of its frames */
    int64_t reservoir;   /* bytes of main data that libmpg123 has had since the part began, or since those frames */
    const float *block;
    int64_t block_samples;
} mp3;

static mels_status fail_memory(mp3 *self) {
    return MELS_FAIL_MEMORY(&self->decoder.report->error, "the MP3 decoder");
}

static int64_t promised_samples(const mels_mpeg_summary *summary) {
    return mels_max(summary->last - summary->first, 0);
}

/* Encoders disagree on whether the summary's own frame counts, so the size in bytes may settle the last one. */
static bool part_has_all_frames(const mp3 *self) {
    const mels_mpeg_summary *summary = &self->summary;
    const bool has_all_bytes = summary->bytes && self->part_end - self->part_start >= summary->bytes;
    return self->frames + has_all_bytes >= summary->frames;
}

static mels_status end_part(mp3 *self) {
    if (part_has_all_frames(self))
        return MELS_OK;
    const int64_t held = mels_max(self->frames * self->frame.samples - self->summary.first, 0);
    return mels_decoder_ended_early(&self->decoder, held, promised_samples(&self->summary));
}

static mels_status start_part(mp3 *self, const mels_mpeg_summary *summary) {
    self->summary = *summary;
    self->part_start = self->at;
    self->frames = 0;
    self->frame_bytes = 0;
    self->varies = self->has_skipped = false;
    self->unheard = self->reservoir = 0;
    const long free_body = self->frame.free_bytes ? self->frame.free_bytes - MELS_MPEG_HEADER : -1;
    mpg123_param(self->codec, MPG123_FREEFORMAT_SIZE, free_body, 0);
    mpg123_format_none(self->codec);
    if (mpg123_format(self->codec, self->frame.rate, self->frame.channels == 1 ? MPG123_MONO : MPG123_STEREO,
                      MPG123_ENC_FLOAT_32) != MPG123_OK)
        return MELS_DECLINED; /* a libmpg123 built without float output, which shows at the first part */
    return mpg123_open_feed(self->codec) == MPG123_OK ? MELS_OK : fail_memory(self);
}

/* What lay between two frames, or between the last frame and the end. */
typedef struct gap {
    int64_t junk; /* bytes outside tags */
    int64_t lost; /* those of them before the first tag, since taggers leave padding only behind one */
    bool has_tag;
    bool has_next; /* frame */
    mels_mpeg_frame next;
} gap;

static gap cross_gap(mp3 *self) {
    mels_input *input = self->decoder.input;
    gap crossed = {0};
    for (const uint8_t *p; self->at < self->end && (p = mels_input_peek(input, self->at, 1));) {
        const uint8_t first = *p;
        const mels_mpeg_place place = crossed.junk ? MELS_MPEG_AMONG_JUNK : MELS_MPEG_EXPECTED;
        if (first == 0xFF && (crossed.has_next = mels_mpeg_run_at(input, self->at, place, &crossed.next)))
            break;
        /* "TAG" is too short to be believed among junk, unless the input ends with that tag. */
        const bool may_be_tag = first == 'I' || first == 'A' ||
                                (first == 'T' && (!crossed.junk || !mels_input_peek(input, self->at + 128, 1)));
        const int64_t tag_bytes = may_be_tag ? mels_tag_bytes(input, self->at) : 0;
        if (first == 'A' && tag_bytes && !crossed.has_tag)
            crossed.lost -= mels_min(crossed.lost, mels_tag_bytes_before(input, self->at));
        crossed.has_tag |=
            tag_bytes || (first == 'L' && (p = mels_input_peek(input, self->at, 11)) && mels_begins(p, "LYRICSBEGIN"));
        crossed.junk += !tag_bytes;
        crossed.lost += !crossed.has_tag;
        const int64_t from = self->at;
        self->at += mels_max(tag_bytes, 1);
        if (mels_step_is_cancelled(input, from, self->at))
            break;
    }
    return crossed;
}

/* At a constant bit rate, a hole that is as long as some frames has overwritten that many. Others have no known length.
 */
static void fill_hole(mp3 *self, int64_t bytes) {
    if (self->varies || !self->frames)
        return;
    const double each = (double)self->frame_bytes / (double)self->frames;
    const int64_t frames = llround((double)bytes / each);
    if (fabs((double)bytes - (double)frames * each) > (double)frames + 1)
        return;
    mels_decoder_fill_hole(&self->decoder, frames * self->frame.samples);
    self->frames += frames;
    self->frame_bytes += bytes;
}

/* The next bytes are not a frame like the last: a tag, padding, a hole, another kind of audio or the end. */
static mels_status resynchronise(mp3 *self) {
    mels_decoder *decoder = &self->decoder;
    const uint8_t *p;
    const size_t there = mels_input_view(decoder->input, self->at, MELS_MPEG_HEADER, &p);
    const bool cut_header = there && there < MELS_MPEG_HEADER && *p == 0xFF && self->at < self->end;
    if (there && self->at < self->end && self->part_end == self->at &&
        mels_tag_lies_across(decoder->input, self->at - self->frame.bytes, self->at) &&
        !mels_tag_bytes(decoder->input, self->at))
        MELS_TRY(mels_decoder_damage(decoder, MELS_CAUSE_TAG_IN_FRAME, NULL));
    const gap crossed = cross_gap(self);
    const bool accounted_for =
        self->summary.frames && part_has_all_frames(self) && self->frames <= self->summary.frames + 1;
    if (!crossed.has_next) {
        self->ended = true;
        MELS_TRY(end_part(self));
        if (!accounted_for && (cut_header || crossed.lost > MELS_LONGEST_PADDING))
            return mels_decoder_damage(decoder, MELS_CAUSE_NO_NEXT_FRAME, NULL);
        return MELS_OK;
    }
    const bool same_signal = crossed.next.rate == decoder->rate && crossed.next.channels == decoder->channels;
    if (!same_signal)
        MELS_TRY(mels_decoder_change(decoder, crossed.next.rate, crossed.next.channels, MELS_F32));
    mels_mpeg_summary summary;
    p = mels_input_peek(decoder->input, self->at, (size_t)crossed.next.bytes);
    const bool new_file = crossed.has_tag || (p && mels_mpeg_summarise(p, &crossed.next, &summary));
    if (!accounted_for && (new_file ? crossed.lost > MELS_LONGEST_PADDING : crossed.junk > 0))
        MELS_TRY(mels_decoder_damage(decoder, MELS_CAUSE_LOST_FRAMES, NULL));
    const bool same_kind =
        same_signal && crossed.next.layer == self->frame.layer && crossed.next.free_bytes == self->frame.free_bytes;
    if (same_kind && crossed.junk && !accounted_for && !new_file)
        fill_hole(self, crossed.junk);
    if (!same_kind)
        MELS_TRY(end_part(self));
    self->frame = crossed.next;
    return same_kind ? MELS_OK : start_part(self, &(mels_mpeg_summary){0});
}

/* Points `*data` at the frame at `at`, after moving that past any gap; NULL at the end. */
static mels_status find_frame(mp3 *self, const uint8_t **data) {
    mels_decoder *decoder = &self->decoder;
    const uint8_t *p = self->at < self->end ? mels_input_peek(decoder->input, self->at, MELS_MPEG_HEADER) : NULL;
    mels_mpeg_frame next;
    *data = NULL;
    if (p && mels_mpeg_parse(p, self->frame.free_bytes, &next) && next.rate == decoder->rate &&
        next.channels == decoder->channels && next.layer == self->frame.layer)
        self->frame = next;
    else
        MELS_TRY(resynchronise(self));
    if (self->ended || mels_decoder_is_paused(decoder) ||
        (*data = mels_input_peek(decoder->input, self->at, (size_t)self->frame.bytes)))
        return MELS_OK;
    self->ended = true;
    MELS_TRY(end_part(self));
    return mels_decoder_damage(decoder, MELS_CAUSE_CUT_FRAME, NULL);
}

/* A frame of layer III begins with data that earlier frames held. If those were skipped, libmpg123 may drop the frame
 * without running its synthesis filter, which then adds in another order ever after. So it is given a silent one. */
static bool feed_frame(mp3 *self, const uint8_t *data) {
    const int64_t reservoir = self->reservoir;
    self->reservoir += mels_mpeg_main_bytes(data, &self->frame);
    uint8_t head[MELS_MPEG_LONGEST_HEAD];
    const size_t replaced = self->has_skipped ? mels_mpeg_mute_if_starved(data, &self->frame, reservoir, head) : 0;
    return (!replaced || mpg123_feed(self->codec, head, replaced) == MPG123_OK) &&
           mpg123_feed(self->codec, data + replaced, (size_t)self->frame.bytes - replaced) == MPG123_OK;
}

/* Leaves `block` NULL for a frame that libmpg123 refuses, which is then heard as silence. */
static mels_status decode_frame(mp3 *self, const uint8_t *data) {
    mels_decoder *decoder = &self->decoder;
    if (!feed_frame(self, data))
        return fail_memory(self);
    unsigned char *audio = NULL;
    size_t bytes = 0;
    int outcome = MPG123_NEW_FORMAT;
    while (outcome == MPG123_NEW_FORMAT)
        outcome = mpg123_decode_frame(self->codec, NULL, &audio, &bytes);
    if (outcome == MPG123_OK && bytes == (size_t)self->frame.samples * mels_sample_bytes(MELS_F32, decoder->channels)) {
        self->block = (const float *)audio;
        return MELS_OK;
    }
    const int cause = mpg123_errcode(self->codec);
    if (cause == MPG123_OUT_OF_MEM || cause == MPG123_NO_BUFFERS || cause == MPG123_BAD_DECODER_SETUP)
        return fail_memory(self);
    MELS_TRY(mels_decoder_damage(decoder, MELS_CAUSE_BAD_FRAME, NULL));
    return mpg123_open_feed(self->codec) == MPG123_OK ? MELS_OK : fail_memory(self);
}

/* Sets the block to what the encoder's lead-in and padding leave of the part's latest frame. */
static void trim_block(mp3 *self) {
    const mels_mpeg_summary *summary = &self->summary;
    const int64_t samples = self->frame.samples, start = (self->frames - 1) * samples;
    const int64_t first = mels_clamp(summary->first - start, 0, samples);
    const int64_t last = self->frames > summary->frames ? samples : mels_clamp(summary->last - start, first, samples);
    self->block_samples = last - first;
    if (self->block)
        self->block += first * self->decoder.channels;
}

/* Whether the frames from the one at `at` on can go undecoded for a period of the filter, with the first wanted sample
 * `distance` ahead. Enough must follow to fill the bit reservoir, which a look at their headers shows. */
static bool can_skip_period(const mp3 *self, int64_t distance) {
    const int64_t frames = distance / self->frame.samples - OVERLAP, full = mels_mpeg_reservoir(&self->frame);
    /* A piece of a longer stream begins with frames that libmpg123 drops. A full decode has those too. */
    if (frames < FILTER_PERIOD || (!self->has_skipped && self->reservoir < full))
        return false;
    if (frames >= FILTER_PERIOD + SMALLEST_FRAMES)
        return true;
    int64_t at = self->at, bytes = 0;
    mels_mpeg_frame frame;
    for (int64_t i = 0; i < frames && (i < FILTER_PERIOD || bytes < full); i++, at += frame.bytes) {
        const bool is_near = at + MELS_MPEG_HEADER - self->at <= MELS_INPUT_VIEW;
        const uint8_t *p =
            is_near ? mels_input_peek(self->decoder.input, self->at, (size_t)(at + MELS_MPEG_HEADER - self->at)) : NULL;
        if (!p || !mels_mpeg_parse(p + (at - self->at), self->frame.free_bytes, &frame))
            return false;
        bytes += i < FILTER_PERIOD ? 0 : mels_mpeg_main_bytes(p + (at - self->at), &frame);
    }
    return bytes >= full;
}

/* Takes one frame. */
static mels_status advance(mp3 *self, bool is_skipping) {
    const uint8_t *data;
    MELS_TRY(find_frame(self, &data));
    if (!data)
        return MELS_OK;
    mels_mpeg_summary summary;
    const bool summarises = mels_mpeg_summarise(data, &self->frame, &summary);
    if (summarises) {
        MELS_TRY(end_part(self));
        MELS_TRY(start_part(self, &summary));
    }
    self->part_end = self->at += self->frame.bytes;
    if (summarises && !summary.is_audio)
        return MELS_OK;
    self->varies |= llabs(self->frame_bytes - self->frames * self->frame.bytes) > self->frames;
    self->frame_bytes += self->frame.bytes;
    self->frames++;
    self->block = NULL;
    if (self->unheard && is_skipping)
        self->unheard--;
    else
        MELS_TRY(decode_frame(self, data));
    trim_block(self);
    return MELS_OK;
}

static int64_t take(mp3 *self, float *samples, int64_t capacity) {
    const int64_t count = mels_min(capacity, self->block_samples), values = count * self->decoder.channels;
    if (samples && self->block)
        memcpy(samples, self->block, (size_t)values * sizeof(float));
    else if (samples)
        memset(samples, 0, (size_t)values * sizeof(float));
    if (self->block)
        self->block += values;
    self->block_samples -= count;
    return count;
}

static mels_status read_mp3(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    mp3 *self = (mp3 *)decoder;
    while (!self->block_samples && !self->ended && !mels_decoder_is_paused(decoder))
        MELS_TRY(advance(self, false));
    *count = take(self, samples, capacity);
    return MELS_OK;
}

static mels_status skip_frame(mp3 *self, int64_t distance) {
    if (!self->unheard && can_skip_period(self, distance)) {
        self->unheard = FILTER_PERIOD;
        self->has_skipped = true;
        self->reservoir = 0;
    }
    return advance(self, true);
}

/* Counts every frame before the target, so that the position is exact and damage on the way still shows. */
static mels_status skip_mp3(mels_decoder *decoder, int64_t count) {
    enum { FRAMES_BETWEEN_POLLS = 256 };
    mp3 *self = (mp3 *)decoder;
    while (decoder->position < count && !self->ended && !mels_decoder_is_paused(decoder)) {
        if (!self->block_samples)
            MELS_TRY(skip_frame(self, count - decoder->position));
        decoder->position += take(self, NULL, count - decoder->position);
        if (self->frames % FRAMES_BETWEEN_POLLS == 0 && mels_input_cancelled(decoder->input))
            break;
    }
    return MELS_OK;
}

static void release_mp3(mels_decoder *decoder) {
    mpg123_delete(((mp3 *)decoder)->codec);
}

/* The first summary gives the length, unless another file seems to follow the one that it describes. */
static int64_t stated_length(const mp3 *self) {
    mels_input *input = self->decoder.input;
    const uint8_t *p = mels_input_peek(input, self->at, (size_t)self->frame.bytes);
    mels_mpeg_summary summary;
    if (!p || !mels_mpeg_summarise(p, &self->frame, &summary) || !summary.frames)
        return -1;
    mels_mpeg_frame next;
    if (!input->is_pipe && summary.bytes &&
        mels_mpeg_run_at(input, mels_skip_tags(input, self->at + summary.bytes), MELS_MPEG_EXPECTED, &next))
        return -1;
    return promised_samples(&summary);
}

mels_status mels_mp3_open(mels_opening *opening, int64_t start, int64_t end) {
    static const mels_decoder_calls calls = {
        .read = read_mp3, .skip = skip_mp3, .release = release_mp3, .restart = mels_decoder_skip_on};
    mp3 *self = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    mels_decoder *decoder = &self->decoder;
    self->at = start;
    self->end = end;
    const gap crossed = cross_gap(self);
    if (!crossed.has_next)
        return MELS_FAIL_RUINED(opening->report, MELS_CAUSE_NO_AUDIO, NULL, "it holds no MPEG frames");
    self->frame = crossed.next;
    snprintf(decoder->codec, sizeof decoder->codec, "MP%d", self->frame.layer);
    MELS_TRY(mels_decoder_set_signal(decoder, self->frame.rate, self->frame.channels));
    decoder->length = stated_length(self);
    if (!(self->codec = mpg123_new(NULL, NULL)))
        return fail_memory(self);
    mpg123_param(self->codec, MPG123_FLAGS, MPG123_QUIET | MPG123_NO_READAHEAD | MPG123_IGNORE_INFOFRAME, 0);
    return start_part(self, &(mels_mpeg_summary){0});
}
