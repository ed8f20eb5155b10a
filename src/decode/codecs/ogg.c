/* Ogg Vorbis and Opus, chained or not: pages to packets, and packets to the codec. */
#include "base/memory.h"
#include "decode/codecs/ogg_codec.h"
#include "decode/codecs/ogg_pages.h"
#include "decode/io/bytes.h"

#include <stdio.h>

enum {
    COMMENTS = 1,             /* the index of that header in both codecs */
    LARGEST_PACKET = 1 << 21, /* bytes; real ones stay under 100 KB */
    LEAD_IN = 3 * 8192        /* samples: a Vorbis packet's sound depends on that before it, and spans at most 8192 */
};

/* A part of Opus is decoded from its goal on, which lies a lead-in before a line of a grid. On the worst steady tones,
 * half a second of lead-in leaves an error of 6e-5, and a whole one 6e-7. A finer grid makes tiles repeat more of it.
 */
enum { OPUS_EXACT_S = 8, OPUS_GRID_S = 4, OPUS_LEAD_IN_S = 1 };

typedef struct ogg {
    mels_decoder decoder;
    mels_ogg_pages pages;
    ogg_stream_state stream;
    const mels_ogg_codec_calls *calls;
    mels_ogg_codec *codec;
    int headers;           /* of this link, so far */
    int64_t pending_bytes; /* since a page last completed a packet */
    int64_t last_granule;  /* if the current page is the stream's last, else -1 */
    int64_t page_granule;  /* of the current page */
    int64_t link_position; /* the decoder's, where this link began */
    int64_t origin;        /* the granule at which this link's audio begins; -1 until its first page */
    bool after_hole;
    bool ended;

    /* The rest is for a file that begins with Opus, and is no pipe. */
    int64_t goal;                   /* countable packets before this position are counted */
    bool is_tied_to_goal;           /* a packet has been decoded that a later goal would have had counted */
    int64_t exact_from;             /* the position of the first empty frame, once that has been met; else INT64_MAX */
    int64_t mark_position;          /* the latest break between pages before the goal, in this link; or 0 */
    mels_ogg_pages mark, beginning; /* copies of `pages`, from there and from the start of the file */
} ogg;

static void release_link(ogg *self) {
    if (self->codec)
        self->calls->release(self->codec);
    mels_dealloc(self->codec);
    self->codec = NULL;
    ogg_stream_clear(&self->stream);
}

static bool is_ready(const ogg *self) {
    return self->codec && self->headers == self->calls->headers;
}

static mels_status fail_memory(ogg *self) {
    return MELS_FAIL_MEMORY(&self->decoder.report->error, "the Ogg decoder");
}

/* Damage that nothing after it can be decoded from. */
static mels_status give_up(ogg *self, const char *cause) {
    mels_decoder *decoder = &self->decoder;
    self->ended = true;
    if (!decoder->rate)
        return MELS_FAIL_BAD_HEADER(decoder->report, "Ogg", cause);
    return mels_decoder_damage(decoder, MELS_CAUSE_CODEC_STOPS, cause);
}

static mels_status start_link(ogg *self, const ogg_page *page) {
    release_link(self);
    const char *name = mels_ogg_codec_name(page);
    self->calls = strcmp(name, "Vorbis") == 0 ? &mels_vorbis_calls
                  : strcmp(name, "Opus") == 0 ? &mels_opus_calls
                                              : NULL;
    if (!self->decoder.rate)
        snprintf(self->decoder.codec, sizeof self->decoder.codec, "Ogg, %s", name);
    if (!self->calls)
        return self->decoder.rate ? give_up(self, "the chain goes on in another codec") : MELS_DECLINED;
    self->headers = 0;
    self->origin = -1;
    self->after_hole = false;
    self->mark_position = 0;
    self->link_position = self->decoder.position;
    self->codec = mels_alloc_zeroed(self->calls->bytes);
    if (!self->codec || ogg_stream_init(&self->stream, ogg_page_serialno(page)) != 0)
        return fail_memory(self);
    self->codec->rate = self->decoder.rate;
    return MELS_OK;
}

