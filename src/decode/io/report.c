#include "decode/io/report.h"

#include <inttypes.h>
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

mels_status mels_damage_changed(mels_report *report, double seconds, int64_t old_rate, int64_t old_channels,
                                int64_t new_rate, int64_t new_channels) {
    if (new_rate != old_rate)
        return mels_damage(report, "the sample rate changes from %" PRId64 " to %" PRId64 " Hz at %.3f s", old_rate,
                           new_rate, seconds);
    return mels_damage(report, "the channel count changes from %" PRId64 " to %" PRId64 " at %.3f s", old_channels,
                       new_channels, seconds);
}
