/* Settings as the text of their file. */
#include "config/save.h"

#include "base/error.h"
#include "base/memory.h"
#include "config/attach.h"
#include "config/presets.h"
#include "config/settings.h"
#include "os/locale.h"
#include "text/json.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

/* The most that a line takes; and a float with nine digits, its comma, and its share of a row's brackets. */
enum { LINE_BYTES = MELS_JSON_NAME_BYTES + MELS_VALUE_BYTES, FLOAT_BYTES = 32, OTHER_LINES = 16 };

static bool is_recorded(const mels_option *option, const mels_config *config) {
    return mels_option_is_original(option) || !mels_option_at_default(option, config);
}

int mels_config_records(const mels_config *config, const char *name) {
    mels_config ours;
    const mels_option *option = NULL;
    return mels_config_read(config, &ours, NULL) == MELS_OK && mels_option_find(name, &option, NULL) == MELS_OK &&
           is_recorded(option, &ours);
}

static mels_status add_options(mels_text *out, const mels_config *config, mels_error *error) {
    const mels_option *option = NULL;
    mels_text_format(out, "  \"options\": {");
    for (size_t i = 0; (option = mels_option_by_index(i)) != NULL; i++) {
        char value[MELS_VALUE_BYTES];
        if (!is_recorded(option, config))
            continue;
        MELS_TRY(mels_config_get(config, option->name, value, sizeof value, error));
        const char *quote = option->type != MELS_OPTION_SWITCH && isalpha((unsigned char)*value) ? "\"" : "";
        mels_text_format(out, "%s\n    \"%s\": %s%s%s", i ? "," : "", option->name, quote, value, quote);
    }
    mels_text_format(out, "\n  },\n");
    return MELS_OK;
}

static void add_row(mels_text *out, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        mels_text_format(out, "%c%.9g", i ? ',' : '[', values[i]);
    mels_text_format(out, "]");
}

static void add_tables(mels_text *out, const mels_config *config) {
    const size_t rows[MELS_OWN_TABLES] = {1, (size_t)config->n_mels, 2};
    const char *before = "";
    mels_text_format(out, "  \"table_values\": {");
    for (int i = 0; i < MELS_OWN_TABLES; i++) {
        const mels_floats table = mels_own_table_get(config, (mels_own_table)i);
        if (!table.values)
            continue;
        const bool nested = i != MELS_OWN_WINDOW;
        mels_text_format(out, "%s\n    \"%s\": ", before, mels_own_table_names[i]);
        for (size_t row = 0, columns = table.count / rows[i]; row < rows[i]; row++) {
            mels_text_format(out, "%s", !nested ? "" : row ? ",\n      " : "[\n      ");
            add_row(out, table.values + row * columns, columns);
        }
        mels_text_format(out, "%s", nested ? "\n    ]" : "");
        before = ",";
    }
    mels_text_format(out, "%s}\n", *before ? "\n  " : "");
}

static mels_status fill(mels_text *out, const mels_config *config, const char *preset, const char *members,
                        mels_error *error) {
    void *saved = NULL;
    mels_text_format(out, "{\n  \"format_version\": %d,\n  \"written_by\": \"melstream " MELS_VERSION "\",\n",
                     MELS_SETTINGS_VERSION);
    if (preset && mels_preset_named(preset))
        mels_text_format(out, "  \"preset\": \"%s\",\n", preset);
    mels_text_format(out, "%s", members);
    MELS_TRY(add_options(out, config, error));
    MELS_TRY(mels_locale_enter(&saved, error));
    add_tables(out, config);
    mels_locale_leave(saved);
    mels_text_format(out, "}\n");
    return MELS_OK;
}

mels_status mels_config_json(const mels_config *config, const char *preset, const char *members, char **text,
                             mels_error *error) {
    if (!text)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for the text is NULL");
    *text = NULL;
    mels_settings settings;
    mels_config ours;
    MELS_TRY(mels_settings_make(config, &settings, error));
    MELS_TRY(mels_config_read(config, &ours, error));
    members = members ? members : "";
    size_t lines = OTHER_LINES;
    while (mels_option_by_index(lines - OTHER_LINES))
        lines++;
    const size_t floats = ours.custom_window_count + ours.custom_filterbank_count + ours.stats_count;
    const size_t bytes = lines * LINE_BYTES + floats * FLOAT_BYTES + strlen(members);
    char *page = mels_alloc(bytes);
    if (!page)
        return MELS_FAIL_MEMORY(error, "the text of the settings");
    mels_text out = mels_text_in(page, bytes);
    const mels_status status = fill(&out, &ours, preset, members, error);
    assert(!out.cut);
    if (status == MELS_OK)
        *text = page;
    else
        mels_dealloc(page);
    return status;
}

void mels_free(void *memory) {
    mels_dealloc(memory);
}
