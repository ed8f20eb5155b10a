#include "row.h"

#include "cli/base/fail.h"
#include "cli/base/json.h"
#include "names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Its rows did not name their release, and stay as they are. */
#define FIRST_RELEASE mels_cli_parse_release("0.1.0")

void mels_cli_row_clear(cli_row *row) {
    memset(row, 0, offsetof(cli_row, group));
    row->offset = row->chunks = -1;
    row->segment = CLI_NO_SEGMENT;
    row->group[0] = row->id[0] = row->source[0] = row->output[0] = row->note[0] = '\0';
}

/* Far quicker than an assignment, since the strings are mostly unused. */
void mels_cli_row_copy(cli_row *to, const cli_row *from) {
    memcpy(to, from, offsetof(cli_row, group));
    stpcpy(to->group, from->group);
    stpcpy(to->id, from->id);
    stpcpy(to->source, from->source);
    stpcpy(to->output, from->output);
    stpcpy(to->note, from->note);
}

int mels_cli_same_segment(cli_segment a, cli_segment b) {
    return a.start == b.start && a.duration == b.duration;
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

void mels_cli_row_fail_with(cli_row *row, const mels_error *error, const char *advice) {
    const int names_source = strstr(error->message, row->source) || mels_cli_starts_with(error->message, "...");
    char named_at[MELS_MESSAGE_BYTES];
    mels_cli_format(named_at, sizeof named_at, "%s", mels_cli_ends_with(row->note, ": ") ? row->note : "");
    mels_cli_row_fail(row, "%.200s%.400s%s%s%s", named_at, names_source ? "" : row->source, names_source ? "" : ": ",
                      error->message, advice);
}

static void add_string_or_null(cli_text *text, const char *before, const char *string) {
    mels_cli_text_add(text, before, strlen(before));
    if (*string)
        mels_cli_json_add_string(text, string);
    else
        mels_cli_text_add(text, "null", 4);
}

static void add_seconds(cli_text *text, const char *name, double seconds) {
    if (seconds < 0)
        return;
    mels_cli_text_format(text, ", \"%s\": ", name);
    mels_cli_text_add_real(text, seconds);
}

static void add_output(cli_text *text, const cli_row *row) {
    mels_cli_text_format(text, ", \"damaged\": %s", row->damaged ? "true" : "false");
    if (row->chunks >= 0)
        mels_cli_text_format(text, ", \"chunks\": %" PRId64, row->chunks);
    if (row->is_tar)
        mels_cli_text_format(text, ", \"clips\": %" PRId64 ", \"left_out\": %" PRId64, row->clips, row->left_out);
    if (row->offset >= 0)
        mels_cli_text_format(text, ", \"offset\": %" PRId64, row->offset);
    mels_cli_text_format(text, ", \"bytes\": %" PRId64 ", \"checksum\": \"%016" PRIx64 "\"", row->bytes, row->checksum);
    mels_cli_text_format(text, ", \"source_bytes\": %" PRId64 ", \"source_mtime_ns\": %" PRId64, row->source_bytes,
                         row->source_mtime_ns);
    if (row->release != FIRST_RELEASE) {
        mels_cli_text_format(text, ", \"release\": \"");
        mels_cli_text_add_release(text, row->release);
        mels_cli_text_format(text, "\"");
    }
    if (row->dropped)
        mels_cli_text_format(text, ", \"dropped\": true");
}

void mels_cli_row_add_json(cli_text *text, const cli_row *row) {
    add_string_or_null(text, "{\"id\": ", row->id);
    add_string_or_null(text, ", \"source\": ", row->source);
    add_seconds(text, "start", row->segment.start);
    add_seconds(text, "duration", row->segment.duration);
    add_string_or_null(text, ", \"output\": ", row->output);
    mels_cli_text_format(text, ", \"frames\": %" PRId64 ", \"real_frames\": %" PRId64 ", \"seconds\": %.6f",
                         row->frames, row->real_frames, row->seconds);
    add_string_or_null(text, ", \"status\": ", row->failed ? "error" : "ok");
    add_string_or_null(text, ", \"error\": ", row->failed ? row->note : "");
    add_string_or_null(text, ", \"warning\": ", row->failed ? "" : row->note);
    if (!row->failed)
        add_output(text, row);
    if (row->unchecked)
        mels_cli_text_format(text, ", \"as_of_ns\": %" PRId64, row->as_of);
    mels_cli_text_format(text, ", \"settings\": \"%016" PRIx64 "\"", row->settings);
}

typedef enum member_type { INTEGER, HEXADECIMAL, REAL, PATH, NOTE, TRUTH, STATUS, RELEASE } member_type;

static const struct {
    const char *name;
    member_type type;
    size_t offset;
} members[] = {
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
    {"start", REAL, offsetof(cli_row, segment.start)},
    {"duration", REAL, offsetof(cli_row, segment.duration)},
    {"chunks", INTEGER, offsetof(cli_row, chunks)},
    {"clips", INTEGER, offsetof(cli_row, clips)},
    {"left_out", INTEGER, offsetof(cli_row, left_out)},
    {"release", RELEASE, offsetof(cli_row, release)},
    {"dropped", TRUTH, offsetof(cli_row, dropped)},
    {"settings", HEXADECIMAL, offsetof(cli_row, settings)},
};

static void store(void *field, member_type type, const char *value) {
    switch (type) {
    case INTEGER:
        *(int64_t *)field = strtoll(value, NULL, 10);
        break;
    case RELEASE:
        *(int64_t *)field = mels_cli_parse_release(value);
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
    if (!(row->segment.start < 1e15 && row->segment.duration < 1e15))
        return 0;
    if (row->failed)
        return 1;
    if (row->bytes <= 0 || !mels_cli_is_safe_id(row->id) || !mels_cli_stays_inside(row->output))
        return 0;
    if (row->offset >= 0)
        return row->offset <= INT64_MAX - row->bytes;
    return mels_cli_starts_with(row->output, row->id) &&
           strcmp(row->output + strlen(row->id), row->is_tar ? ".tar" : ".npy") == 0;
}

static int read_member(const cli_json_member *member, cli_row *row) {
    char value[CLI_PATH_BYTES];
    for (size_t i = 0; i < CLI_COUNT(members); i++)
        if (*member->name == *members[i].name && strcmp(member->name, members[i].name) == 0) {
            if (!mels_cli_json_unquote(member->value, CLI_TEXT(value)))
                return 0;
            if (*value)
                store((char *)row + members[i].offset, members[i].type, value);
        }
    return 1;
}

int mels_cli_row_parse(const char *line, int64_t written, cli_row *row, cli_json_span *fields) {
    cli_json_reader reader = {.cursor = line};
    cli_json_member member;
    int found = 0;
    mels_cli_row_clear(row);
    *fields = (cli_json_span){0};
    row->rank = row->as_of = written;
    row->release = FIRST_RELEASE;
    row->failed = 1;
    while ((found = mels_cli_json_next(&reader, &member)) > 0 && read_member(&member, row))
        if (strcmp(member.name, "fields") == 0 && member.value.length < CLI_FIELDS_BYTES)
            *fields = member.value;
    row->is_tar = mels_cli_ends_with(row->output, ".tar");
    return found == 0 && !*reader.cursor && is_sound(row);
}
