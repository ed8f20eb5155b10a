#include "decode/io/report.h"

#include <stdarg.h>
#include <stdio.h>

static void note(mels_report *report, const mels_damage *damage) {
    if (!report->damage.kind)
        report->damage = *damage;
    report->latest = *damage;
}

static mels_status fail(mels_report *report, const mels_damage *damage) {
    char text[MELS_DAMAGE_TEXT];
    const mels_status status = damage->kind == MELS_DAMAGED_SAMPLE ? MELS_ERR_SAMPLE : MELS_ERR_DAMAGED;
    note(report, damage);
    return MELS_FAIL(&report->error, status, "%s", mels_damage_text(damage, text));
}

mels_status mels_report_damage(mels_report *report, const mels_damage *damage) {
    if (!report->keep)
        return fail(report, damage);
    note(report, damage);
    report->damage_count++;
    return MELS_OK;
}

mels_status mels_report_at_byte(mels_report *report, mels_cause cause, int64_t byte, const char *format) {
    mels_damage damage = mels_damage_of(cause, MELS_UNTIMED, format, NULL);
    damage.byte = byte;
    return mels_report_damage(report, &damage);
}

void mels_report_ruin(mels_report *report, mels_cause cause, const char *format, const char *words) {
    const mels_damage damage = mels_damage_of(cause, MELS_UNTIMED, format, words);
    fail(report, &damage);
}

static void note_unfilled(mels_damage *damage, double seconds, double at) {
    if (damage->unfilled.seconds > 0)
        return;
    damage->unfilled.seconds = seconds;
    damage->unfilled.at = at;
}

void mels_report_unfilled(mels_report *report, double seconds, double at) {
    note_unfilled(&report->damage, seconds, at);
    note_unfilled(&report->latest, seconds, at);
}

void mels_doubt(mels_report *report, const char *format, ...) {
    if (report->doubt[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->doubt, sizeof report->doubt, format, arguments);
    va_end(arguments);
}
