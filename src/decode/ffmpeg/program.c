/* The ffmpeg program, for when its libraries are missing or unfit. It reads a seekable descriptor and writes a float
 * WAV of all the channels to a pipe, which our own PCM reader takes in. */
#include "base/bounds.h"
#include "decode/codecs/amr.h"
#include "decode/containers/inner.h"
#include "decode/ffmpeg/ffmpeg.h"
#include "decode/ffmpeg/log.h"
#include "decode/pcm/layout.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/descriptor.h"
#include "os/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_STALL_MS = 30000,
    WAIT_MS = 20,         /* between two questions to the caller's `cancelled` */
    SHORTEST_SEEK_S = 60, /* starting again costs as much as decoding this */
    /* Between the places where decoding of lossy audio may begin. A start of the program costs about half as much as
     * this many samples of AAC, so parts that tile a file cost about 1.5 times the whole of it. */
    GRID_SAMPLES = 1 << 22
};

typedef struct ffmpeg {
    mels_decoder decoder;
    const mels_format *format;
    int file; /* its input */
    bool is_unsized;
    bool follows_changes;
    bool ended;
    bool fills_pauses; /* of AMR, whose frames ffmpeg refuses */
    bool is_lossless;
    char start[32];  /* the time to seek to, or "" */
    int64_t dropped; /* samples from there on that it leaves out */
    int64_t origin;  /* of this run */
    mels_stated_length stated;
    mels_inner_check inner;
    mels_child child;
    mels_ffmpeg_log log;
    int64_t stall_ms;
    bool stalled;
    mels_source_spec wav_spec;
    mels_input wav_input;
    mels_report wav_report;
    mels_decoder *wav;
} ffmpeg;

/* Time that the host spends stopped, as by Ctrl-Z, is not held against ffmpeg: a long step counts as a short one. */
typedef struct countdown {
    int64_t left_ms;
    int64_t since;
} countdown;

static bool may_wait(ffmpeg *self, countdown *waiting) {
    const int64_t now = mels_clock_ms();
    waiting->left_ms -= mels_min(now - waiting->since, (int64_t)10 * WAIT_MS);
    waiting->since = now;
    self->stalled |= waiting->left_ms < 0;
    return !self->stalled && !mels_input_cancelled(self->decoder.input);
}

/* Waits a moment for `output` (or -1) to be readable. What ffmpeg logged before it wrote is always taken in first. */
static bool poll_pipes(ffmpeg *self, int output, int timeout_ms) {
    const int ready = mels_fd_wait(output, self->child.log, timeout_ms);
    if (ready <= 0 || ready == MELS_FD_FIRST_READY)
        return ready > 0;
    char text[1024];
    const int64_t bytes = mels_fd_read(self->child.log, text, sizeof text);
    if (bytes > 0) {
        mels_ffmpeg_log_take(&self->log, text, (size_t)bytes);
    } else if (bytes == 0 || errno != EINTR) {
        mels_ffmpeg_log_take(&self->log, "\n", 1);
        mels_fd_close(&self->child.log);
    }
    return false;
}

static int64_t read_output(void *user, void *buffer, size_t bytes) {
    ffmpeg *self = user;
    for (countdown waiting = {self->stall_ms, mels_clock_ms()}; may_wait(self, &waiting);)
        if (poll_pipes(self, self->child.output, WAIT_MS))
            return mels_fd_read(self->child.output, buffer, bytes);
    return 0;
}

/* Once the output has ended: takes in the rest of the log and reaps the program. */
static mels_status wait_for_exit(ffmpeg *self) {
    mels_child *child = &self->child;
    mels_error *error = &self->decoder.report->error;
    if (self->wav_input.failure.status != MELS_OK) {
        *error = self->wav_input.failure;
        mels_error_prefix(error, "ffmpeg's output");
        mels_error_blame(error, MELS_FAULT_MACHINE);
        return error->status;
    }
    for (countdown waiting = {self->stall_ms, mels_clock_ms()};
         (child->log >= 0 || !mels_child_has_ended(child)) && may_wait(self, &waiting);)
        poll_pipes(self, -1, child->log >= 0 ? WAIT_MS : 1);
    mels_child_stop(child);
    if (self->stalled)
        return MELS_FAIL(error, MELS_ERR_IO, "ffmpeg stalled: it gave nothing for %g s, and was stopped",
                         (double)self->stall_ms / 1000);
    if (child->signal)
        return MELS_FAIL(error, MELS_ERR_IO, "ffmpeg was ended by signal %d", child->signal);
    return MELS_OK;
}

