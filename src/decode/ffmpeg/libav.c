/* FFmpeg's libraries, through the module. Damage is told by what the calls return and by the packets' times. */
#include "decode/codecs/amr.h"
#include "decode/containers/matroska.h"
#include "decode/ffmpeg/ffmpeg.h"
#include "decode/ffmpeg/loader.h"
#include "decode/io/bytes.h"

#include <math.h>
#include <opus.h>
#include <stdio.h>

enum {
    LEAD_IN_S = 1,         /* decoded before a wanted sample, for the codec's state to settle */
    SHORTEST_SKIP_S = 8,   /* nearer than this, decoding all is cheap, and exact */
    MOST_FAILED_READS = 64 /* in a row, after which the container is given up */
};

typedef struct libav {
    mels_decoder decoder;
    const mels_av_calls *calls;
    mels_av *av;
    mels_opening container;
    const char *codec_name;
    const mels_amr *amr; /* or NULL */
    mels_stated_length stated;
    bool is_broadcast; /* it may begin within a frame */
    bool needs_block_check;
    bool distrusts_gaps; /* they are the only sign of a hole in this container */
    mels_av_packet packet;
    int64_t packet_used;  /* bytes */
    int64_t packet_began; /* what `made` was then */
    bool is_draining;     /* the codec has been told of the end */
    bool has_changed;     /* its signal; times that the demuxer works out by itself do not follow that */
    bool ended;
    mels_av_frame frame;
    int64_t frame_used;
    int64_t frame_samples; /* of the latest that had any */
    int64_t made;          /* samples decoded, counted or filled in */
    int64_t anchor_time;   /* a packet's time, or MELS_AV_NO_TIME, */
    int64_t anchor_made;   /* and what `made` was then */
} libav;

/* Each hole is shown as a box of free space, so that the demuxer goes on behind it. */
static size_t give_bytes(void *user, int64_t offset, void *buffer, size_t bytes) {
    const mels_opening *container = &((const libav *)user)->container;
    if (mels_input_cancelled(container->input))
        return 0;
    bytes = mels_input_read(container->input, container->start + offset, buffer, bytes);
    for (int i = 0; i < container->holes.count; i++) {
        const int64_t at = container->holes.items[i].at, size = container->holes.items[i].bytes;
        const uint8_t header[] = {size >> 24 & 255, size >> 16 & 255, size >> 8 & 255, size & 255, 'f', 'r', 'e', 'e'};
        for (int64_t k = mels_max(at, offset); k < mels_min(at + (int64_t)sizeof header, offset + (int64_t)bytes); k++)
            ((uint8_t *)buffer)[k - offset] = header[k - at];
    }
    return bytes;
}

/* Turns a call's failure into damage that can be gone on from. */
static mels_status note(libav *self, mels_status status, mels_cause cause) {
    mels_decoder *decoder = &self->decoder;
    MELS_TRY(decoder->input->failure.status);
    if (status == MELS_ERR_MEMORY)
        return MELS_FAIL_MEMORY(&decoder->report->error, "FFmpeg's libraries");
    if (status == MELS_OK)
        return MELS_OK;
    if (self->is_broadcast && !self->made) {
        mels_doubt(decoder->report, "its first packets cannot be decoded, as in a broadcast that was joined late");
        return MELS_OK;
    }
    return mels_decoder_damage(decoder, cause, self->calls->why(self->av));
}

/* Walking a long film takes time, so it waits for a sign of loss, or for the end. */
static mels_status check_blocks(libav *self) {
    if (!self->needs_block_check)
        return MELS_OK;
    self->needs_block_check = false;
    return mels_matroska_check_blocks(&self->container);
}

static double samples_since_anchor(const libav *self) {
    return ((double)self->packet.time - (double)self->anchor_time) * self->packet.tick * self->decoder.rate;
}