static mels_status feed_page(ogg *self) {
    ogg_page page;
    bool found;
    self->pages.seconds = mels_decoder_seconds(&self->decoder);
    MELS_TRY(mels_ogg_pages_next(&self->pages, &page, &found));
    self->ended = !found;
    if (found && ogg_page_bos(&page))
        MELS_TRY(start_link(self, &page));
    if (self->ended)
        return MELS_OK;
    const bool completes_packet = ogg_page_packets(&page) > 0;
    /* Comments can hold pictures of any size. libogg takes the pages left out for a hole, and drops that packet. */
    if (self->headers == COMMENTS && !completes_packet)
        return MELS_OK;
    self->pending_bytes = completes_packet ? 0 : self->pending_bytes + page.body_len;
    if (self->pending_bytes > LARGEST_PACKET)
        return give_up(self, "a packet has no end");
    self->page_granule = mels_clamp(ogg_page_granulepos(&page), -1, MELS_MAX_POSITION);
    self->last_granule = ogg_page_eos(&page) ? self->page_granule : -1;
    if (ogg_stream_pagein(&self->stream, &page) == 0)
        return MELS_OK;
    return ogg_stream_check(&self->stream) ? fail_memory(self) : give_up(self, "a page is of an unknown version");
}

static mels_status take_header(ogg *self, ogg_packet *packet) {
    mels_decoder *decoder = &self->decoder;
    const mels_status status = self->headers == COMMENTS ? MELS_OK
                               : packet                  ? self->calls->header(self->codec, self->headers, packet)
                                                         : MELS_ERR_DAMAGED;
    if (status == MELS_ERR_MEMORY)
        return fail_memory(self);
    if (status == MELS_DECLINED && !decoder->rate)
        return MELS_DECLINED;
    if (status != MELS_OK)
        return give_up(self, "the codec's set-up cannot be read");
    self->headers++;
    /* FFmpeg will not be needed, so a pipe need not keep a picture in the comments. */
    mels_input_commit(decoder->input);
    const mels_ogg_codec *codec = self->codec;
    if (!is_ready(self) || (codec->rate == decoder->rate && codec->channels == decoder->channels))
        return MELS_OK;
    if (decoder->rate)
        return mels_decoder_change(decoder, codec->rate, codec->channels, MELS_F32);
    MELS_TRY(mels_decoder_set_signal(decoder, codec->rate, codec->channels));
    if (codec->has_speakers)
        decoder->speakers = mels_speakers_of_vorbis(codec->channels);
    return MELS_OK;
}

/* The granule at which the packets that wait in the stream begin, or -1 if none waits. A page states only their end. */
static int64_t granule_of_waiting(ogg *self) {
    ogg_stream_state ahead = self->stream; /* taking packets out moves only its counters */
    ogg_packet packet, previous;
    int64_t granules = 0, count = 0;
    for (int outcome; (outcome = ogg_stream_packetout(&ahead, &packet)) != 0;)
        if (outcome > 0) {
            granules += self->calls->measure(self->codec, count++ ? &previous : NULL, &packet);
            previous = packet;
        }
    return count ? mels_max(self->page_granule - granules, 0) : -1;
}

/* Places the first packets of a link, or those behind a hole, in time. */
static void place_packets(ogg *self) {
    mels_decoder *decoder = &self->decoder;
    const int64_t granule = granule_of_waiting(self);
    if (granule < 0)
        return;
    const bool is_first = self->origin < 0;
    if (is_first)
        self->origin = self->pages.lost_start ? 0 : granule;
    if (!is_first || self->pages.lost_start) {
        const int64_t dropped = is_first ? 0 : self->codec->lead_granules;
        const int64_t due = (granule - self->origin - dropped) / self->codec->granules_per_sample;
        mels_decoder_fill_hole(decoder, due - (decoder->position - self->link_position));
        self->calls->restart(self->codec);
    }
    self->after_hole = false;
}

/* Notes the break between two pages as a place to return to, unless a packet spans it. */
static void set_mark(ogg *self) {
    if (!is_ready(self) || !self->calls->save || self->stream.lacing_returned != self->stream.lacing_fill)
        return;
    self->calls->save(self->codec);
    self->mark = self->pages;
    self->mark_position = self->decoder.position > self->link_position ? self->decoder.position : 0;
}

