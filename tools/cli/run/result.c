#include "result.h"

#include "text/names.h"

#include <stdarg.h>
#include <stdio.h>

void mels_cli_result_clear(cli_result *result) {
    memset(result, 0, offsetof(cli_result, note) + 1);
    result->chunks = -1;
}

void mels_cli_result_fail(cli_result *result, const char *format, ...) {
    mels_cli_result_clear(result);
    result->failed = 1;
    va_list values;
    va_start(values, format);
    vsnprintf(result->note, sizeof result->note, format, values);
    va_end(values);
}

void mels_cli_result_fail_with(cli_result *result, const cli_input *input, const mels_error *error,
                               const char *advice) {
    const int names_source = strstr(error->message, input->source) || mels_starts_with(error->message, "...");
    const char *dot = strrchr(input->source, '.');
    if (error->status == MELS_ERR_FORMAT && dot && mels_is_among(" .csv .tsv .json .jsonl ", dot, strlen(dot)))
        advice = " (to read the audio that it names, pass it with --manifest)";
    mels_cli_result_fail(result, "%.200s%.400s%s%s%s", input->origin, names_source ? "" : input->source,
                         names_source ? "" : ": ", error->message, advice);
}

void mels_cli_result_warn(cli_result *result, const char *source, const char *message) {
    const size_t length = strlen(result->note);
    if (mels_starts_with(message, source) && mels_starts_with(message + strlen(source), ": "))
        message += strlen(source) + 2;
    mels_format(result->note + length, sizeof result->note - length, "%s%s", length ? "; " : "", message);
}
