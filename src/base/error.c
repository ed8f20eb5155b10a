#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#if defined(_WIN32)

#define EDQUOT ENOSPC

static const char *error_text(int code, char *buffer, size_t bytes) {
    return strerror_s(buffer, bytes, code) == 0 ? buffer : "unknown error";
}

#else

/* strerror_r returns the text under glibc and a status elsewhere. */
static const char *text_returned(const char *returned, const char *buffer) {
    (void)buffer;
    return returned;
}

static const char *text_stored(int status, const char *buffer) {
    return status == 0 ? buffer : "unknown error";
}

static const char *error_text(int code, char *buffer, size_t bytes) {
    return _Generic(strerror_r(0, buffer, 0), char *: text_returned, default: text_stored)(
        strerror_r(code, buffer, bytes), buffer);
}

#endif

static bool has_fault(const mels_error *error) {
    return error && error->size >= offsetof(mels_error, fault) + sizeof error->fault;
}

void mels_error_blame(mels_error *error, int fault) {
    if (has_fault(error))
        error->fault = fault;
}

static bool is_shortage(int os_error) {
    return os_error == ENOMEM || os_error == EMFILE || os_error == ENFILE || os_error == ENOBUFS ||
           os_error == ENOSPC || os_error == EDQUOT || os_error == EAGAIN;
}

static int usual_fault(mels_status status, int os_error) {
    switch (status) {
    case MELS_ERR_SAMPLE:
    case MELS_ERR_FORMAT:
    case MELS_ERR_DAMAGED:
    case MELS_ERR_TOO_LONG:
        return MELS_FAULT_INPUT;
    case MELS_ERR_IO:
        return is_shortage(os_error) ? MELS_FAULT_MACHINE : MELS_FAULT_INPUT;
    case MELS_ERR_MEMORY:
    case MELS_ERR_DEVICE:
        return MELS_FAULT_MACHINE;
    default:
        return MELS_FAULT_CALLER;
    }
}

void mels_error_set(mels_error *error, mels_status status, int os_error, const char *format, ...) {
    if (!error)
        return;
    /* These three fields are in every release, so the size need not be consulted. */
    error->status = status;
    error->os_error = os_error;
    mels_error_blame(error, usual_fault(status, os_error));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    if (os_error) {
        char buffer[128];
        const char *text = error_text(os_error, buffer, sizeof buffer);
        const size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length, ": %s", text);
    }
}

void mels_error_prefix(mels_error *error, const char *name) {
    enum { NAME_BYTES = 512 };
    if (!error)
        return;
    char cause[MELS_MESSAGE_BYTES];
    memcpy(cause, error->message, sizeof cause);
    const size_t length = strlen(name);
    const size_t dropped = length > NAME_BYTES ? length - NAME_BYTES : 0;
    const int written = snprintf(error->message, sizeof error->message, "%s%s: ", dropped ? "..." : "", name + dropped);
    snprintf(error->message + written, sizeof error->message - (size_t)written, "%s", cause);
}

mels_status mels_error_pass_on(mels_error *error, const mels_error *cause, const char *name) {
    if (!error)
        return cause->status;
    mels_error_set(error, cause->status, 0, "%s", cause->message);
    error->os_error = cause->os_error;
    mels_error_blame(error, (int)cause->fault);
    if (name)
        mels_error_prefix(error, name);
    return cause->status;
}