/* Damage ends the counting, so that all the parts behind it can share one decoding. So does an empty frame. Its audio
 * is made up from a long history of the noise, which only decoding the file from its start gives. */
static mels_status decode_opus(ogg *self, ogg_packet *packet) {
    mels_decoder *decoder = &self->decoder;
    const bool may_count = !decoder->report->damage_count && self->exact_from == INT64_MAX;
    const bool unheard = may_count && decoder->position < self->goal;
    MELS_TRY(self->calls->decode(self->codec, packet, self->last_granule, unheard));
    self->is_tied_to_goal |= may_count && !unheard && self->codec->is_countable;
    if (!may_count || !self->codec->has_empty_frame)
        return MELS_OK;
    self->exact_from = decoder->position;
    if (self->goal) {
        release_link(self);
        mels_ogg_pages_return(&self->pages, &self->beginning);
        decoder->position = 0;
    }
    return MELS_OK;
}

/* Takes one packet, or else one page. The next sample that anyone wants is `distance` samples ahead. */
static mels_status advance(ogg *self, int64_t distance) {
    if (is_ready(self) && (self->origin < 0 || self->after_hole))
        place_packets(self);
    if (mels_decoder_is_paused(&self->decoder))
        return MELS_OK;
    ogg_packet packet;
    const int outcome = self->codec ? ogg_stream_packetout(&self->stream, &packet) : 0;
    if (outcome == 0 && self->decoder.position < self->goal)
        set_mark(self);
    if (outcome == 0)
        return feed_page(self);
    if (!is_ready(self))
        return take_header(self, outcome > 0 ? &packet : NULL);
    /* A hole has been reported by its page numbers. */
    self->after_hole |= outcome < 0 && self->decoder.report->damage_count;
    if (outcome < 0)
        return MELS_OK;
    const mels_status status = self->calls == &mels_opus_calls
                                   ? decode_opus(self, &packet)
                                   : self->calls->decode(self->codec, &packet, self->last_granule, distance > LEAD_IN);
    return status == MELS_OK ? MELS_OK : mels_decoder_damage(&self->decoder, MELS_CAUSE_BAD_PACKET, NULL);
}

/* Goes through every page, so that damage before the target still shows, chains need no index, and wrong granule
 * positions shift nothing. */
static mels_status skip_ogg(mels_decoder *decoder, int64_t count) {
    ogg *self = (ogg *)decoder;
    while (!self->ended && decoder->position < count && !mels_decoder_is_paused(decoder)) {
        const int64_t taken = is_ready(self) ? self->calls->take(self->codec, NULL, count - decoder->position) : 0;
        decoder->position += taken;
        if (taken)
            continue;
        if (mels_input_cancelled(decoder->input))
            break;
        MELS_TRY(advance(self, count - decoder->position));
    }
    return MELS_OK;
}

static mels_status read_ogg(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    ogg *self = (ogg *)decoder;
    const int64_t position = decoder->position;
    while (!self->ended && !mels_decoder_is_paused(decoder) &&
           !(is_ready(self) && (*count = self->calls->take(self->codec, samples, capacity)))) {
        MELS_TRY(advance(self, 0));
        MELS_TRY(skip_ogg(decoder, position)); /* if an empty frame has sent it back to the start */
    }
    return MELS_OK;
}

static int64_t goal_for(const mels_decoder *decoder, int64_t start) {
    const int64_t rate = decoder->rate;
    return start < OPUS_EXACT_S * rate ? 0 : start - start % (OPUS_GRID_S * rate) - OPUS_LEAD_IN_S * rate;
}

/* Whether a skip to `start` would have treated each packet so far as it has been treated. */
static bool is_on_the_way(const ogg *self, int64_t start) {
    const int64_t goal = goal_for(&self->decoder, start);
    if (self->exact_from != INT64_MAX)
        return start >= self->exact_from;
    return goal == self->goal || (goal > self->goal && !self->is_tied_to_goal);
}