/* A gap in the times is closed up, since recorders leave such gaps. Once damage is known, silence fills it. */
static mels_status mind_time(libav *self) {
    mels_decoder *decoder = &self->decoder;
    if (self->packet.time == MELS_AV_NO_TIME || !self->frame_samples || self->has_changed)
        return MELS_OK;
    const double gap = self->anchor_time == MELS_AV_NO_TIME
                           ? 0
                           : samples_since_anchor(self) - (double)(self->made - self->anchor_made);
    const double frames = round(gap / (double)self->frame_samples);
    const bool has_gap = frames >= 1 && gap > 2 * self->packet.tick * decoder->rate;
    if (has_gap)
        MELS_TRY(check_blocks(self));
    if (has_gap && self->distrusts_gaps && frames > 1)
        mels_doubt(decoder->report, "its times jump by %.3f s at %.3f s, so audio may be missing there",
                   gap / decoder->rate, mels_decoder_seconds(decoder));
    if (has_gap && decoder->report->damage_count) {
        const int64_t before = decoder->silence;
        mels_decoder_fill_hole(decoder, (int64_t)fmin(frames * (double)self->frame_samples, (double)MELS_MAX_POSITION));
        self->made += decoder->silence - before;
    }
    /* A packet that comes early may only be out of step, and must not make the next one look late. */
    if (has_gap || self->anchor_time == MELS_AV_NO_TIME || gap > 0 || gap < -decoder->rate) {
        self->anchor_time = self->packet.time;
        self->anchor_made = self->made;
    }
    return MELS_OK;
}

static mels_status read_packet(libav *self) {
    mels_decoder *decoder = &self->decoder;
    mels_status status = MELS_ERR_DAMAGED;
    for (int tries = 0; status != MELS_OK && tries < MOST_FAILED_READS; tries++)
        MELS_TRY(note(self, status = self->calls->read(self->av, &self->packet), MELS_CAUSE_UNREAD_PACKET));
    self->packet_used = 0;
    /* Audio of no stated size ends wherever the input does, which leaves the last packet short. */
    if (self->packet.is_corrupt && !self->container.is_unsized && !(self->is_broadcast && !self->made))
        MELS_TRY(mels_decoder_damage(decoder, MELS_CAUSE_SHORT_PACKET, NULL));
    return MELS_OK;
}

/* Sends the codec the rest of the packet, or of AMR one frame, since FFmpeg refuses those of a pause. */
static mels_status send_part(libav *self) {
    const int64_t offset = self->packet_used, rest = self->packet.bytes - offset;
    const uint8_t first = self->packet.data[offset];
    const int64_t frame_bytes = self->amr ? mels_amr_frame_bytes(self->amr, first) : 0;
    const int64_t bytes = frame_bytes ? mels_min(frame_bytes, rest) : rest;
    self->packet_used += bytes;
    if (!self->amr || !mels_amr_is_pause(self->amr, first))
        return note(self, self->calls->send(self->av, offset, bytes), MELS_CAUSE_UNDECODED_PACKET);
    self->decoder.silence += self->amr->frame_samples;
    self->made += self->amr->frame_samples;
    return MELS_OK;
}

static mels_status accept_frame(libav *self) {
    mels_decoder *decoder = &self->decoder;
    const mels_av_frame *frame = &self->frame;
    self->made += self->frame_samples = frame->samples;
    if (frame->rate == decoder->rate && frame->channels == decoder->channels)
        return MELS_OK;
    self->has_changed = decoder->rate != 0;
    if (self->has_changed)
        return mels_decoder_change(decoder, frame->rate, frame->channels, MELS_F32);
    MELS_TRY(mels_decoder_set_signal(decoder, frame->rate, frame->channels));
    decoder->speakers = mels_speakers_of_mask(frame->speaker_mask, frame->channels);
    return MELS_OK;
}

/* Takes a frame from the codec, if it has one. */
static mels_status receive_frame(libav *self) {
    mels_status status = MELS_ERR_DAMAGED;
    self->frame_used = self->frame.samples = 0;
    for (int tries = 0; status != MELS_OK && !self->frame.samples && tries < MOST_FAILED_READS; tries++)
        MELS_TRY(note(self, status = self->calls->receive(self->av, &self->frame), MELS_CAUSE_UNDECODED_PACKET));
    return self->frame.samples ? accept_frame(self) : MELS_OK;
}

