#include "decode/io/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

mels_status mels_damage(mels_report *report, const char *format, ...) {
    if (report->keep && report->damage[0])
        return MELS_OK;
    char text[sizeof report->damage];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!report->keep)
        return MELS_FAIL(&report->error, MELS_ERR_DAMAGED, "%s", text);
    memcpy(report->damage, text, strlen(text) + 1);
    return MELS_OK;
}

void mels_doubt(mels_report *report, const char *format, ...) {
    if (report->doubt[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->doubt, sizeof report->doubt, format, arguments);
    va_end(arguments);
}
