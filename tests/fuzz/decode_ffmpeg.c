/* What we read on behalf of ffmpeg and libsndfile: the outer structure of their containers, and ffmpeg's log. */
#include "decode/containers/inner.h"
#include "decode/containers/live.h"
#include "decode/containers/mp4.h"
#include "decode/ffmpeg/log.h"
#include "decode_harness.h"

/* These are reached only once FFmpeg has opened the file, which the harness forbids. */
static void read_late_structures(const uint8_t *data, size_t bytes) {
    const mels_source_spec spec = {.size = sizeof spec, .from = MELS_FROM_MEMORY, .data = data, .bytes = bytes};
    mels_input input;
    mels_report report = {.keep = bytes % 2, .error = MELS_INIT(mels_error)};
    mels_tracks tracks = {.count = 1, .items[0].id = 0x100};
    mels_opening opening = {.input = &input, .report = &report, .tracks = &tracks, .end = (int64_t)bytes};
    insist(mels_input_open(&input, &spec) == MELS_OK);
    const mels_mp4_timing timing = mels_mp4_find_timing(&opening);
    insist(timing.length >= 0 && (!timing.length || timing.ticks_per_second > 0));
    mels_mp4_check_index(&opening);
    mels_inner_check inner;
    mels_inner_check_start(&inner, &opening,
                           begins(data, bytes, "G") ? MELS_STRUCTURE_TRANSPORT : MELS_STRUCTURE_MATROSKA);
    if (mels_inner_check_packet(&inner, (int64_t)bytes / 2, true, 0) == MELS_OK)
        mels_inner_check_rest(&inner, 0);
    mels_input_close(&input);
}

/* Reads as a demuxer does, which now and then steps back. It must get the pipe's own bytes, and never lose any. */
static void read_live(const uint8_t *data, size_t bytes) {
    dribble pipe = {data, bytes};
    const mels_source_spec spec = {
        .size = sizeof spec, .from = MELS_FROM_CALLBACKS, .read = read_dribble, .user = &pipe};
    mels_input input;
    mels_report report = {.keep = bytes % 2, .error = MELS_INIT(mels_error)};
    const mels_opening opening = {.input = &input, .report = &report};
    insist(mels_input_open(&input, &spec) == MELS_OK);
    mels_live live;
    mels_live_start(&live, &opening, begins(data, bytes, "\xFF") ? MELS_STRUCTURE_ADTS : MELS_STRUCTURE_MATROSKA);
    mels_live_commit(&live);
    uint8_t block[1000];
    int64_t at = 0, turn = 0;
    for (size_t got; (got = mels_live_read(&live, at, block, sizeof block)) > 0;) {
        insist(memcmp(block, data + at + live.hidden, got) == 0);
        at += (int64_t)got;
        if (++turn % 16 == 0 && mels_live_still_has(&live, at - 9))
            at -= 9;
    }
    const mels_status status = mels_live_check_rest(&live);
    insist(input.failure.status == MELS_OK && status == report.error.status);
    mels_input_close(&input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    mels_ffmpeg_log log = {.short_packets_are_fine = bytes % 2, .decoding_errors_are_fine = bytes % 3 == 0};
    mels_ffmpeg_log_take(&log, (const char *)data, bytes / 2);
    mels_ffmpeg_log_take(&log, (const char *)data + bytes / 2, bytes - bytes / 2);
    insist(strlen(log.complaint) < sizeof log.complaint && !strchr(log.complaint, '\n'));
    insist(log.tracks.count <= MELS_MOST_TRACKS && (!log.tracks.count || log.tracks.chosen < log.tracks.count));
    read_late_structures(data, bytes);
    read_live(data, bytes);
    exercise(data, bytes);
    return 0;
}
