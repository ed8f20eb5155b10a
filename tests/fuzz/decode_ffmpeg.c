/* What we read on behalf of ffmpeg and libsndfile: the outer structure of their containers, and ffmpeg's log. */
#include "decode/ffmpeg/log.h"
#include "decode_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    mels_ffmpeg_log log = {.short_packets_are_fine = bytes % 2, .decoding_errors_are_fine = bytes % 3 == 0};
    mels_ffmpeg_log_take(&log, (const char *)data, bytes / 2);
    mels_ffmpeg_log_take(&log, (const char *)data + bytes / 2, bytes - bytes / 2);
    insist(strlen(log.complaint) < sizeof log.complaint && !strchr(log.complaint, '\n'));
    insist(log.tracks.count <= MELS_MOST_TRACKS && (!log.tracks.count || log.tracks.chosen < log.tracks.count));
    exercise(data, bytes);
    return 0;
}
