/* From packets to frames. Damage is told by what the calls return and by the packets' times. */
#include "base/bounds.h"
#include "decode/ffmpeg/libav.h"

#include <math.h>
#include <opus.h>

enum {
    MOST_FAILED_READS = 64, /* in a row, after which the container is given up */
    PACKETS_BETWEEN_POLLS = 64
};

/* Each hole is shown as a box of free space, so that the demuxer goes on behind it. */
static size_t give_bytes(void *user, int64_t offset, void *buffer, size_t bytes) {
    const mels_opening *container = &((const mels_libav *)user)->container;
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

static size_t give_live_bytes(void *user, int64_t offset, void *buffer, size_t bytes) {
    return mels_live_read(user, offset, buffer, bytes);
}

static bool still_has(void *user, int64_t offset) {
    return mels_live_still_has(user, offset);
}

mels_status mels_libav_begin_pass(mels_libav *self, mels_tracks *tracks) {
    mels_backlog_clear(&self->backlog);
    self->calls->close(self->av);
    self->pass = (mels_libav_pass){.anchor_time = MELS_AV_NO_TIME};
    self->run = (mels_libav_run){0};
    const mels_av_input stored = {self, self->container.end - self->container.start, give_bytes, NULL};
    const mels_av_input live = {&self->live, -1, give_live_bytes, still_has};
    return self->calls->open(self->is_live ? &live : &stored, self->format->demuxer, tracks, &self->av);
}

static mels_status fail_memory(mels_libav *self) {
    return MELS_FAIL_MEMORY(&self->decoder.report->error, "FFmpeg's libraries");
}

mels_status mels_libav_note(mels_libav *self, mels_status status, mels_cause cause) {
    mels_decoder *decoder = &self->decoder;
    MELS_TRY(decoder->input->failure.status);
    MELS_TRY(self->live.status);
    if (status == MELS_ERR_MEMORY)
        return fail_memory(self);
    if (status == MELS_OK)
        return MELS_OK;
    if (self->is_broadcast && !self->pass.made) {
        mels_doubt(decoder->report, "its first packets cannot be decoded, as in a broadcast that was joined late");
        return MELS_OK;
    }
    return mels_decoder_damage(decoder, cause, self->calls->why(self->av));
}

/* Each hole counts as damage of its own, unless its cause has just been reported. */
static mels_status fill_gap(mels_libav *self, double samples) {
    mels_decoder *decoder = &self->decoder;
    const int64_t before = decoder->silence;
    if (decoder->report->damage_count == self->pass.damage_count)
        MELS_TRY(mels_decoder_damage(decoder, MELS_CAUSE_LOST_FRAMES, NULL));
    mels_decoder_fill_hole(decoder, (int64_t)fmin(samples, (double)MELS_MAX_POSITION));
    self->pass.made += decoder->silence - before;
    self->pass.filled += decoder->silence - before;
    return MELS_OK;
}

mels_status mels_libav_check_packet(mels_libav *self) {
    mels_decoder *decoder = &self->decoder;
    mels_libav_pass *pass = &self->pass;
    const mels_av_packet *packet = &pass->latest.packet;
    const bool is_timed = packet->time != MELS_AV_NO_TIME && pass->frame_samples && !pass->has_changed;
    const bool is_anchored = is_timed && pass->anchor_time != MELS_AV_NO_TIME;
    const double since_anchor = ((double)packet->time - (double)pass->anchor_time) * packet->tick * decoder->rate;
    const double gap = is_anchored ? since_anchor - (double)(pass->made - pass->anchor_made) : 0;
    const double frames = is_anchored ? round(gap / (double)pass->frame_samples) : 0;
    const bool has_gap = frames >= 1 && gap > 2 * packet->tick * decoder->rate;
    MELS_TRY(mels_inner_check_packet(&self->inner, packet->offset, has_gap, mels_decoder_seconds(decoder)));
    /* In these containers, a gap is the only sign of a hole. */
    if (has_gap && mels_needs_ffmpeg_log(self->format) && frames > 1)
        mels_doubt(decoder->report, "its times jump by %.3f s at %.3f s, so audio may be missing there",
                   gap / decoder->rate, mels_decoder_seconds(decoder));
    if (has_gap && decoder->report->damage_count)
        MELS_TRY(fill_gap(self, frames * (double)pass->frame_samples));
    pass->damage_count = decoder->report->damage_count;
    /* A packet that comes early may only be out of step, and must not make the next one look late. */
    if (is_timed && (has_gap || !is_anchored || gap > 0 || gap < -decoder->rate)) {
        pass->anchor_time = packet->time;
        pass->anchor_made = pass->made;
    }
    return MELS_OK;
}

/* The samples that a packet gives, or -1 if only decoding it would tell. */
static int64_t count_samples(const mels_libav *self, const mels_av_packet *packet) {
    const int64_t coded = self->sizes == MELS_SIZES_OF_OPUS
                              ? opus_packet_get_nb_samples(packet->data, (opus_int32)packet->bytes, self->decoder.rate)
                              : self->pass.usual_samples;
    if (coded <= 0 || packet->reconfigures || packet->trimmed > coded)
        return -1;
    return packet->is_dropped ? 0 : coded - packet->trimmed;
}

/* Places come from the packets alone, never from decoding, so that they are the same wherever decoding began. */
static mels_status place_packet(mels_libav *self) {
    mels_libav_pass *pass = &self->pass;
    pass->latest.position = pass->counted;
    pass->latest.samples = count_samples(self, &pass->latest.packet);
    pass->is_counting = pass->latest.samples >= 0;
    pass->counted += mels_max(pass->latest.samples, 0);
    if (!self->keeps_backlog || mels_backlog_add(&self->backlog, self->av, &pass->latest))
        return MELS_OK;
    return fail_memory(self);
}

mels_status mels_libav_read_packet(mels_libav *self) {
    mels_decoder *decoder = &self->decoder;
    mels_libav_pass *pass = &self->pass;
    mels_av_packet *packet = &pass->latest.packet;
    self->run.packet_used = 0;
    /* One read of the input can hold thousands of packets of silence. */
    if (++pass->packets % PACKETS_BETWEEN_POLLS == 0 && mels_input_cancelled(decoder->input))
        return MELS_ERR_CANCELLED;
    if (self->backlog.next)
        return mels_backlog_replay(&self->backlog, self->av, &pass->latest) ? MELS_OK : fail_memory(self);
    mels_status status = MELS_ERR_DAMAGED;
    for (int tries = 0; status != MELS_OK && tries < MOST_FAILED_READS; tries++)
        MELS_TRY(mels_libav_note(self, status = self->calls->read(self->av, packet), MELS_CAUSE_UNREAD_PACKET));
    /* Audio of no stated size ends wherever the input does, which leaves the last packet short. */
    if (packet->is_corrupt && !self->container.is_unsized && !(self->is_broadcast && !pass->made))
        MELS_TRY(mels_decoder_damage(decoder, MELS_CAUSE_SHORT_PACKET, NULL));
    pass->is_seeking &= !packet->reconfigures; /* so that a restart begins with the first set-up */
    return pass->is_counting && packet->data ? place_packet(self) : MELS_OK;
}

/* Sends the codec the rest of the packet, or of AMR one frame, since FFmpeg refuses those of a pause. */
static mels_status send_part(mels_libav *self) {
    const mels_av_packet *packet = &self->pass.latest.packet;
    const int64_t offset = self->run.packet_used, rest = packet->bytes - offset;
    const uint8_t first = packet->data[offset];
    const int64_t frame_bytes = self->amr ? mels_amr_frame_bytes(self->amr, first) : 0;
    const int64_t bytes = frame_bytes ? mels_min(frame_bytes, rest) : rest;
    self->run.packet_used += bytes;
    if (!self->amr || !mels_amr_is_pause(self->amr, first))
        return mels_libav_note(self, self->calls->send(self->av, offset, bytes), MELS_CAUSE_UNDECODED_PACKET);
    self->decoder.silence += self->amr->frame_samples;
    self->pass.made += self->amr->frame_samples;
    return MELS_OK;
}

static mels_status accept_frame(mels_libav *self) {
    mels_decoder *decoder = &self->decoder;
    const mels_av_frame *frame = &self->run.frame;
    self->pass.made += self->pass.frame_samples = frame->samples;
    if (frame->rate == decoder->rate && frame->channels == decoder->channels)
        return MELS_OK;
    self->pass.has_changed = decoder->rate != 0;
    if (self->pass.has_changed)
        return mels_decoder_change(decoder, frame->rate, frame->channels, MELS_F32);
    MELS_TRY(mels_decoder_set_signal(decoder, frame->rate, frame->channels));
    uint8_t order[MELS_MOST_SPEAKERS];
    const int64_t named = self->calls->speakers(self->av, order, MELS_MOST_SPEAKERS);
    decoder->speakers = mels_speakers_in_order(order, named, frame->channels);
    return MELS_OK;
}

mels_status mels_libav_receive_frame(mels_libav *self) {
    mels_av_frame *frame = &self->run.frame;
    mels_status status = MELS_ERR_DAMAGED;
    self->run.frame_used = frame->samples = 0;
    for (int tries = 0; status != MELS_OK && !frame->samples && tries < MOST_FAILED_READS; tries++)
        MELS_TRY(mels_libav_note(self, status = self->calls->receive(self->av, frame), MELS_CAUSE_UNDECODED_PACKET));
    return frame->samples ? accept_frame(self) : MELS_OK;
}

mels_status mels_libav_feed_codec(mels_libav *self) {
    const mels_av_packet *packet = &self->pass.latest.packet;
    if (self->run.packet_used == packet->bytes) {
        MELS_TRY(mels_libav_read_packet(self));
        if (packet->data)
            MELS_TRY(mels_libav_check_packet(self));
    }
    if (packet->data)
        return send_part(self);
    self->run.is_draining = true;
    return mels_libav_note(self, self->calls->send(self->av, 0, 0), MELS_CAUSE_UNDECODED_PACKET);
}

mels_status mels_libav_advance(mels_libav *self) {
    mels_libav_run *run = &self->run;
    while (run->frame_used == run->frame.samples && !run->ended && !mels_decoder_is_paused(&self->decoder)) {
        MELS_TRY(mels_libav_receive_frame(self));
        if (run->frame.samples)
            break;
        if (!run->is_draining) {
            MELS_TRY(mels_libav_feed_codec(self));
            continue;
        }
        run->ended = true;
        if (self->is_live)
            MELS_TRY(mels_live_check_rest(&self->live));
        MELS_TRY(mels_inner_check_rest(&self->inner, mels_decoder_seconds(&self->decoder)));
        MELS_TRY(mels_check_length(&self->decoder, &self->stated, self->pass.made));
    }
    return MELS_OK;
}
