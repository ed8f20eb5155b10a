#include "config/load.h"

#include "base/error.h"
#include "base/memory.h"
#include "config/attach.h"
#include "config/presets.h"
#include "config/save.h"
#include "config/settings.h"
#include "os/locale.h"
#include "text/json.h"

#include <stdlib.h>
#include <string.h>

#define DAMAGED(...) MELS_FAIL(error, MELS_ERR_DAMAGED, "the settings file is damaged: " __VA_ARGS__)

/* The members that matter here. A corpus folder has a hash of each table in "tables", and since release 0.2.0 its
 * values too. */
enum { VERSION, PRESET, OPTIONS, HASHES, VALUES, PARTS };
static const char *const part_names[PARTS] = {"format_version", "preset", "options", "tables", "table_values"};
static const char *const hash_names[MELS_OWN_TABLES] = {"window_file", "filterbank_file", "stats"};

typedef struct reading {
    mels_json_span parts[PARTS]; /* with no start for those that are missing */
    mels_config config;
    float *next; /* where the next value of a table goes */
} reading;

static int line_of(const char *text, const char *cursor) {
    int line = 1;
    for (; text < cursor; text++)
        line += *text == '\n';
    return line;
}

typedef char word[MELS_VALUE_BYTES];

/* A string without its quotes, or any other value as it stands. A long one is cut short. */
static const char *word_of(mels_json_span value, word text) {
    mels_json_unquote(value, mels_text_in(text, sizeof(word)));
    return text;
}

/* Also checks the syntax of the whole text, so that no later step need. */
static mels_status find_parts(const char *text, reading *file, mels_error *error) {
    mels_json_reader json = {.cursor = text};
    mels_json_member member;
    int found = 0;
    while ((found = mels_json_next(&json, &member)) > 0)
        for (int part = 0; part < PARTS; part++)
            if (strcmp(member.name, part_names[part]) == 0) {
                if (file->parts[part].start)
                    return DAMAGED("it has \"%s\" twice", member.name);
                file->parts[part] = member.value;
            }
    if (found < 0 || *json.cursor)
        return DAMAGED("it is cut short, or is not JSON, at line %d", line_of(text, json.cursor));
    return MELS_OK;
}

static mels_status check_version(const reading *file, mels_error *error) {
    word text;
    char *end = NULL;
    if (!file->parts[VERSION].start)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "not a settings file of melstream's: it has no format_version");
    const long version = strtol(word_of(file->parts[VERSION], text), &end, 10);
    if (version < 1 || *end)
        return DAMAGED("its format_version is not a whole number from 1");
    if (version > MELS_SETTINGS_VERSION)
        return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                         "it was written by a later melstream (format version %ld), and this is " MELS_VERSION
                         ": upgrade melstream",
                         version);
    if (!file->parts[OPTIONS].start || !(file->parts[VALUES].start || file->parts[HASHES].start))
        return DAMAGED("it lacks \"%s\"", part_names[file->parts[OPTIONS].start ? VALUES : OPTIONS]);
    return MELS_OK;
}

static mels_status refuse_unknown(const char *kind, const char *name, mels_error *error) {
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                     "melstream " MELS_VERSION " has no %s \"%s\": upgrade it if a later release wrote this file", kind,
                     name);
}

static mels_status read_options(reading *file, mels_error *error) {
    mels_json_reader json = {.cursor = file->parts[OPTIONS].start};
    mels_json_member member;
    word value;
    bool seen[sizeof(mels_config)] = {false}; /* by the offset of the field */
    const mels_option *option = NULL;
    while (mels_json_next(&json, &member) > 0) {
        if (mels_option_find(member.name, &option, NULL) != MELS_OK)
            return refuse_unknown("option", member.name, error);
        if (seen[option->offset])
            return DAMAGED("it has the option %s twice", member.name);
        seen[option->offset] = true;
        MELS_TRY(mels_config_set(&file->config, member.name, word_of(member.value, value), error));
    }
    for (size_t i = 0; (option = mels_option_by_index(i)) != NULL; i++)
        if (!seen[option->offset] && mels_option_is_original(option))
            return DAMAGED("it lacks the option %s", option->name);
    return MELS_OK;
}

/* Returns false unless it is an array of numbers. */
static bool read_row(mels_json_span row, reading *file, size_t *count) {
    mels_json_reader json = {.cursor = row.start};
    mels_json_span value;
    int found = 0;
    for (*count = 0; (found = mels_json_next_element(&json, &value)) > 0; ++*count) {
        word text;
        char *end = NULL;
        *file->next++ = strtof(word_of(value, text), &end);
        if (end == text || *end)
            return false;
    }
    return found == 0;
}