static mels_status feed_codec(libav *self) {
    if (self->packet_used == self->packet.bytes) {
        MELS_TRY(read_packet(self));
        if (self->packet.data)
            MELS_TRY(mind_time(self));
    }
    if (self->packet.data)
        return send_part(self);
    self->is_draining = true;
    return note(self, self->calls->send(self->av, 0, 0), MELS_CAUSE_UNDECODED_PACKET);
}

static bool has_samples(const libav *self) {
    return self->frame_used < self->frame.samples;
}

/* Goes on until there is something to deliver, or to the end. */
static mels_status advance(libav *self) {
    while (!has_samples(self) && !self->ended && !mels_decoder_is_paused(&self->decoder)) {
        MELS_TRY(receive_frame(self));
        if (has_samples(self))
            break;
        if (!self->is_draining) {
            MELS_TRY(feed_codec(self));
            continue;
        }
        self->ended = true;
        MELS_TRY(check_blocks(self));
        MELS_TRY(mels_check_length(&self->decoder, &self->stated, self->made));
    }
    return MELS_OK;
}

static mels_status read_libav(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    libav *self = (libav *)decoder;
    MELS_TRY(advance(self));
    if (has_samples(self) && !mels_decoder_is_paused(decoder)) {
        *count = mels_min(capacity, self->frame.samples - self->frame_used);
        self->calls->copy(self->av, self->frame_used, *count, samples);
        self->frame_used += *count;
    }
    return MELS_OK;
}

static bool has_even_packets(const libav *self) {
    static const char *const even[] = {"aac", "aac_latm", "ac3", "eac3", "alac", "mp2", "mp3"};
    for (size_t i = 0; i < sizeof even / sizeof *even; i++)
        if (strcmp(self->codec_name, even[i]) == 0)
            return true;
    return false;
}

/* The samples in the latest packet, for the codecs where that shows without decoding it; else 0. */
static int64_t packet_samples(const libav *self) {
    if (self->packet.is_trimmed)
        return 0;
    if (strcmp(self->codec_name, "opus") == 0)
        return mels_max(
            opus_packet_get_nb_samples(self->packet.data, (opus_int32)self->packet.bytes, self->decoder.rate), 0);
    return has_even_packets(self) ? self->made - self->packet_began : 0;
}

/* Decodes and drops whole packets, until the encoder's lead-in is well behind and one has shown its size. */
static mels_status decode_start(libav *self) {
    mels_decoder *decoder = &self->decoder;
    while (!self->ended && !mels_decoder_is_paused(decoder)) {
        decoder->position += self->frame.samples - self->frame_used;
        MELS_TRY(receive_frame(self));
        if (has_samples(self))
            continue;
        if (self->is_draining || decoder->position >= (int64_t)LEAD_IN_S * decoder->rate)
            break;
        self->packet_began = self->made;
        MELS_TRY(feed_codec(self));
    }
    return MELS_OK;
}

/* Where the times are exact it seeks. Elsewhere they are rounded or have gaps, so only counting packets finds a sample.
 */
static mels_status skip_libav(mels_decoder *decoder, int64_t count) {
    libav *self = (libav *)decoder;
    if (count < (int64_t)SHORTEST_SKIP_S * decoder->rate || self->amr)
        return MELS_OK;
    MELS_TRY(decode_start(self));
    if (!self->packet.data || mels_decoder_is_paused(decoder) || !packet_samples(self))
        return MELS_OK;
    const int64_t goal = count - (int64_t)LEAD_IN_S * decoder->rate, usual = packet_samples(self);
    if (self->stated.timing.length && self->anchor_time != MELS_AV_NO_TIME) {
        const double ticks = (double)(goal - self->anchor_made) / decoder->rate / self->packet.tick;
        if (!self->calls->seek(self->av, self->anchor_time + (int64_t)ticks))
            return MELS_OK;
        MELS_TRY(read_packet(self));
        /* No packet is there in a file that was cut. */
        decoder->position = self->made =
            self->packet.data ? self->anchor_made + llround(samples_since_anchor(self)) : self->made;
        return MELS_OK;
    }
    for (;;) {
        MELS_TRY(read_packet(self));
        if (self->packet.data)
            MELS_TRY(mind_time(self));
        self->packet_began = self->made - usual;
        const int64_t samples = self->packet.data ? packet_samples(self) : 0;
        if (!samples || self->made + samples > goal || mels_decoder_is_paused(decoder))
            return MELS_OK;
        decoder->position = self->made += samples;
    }
}

