/* The ffmpeg program, for what no library here decodes. It reads a seekable descriptor and writes a float WAV of all
 * the channels to a pipe, which our own PCM reader takes in. */
#include "base/bounds.h"
#include "decode/ffmpeg/log.h"
#include "decode/pcm/layout.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/descriptor.h"
#include "os/system.h"

#include <errno.h>
#include <stdio.h>

enum { DEFAULT_STALL_MS = 30000 };

typedef struct ffmpeg {
    mels_decoder decoder;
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
    waiting->left_ms -= mels_min(now - waiting->since, (int64_t)4 * MELS_POLL_MS);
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
        if (poll_pipes(self, self->child.output, MELS_POLL_MS))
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
        poll_pipes(self, -1, child->log >= 0 ? MELS_POLL_MS : 1);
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

static mels_status check_log(ffmpeg *self) {
    if (self->log.signal_changed)
        return mels_damage(self->decoder.report, "the sample rate or the channel count changes midway");
    if (self->log.complaint[0])
        return mels_damage(self->decoder.report, "damaged or truncated: ffmpeg reports: %s", self->log.complaint);
    return MELS_OK;
}

static mels_status read_ffmpeg(mels_decoder *decoder, void *samples, int64_t capacity, int64_t *count) {
    ffmpeg *self = (ffmpeg *)decoder;
    if (self->child.parent != mels_os_process())
        return MELS_FAIL(&decoder->report->error, MELS_ERR_STATE,
                         "ffmpeg is decoding it for the process that opened it: open it again after fork");
    const bool output_is_intact = mels_decoder_read(self->wav, samples, capacity, count) == MELS_OK;
    if (*count)
        return check_log(self);
    MELS_TRY(wait_for_exit(self));
    const bool succeeded = self->child.exit_status >= 0 ? self->child.exit_status == 0 : self->log.finished;
    if (!self->log.complaint[0] && !(succeeded && output_is_intact))
        return fail_run(self, "failed before the end of the audio");
    MELS_TRY(check_log(self));
    return decoder->position < decoder->length ? mels_decoder_ended_early(decoder, decoder->position, decoder->length)
                                               : MELS_OK;
}

static void release_ffmpeg(mels_decoder *decoder) {
    ffmpeg *self = (ffmpeg *)decoder;
    mels_child_stop(&self->child);
    mels_decoder_destroy(self->wav);
    mels_input_close(&self->wav_input);
}

static mels_status start_program(ffmpeg *self, const mels_opening *opening, const char *demuxer) {
    static const char input_url[] = "file:" MELS_CHILD_INPUT;
    /* clang-format off */
    const char *const arguments[] = {
        "ffmpeg", "-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+warning", "-progress", "pipe:2",
        "-filter_threads", "1", "-threads", "1", "-err_detect", "crccheck",
        "-reinit_filter", "0", /* fail when the rate or the channels change, rather than convert */
        "-protocol_whitelist", "file", "-format_whitelist", demuxer, "-f", demuxer, "-i", input_url,
        "-map", "0:a:0", "-map_metadata", "-1", "-c:a", "pcm_f32le", "-flush_packets", "0", "-f", "wav", "pipe:1", NULL};
    /* clang-format on */
    mels_error *error = &opening->report->error;
    int file = mels_input_as_file(opening->input, opening->start);
    if (file < 0)
        return opening->input->failure.status;
    const int code = mels_child_start(&self->child, arguments, file);
    mels_fd_close(&file);
    if (code == ENOENT) {
        mels_error_set(error, MELS_ERR_FORMAT, 0,
                       "this format (%s) is decoded by the ffmpeg program, which is not on PATH: install ffmpeg "
                       "(sudo apt-get install ffmpeg)",
                       opening->name);
        mels_error_blame(error, MELS_FAULT_MACHINE);
        return MELS_ERR_FORMAT;
    }
    if (code == ENOMEM)
        return MELS_FAIL_MEMORY(error, "starting ffmpeg");
    return code ? MELS_FAIL_MACHINE(error, code, "cannot start ffmpeg, which decodes this format (%s)", opening->name)
                : MELS_OK;
}

static mels_status explain_no_output(ffmpeg *self, const char *name) {
    mels_error *error = &self->decoder.report->error;
    const mels_ffmpeg_log *log = &self->log;
    MELS_TRY(wait_for_exit(self));
    if (log->no_audio)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "this %s file has no audio stream", name);
    if (log->no_decoder)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "ffmpeg has no decoder for this file (%s): %s", name, log->complaint);
    if (log->complaint[0])
        return MELS_FAIL(error, MELS_ERR_DAMAGED, "damaged or truncated %s file: ffmpeg reports: %s", name,
                         log->complaint);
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
    MELS_TRY(status);
    return mels_decoder_set_signal(&self->decoder, layout.rate, layout.channels);
}

mels_status mels_ffmpeg_open(mels_opening *opening, const char *demuxer) {
    static const mels_decoder_calls calls = {.read = read_ffmpeg, .release = release_ffmpeg};
    const mels_source_spec *spec = opening->input->spec;
    if (spec->no_ffmpeg)
        return MELS_FAIL(&opening->report->error, MELS_ERR_FORMAT,
                         "this format (%s) is decoded by the ffmpeg program, which is switched off: install ffmpeg and "
                         "allow it, or convert the file",
                         opening->name);
    ffmpeg *self = mels_decoder_create(opening, sizeof *self, &calls);
    if (!self)
        return MELS_ERR_MEMORY;
    self->child = MELS_NO_CHILD;
    self->stall_ms = spec->ffmpeg_stall_ms ? spec->ffmpeg_stall_ms : DEFAULT_STALL_MS;
    self->decoder.length = opening->promised ? opening->promised : -1;
    self->log.short_packets_are_fine = opening->is_unsized;
    snprintf(self->decoder.codec, sizeof self->decoder.codec, "%s, through ffmpeg", opening->name);
    MELS_TRY(start_program(self, opening, demuxer));
    return open_output(self, opening->name);
}
