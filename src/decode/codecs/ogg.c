/* Ogg Vorbis and Opus, chained or not: pages to packets, and packets to the codec. */
#include "decode/codecs/ogg_codec.h"
#include "decode/codecs/ogg_pages.h"
#include "decode/io/bytes.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    COMMENTS = 1,             /* the index of that header in both codecs */
    LARGEST_PACKET = 1 << 21, /* bytes; real ones stay under 100 KB */
    LEAD_IN = 3 * 8192        /* samples: a Vorbis packet's sound depends on that before it, and spans at most 8192 */
};

typedef struct ogg {
    mels_decoder decoder;
    mels_ogg_pages pages;
    ogg_stream_state stream;
    const mels_ogg_codec_calls *calls;
    mels_ogg_codec *codec;
    int headers;           /* of this link, so far */
    int64_t pending_bytes; /* since a page last completed a packet */
    int64_t last_granule;  /* if the current page is the stream's last, else -1 */
    bool ended;
} ogg;

static void release_link(ogg *self) {
    if (self->codec)
        self->calls->release(self->codec);
    free(self->codec);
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
    return mels_damage(decoder->report, "damaged at %.3f s: %s", mels_decoder_seconds(decoder), cause);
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
    self->codec = calloc(1, self->calls->bytes);
    if (!self->codec || ogg_stream_init(&self->stream, ogg_page_serialno(page)) != 0)
        return fail_memory(self);
    self->codec->rate = self->decoder.rate;
    return MELS_OK;
}

static mels_status feed_page(ogg *self) {
    ogg_page page;
    bool found;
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
    self->last_granule = ogg_page_eos(&page) ? mels_clamp(ogg_page_granulepos(&page), -1, MELS_MAX_POSITION) : -1;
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
    const mels_ogg_codec *codec = self->codec;
    if (!is_ready(self) || (codec->rate == decoder->rate && codec->channels == decoder->channels))
        return MELS_OK;
    if (!decoder->rate)
        return mels_decoder_set_signal(decoder, codec->rate, codec->channels);
    self->ended = true;
    return mels_damage_changed(decoder->report, mels_decoder_seconds(decoder), decoder->rate, decoder->channels,
                               codec->rate, codec->channels);
}

/* Takes one packet, or else one page. The next sample that anyone wants is `distance` samples ahead. */
static mels_status advance(ogg *self, int64_t distance) {
    ogg_packet packet;
    const int outcome = self->codec ? ogg_stream_packetout(&self->stream, &packet) : 0;
    if (outcome == 0)
        return feed_page(self);
    if (!is_ready(self))
        return take_header(self, outcome > 0 ? &packet : NULL);
    /* A hole has been reported by its page numbers. */
    if (outcome < 0 || self->calls->decode(self->codec, &packet, self->last_granule, distance > LEAD_IN) == MELS_OK)
        return MELS_OK;
    return mels_damage(self->decoder.report, "damaged: a packet at %.3f s cannot be decoded",
                       mels_decoder_seconds(&self->decoder));
}

static mels_status read_ogg(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    ogg *self = (ogg *)decoder;
    while (!self->ended && !(is_ready(self) && (*count = self->calls->take(self->codec, samples, capacity))))
        MELS_TRY(advance(self, 0));
    return MELS_OK;
}

/* Goes through every page, so that damage before the target still shows and chains need no index. */
static mels_status skip_ogg(mels_decoder *decoder, int64_t count) {
    ogg *self = (ogg *)decoder;
    while (!self->ended && decoder->position < count && !mels_input_cancelled(decoder->input)) {
        MELS_TRY(advance(self, count - decoder->position));
        if (!self->ended && is_ready(self))
            decoder->position += self->calls->take(self->codec, NULL, count - decoder->position);
    }
    return MELS_OK;
}

static void release_ogg(mels_decoder *decoder) {
    ogg *self = (ogg *)decoder;
    release_link(self);
    mels_ogg_pages_release(&self->pages);
}

mels_status mels_ogg_open(mels_opening *opening) {
    static const mels_decoder_calls calls = {.read = read_ogg, .skip = skip_ogg, .release = release_ogg};
    ogg *self = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    mels_decoder *decoder = &self->decoder;
    mels_ogg_pages_start(&self->pages, opening);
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
    const int64_t granule = opening->input->is_pipe ? -1 : mels_ogg_last_granule(&self->pages);
    if (granule >= 0)
        decoder->length = mels_max(granule / self->codec->granules_per_sample -
                                       self->codec->lead_granules / self->codec->granules_per_sample,
                                   0);
    return MELS_OK;
}
