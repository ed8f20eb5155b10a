#include "settings.h"

#include "cli/base/fail.h"
#include "cli/base/flags.h"
#include "cli/run/array.h"
#include "text/json.h"

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The id is a hash of the text that add_members and add_options make. Stored folders depend on every byte of it, so
 * whatever is added must leave it as it is while at its default. */

enum { DECIDING_BYTES = 16384 };

static void add_table(mels_text *text, const char *name, const float *values, size_t count) {
    if (values)
        mels_text_format(text, "\"%s\": \"%016" PRIx64 "\"", name, (uint64_t)XXH64(values, count * sizeof *values, 0));
    else
        mels_text_format(text, "\"%s\": null", name);
}

static void add_input(mels_text *text, const cli_request *request) {
    const char *raw = mels_cli_flag_named("raw")->value;
    for (int64_t i = 0; i < request->raw; i++)
        raw = strchr(raw, '|') + 1;
    mels_text_format(text, "  \"input\": {\"offset\": %.15g, \"duration\": ", request->offset);
    mels_text_format(text, request->duration < 0 ? "null" : "%.15g", request->duration);
    mels_text_format(text, ", \"first_frame\": %" PRId64 ", \"frame_count\": %" PRId64, request->first_frame,
                     request->frame_count);
    const int64_t channels = request->raw && !request->input_channels ? 1 : request->input_channels;
    mels_text_format(text, ", \"raw\": \"%.*s\", \"input_rate\": %" PRId64 ", \"input_channels\": %" PRId64,
                     (int)strcspn(raw, "|"), raw, request->input_rate, channels);
    if (request->track >= 0)
        mels_text_format(text, ", \"track\": %" PRId64, request->track);
    if (request->speed != 1)
        mels_text_format(text, ", \"speed\": %.15g", request->speed);
    if (request->chunk)
        mels_text_format(text, ", \"chunk\": %.15g, \"chunk_step\": %.15g", request->chunk,
                         request->chunk_step ? request->chunk_step : request->chunk);
    mels_text_format(text, "},\n");
}

static void add_members(mels_text *text, const cli_recipe *recipe) {
    const mels_config config = recipe->config;
    mels_text_format(text, "  \"format\": \"%s\",\n  \"dtype\": \"%s\",\n",
                     recipe->request->format == CLI_ARK ? "ark" : "npy", mels_cli_dtype_name(recipe));
    add_input(text, recipe->request);
    mels_text_format(text, "  \"tables\": {");
    add_table(text, "window_file", config.custom_window, config.custom_window_count);
    mels_text_format(text, ", ");
    add_table(text, "filterbank_file", config.custom_filterbank, config.custom_filterbank_count);
    mels_text_format(text, ", ");
    add_table(text, "stats", config.stats, config.stats_count);
    mels_text_format(text, "},\n");
}

static mels_status add_options(mels_text *text, const mels_config *config, mels_error *error) {
    mels_option_info info = MELS_INIT(mels_option_info);
    const char *comma = "";
    mels_text_format(text, "  \"options\": {");
    for (size_t i = 0; mels_option_at(i, &info); i++) {
        char value[MELS_VALUE_BYTES];
        if (!mels_config_records(config, info.name))
            continue;
        CLI_TRY(mels_config_get(config, info.name, value, sizeof value, error));
        mels_text_format(text, "%s\n    \"%s\": ", comma, info.name);
        mels_json_add_value(text, value);
        comma = ",";
    }
    mels_text_format(text, "\n  },\n");
    return MELS_OK;
}

void mels_cli_settings_close(cli_settings *settings) {
    free(settings->json);
}

mels_status mels_cli_settings_describe(const cli_recipe *recipe, cli_settings *settings, mels_error *error) {
    const mels_config config = mels_cli_settings_in_force(recipe);
    char deciding[DECIDING_BYTES], *json = NULL;
    mels_text text = MELS_TEXT(deciding);
    add_members(&text, recipe);
    const size_t members_end = text.length;
    CLI_TRY(add_options(&text, &config, error));
    assert(!text.cut);
    settings->id = XXH64(text.data, text.length, 0) | 1U; /* 0 marks a record without one */
    settings->format = recipe->request->format;

    text.length = members_end;
    mels_text_format(&text, "  \"id\": \"%016" PRIx64 "\",\n", settings->id);
    CLI_TRY(mels_config_json(&config, recipe->request->preset, deciding, &json, error));
    settings->json = strdup(json);
    mels_free(json);
    return settings->json ? MELS_OK : CLI_FAIL_MEMORY(error);
}

/* ---- Reading ---- */

typedef char word[MELS_VALUE_BYTES + 8];

/* The member's value, or "" if it is missing. */
static const char *look_up(const char *object, const char *name, word value) {
    mels_json_span span;
    *value = '\0';
    if (mels_json_find(object, name, &span))
        mels_json_unquote(span, mels_text_in(value, sizeof(word)));
    return value;
}

static mels_status fail_as_foreign(const cli_folder *folder, mels_error *error) {
    return CLI_FAIL_USAGE(
        error, "%s/%s is damaged or not a corpus's; choose another folder, or pass --overwrite to set it aside",
        folder->path, CLI_SETTINGS_NAME);
}

