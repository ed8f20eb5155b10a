#include "record.h"

#include "cli/base/fail.h"
#include "cli/base/release.h"
#include "cli/inputs/ids.h"
#include "text/names.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* Its records did not name their release, and stay as they are. */
#define FIRST_RELEASE mels_cli_parse_release("0.1.0")

void mels_cli_record_clear(cli_record *record) {
    memset(record, 0, offsetof(cli_record, result));
    mels_cli_result_clear(&record->result);
    record->part = CLI_WHOLE;
    *record->id = *record->source = *record->output = *record->read_with = '\0';
}

void mels_cli_record_copy(cli_record *to, const cli_record *from) {
    mels_cli_copy_packable(mels_cli_record_packing, from, to);
}

mels_status mels_cli_record_sort(cli_sorter *sorter, const cli_record *record, mels_error *error) {
    char packed[sizeof *record];
    cli_key key;
    key.length = 0;
    mels_cli_key_add_string(&key, record->id);
    mels_cli_key_add_integer(&key, ~record->rank);
    mels_cli_key_add_integer(&key, 2 * record->dropped + record->result.failed);
    mels_cli_key_add_audio(&key, record->source, record->part);
    const cli_payload payload = {packed, mels_cli_pack(mels_cli_record_packing, record, packed)};
    return mels_cli_sorter_add(sorter, &key, payload, error);
}

mels_status mels_cli_record_next(cli_sorter *sorter, cli_record *record, int *found, mels_error *error) {
    cli_payload payload;
    CLI_TRY(mels_cli_sorter_next(sorter, &payload, error));
    *found = payload.data != NULL;
    if (*found)
        mels_cli_unpack(mels_cli_record_packing, payload.data, record);
    return MELS_OK;
}

/* ---- Writing ---- */

static void add_string_or_null(mels_text *text, const char *before, const char *string) {
    mels_text_add(text, before, strlen(before));
    if (*string)
        mels_json_add_string(text, string);
    else
        mels_text_add(text, "null", 4);
}

static void add_seconds(mels_text *text, const char *name, double seconds) {
    if (seconds < 0)
        return;
    mels_text_format(text, ", \"%s\": ", name);
    mels_text_add_real(text, seconds);
}

static void add_shard(mels_text *text, const cli_record *record) {
    mels_text_format(text, ", \"clips\": %" PRId64 ", \"left_out\": %" PRId64, record->result.clips,
                     record->result.left_out);
    if (*record->read_with)
        add_string_or_null(text, ", \"read_with\": ", record->read_with);
    if (record->stored.index_bytes)
        mels_text_format(text, ", \"index_bytes\": %" PRId64 ", \"index_checksum\": \"%016" PRIx64 "\"",
                         record->stored.index_bytes, record->stored.index_checksum);
}

static void add_output(mels_text *text, const cli_record *record) {
    const cli_stored *stored = &record->stored;
    mels_text_format(text, ", \"damaged\": %s", record->result.damaged ? "true" : "false");
    if (record->result.chunks >= 0)
        mels_text_format(text, ", \"chunks\": %" PRId64, record->result.chunks);
    if (stored->kind == CLI_STORE_TAR)
        add_shard(text, record);
    if (stored->kind == CLI_STORE_ARK)
        mels_text_format(text, ", \"offset\": %" PRId64, stored->offset);
    mels_text_format(text, ", \"bytes\": %" PRId64 ", \"checksum\": \"%016" PRIx64 "\"", stored->bytes,
                     stored->checksum);
    mels_text_format(text, ", \"source_bytes\": %" PRId64 ", \"source_mtime_ns\": %" PRId64, record->source_bytes,
                     record->source_mtime_ns);
    if (record->release != FIRST_RELEASE) {
        mels_text_format(text, ", \"release\": \"");
        mels_cli_text_add_release(text, record->release);
        mels_text_format(text, "\"");
    }
}

mels_status mels_cli_record_add_line(mels_text *line, const cli_record *record, cli_fields *fields, mels_error *error) {
    const cli_result *result = &record->result;
    add_string_or_null(line, "{\"id\": ", record->id);
    add_string_or_null(line, ", \"source\": ", record->source);
    add_seconds(line, "start", record->part.start);
    add_seconds(line, "duration", record->part.duration);
    if (record->part.channel >= 0)
        mels_text_format(line, ", \"channel\": %" PRId64, record->part.channel);
    add_string_or_null(line, ", \"output\": ", result->failed ? "" : record->output);
    mels_text_format(line, ", \"frames\": %" PRId64 ", \"real_frames\": %" PRId64 ", \"seconds\": %.6f", result->frames,
                     result->real_frames, result->seconds);
    add_string_or_null(line, ", \"status\": ", result->failed ? "error" : "ok");
    add_string_or_null(line, ", \"error\": ", result->failed ? result->note : "");
    add_string_or_null(line, ", \"warning\": ", result->failed ? "" : result->note);
    if (!result->failed)
        add_output(line, record);
    if (record->rows_left_out)
        mels_text_format(line, ", \"rows_left_out\": %" PRId64, record->rows_left_out);
    if (record->dropped)
        mels_text_format(line, ", \"dropped\": true");
    if (record->unchecked)
        mels_text_format(line, ", \"as_of_ns\": %" PRId64, record->as_of);
    mels_text_format(line, ", \"settings\": \"%016" PRIx64 "\"", record->settings);
    if (record->fields.bytes) {
        mels_text_format(line, ", \"fields\": ");
        CLI_TRY(mels_cli_fields_fetch(fields, record->fields, line, error));
    }
    mels_text_add(line, "}\n", 2);
    assert(!line->cut);
    return MELS_OK;
}

