#include "config/load.h"

#include "base/error.h"
#include "base/memory.h"
#include "config/attach.h"
#include "config/json.h"
#include "config/presets.h"
#include "config/save.h"
#include "config/settings.h"
#include "os/locale.h"

#include <stdlib.h>
#include <string.h>

#define DAMAGED(...) MELS_FAIL(error, MELS_ERR_DAMAGED, "the settings file is damaged: " __VA_ARGS__)

/* The members that matter here. A corpus folder has a hash of each table in "tables", and since release 0.2.0 its
 * values too. */
enum { VERSION, PRESET, OPTIONS, HASHES, VALUES, PARTS };
static const char *const part_names[PARTS] = {"format_version", "preset", "options", "tables", "table_values"};
static const char *const hash_names[MELS_OWN_TABLES] = {"window_file", "filterbank_file", "stats"};

typedef struct reading {
    mels_json parts[PARTS]; /* each at its value, or with no cursor */
    mels_config config;
    float *next; /* where the next value of a table goes */
} reading;

static int line_of(const char *text, const char *cursor) {
    int line = 1;
    for (; text < cursor; text++)
        line += *text == '\n';
    return line;
}

/* Also checks the syntax of the whole text, so that no later step need. */
static mels_status find_parts(const char *text, reading *file, mels_error *error) {
    mels_json json = {text, false};
    char name[MELS_JSON_WORD_BYTES];
    mels_json_open(&json, '{');
    for (size_t i = 0; mels_json_member(&json, i, name); i++) {
        for (int part = 0; part < PARTS; part++)
            if (strcmp(name, part_names[part]) == 0) {
                if (file->parts[part].cursor)
                    return DAMAGED("it has \"%s\" twice", name);
                file->parts[part] = json;
            }
        mels_json_skip(&json);
    }
    if (json.failed || mels_json_peek(&json))
        return DAMAGED("it is cut short, or is not JSON, at line %d", line_of(text, json.cursor));
    return MELS_OK;
}

static mels_status check_version(reading *file, mels_error *error) {
    char word[MELS_JSON_WORD_BYTES], *end = NULL;
    if (!file->parts[VERSION].cursor)
        return MELS_FAIL(error, MELS_ERR_FORMAT, "not a settings file of melstream's: it has no format_version");
    mels_json_scalar(&file->parts[VERSION], word);
    const long version = strtol(word, &end, 10);
    if (version < 1 || *end)
        return DAMAGED("its format_version is not a whole number from 1");
    if (version > MELS_SETTINGS_VERSION)
        return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                         "it was written by a later melstream (format version %ld), and this is " MELS_VERSION
                         ": upgrade melstream",
                         version);
    if (!file->parts[OPTIONS].cursor || !(file->parts[VALUES].cursor || file->parts[HASHES].cursor))
        return DAMAGED("it lacks \"%s\"", part_names[file->parts[OPTIONS].cursor ? VALUES : OPTIONS]);
    return MELS_OK;
}

static mels_status refuse_unknown(const char *kind, const char *name, mels_error *error) {
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                     "melstream " MELS_VERSION " has no %s \"%s\": upgrade it if a later release wrote this file", kind,
                     name);
}

static mels_status read_options(reading *file, mels_error *error) {
    mels_json *json = &file->parts[OPTIONS];
    char name[MELS_JSON_WORD_BYTES], value[MELS_JSON_WORD_BYTES];
    bool seen[sizeof(mels_config)] = {false}; /* by the offset of the field */
    const mels_option *option = NULL;
    mels_json_open(json, '{');
    for (size_t i = 0; mels_json_member(json, i, name); i++) {
        if (mels_option_find(name, &option, NULL) != MELS_OK)
            return refuse_unknown("option", name, error);
        if (seen[option->offset])
            return DAMAGED("it has the option %s twice", name);
        seen[option->offset] = true;
        mels_json_scalar(json, value);
        MELS_TRY(mels_config_set(&file->config, name, value, error));
    }
    for (size_t i = 0; (option = mels_option_by_index(i)) != NULL; i++)
        if (!seen[option->offset] && mels_option_is_original(option))
            return DAMAGED("it lacks the option %s", option->name);
    return MELS_OK;
}

