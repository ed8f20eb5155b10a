/* The tally of a run over many inputs: its progress bar, its reports of bad files, and its summary. */
#ifndef MELS_CLI_PROGRESS_H
#define MELS_CLI_PROGRESS_H

#include "cli/inputs/inputs.h"
#include "result.h"

#include <pthread.h>

/* What else a summary counts. */
typedef enum cli_tally {
    CLI_REPEATED,
    CLI_FIELDS_LEFT_OUT,
    CLI_PASSED_OVER,
    CLI_SAMPLES_LEFT_OUT,
    CLI_OF_EARLIER_RELEASE,
    CLI_NOT_GIVEN,
    CLI_PRUNED,
    CLI_DROPPED,
    CLI_LOST,
    CLI_REMOVED_AS_STALE,
    CLI_REMOVED_AS_OUTDATED,
    CLI_TALLIES
} cli_tally;

typedef struct cli_progress {
    pthread_mutex_t lock;
    int quiet;
    int64_t total, converted, current, failed, warned;
    int64_t tallies[CLI_TALLIES];
    double audio_seconds;     /* converted in this run */
    double start, first_work; /* on the monotonic clock; the time before `first_work` went on skipping */
    int shows_one_file;       /* there is only one, and a person is watching */
    double last_reading;      /* when that file's progress was last drawn, or 0 */
} cli_progress;

void mels_cli_progress_start(cli_progress *progress, int quiet);

/* Before any thread starts. The second is for inputs that have all been gone through. */
void mels_cli_progress_expect(cli_progress *progress, int64_t total);
void mels_cli_progress_count_inputs(cli_progress *progress, const cli_inputs *inputs);

/* Draws how far the only file has been read, a few times a second. `length` is negative if it is not known. */
void mels_cli_progress_reading(cli_progress *progress, double seconds, double length);

/* From any thread. They print the result's error or warning. */
void mels_cli_progress_done(cli_progress *progress, const char *source, const cli_result *result);
void mels_cli_progress_skipped(cli_progress *progress);
void mels_cli_progress_count(cli_progress *progress, cli_tally what, int64_t count);

void mels_cli_progress_draw(cli_progress *progress);

/* `verb` is such as "converted". */
void mels_cli_progress_summarise(const cli_progress *progress, const char *verb);

/* Fails, with no message of its own, if any input has. */
mels_status mels_cli_progress_verdict(const cli_progress *progress, mels_error *error);

#endif