/* ---- Reading ---- */

typedef enum member_type { INTEGER, HEXADECIMAL, REAL, STRING, TRUTH, STATUS, RELEASE } member_type;

#define MEMBER(name, type, field)                                                                                      \
    { name, type, offsetof(cli_record, field), sizeof((cli_record *)0)->field }

static const struct member {
    const char *name;
    member_type type;
    size_t offset, bytes;
} members[] = {
    MEMBER("id", STRING, id),
    MEMBER("source", STRING, source),
    MEMBER("output", STRING, output),
    MEMBER("frames", INTEGER, result.frames),
    MEMBER("real_frames", INTEGER, result.real_frames),
    MEMBER("seconds", REAL, result.seconds),
    MEMBER("status", STATUS, result.failed),
    MEMBER("error", STRING, result.note),
    MEMBER("warning", STRING, result.note),
    MEMBER("damaged", TRUTH, result.damaged),
    MEMBER("offset", INTEGER, stored.offset),
    MEMBER("bytes", INTEGER, stored.bytes),
    MEMBER("checksum", HEXADECIMAL, stored.checksum),
    MEMBER("source_bytes", INTEGER, source_bytes),
    MEMBER("source_mtime_ns", INTEGER, source_mtime_ns),
    MEMBER("as_of_ns", INTEGER, as_of),
    MEMBER("start", REAL, part.start),
    MEMBER("duration", REAL, part.duration),
    MEMBER("channel", INTEGER, part.channel),
    MEMBER("chunks", INTEGER, result.chunks),
    MEMBER("clips", INTEGER, result.clips),
    MEMBER("left_out", INTEGER, result.left_out),
    MEMBER("rows_left_out", INTEGER, rows_left_out),
    MEMBER("read_with", STRING, read_with),
    MEMBER("index_bytes", INTEGER, stored.index_bytes),
    MEMBER("index_checksum", HEXADECIMAL, stored.index_checksum),
    MEMBER("release", RELEASE, release),
    MEMBER("dropped", TRUTH, dropped),
    MEMBER("settings", HEXADECIMAL, settings),
};

static void store(cli_record *record, const struct member *member, const char *value) {
    void *field = (char *)record + member->offset;
    switch (member->type) {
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
    case STRING:
        mels_copy(field, member->bytes, value);
        break;
    case TRUTH:
        *(int *)field = strcmp(value, "true") == 0;
        break;
    case STATUS:
        *(int *)field = strcmp(value, "ok") != 0;
        break;
    }
}

/* A manifest may have been edited, and its records name files that we read and remove. */
static int is_sound(const cli_record *record) {
    const cli_stored *stored = &record->stored;
    if (!*record->id || !record->settings || !(record->result.seconds >= 0 && record->result.seconds < 1e15))
        return 0;
    if (!(record->part.start < 1e15 && record->part.duration < 1e15))
        return 0;
    if (record->result.failed)
        return 1;
    if (stored->bytes <= 0 || stored->index_bytes < 0 || !mels_cli_is_safe_id(record->id) ||
        !mels_stays_inside(record->output))
        return 0;
    if (stored->kind == CLI_STORE_ARK)
        return stored->offset <= INT64_MAX - stored->bytes;
    return mels_starts_with(record->output, record->id) &&
           strcmp(record->output + strlen(record->id), stored->kind == CLI_STORE_TAR ? ".tar" : ".npy") == 0;
}

static int read_member(const mels_json_member *member, cli_record *record) {
    char value[MELS_PATH_BYTES];
    for (size_t i = 0; i < MELS_COUNT(members); i++)
        if (*member->name == *members[i].name && strcmp(member->name, members[i].name) == 0) {
            if (!mels_json_unquote(member->value, MELS_TEXT(value)))
                return 0;
            if (*value)
                store(record, &members[i], value);
        }
    return 1;
}

int mels_cli_record_parse(const char *line, int64_t written, cli_record *record, mels_json_span *fields) {
    mels_json_reader reader = {.cursor = line};
    mels_json_member member;
    cli_stored *stored = &record->stored;
    mels_cli_record_clear(record);
    *fields = (mels_json_span){0};
    record->rank = record->as_of = written;
    record->release = FIRST_RELEASE;
    record->result.failed = 1;
    stored->offset = -1;
    while (mels_json_next(&reader, &member) > 0 && read_member(&member, record))
        if (strcmp(member.name, "fields") == 0 && member.value.length < CLI_FIELDS_BYTES)
            *fields = member.value;
    /* The line does not name its store. */
    stored->kind = stored->offset >= 0                      ? CLI_STORE_ARK
                   : mels_ends_with(record->output, ".tar") ? CLI_STORE_TAR
                                                            : CLI_STORE_NPY;
    stored->offset = stored->offset < 0 ? 0 : stored->offset;
    /* Release 0.2.0 did not note the flags, but only this one lets damage through. */
    if (record->result.left_out && record->result.damaged && !*record->read_with)
        mels_copy(record->read_with, sizeof record->read_with, CLI_KEEP_FLAG);
    return reader.ended && !*reader.cursor && is_sound(record);
}
