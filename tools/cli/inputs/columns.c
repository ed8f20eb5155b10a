#include "columns.h"

#include "cli/base/fail.h"
#include "reader.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMES = 7, NAMED_BY_FLAG = MOST_NAMES + 1 };

/* The best names come first. */
static const struct {
    const char *flag, *names[MOST_NAMES];
} roles[CLI_ROLES] = {
    [CLI_PATH] = {"path", {"audio_filepath", "path", "file", "file_name", "filename", "audio", "wav"}},
    [CLI_ID] = {"id", {"id"}},
    [CLI_OFFSET] = {"offset", {"offset", "start"}},
    [CLI_DURATION] = {"duration", {"duration"}},
    [CLI_END] = {"end", {"end"}},
};

static int folded(char c) {
    return c == ' ' || c == '-' ? '_' : tolower((unsigned char)c);
}

static int is_same_name(const char *a, const char *b) {
    while (*a && folded(*a) == folded(*b))
        a++, b++;
    return !*a && !*b;
}

static void consider(cli_choice *choice, cli_role role, int merit, size_t column) {
    if (merit > choice->merit[role]) {
        choice->merit[role] = merit;
        choice->column[role] = column;
    }
}

void mels_cli_offer_column(cli_choice *choice, const char *name, size_t column) {
    for (cli_role role = 0; role < CLI_ROLES; role++)
        if (choice->named[role] && is_same_name(name, choice->named[role])) {
            consider(choice, role, NAMED_BY_FLAG, column);
            return;
        }
    for (cli_role role = 0; role < CLI_ROLES; role++) {
        /* Whoever names the end means it, and not a duration that may be the whole file's. */
        const int is_named = choice->named[role] || (role == CLI_DURATION && choice->named[CLI_END]);
        for (int i = 0; !is_named && i < MOST_NAMES && roles[role].names[i]; i++)
            if (is_same_name(name, roles[role].names[i]))
                consider(choice, role, MOST_NAMES - i, column);
    }
}

cli_role mels_cli_role_of(const cli_choice *choice, size_t column) {
    cli_role role = 0;
    while (role < CLI_ROLES && !(choice->merit[role] && choice->column[role] == column))
        role++;
    return role;
}

void mels_cli_text_add_column_names(cli_text *text, const cli_choice *choice, cli_role role) {
    if (choice->named[role]) {
        mels_cli_text_format(text, "\"%s\", which --%s-column names", choice->named[role], roles[role].flag);
        return;
    }
    for (int i = 0; i < MOST_NAMES && roles[role].names[i]; i++)
        mels_cli_text_format(text, "%s%s", !i ? "" : i + 1 < MOST_NAMES ? ", " : " or ", roles[role].names[i]);
    mels_cli_text_format(text, "; name another with --%s-column", roles[role].flag);
}

void mels_cli_reject(cli_manifest_row *row, const char *format, ...) {
    va_list values;
    va_start(values, format);
    if (!*row->problem)
        vsnprintf(row->problem, sizeof row->problem, format, values);
    va_end(values);
}

/* -1 if the row has no such value. A comma may stand for the point. */
static double read_seconds(cli_manifest_row *row, cli_role role) {
    const char *value = mels_cli_trim(row->values[role]);
    char number[64], *end = NULL;
    if (!*value)
        return -1;
    const int is_decimal =
        !value[strspn(value, "0123456789.,+-eE")] && mels_cli_format(number, sizeof number, "%s", value);
    if (is_decimal && strchr(number, ','))
        *strchr(number, ',') = '.';
    const double seconds = is_decimal ? strtod(number, &end) : -1;
    if (is_decimal && !*end && seconds >= 0 && seconds <= CLI_MOST_SECONDS)
        return seconds + 0.0; /* adding zero drops the sign of -0 */
    mels_cli_reject(row, "its %s is \"%.60s\", but must be seconds, 0 or more, such as 1.5", roles[role].flag, value);
    return -1;
}

void mels_cli_read_times(cli_manifest_row *row) {
    cli_segment *segment = &row->segment;
    segment->start = read_seconds(row, CLI_OFFSET);
    segment->duration = read_seconds(row, CLI_DURATION);
    const double end = segment->duration < 0 ? read_seconds(row, CLI_END) : -1;
    if (end >= 0) {
        segment->start = segment->start < 0 ? 0 : segment->start;
        segment->duration = end - segment->start;
        if (segment->duration <= 0)
            mels_cli_reject(row, "it ends at %g s, which is not after its start at %g s", end, segment->start);
    }
    if (segment->duration == 0)
        mels_cli_reject(row, "its duration is 0");
}
