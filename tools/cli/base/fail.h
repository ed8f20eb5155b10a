/* The command reports failure the way the library does: a mels_status and a mels_error. */
#ifndef MELS_CLI_FAIL_H
#define MELS_CLI_FAIL_H

#include "melstream.h"
#include "text/text.h"

/* A non-zero `os_error` adds its text to the message. The arguments must not point into `error`. */
void mels_cli_set_error(mels_error *error, mels_status status, int os_error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

int mels_cli_disk_full(const mels_error *error);

/* Whether one input's error would meet all the others too, so that going on is pointless. */
int mels_cli_ends_the_run(mels_status status, const mels_error *error);

#define CLI_FAIL(error, status, ...) (mels_cli_set_error(error, status, 0, __VA_ARGS__), status)
#define CLI_FAIL_OS(error, code, ...) (mels_cli_set_error(error, MELS_ERR_IO, code, __VA_ARGS__), MELS_ERR_IO)
#define CLI_FAIL_MEMORY(error) CLI_FAIL(error, MELS_ERR_MEMORY, "out of memory")
#define CLI_FAIL_STOPPED(error) CLI_FAIL(error, MELS_ERR_CANCELLED, "interrupted")

/* A command that ends with MELS_ERR_CONFIG exits with status 2. */
#define CLI_FAIL_USAGE(error, ...) CLI_FAIL(error, MELS_ERR_CONFIG, __VA_ARGS__)

#define CLI_TRY(call)                                                                                                  \
    do {                                                                                                               \
        const mels_status outcome_of_call = (call);                                                                    \
        if (outcome_of_call != MELS_OK)                                                                                \
            return outcome_of_call;                                                                                    \
    } while (0)

#endif
