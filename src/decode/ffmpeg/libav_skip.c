/* Finding the start of a part. Decoding begins a little before it, with a codec that is always in the same state. */
#include "decode/ffmpeg/libav.h"

#include <math.h>
#include <string.h>

enum {
    SHORTEST_SKIP_S = 8,  /* nearer than this, decoding all is cheap, and exact */
    SHORT_LEAD_IN = 1024, /* samples, for a codec whose frames depend only on an overlap with the one before */
    LONG_LEAD_IN_S = 1,
    GRID_S = 2 /* between origins, since renewing the codec costs about one second of AAC */
};

typedef enum memory { NO_MEMORY, SHORT_MEMORY, LONG_MEMORY } memory;

/* The codecs that can begin midway. */
static const struct {
    const char *name;
    mels_packet_sizes sizes;
    memory memory;
} codecs[] = {{"aac", MELS_SIZES_EVEN, LONG_MEMORY},  {"aac_latm", MELS_SIZES_EVEN, LONG_MEMORY},
              {"ac3", MELS_SIZES_EVEN, SHORT_MEMORY}, {"eac3", MELS_SIZES_EVEN, SHORT_MEMORY},
              {"alac", MELS_SIZES_EVEN, NO_MEMORY},   {"mp2", MELS_SIZES_EVEN, SHORT_MEMORY},
              {"mp3", MELS_SIZES_EVEN, LONG_MEMORY},  {"opus", MELS_SIZES_OF_OPUS, LONG_MEMORY}};

void mels_libav_plan_skips(mels_libav *self) {
    for (size_t i = 0; i < sizeof codecs / sizeof *codecs; i++) {
        if (strcmp(self->codec_name, codecs[i].name) != 0)
            continue;
        const memory kind = self->run.frame.is_aac_lc ? SHORT_MEMORY : codecs[i].memory;
        self->sizes = codecs[i].sizes;
        self->lead_in = kind == LONG_MEMORY    ? (int64_t)LONG_LEAD_IN_S * self->decoder.rate
                        : kind == SHORT_MEMORY ? SHORT_LEAD_IN
                                               : 0;
    }
    self->decoder.cannot_skip = self->sizes == MELS_SIZES_UNKNOWN;
}

/* Decoding begins with the packet that holds this sample. */
static int64_t goal_for(const mels_libav *self, int64_t start) {
    const int64_t rate = self->decoder.rate;
    if (start < SHORTEST_SKIP_S * rate || self->decoder.cannot_skip)
        return 0;
    return self->lead_in ? start - start % (GRID_S * rate) - self->lead_in : start;
}

int64_t mels_libav_origin(const mels_decoder *decoder, int64_t start) {
    const mels_libav *self = (const mels_libav *)decoder;
    return self->lead_in ? goal_for(self, start) : 0;
}

/* Decodes and drops the first packets, and sets the pass's usual size from one that lies wholly behind the encoder's
 * lead-in. It stops short of that at anything that must be delivered. */
static mels_status survey(mels_libav *self, int64_t goal) {
    mels_decoder *decoder = &self->decoder;
    mels_libav_pass *pass = &self->pass;
    const mels_libav_run *run = &self->run;
    int64_t packet_began = 0;
    while (!run->ended && !mels_decoder_is_paused(decoder) && pass->made + SHORT_LEAD_IN <= goal) {
        decoder->position = pass->made;
        MELS_TRY(mels_libav_receive_frame(self));
        if (run->frame.samples)
            continue;
        if (run->is_draining)
            break;
        if (packet_began > 0 && pass->made > packet_began && !pass->latest.packet.trimmed) {
            pass->usual_samples = pass->made - packet_began;
            break;
        }
        packet_began = pass->made;
        MELS_TRY(mels_libav_feed_codec(self));
    }
    return MELS_OK;
}

/* Opus holds a few samples back, which count for the place of the next packet. */
static mels_status drain_codec(mels_libav *self) {
    mels_av_frame frame;
    MELS_TRY(mels_libav_note(self, self->calls->send(self->av, 0, 0), MELS_CAUSE_UNDECODED_PACKET));
    do {
        MELS_TRY(mels_libav_note(self, self->calls->receive(self->av, &frame), MELS_CAUSE_UNDECODED_PACKET));
        self->pass.made += frame.samples;
    } while (frame.samples);
    return MELS_OK;
}

/* Decoding begins with the latest packet. */
static mels_status renew_codec(mels_libav *self, int64_t goal) {
    self->run = (mels_libav_run){.goal = goal};
    self->decoder.position = self->pass.made - self->decoder.silence;
    const mels_status status = self->calls->renew(self->av);
    if (status == MELS_OK || status == MELS_ERR_MEMORY)
        return mels_libav_note(self, status, MELS_CAUSE_NONE);
    return MELS_FAIL_RUINED(self->decoder.report, MELS_CAUSE_FAILED_SEEK, NULL, NULL);
}

