/* Adds to decode_dump's report how often libFLAC was asked for a frame, which shows what FLAC's lanes have left to it.
 * The linker routes the library's calls through here. */
#include <stdio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_FLAC__stream_decoder_process_single(void *codec);
__attribute__((visibility("default"))) int __wrap_FLAC__stream_decoder_process_single(void *codec);

static int calls;

int __wrap_FLAC__stream_decoder_process_single(void *codec) {
    calls++;
    return __real_FLAC__stream_decoder_process_single(codec);
}
/* NOLINTEND(bugprone-reserved-identifier) */

__attribute__((destructor)) static void report_calls(void) {
    FILE *report = calls ? fopen("report", "ae") : NULL;
    if (report) {
        fprintf(report, "libflac_calls %d\n", calls);
        fclose(report);
    }
}