/* Returns their number. */
static size_t read_row(mels_json *json, reading *file) {
    size_t count = 0;
    mels_json_open(json, '[');
    for (; mels_json_element(json, count); count++) {
        char word[MELS_JSON_WORD_BYTES], *end = NULL;
        mels_json_scalar(json, word);
        *file->next++ = strtof(word, &end);
        json->failed = json->failed || end == word || *end;
    }
    return count;
}

static mels_status read_table(mels_json *json, const char *name, reading *file, mels_error *error) {
    /* The file has every option, so a table changes none. */
    static const char *const options[] = {"win_length", "n_mels", "normalize", NULL};
    const float *values = file->next;
    size_t rows = 0, columns = 0;
    if (mels_own_table_named(name) == MELS_OWN_WINDOW) {
        rows = 1, columns = read_row(json, file);
    } else {
        mels_json_open(json, '[');
        while (mels_json_element(json, rows)) {
            columns = read_row(json, file);
            json->failed = json->failed || values + ++rows * columns != file->next;
        }
    }
    if (json->failed)
        return DAMAGED("%s is not an array of numbers, in rows of one length", name);
    return mels_config_attach(&file->config, name, values, rows, columns, options, error);
}

static mels_status read_tables(reading *file, mels_error *error) {
    mels_json *json = &file->parts[VALUES];
    char name[MELS_JSON_WORD_BYTES];
    mels_json_open(json, '{');
    for (size_t i = 0; mels_json_member(json, i, name); i++) {
        if (mels_own_table_named(name) == MELS_OWN_TABLES)
            return refuse_unknown("table", name, error);
        MELS_TRY(read_table(json, name, file, error));
    }
    return json->failed ? DAMAGED("\"table_values\" is not an object") : MELS_OK;
}

static mels_status check_hashes(reading *file, const char *const *given, mels_error *error) {
    mels_json *json = &file->parts[HASHES];
    char name[MELS_JSON_WORD_BYTES], hash[MELS_JSON_WORD_BYTES];
    mels_json_open(json, '{');
    for (size_t i = 0; mels_json_member(json, i, name); i++) {
        mels_json_scalar(json, hash);
        for (int table = 0; table < MELS_OWN_TABLES; table++) {
            const char *field = mels_own_table_names[table];
            if (strcmp(name, hash_names[table]) != 0 || strcmp(hash, "null") == 0 ||
                mels_own_table_get(&file->config, (mels_own_table)table).values)
                continue;
            if (file->parts[VALUES].cursor)
                return DAMAGED("it lacks the values of %s", field);
            if (!mels_is_given(given, field))
                return MELS_FAIL(error, MELS_ERR_CONFIG,
                                 "these features were made with the table %s, which release 0.1.0 did not store in the "
                                 "folder: pass that table as well",
                                 field);
        }
    }
    return json->failed ? DAMAGED("\"tables\" is not an object of hashes") : MELS_OK;
}

static mels_status read_parts(reading *file, const char *const *given, mels_error *error) {
    MELS_TRY(read_options(file, error));
    /* A folder of release 0.1.0. Its options need not agree by themselves, where a table is still to come. */
    if (!file->parts[VALUES].cursor)
        return check_hashes(file, given, error);
    void *saved = NULL;
    MELS_TRY(mels_locale_enter(&saved, error));
    const mels_status status = read_tables(file, error);
    mels_locale_leave(saved);
    MELS_TRY(status);
    MELS_TRY(file->parts[HASHES].cursor ? check_hashes(file, given, error) : MELS_OK);
    mels_settings settings;
    return mels_settings_make(&file->config, &settings, error);
}

static const char *preset_of(reading *file) {
    char name[MELS_JSON_WORD_BYTES] = "";
    if (file->parts[PRESET].cursor)
        mels_json_scalar(&file->parts[PRESET], name);
    const char *known = mels_preset_named(name);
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
    mels_loaded *block = mels_alloc(sizeof *block + most_floats(file.parts[VALUES].cursor) * sizeof(float));
    if (!block)
        return MELS_FAIL_MEMORY(error, "the tables");
    *block = (mels_loaded){sizeof *block, preset_of(&file)};
    file.next = (float *)(block + 1);
    mels_status status = read_parts(&file, given, error);
    if (status == MELS_OK)
        status = mels_config_write(config, &file.config, error);
    if (status == MELS_OK)
        *loaded = block;
    else
        mels_dealloc(block);
    return status;
}