static bool seek(const mels_libav *self, int64_t goal) {
    const mels_libav_pass *pass = &self->pass;
    const double ticks = (double)(goal - pass->base_position) / self->decoder.rate / pass->tick;
    return self->calls->seek(self->av, pass->base_time + (int64_t)ticks);
}

static mels_status begin_after_seek(mels_libav *self, int64_t goal) {
    mels_libav_pass *pass = &self->pass;
    const mels_av_packet *packet = &pass->latest.packet;
    MELS_TRY(mels_libav_read_packet(self));
    /* No packet is there in a file that was cut. */
    const double ticks = packet->data ? (double)packet->time - (double)pass->base_time : 0;
    pass->made = pass->base_position + llround(ticks * pass->tick * self->decoder.rate);
    pass->anchor_time = packet->time;
    pass->anchor_made = pass->made;
    return renew_codec(self, goal);
}

/* From the latest packet on, to the one that holds `goal`, or to the first that cannot be counted. */
static mels_status begin_after_counting(mels_libav *self, int64_t goal) {
    mels_decoder *decoder = &self->decoder;
    mels_libav_pass *pass = &self->pass;
    for (const mels_placed_packet *latest = &pass->latest; latest->packet.data;) {
        decoder->position = pass->made = latest->position + pass->filled;
        MELS_TRY(mels_libav_check_packet(self));
        if (pass->made <= goal)
            decoder->silence = 0;
        if (latest->samples < 0 || pass->made + latest->samples > goal)
            break;
        pass->made += latest->samples;
        mels_backlog_forget(&self->backlog);
        MELS_TRY(mels_libav_read_packet(self));
    }
    return renew_codec(self, goal);
}

/* Where the times are exact it seeks. Elsewhere they are rounded or have gaps, so only counting packets finds a sample.
 */
mels_status mels_libav_skip(mels_decoder *decoder, int64_t count) {
    mels_libav *self = (mels_libav *)decoder;
    mels_libav_pass *pass = &self->pass;
    const int64_t goal = goal_for(self, count);
    MELS_TRY(survey(self, goal));
    if (!pass->usual_samples)
        return MELS_OK;
    MELS_TRY(drain_codec(self));
    pass->is_counting = true;
    pass->counted = pass->made;
    MELS_TRY(mels_libav_read_packet(self));
    pass->base_time = pass->latest.packet.time;
    pass->base_position = pass->made;
    pass->tick = pass->latest.packet.tick;
    pass->is_seeking = self->stated.timing.length && pass->base_time != MELS_AV_NO_TIME && seek(self, goal);
    pass->is_counting &= !pass->is_seeking;
    return pass->is_seeking ? begin_after_seek(self, goal) : begin_after_counting(self, goal);
}

static mels_status return_to_start(mels_libav *self) {
    mels_decoder *decoder = &self->decoder;
    mels_tracks tracks;
    const int32_t chosen = self->container.tracks->chosen;
    decoder->position = decoder->silence = 0;
    mels_status status = mels_libav_begin_pass(self, &tracks);
    if (status == MELS_OK)
        status = chosen < tracks.count ? self->calls->choose(self->av, chosen) : MELS_ERR_DAMAGED;
    if (status != MELS_OK && status != MELS_ERR_MEMORY && decoder->input->failure.status == MELS_OK)
        return MELS_FAIL_RUINED(decoder->report, MELS_CAUSE_REWRITTEN, NULL, NULL);
    MELS_TRY(mels_libav_note(self, status, MELS_CAUSE_NONE));
    return self->amr ? MELS_OK : mels_libav_advance(self);
}

mels_status mels_libav_restart(mels_decoder *decoder, int64_t start) {
    mels_libav *self = (mels_libav *)decoder;
    mels_libav_pass *pass = &self->pass;
    const int64_t goal = goal_for(self, start);
    if (pass->has_changed)
        return MELS_DECLINED;
    if (goal == self->run.goal && start >= decoder->position)
        return MELS_OK;
    /* A skip to anything nearer than this might not have finished its survey. */
    const bool is_surveyed = pass->usual_samples && goal >= pass->base_position + SHORT_LEAD_IN && !pass->filled;
    if (is_surveyed && pass->is_seeking && seek(self, goal))
        return begin_after_seek(self, goal);
    if (is_surveyed && pass->is_counting && mels_backlog_return_to(&self->backlog, goal)) {
        pass->anchor_time = MELS_AV_NO_TIME;
        MELS_TRY(mels_libav_read_packet(self));
        return begin_after_counting(self, goal);
    }
    self->keeps_backlog = true;
    MELS_TRY(return_to_start(self));
    return mels_libav_skip(decoder, start);
}
