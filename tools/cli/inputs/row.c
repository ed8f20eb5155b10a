#include "row.h"

#include "cli/base/fail.h"
#include "cli/base/json.h"
#include "names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void mels_cli_row_clear(cli_row *row) {
    memset(row, 0, offsetof(cli_row, id));
    row->offset = -1;
    row->id[0] = row->source[0] = row->output[0] = row->note[0] = '\0';
}

void mels_cli_row_fail(cli_row *row, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(row->note, sizeof row->note, format, values);
    va_end(values);
    row->failed = 1;
    row->output[0] = '\0';
    row->frames = row->real_frames = 0;
    row->seconds = 0;
}

static void add_string_or_null(cli_text *text, const char *before, const char *string) {
    mels_cli_text_add(text, before, strlen(before));
    if (*string)
        mels_cli_json_add_string(text, string);
    else
        mels_cli_text_add(text, "null", 4);
}

void mels_cli_row_add_json(cli_text *text, const cli_row *row) {
    add_string_or_null(text, "{\"id\": ", row->id);
    add_string_or_null(text, ", \"source\": ", row->source);
    add_string_or_null(text, ", \"output\": ", row->output);
    mels_cli_text_format(text, ", \"frames\": %" PRId64 ", \"real_frames\": %" PRId64 ", \"seconds\": %.6f",
                         row->frames, row->real_frames, row->seconds);
    add_string_or_null(text, ", \"status\": ", row->failed ? "error" : "ok");
    add_string_or_null(text, ", \"error\": ", row->failed ? row->note : "");
    add_string_or_null(text, ", \"warning\": ", row->failed ? "" : row->note);
    if (!row->failed) {
        mels_cli_text_format(text, ", \"damaged\": %s", row->damaged ? "true" : "false");
        if (row->offset >= 0)
            mels_cli_text_format(text, ", \"offset\": %" PRId64, row->offset);
        mels_cli_text_format(text, ", \"bytes\": %" PRId64 ", \"checksum\": \"%016" PRIx64 "\"", row->bytes,
                             row->checksum);
        mels_cli_text_format(text, ", \"source_bytes\": %" PRId64 ", \"source_mtime_ns\": %" PRId64, row->source_bytes,
                             row->source_mtime_ns);
    }
    if (row->unchecked)
        mels_cli_text_format(text, ", \"as_of_ns\": %" PRId64, row->as_of);
    mels_cli_text_format(text, ", \"settings\": \"%016" PRIx64 "\"}\n", row->settings);
}

typedef enum field_type { INTEGER, HEXADECIMAL, REAL, PATH, NOTE, TRUTH, STATUS } field_type;

static const struct {
    const char *name;
    field_type type;
    size_t offset;
} fields[] = {
    {"id", PATH, offsetof(cli_row, id)},
    {"source", PATH, offsetof(cli_row, source)},
    {"output", PATH, offsetof(cli_row, output)},
    {"frames", INTEGER, offsetof(cli_row, frames)},
    {"real_frames", INTEGER, offsetof(cli_row, real_frames)},
    {"seconds", REAL, offsetof(cli_row, seconds)},
    {"status", STATUS, offsetof(cli_row, failed)},
    {"error", NOTE, offsetof(cli_row, note)},
    {"warning", NOTE, offsetof(cli_row, note)},
    {"damaged", TRUTH, offsetof(cli_row, damaged)},
    {"offset", INTEGER, offsetof(cli_row, offset)},
    {"bytes", INTEGER, offsetof(cli_row, bytes)},
    {"checksum", HEXADECIMAL, offsetof(cli_row, checksum)},
    {"source_bytes", INTEGER, offsetof(cli_row, source_bytes)},
    {"source_mtime_ns", INTEGER, offsetof(cli_row, source_mtime_ns)},
    {"as_of_ns", INTEGER, offsetof(cli_row, as_of)},
    {"settings", HEXADECIMAL, offsetof(cli_row, settings)},
};

static void store(void *field, field_type type, const char *value) {
    switch (type) {
    case INTEGER:
        *(int64_t *)field = strtoll(value, NULL, 10);
        break;
    case HEXADECIMAL:
        *(uint64_t *)field = strtoull(value, NULL, 16);
        break;
    case REAL:
        *(double *)field = strtod(value, NULL);
        break;
    case PATH:
    case NOTE:
        mels_cli_format(field, type == PATH ? CLI_PATH_BYTES : MELS_MESSAGE_BYTES, "%s", value);
        break;
    case TRUTH:
        *(int *)field = strcmp(value, "true") == 0;
        break;
    case STATUS:
        *(int *)field = strcmp(value, "ok") != 0;
        break;
    }
}

/* A manifest may have been edited, and its rows name files that we read and remove. */
static int is_sound(const cli_row *row) {
    if (!*row->id || !row->settings || !(row->seconds >= 0 && row->seconds < 1e15))
        return 0;
    if (row->failed)
        return 1;
    if (row->bytes <= 0 || !mels_cli_is_safe_id(row->id) || !mels_cli_stays_inside(row->output))
        return 0;
    if (row->offset >= 0)
        return row->offset <= INT64_MAX - row->bytes;
    return mels_cli_starts_with(row->output, row->id) && strcmp(row->output + strlen(row->id), ".npy") == 0;
}

int mels_cli_row_parse(const char *line, int64_t written, cli_row *row) {
    cli_json_reader reader = {.cursor = line};
    cli_json_member member;
    int found = 0;
    mels_cli_row_clear(row);
    row->rank = row->as_of = written;
    while ((found = mels_cli_json_next(&reader, &member)) > 0)
        for (size_t i = 0; i < CLI_COUNT(fields) && !member.is_null; i++)
            if (strcmp(member.name, fields[i].name) == 0) {
                store((char *)row + fields[i].offset, fields[i].type, member.value);
                break;
            }
    return found == 0 && is_sound(row);
}