static void release_libav(mels_decoder *decoder) {
    const libav *self = (const libav *)decoder;
    self->calls->close(self->av);
}

static mels_status fail_to_open(libav *self, mels_status status, const char *name) {
    mels_error *error = &self->decoder.report->error;
    if (status == MELS_ERR_MEMORY)
        return MELS_FAIL_MEMORY(error, "FFmpeg's libraries");
    if (status == MELS_ERR_DAMAGED)
        return MELS_FAIL_RUINED(self->decoder.report, MELS_CAUSE_UNREAD_HEADER, name, self->calls->why(self->av));
    mels_error_set(error, MELS_ERR_FORMAT, 0, "ffmpeg has no decoder for this file (%s, %s)", name, self->codec_name);
    return MELS_DECLINED;
}

/* Only a decoded frame shows the rate and the channels for certain. */
static mels_status find_signal(libav *self, const mels_track *track) {
    mels_decoder *decoder = &self->decoder;
    if (self->amr)
        return mels_decoder_set_signal(decoder, self->amr->rate, 1);
    MELS_TRY(advance(self));
    if (decoder->rate)
        return MELS_OK;
    if (!track->rate || !track->channels || self->is_broadcast)
        return MELS_FAIL_RUINED(decoder->report, MELS_CAUSE_NOTHING_DECODES, NULL, NULL);
    return mels_decoder_set_signal(decoder, track->rate, track->channels);
}

mels_status mels_libav_open(mels_opening *opening, const mels_format *format) {
    static const mels_decoder_calls calls = {.read = read_libav, .skip = skip_libav, .release = release_libav};
    const mels_av_calls *module = mels_load_libav();
    if (!module)
        return MELS_DECLINED;
    if (opening->input->spec->silence_ffmpeg)
        module->silence();
    libav *self = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    self->calls = module;
    self->container = *opening;
    self->codec_name = "its container";
    self->is_broadcast = strncmp(format->demuxer, "mpeg", 4) == 0;
    self->needs_block_check = format->structure == MELS_STRUCTURE_MATROSKA;
    self->distrusts_gaps = mels_needs_ffmpeg_log(format);
    self->anchor_time = MELS_AV_NO_TIME;
    snprintf(self->decoder.codec, sizeof self->decoder.codec, "%s, through ffmpeg's libraries", opening->name);

    mels_tracks *tracks = opening->tracks;
    const mels_av_input input = {self, opening->end - opening->start, give_bytes};
    mels_status status = module->open(&input, format->demuxer, tracks, &self->av);
    if (status != MELS_OK)
        return fail_to_open(self, status, opening->name);
    if (!tracks->count) {
        MELS_TRY(check_blocks(self));
        return MELS_FAIL(&opening->report->error, MELS_ERR_FORMAT, "this %s file has no audio stream", opening->name);
    }
    MELS_TRY(mels_tracks_choose(tracks, opening->input->spec, &opening->report->error));
    self->codec_name = tracks->items[tracks->chosen].codec;
    self->amr = mels_amr_named(self->codec_name);
    self->decoder.cannot_skip = !has_even_packets(self) && strcmp(self->codec_name, "opus") != 0;
    if ((status = module->choose(self->av, tracks->chosen)) != MELS_OK)
        return fail_to_open(self, status, opening->name);
    MELS_TRY(find_signal(self, &tracks->items[tracks->chosen]));
    self->stated = mels_state_length(&self->decoder, opening, format);
    return self->ended ? mels_check_length(&self->decoder, &self->stated, 0) : MELS_OK;
}
