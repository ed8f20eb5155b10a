/* What came of one input. */
#ifndef MELS_CLI_RESULT_H
#define MELS_CLI_RESULT_H

#include "cli/inputs/input.h"

typedef struct cli_result {
    int64_t frames, real_frames;
    int64_t chunks;          /* or -1 */
    int64_t clips, left_out; /* of a tar shard */
    double seconds;
    int failed, damaged;
    char note[MELS_MESSAGE_BYTES]; /* the error, or else the warnings */
} cli_result;

void mels_cli_result_clear(cli_result *result);
void mels_cli_result_fail(cli_result *result, const char *format, ...) MELS_PRINTF(2, 3);

/* For an error in converting the input. The note names its source, and the line that asked for it. */
void mels_cli_result_fail_with(cli_result *result, const cli_input *input, const mels_error *error, const char *advice);

/* Adds a warning of the library's, without the name of the source if it starts with that. */
void mels_cli_result_warn(cli_result *result, const char *source, const char *message);

#endif
