#include "decode/ffmpeg/libav.h"

#include "base/bounds.h"
#include "decode/ffmpeg/loader.h"

#include <stdio.h>
#include <string.h>

static mels_status read_libav(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    mels_libav *self = (mels_libav *)decoder;
    mels_libav_run *run = &self->run;
    MELS_TRY(mels_libav_advance(self));
    if (run->frame_used < run->frame.samples && !mels_decoder_is_paused(decoder)) {
        *count = mels_min(capacity, run->frame.samples - run->frame_used);
        self->calls->copy(self->av, run->frame_used, *count, samples);
        run->frame_used += *count;
    }
    return MELS_OK;
}

static void release_libav(mels_decoder *decoder) {
    mels_libav *self = (mels_libav *)decoder;
    mels_backlog_clear(&self->backlog);
    self->calls->close(self->av);
}

static mels_status fail_to_open(mels_libav *self, mels_status status, const char *name) {
    mels_error *error = &self->decoder.report->error;
    if (status == MELS_ERR_MEMORY)
        return MELS_FAIL_MEMORY(error, "FFmpeg's libraries");
    if (status == MELS_ERR_DAMAGED)
        return MELS_FAIL_RUINED(self->decoder.report, MELS_CAUSE_UNREAD_HEADER, name, self->calls->why(self->av));
    mels_error_set(error, MELS_ERR_FORMAT, 0, "ffmpeg has no decoder for this file (%s, %s)", name, self->codec_name);
    return MELS_DECLINED;
}

/* Only a decoded frame shows the rate and the channels for certain. */
static mels_status find_signal(mels_libav *self, const mels_track *track) {
    mels_decoder *decoder = &self->decoder;
    if (self->amr)
        return mels_decoder_set_signal(decoder, self->amr->rate, 1);
    MELS_TRY(mels_libav_advance(self));
    if (decoder->rate)
        return MELS_OK;
    if (!track->rate || !track->channels || self->is_broadcast)
        return MELS_FAIL_RUINED(decoder->report, MELS_CAUSE_NOTHING_DECODES, NULL, NULL);
    return mels_decoder_set_signal(decoder, track->rate, track->channels);
}

static mels_status create(mels_opening *opening, const mels_format *format, mels_libav **created) {
    static const mels_decoder_calls calls = {.read = read_libav,
                                             .skip = mels_libav_skip,
                                             .release = release_libav,
                                             .origin = mels_libav_origin,
                                             .restart = mels_libav_restart};
    const mels_av_calls *module = mels_load_libav();
    if (!module)
        return MELS_DECLINED;
    if (opening->input->spec->silence_ffmpeg)
        module->silence();
    mels_libav *self = *created = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    self->calls = self->backlog.calls = module;
    self->format = format;
    self->container = *opening;
    self->codec_name = "its container";
    self->is_broadcast = strncmp(format->demuxer, "mpeg", 4) == 0;
    snprintf(self->decoder.codec, sizeof self->decoder.codec, "%s, through ffmpeg's libraries", opening->name);
    return MELS_OK;
}

static mels_status fail_without_audio(const mels_opening *opening) {
    return MELS_FAIL(&opening->report->error, MELS_ERR_FORMAT, "this %s file has no audio stream", opening->name);
}

/* The status is the module's, with no message. */
static mels_status open_codec(mels_libav *self, const mels_tracks *tracks) {
    self->codec_name = tracks->items[tracks->chosen].codec;
    self->amr = mels_amr_named(self->codec_name);
    return self->calls->choose(self->av, tracks->chosen);
}

static mels_status begin_decoding(mels_libav *self, const mels_opening *opening) {
    MELS_TRY(find_signal(self, &opening->tracks->items[opening->tracks->chosen]));
    mels_libav_plan_skips(self);
    self->stated = mels_state_length(&self->decoder, opening, self->format);
    return self->run.ended ? mels_check_length(&self->decoder, &self->stated, 0) : MELS_OK;
}

mels_status mels_libav_open(mels_opening *opening, const mels_format *format) {
    mels_libav *self;
    MELS_TRY(create(opening, format, &self));
    mels_tracks *tracks = opening->tracks;
    mels_status status = mels_libav_begin_pass(self, tracks);
    if (status != MELS_OK)
        return fail_to_open(self, status, opening->name);
    if (!tracks->count) {
        mels_inner_check_start(&self->inner, opening, format->structure);
        MELS_TRY(mels_inner_check_rest(&self->inner, MELS_UNTIMED));
        return fail_without_audio(opening);
    }
    MELS_TRY(mels_tracks_choose(tracks, opening->input->spec, &opening->report->error));
    mels_inner_check_start(&self->inner, opening, format->structure);
    if (format->structure == MELS_STRUCTURE_MP4)
        MELS_TRY(mels_mp4_check_index(opening));
    if ((status = open_codec(self, tracks)) != MELS_OK)
        return fail_to_open(self, status, opening->name);
    return begin_decoding(self, opening);
}

/* A header that is damaged, or that lies partly behind the audio, takes all of the file to judge. */
static mels_status open_live_codec(mels_libav *self, const mels_opening *opening) {
    mels_tracks *tracks = opening->tracks;
    mels_status status = mels_libav_begin_pass(self, tracks);
    if (status == MELS_OK && mels_live_has_sound_header(&self->live)) {
        if (!tracks->count)
            return fail_without_audio(opening);
        MELS_TRY(mels_tracks_choose(tracks, opening->input->spec, &opening->report->error));
        if ((status = open_codec(self, tracks)) == MELS_OK)
            return MELS_OK;
    }
    return status == MELS_ERR_MEMORY ? fail_to_open(self, status, opening->name) : MELS_DECLINED;
}

mels_status mels_libav_open_live(mels_opening *opening, const mels_format *format) {
    const mels_report before = *opening->report;
    mels_libav *self;
    MELS_TRY(create(opening, format, &self));
    self->is_live = true;
    mels_live_start(&self->live, opening, format->structure);
    const mels_status status = open_live_codec(self, opening);
    if (status == MELS_DECLINED) {
        *opening->report = before;
        opening->tracks->count = 0;
    }
    MELS_TRY(status);
    mels_live_commit(&self->live);
    return begin_decoding(self, opening);
}