/* Where there is nothing to count, as in SILK, a later goal changes nothing, and the decoding can go on. */
static int64_t origin_opus(const mels_decoder *decoder, int64_t start) {
    const ogg *self = (const ogg *)decoder;
    if (start >= self->exact_from)
        return 0;
    const int64_t goal = goal_for(decoder, start);
    const bool counts_no_more = goal <= decoder->position || self->ended || decoder->report->damage_count;
    return counts_no_more && is_on_the_way(self, start) ? self->goal : goal;
}

static mels_status skip_opus(mels_decoder *decoder, int64_t count) {
    ((ogg *)decoder)->goal = origin_opus(decoder, count);
    return skip_ogg(decoder, count);
}

/* Parts come in the order of their starts, so the mark that one leaves serves the next, however far they overlap. */
static mels_status restart_opus(mels_decoder *decoder, int64_t start) {
    ogg *self = (ogg *)decoder;
    const int64_t goal = goal_for(decoder, start);
    if (start < decoder->position || !is_on_the_way(self, start)) {
        const bool is_too_exact = self->exact_from != INT64_MAX && start < self->exact_from;
        if (!self->mark_position || self->mark_position >= goal || is_too_exact)
            return MELS_DECLINED;
        mels_ogg_pages_return(&self->pages, &self->mark);
        ogg_stream_reset(&self->stream);
        self->calls->restore(self->codec);
        self->ended = self->is_tied_to_goal = false;
        decoder->position = self->mark_position;
    }
    self->goal = goal;
    return skip_ogg(decoder, start);
}

static void release_ogg(mels_decoder *decoder) {
    ogg *self = (ogg *)decoder;
    release_link(self);
    mels_ogg_pages_release(&self->pages);
}

/* A stream that was cut from a longer one, or joined late, does not count from 0. */
static mels_status find_length(ogg *self) {
    const int64_t last = self->decoder.input->is_pipe ? -1 : mels_ogg_last_granule(&self->pages);
    const int serial = self->pages.serial;
    while (last >= 0 && !self->ended && is_ready(self) && granule_of_waiting(self) < 0)
        MELS_TRY(advance(self, 0));
    if (last < 0 || !is_ready(self) || self->pages.serial != serial)
        return MELS_OK;
    const int64_t step = self->codec->granules_per_sample,
                  first = self->pages.lost_start ? 0 : mels_max(granule_of_waiting(self), 0);
    self->decoder.length = mels_max((last - first) / step - self->codec->lead_granules / step, 0);
    return MELS_OK;
}

mels_status mels_ogg_open(mels_opening *opening) {
    static const mels_decoder_calls calls = {
        .read = read_ogg, .skip = skip_ogg, .release = release_ogg, .restart = mels_decoder_skip_on};
    static const mels_decoder_calls calls_for_opus = {
        .read = read_ogg, .skip = skip_opus, .release = release_ogg, .origin = origin_opus, .restart = restart_opus};
    ogg *self = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    mels_decoder *decoder = &self->decoder;
    MELS_TRY(mels_ogg_choose_track(opening));
    mels_ogg_pages_start(&self->pages, opening);
    self->beginning = self->pages;
    self->exact_from = INT64_MAX;
    mels_status status = MELS_OK;
    while (status == MELS_OK && !self->ended && !is_ready(self))
        status = advance(self, 0);
    if (status == MELS_DECLINED)
        snprintf(opening->name, sizeof opening->name, "%.32s", decoder->codec);
    MELS_TRY(status);
    if (self->ended && !self->codec && self->pages.other_count)
        return MELS_FAIL(&opening->report->error, MELS_ERR_FORMAT, "this Ogg file has no audio stream");
    if (self->ended)
        return MELS_FAIL_CUT_HEADER(opening->report, "Ogg");
    decoder->cannot_skip = self->calls == &mels_opus_calls;
    /* A pipe cannot go back for each part's lead-in, so only a full decode gives a part the same bits in any batch. */
    if (decoder->cannot_skip && !decoder->input->is_pipe)
        decoder->calls = &calls_for_opus;
    return find_length(self);
}
