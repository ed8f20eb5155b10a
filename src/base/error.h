/* Filling the caller's mels_error. */
#ifndef MELS_BASE_ERROR_H
#define MELS_BASE_ERROR_H

#include "melstream.h"
#include "os/compiler.h"

/* `error` may be NULL in all of these. None allocates. */
void mels_error_set(mels_error *error, mels_status status, int os_error, const char *format, ...) MELS_PRINTF(4, 5);

/* mels_error_set finds whose fault an error is from its status and errno. This overrules that with a MELS_FAULT_. */
void mels_error_blame(mels_error *error, int fault);

/* Puts "name: " in front of the message. A long name loses its beginning, so that the cause always fits. */
void mels_error_prefix(mels_error *error, const char *name);

/* Copies a whole error of ours into the caller's, with `name` in front unless that is NULL. Returns its status. */
mels_status mels_error_pass_on(mels_error *error, const mels_error *cause, const char *name);

/* `return MELS_FAIL(error, MELS_ERR_CONFIG, "n_fft is %d", n);` Macros, so that analysers see the status. */
#define MELS_FAIL(error, status, ...) (mels_error_set(error, status, 0, __VA_ARGS__), status)

/* MELS_ERR_IO, with ": " and the text of the errno value `code` after the message. */
#define MELS_FAIL_OS(error, code, ...) (mels_error_set(error, MELS_ERR_IO, code, __VA_ARGS__), MELS_ERR_IO)

/* For settings that do not suit one clip, although they may suit the next. */
#define MELS_FAIL_INPUT(error, status, ...)                                                                            \
    (mels_error_set(error, status, 0, __VA_ARGS__), mels_error_blame(error, MELS_FAULT_INPUT), status)

/* As MELS_FAIL_OS, where the input is not the cause. */
#define MELS_FAIL_MACHINE(error, code, ...)                                                                            \
    (mels_error_set(error, MELS_ERR_IO, code, __VA_ARGS__), mels_error_blame(error, MELS_FAULT_MACHINE), MELS_ERR_IO)

#define MELS_FAIL_MEMORY(error, what) MELS_FAIL(error, MELS_ERR_MEMORY, "out of memory for %s", what)

#define MELS_FAIL_CANCELLED(error) MELS_FAIL(error, MELS_ERR_CANCELLED, "cancelled by the caller")

/* Returns a failing status from the calling function. */
#define MELS_TRY(call)                                                                                                 \
    do {                                                                                                               \
        const mels_status tried = (call);                                                                              \
        if (tried != MELS_OK)                                                                                          \
            return tried;                                                                                              \
    } while (0)

#endif