/* For a run that went wrong with no complaint about the input. */
static mels_status fail_run(const ffmpeg *self, const char *how) {
    char status[32] = "";
    if (self->child.exit_status >= 0)
        snprintf(status, sizeof status, " (exit status %d)", self->child.exit_status);
    return MELS_FAIL_MACHINE(&self->decoder.report->error, 0, "ffmpeg %s%s%s%s", how, status,
                             self->log.stray[0] ? ": " : "", self->log.stray);
}

/* The log runs ahead of the audio, so it does not show the time of the damage. */
static mels_status check_log(ffmpeg *self) {
    if (!self->log.signal_changed && !self->log.complaint[0])
        return MELS_OK;
    const mels_cause cause = self->log.signal_changed ? MELS_CAUSE_NEW_SIGNAL : MELS_CAUSE_FFMPEG_COMPLAINS;
    const mels_damage damage = mels_damage_of(cause, MELS_UNTIMED, NULL, self->log.complaint);
    return mels_report_damage(self->decoder.report, &damage);
}

static void stop_program(ffmpeg *self) {
    mels_child_stop(&self->child);
    mels_decoder_destroy(self->wav);
    self->wav = NULL;
    mels_input_close(&self->wav_input);
}

static void release_ffmpeg(mels_decoder *decoder) {
    ffmpeg *self = (ffmpeg *)decoder;
    stop_program(self);
    mels_fd_close(&self->file);
}

/* Appends a list that NULL ends. */
static void append(const char ***next, const char *const *words) {
    while ((**next = *words++))
        ++*next;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static mels_status start_program(ffmpeg *self, const char *name) {
    static const char input_url[] = MELS_CHILD_PROTOCOL ":" MELS_CHILD_INPUT;
    const mels_source_spec *spec = self->decoder.input->spec;
    const char *demuxer = self->format->demuxer, *arguments[64], **next = arguments;
    char track[32], trim[48];
    snprintf(track, sizeof track, "0:a:%d", spec->track);
    snprintf(trim, sizeof trim, "atrim=start_sample=%" PRId64, self->dropped);
    append(&next, WORDS("ffmpeg", "-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info", "-progress",
                        "pipe:2", "-filter_threads", "1", "-threads", "1", "-err_detect", "crccheck"));
    if (!self->follows_changes)
        append(&next, WORDS("-reinit_filter", "0"));
    if (self->start[0])
        append(&next, WORDS("-seek_timestamp", "1", "-ss", self->start));
    append(&next, WORDS("-protocol_whitelist", MELS_CHILD_PROTOCOL, "-format_whitelist", demuxer, "-f", demuxer, "-i",
                        input_url));
    append(&next, spec->has_track ? WORDS("-map", track) : WORDS("-vn", "-sn", "-dn"));
    if (self->fills_pauses)
        append(&next, WORDS("-max_error_rate", "1", "-af", "aresample=async=1:min_hard_comp=0.001:first_pts=0"));
    else if (self->follows_changes) /* makes the weights add up to 1, or mono and stereo would differ by 3 dB */
        append(&next, WORDS("-af", "aresample=rematrix_maxval=0.5:rematrix_volume=2"));
    else if (self->dropped)
        append(&next, WORDS("-af", trim));
    append(&next, WORDS("-map_metadata", "-1", "-c:a", "pcm_f32le", "-flush_packets", "0", "-f", "wav", "pipe:1"));

    const mels_structure structure = self->format->structure;
    self->log = (mels_ffmpeg_log){.short_packets_are_fine = self->is_unsized,
                                  .opening_errors_are_fine = structure == MELS_STRUCTURE_MP4,
                                  .decoding_errors_are_fine = self->fills_pauses};
    self->child = MELS_NO_CHILD;
    /* These would put colours into the log, and write a copy of it. */
    const int code = mels_child_start(&self->child, arguments, WORDS("AV_LOG_", "FFREPORT="), self->file);
    mels_error *error = &self->decoder.report->error;
    if (code == ENOENT)
        return MELS_DECLINED;
    if (code == ENOMEM)
        return MELS_FAIL_MEMORY(error, "starting ffmpeg");
    return code ? MELS_FAIL_MACHINE(error, code, "cannot start ffmpeg, which decodes this format (%s)", name) : MELS_OK;
}

static mels_status explain_no_output(ffmpeg *self, const char *name) {
    mels_error *error = &self->decoder.report->error;
    mels_ffmpeg_log *log = &self->log;
    MELS_TRY(wait_for_exit(self));
    if (log->tracks.count)
        MELS_TRY(mels_tracks_choose(&log->tracks, self->decoder.input->spec, error));
    if (log->no_audio)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "this %s file has no audio stream", name);
    if (log->no_decoder)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "ffmpeg has no decoder for this file (%s): %s", name,
                         log->first_error);
    if (log->first_error[0])
        return MELS_FAIL_RUINED(self->decoder.report, MELS_CAUSE_FFMPEG_REFUSES, name, log->first_error);
    return fail_run(self, "failed, and gave no audio");
}

