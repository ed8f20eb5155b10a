#include "fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void mels_cli_set_error(mels_error *error, mels_status status, int os_error, const char *format, ...) {
    char cause[128] = "";
    if (os_error) /* for a number that they know, the C libraries give a constant, which is safe among threads */
        snprintf(cause, sizeof cause, ": %s", strerror(os_error));
    char text[sizeof error->message - sizeof cause];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    snprintf(error->message, sizeof error->message, "%s%s", text, cause);
    error->os_error = os_error;
    error->status = status;
    const int for_lack_of_room = os_error == ENOMEM || os_error == EMFILE || os_error == ENFILE;
    error->fault = status == MELS_ERR_MEMORY || for_lack_of_room ? MELS_FAULT_MACHINE : MELS_FAULT_INPUT;
}

int mels_cli_disk_full(const mels_error *error) {
    const int code = error->status == MELS_ERR_IO ? error->os_error : 0;
    return code == ENOSPC || code == EDQUOT || code == EFBIG;
}

int mels_cli_ends_the_run(mels_status status, const mels_error *error) {
    return status == MELS_ERR_CANCELLED || error->fault == MELS_FAULT_MACHINE || mels_cli_disk_full(error) ||
           (status == MELS_ERR_IO && error->os_error == EROFS);
}