static mels_status interpret(const cli_folder *folder, const char *text, cli_settings *settings, mels_error *error) {
    word value;
    settings->id = strtoull(look_up(text, "id", value), NULL, 16);
    settings->format = strcmp(look_up(text, "format", value), "ark") == 0 ? CLI_ARK : CLI_NPY;
    settings->json = strdup(text);
    if (!settings->json)
        return CLI_FAIL_MEMORY(error);
    return settings->id ? MELS_OK : fail_as_foreign(folder, error);
}

mels_status mels_cli_settings_read(const cli_folder *folder, cli_settings *settings, mels_error *error) {
    char path[2 * MELS_PATH_BYTES];
    struct stat file;
    mels_loaded *loaded = NULL;
    if (!mels_cli_folder_holds(folder, CLI_SETTINGS_NAME))
        return MELS_OK;
    if (fstatat(folder->fd, CLI_SETTINGS_NAME, &file, 0) != 0 || !S_ISREG(file.st_mode))
        return fail_as_foreign(folder, error);
    mels_format(path, sizeof path, "%s/%s", folder->path, CLI_SETTINGS_NAME);
    mels_status status = mels_config_load(NULL, path, NULL, &loaded, error);
    if (status == MELS_OK)
        status = interpret(folder, loaded->text, settings, error);
    mels_free(loaded);
    if (status == MELS_ERR_UNSUPPORTED) {
        const mels_error cause = *error;
        return CLI_FAIL_USAGE(error, "%s, or choose another folder", cause.message);
    }
    return status == MELS_ERR_DAMAGED || status == MELS_ERR_FORMAT ? fail_as_foreign(folder, error) : status;
}

/* ---- Comparing ---- */

enum { DIFFERENCES_NAMED = 4 };

typedef struct differences {
    mels_text text;
    int count;
} differences;

static void compare_member(differences *found, const char *stored, const char *wanted, const char *name) {
    word there, here;
    if (strcmp(look_up(stored, name, there), look_up(wanted, name, here)) != 0 && found->count++ < DIFFERENCES_NAMED)
        mels_text_format(&found->text, "%s%s %s there, %s here", found->count > 1 ? "; " : "", name,
                         *there ? there : "not set", *here ? here : "not set");
}

static void compare_section(differences *found, const cli_settings *stored, const cli_settings *wanted,
                            const char *name) {
    mels_json_span there, here, unused;
    mels_json_member member;
    if (!mels_json_find(stored->json, name, &there) || !mels_json_find(wanted->json, name, &here))
        return;
    for (mels_json_reader reader = {.cursor = here.start}; mels_json_next(&reader, &member) > 0;)
        compare_member(found, there.start, here.start, member.name);
    for (mels_json_reader reader = {.cursor = there.start}; mels_json_next(&reader, &member) > 0;)
        if (!mels_json_find(here.start, member.name, &unused))
            compare_member(found, there.start, here.start, member.name);
}

mels_status mels_cli_settings_compare(const cli_folder *folder, const cli_settings *stored, const cli_settings *wanted,
                                      mels_error *error) {
    char words[600];
    differences found = {MELS_TEXT(words), 0};
    if (stored->id == wanted->id)
        return MELS_OK;
    compare_member(&found, stored->json, wanted->json, "format");
    compare_member(&found, stored->json, wanted->json, "dtype");
    compare_section(&found, stored, wanted, "input");
    compare_section(&found, stored, wanted, "tables");
    compare_section(&found, stored, wanted, "options");
    if (found.count > DIFFERENCES_NAMED)
        mels_text_format(&found.text, "; %d more", found.count - DIFFERENCES_NAMED);
    return CLI_FAIL_USAGE(error,
                          "%s was made with other settings (%s); choose another folder, or pass --overwrite to remove "
                          "its features and start over",
                          folder->path, found.count ? words : "see its settings.json");
}

/* ---- Writing ---- */

static const char temp[] = "tmp-settings";

static mels_status write_temp(const cli_folder *folder, const cli_settings *settings, mels_error *error) {
    char name[MELS_PATH_BYTES];
    int fd = -1;
    mels_format(name, sizeof name, "%s/%s", folder->path, CLI_SETTINGS_NAME);
    CLI_TRY(mels_cli_folder_create(folder, temp, &fd, error));
    mels_status status = mels_cli_write_at(fd, 0, settings->json, strlen(settings->json), name, error);
    if (status == MELS_OK)
        status = mels_cli_sync_and_close(&fd, name, error);
    mels_cli_discard_fd(&fd);
    return status;
}

static mels_status rename_temp(const cli_folder *folder, mels_error *error) {
    return mels_cli_folder_place(folder, temp, CLI_SETTINGS_NAME, error);
}

mels_status mels_cli_settings_replace(const cli_folder *folder, const cli_settings *settings, mels_error *error) {
    CLI_TRY(write_temp(folder, settings, error));
    return rename_temp(folder, error);
}

mels_status mels_cli_settings_create(const cli_folder *folder, const cli_settings *settings, mels_error *error) {
    cli_settings stored = {0};
    CLI_TRY(write_temp(folder, settings, error));
    /* link, unlike rename, refuses to replace, on NFS too. Where there are no links, rename must do. */
    if (linkat(folder->work_fd, temp, folder->fd, CLI_SETTINGS_NAME, 0) == 0)
        return MELS_OK;
    mels_status status = mels_cli_settings_read(folder, &stored, error);
    if (status == MELS_OK)
        status = stored.json ? mels_cli_settings_compare(folder, &stored, settings, error) : rename_temp(folder, error);
    mels_cli_settings_close(&stored);
    return status;
}