static bool read_rows(mels_json_span table, reading *file, size_t *rows, size_t *columns) {
    mels_json_reader json = {.cursor = table.start};
    mels_json_span row;
    const float *values = file->next;
    int found = 0;
    for (*rows = 0; (found = mels_json_next_element(&json, &row)) > 0;)
        if (!read_row(row, file, columns) || values + ++*rows * *columns != file->next)
            return false;
    return found == 0;
}

static mels_status read_table(const mels_json_member *table, reading *file, mels_error *error) {
    /* The file has every option, so a table changes none. */
    static const char *const options[] = {"win_length", "n_mels", "normalize", NULL};
    const float *values = file->next;
    size_t rows = 1, columns = 0;
    if (mels_own_table_named(table->name) == MELS_OWN_WINDOW ? !read_row(table->value, file, &columns)
                                                             : !read_rows(table->value, file, &rows, &columns))
        return DAMAGED("%s is not an array of numbers, in rows of one length", table->name);
    return mels_config_attach(&file->config, table->name, values, rows, columns, options, error);
}

static mels_status read_tables(reading *file, mels_error *error) {
    mels_json_reader json = {.cursor = file->parts[VALUES].start};
    mels_json_member member;
    int found = 0;
    while ((found = mels_json_next(&json, &member)) > 0) {
        if (mels_own_table_named(member.name) == MELS_OWN_TABLES)
            return refuse_unknown("table", member.name, error);
        MELS_TRY(read_table(&member, file, error));
    }
    return found < 0 ? DAMAGED("\"table_values\" is not an object") : MELS_OK;
}

static mels_status check_hashes(const reading *file, const char *const *given, mels_error *error) {
    mels_json_reader json = {.cursor = file->parts[HASHES].start};
    mels_json_member member;
    int found = 0;
    while ((found = mels_json_next(&json, &member)) > 0)
        for (int table = 0; table < MELS_OWN_TABLES; table++) {
            const char *field = mels_own_table_names[table];
            if (strcmp(member.name, hash_names[table]) != 0 || mels_starts_with(member.value.start, "null") ||
                mels_own_table_get(&file->config, (mels_own_table)table).values)
                continue;
            if (file->parts[VALUES].start)
                return DAMAGED("it lacks the values of %s", field);
            if (!mels_is_given(given, field))
                return MELS_FAIL(error, MELS_ERR_CONFIG,
                                 "these features were made with the table %s, which release 0.1.0 did not store in the "
                                 "folder: pass that table as well",
                                 field);
        }
    return found < 0 ? DAMAGED("\"tables\" is not an object of hashes") : MELS_OK;
}

static mels_status read_parts(reading *file, const char *const *given, mels_error *error) {
    MELS_TRY(read_options(file, error));
    /* A folder of release 0.1.0. Its options need not agree by themselves, where a table is still to come. */
    if (!file->parts[VALUES].start)
        return check_hashes(file, given, error);
    void *saved = NULL;
    MELS_TRY(mels_locale_enter(&saved, error));
    const mels_status status = read_tables(file, error);
    mels_locale_leave(saved);
    MELS_TRY(status);
    MELS_TRY(file->parts[HASHES].start ? check_hashes(file, given, error) : MELS_OK);
    mels_settings settings;
    return mels_settings_make(&file->config, &settings, error);
}

static const char *preset_of(const reading *file) {
    word name;
    const char *known = file->parts[PRESET].start ? mels_preset_named(word_of(file->parts[PRESET], name)) : NULL;
    return known ? known : "logmel";
}

/* Every number follows a bracket or a comma. */
static size_t most_floats(const char *text) {
    size_t count = 0;
    for (; text && *text; text++)
        count += *text == ',' || *text == '[';
    return count;
}

mels_status mels_config_parse(mels_config *config, const char *text, const char *const *given, mels_loaded **loaded,
                              mels_error *error) {
    reading file = {.config = mels_config_defaults};
    MELS_TRY(find_parts(text, &file, error));
    MELS_TRY(check_version(&file, error));
    const size_t floats = config ? most_floats(file.parts[VALUES].start) : 0, text_bytes = strlen(text) + 1;
    mels_loaded *block = mels_alloc(sizeof *block + floats * sizeof(float) + text_bytes);
    if (!block)
        return MELS_FAIL_MEMORY(error, "the tables");
    file.next = (float *)(block + 1);
    *block = (mels_loaded){sizeof *block, preset_of(&file), memcpy(file.next + floats, text, text_bytes)};
    mels_status status = config ? read_parts(&file, given, error) : MELS_OK;
    if (status == MELS_OK && config)
        status = mels_config_write(config, &file.config, error);
    if (status == MELS_OK)
        *loaded = block;
    else
        mels_dealloc(block);
    return status;
}
