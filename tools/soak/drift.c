/* Counting the outputs that differ from a fresh workspace's. */
#include "soak.h"

#include <stdarg.h>
#include <stdio.h>

void note_drift(worker *w, const char *format, ...) {
    if (w->drifted++)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(w->first_drift, sizeof w->first_drift, format, arguments);
    va_end(arguments);
}