static mels_status open_output(ffmpeg *self, const char *name) {
    self->wav_spec = (mels_source_spec){.from = MELS_FROM_CALLBACKS, .read = read_output, .user = self};
    if (mels_input_open(&self->wav_input, &self->wav_spec) != MELS_OK)
        return MELS_FAIL_MEMORY(&self->decoder.report->error, "ffmpeg's output");
    mels_input_commit(&self->wav_input);
    self->wav_report.error = MELS_INIT(mels_error);
    mels_opening wav = {.input = &self->wav_input, .report = &self->wav_report, .name = "WAV"};
    mels_layout layout = {0};
    if (mels_wav_parse(&wav, &layout) != MELS_OK || layout.encoding != MELS_ENCODING_F32)
        return explain_no_output(self, name);
    layout.is_raw = true;
    layout.bytes = MELS_UNSIZED;
    const mels_status status = mels_pcm_open(&wav, &layout);
    self->wav = wav.decoder;
    if (status != MELS_OK)
        self->decoder.report->error = self->wav_report.error;
    return status;
}

static mels_status run_program(ffmpeg *self, const char *name) {
    stop_program(self);
    MELS_TRY(start_program(self, name));
    return open_output(self, name);
}

static mels_status run_again(ffmpeg *self) {
    const mels_decoder *decoder = &self->decoder;
    const mels_status status = run_program(self, self->format->name);
    if (status == MELS_DECLINED)
        return fail_run(self, "cannot be started a second time");
    MELS_TRY(status);
    if (self->wav->rate != decoder->rate || self->wav->channels != decoder->channels)
        return MELS_FAIL_RUINED(decoder->report, MELS_CAUSE_NEW_SIGNAL, NULL, NULL);
    return MELS_OK;
}

/* ffmpeg either fails at a change of signal or converts it without a word. So it fails first, and is then run again. */
static mels_status follow_change(ffmpeg *self, void *scratch, int64_t capacity) {
    int64_t delivered = self->dropped + self->wav->position;
    self->dropped = 0;
    self->follows_changes = true;
    self->decoder.limit = MELS_MAX_POSITION;
    MELS_TRY(run_again(self));
    for (int64_t count = 1; delivered && count; delivered -= count)
        if (mels_decoder_read(self->wav, scratch, mels_min(capacity, delivered), &count) != MELS_OK)
            break; /* the next read fails too, and says why */
    return MELS_OK;
}

static mels_status check_exit(ffmpeg *self, mels_status output_status) {
    MELS_TRY(wait_for_exit(self));
    const bool succeeded = self->child.exit_status >= 0 ? self->child.exit_status == 0 : self->log.finished;
    if (!self->log.complaint[0] && !(succeeded && output_status == MELS_OK))
        return fail_run(self, "failed before the end of the audio");
    return check_log(self);
}

static mels_status read_ffmpeg(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    ffmpeg *self = (ffmpeg *)decoder;
    if (self->child.parent != mels_os_process())
        return MELS_FAIL(&decoder->report->error, MELS_ERR_STATE,
                         "ffmpeg is decoding it for the process that opened it: open it again after fork");
    while (!self->ended) {
        const mels_status status = mels_decoder_read(self->wav, samples, capacity, count);
        if (*count)
            return check_log(self);
        MELS_TRY(check_exit(self, status));
        self->ended = !self->log.signal_changed || self->follows_changes;
        if (!self->ended)
            MELS_TRY(follow_change(self, samples, capacity));
    }
    /* Nothing tells how far into its input the program has come, so this waits for the end. */
    MELS_TRY(mels_inner_check_rest(&self->inner, MELS_UNTIMED));
    if (self->fills_pauses && !decoder->report->damage_count)
        decoder->silence = mels_max(decoder->length - decoder->position, 0);
    return mels_check_length(decoder, &self->stated, decoder->position + decoder->silence);
}

/* The second at which a lossy part begins to be decoded: one before a line of the grid, for the codec to settle. */
static int64_t origin_ffmpeg(const mels_decoder *decoder, int64_t start) {
    if (decoder->cannot_skip || ((const ffmpeg *)decoder)->is_lossless)
        return 0;
    const int64_t step = GRID_SAMPLES / decoder->rate;
    return mels_max(start / decoder->rate / step * step - 1, 0);
}

/* Starts it again at `seconds`, and has it drop what comes before `start`, which costs less than piping that. */
static mels_status start_at(ffmpeg *self, int64_t seconds, int64_t start) {
    const mels_mp4_timing *timing = &self->stated.timing;
    const int64_t second = timing->ticks_per_second, first = seconds * self->decoder.rate;
    self->start[0] = '\0';
    if (seconds)
        snprintf(self->start, sizeof self->start, "%" PRId64 "us",
                 1000000 * seconds + (1000000 * timing->first + second / 2) / second);
    self->origin = origin_ffmpeg(&self->decoder, start);
    self->dropped = start - first;
    self->ended = false;
    const mels_report before = *self->decoder.report;
    mels_status status = run_again(self);
    /* A change of signal among the dropped samples ends it before it has given any. */
    if (status == MELS_ERR_DAMAGED && self->dropped) {
        *self->decoder.report = before;
        self->dropped = 0;
        status = run_again(self);
    }
    self->decoder.position = first + self->dropped;
    return status;
}

/* It seeks only where the times are exact enough to find a sample. It goes on where that gives the same for less. */
static mels_status restart_ffmpeg(mels_decoder *decoder, int64_t start) {
    ffmpeg *self = (ffmpeg *)decoder;
    const int64_t origin = origin_ffmpeg(decoder, start), ahead = start - decoder->position;
    if (self->follows_changes || (decoder->cannot_skip && ahead < 0))
        return MELS_DECLINED;
    const bool is_far = self->is_lossless && ahead > (int64_t)SHORTEST_SEEK_S * decoder->rate;
    if (decoder->cannot_skip || (origin == self->origin && ahead >= 0 && !is_far))
        return MELS_OK;
    return start_at(self, self->is_lossless ? mels_max(start / decoder->rate - 1, 0) : origin, start);
}

static bool is_lossless(const char *codec) {
    return strcmp(codec, "alac") == 0 || strcmp(codec, "flac") == 0;
}

mels_status mels_program_open(mels_opening *opening, const mels_format *format) {
    static const mels_decoder_calls calls = {.read = read_ffmpeg,
                                             .skip = restart_ffmpeg,
                                             .release = release_ffmpeg,
                                             .origin = origin_ffmpeg,
                                             .restart = restart_ffmpeg};
    const mels_source_spec *spec = opening->input->spec;
    ffmpeg *self = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    mels_decoder *decoder = &self->decoder;
    self->child = MELS_NO_CHILD;
    self->format = format;
    self->is_unsized = opening->is_unsized;
    self->fills_pauses = format->structure == MELS_STRUCTURE_AMR;
    self->stall_ms = spec->ffmpeg_stall_ms ? spec->ffmpeg_stall_ms : DEFAULT_STALL_MS;
    snprintf(decoder->codec, sizeof decoder->codec, "%s, through ffmpeg", opening->name);
    if ((self->file = mels_input_as_file(opening->input, opening->start, opening->end)) < 0)
        return opening->input->failure.status;
    mels_status status = run_program(self, opening->name);
    /* Only its log tells that an MP4 holds AMR. */
    const mels_tracks *tracks = &self->log.tracks;
    if (!self->fills_pauses && tracks->count && mels_amr_named(tracks->items[tracks->chosen].codec)) {
        self->fills_pauses = true;
        status = run_program(self, opening->name);
    }
    MELS_TRY(status);
    *opening->tracks = *tracks;
    mels_inner_check_start(&self->inner, opening, format->structure);
    if (format->structure == MELS_STRUCTURE_MP4)
        MELS_TRY(mels_mp4_check_index(opening));
    MELS_TRY(mels_decoder_set_signal(decoder, self->wav->rate, self->wav->channels));
    const mels_track *track = &tracks->items[tracks->chosen];
    const bool is_listed = (int64_t)strlen(track->speakers.places) == decoder->channels;
    decoder->speakers = is_listed ? track->speakers : self->wav->speakers;
    self->is_lossless = is_lossless(track->codec);
    self->stated = mels_state_length(decoder, opening, format);
    decoder->cannot_skip = !self->stated.timing.length || self->fills_pauses || decoder->report->damage_count;
    return MELS_OK;
}
