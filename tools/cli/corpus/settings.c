#include "settings.h"

#include "cli/base/fail.h"
#include "cli/base/json.h"
#include "cli/run/array.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1 };
static const char file_name[] = "settings.json";

static void add_table(cli_text *text, const char *name, const float *values, size_t count) {
    if (values)
        mels_cli_text_format(text, "\"%s\": \"%016" PRIx64 "\"", name,
                             (uint64_t)XXH64(values, count * sizeof *values, 0));
    else
        mels_cli_text_format(text, "\"%s\": null", name);
}

static void add_input(cli_text *text, const cli_request *request) {
    static const char *const raw_names[] = {"none", "s16le", "f32le"};
    mels_cli_text_format(text, "  \"input\": {\"offset\": %.15g, \"duration\": ", request->offset);
    mels_cli_text_format(text, request->duration < 0 ? "null" : "%.15g", request->duration);
    mels_cli_text_format(text, ", \"first_frame\": %" PRId64 ", \"frame_count\": %" PRId64, request->first_frame,
                         request->frame_count);
    const int64_t channels = request->raw && !request->input_channels ? 1 : request->input_channels;
    mels_cli_text_format(text, ", \"raw\": \"%s\", \"input_rate\": %" PRId64 ", \"input_channels\": %" PRId64 "},\n",
                         raw_names[request->raw], request->input_rate, channels);
}

static mels_status add_deciding_part(cli_text *text, const cli_recipe *recipe, mels_error *error) {
    const mels_config config = mels_cli_settings_in_force(recipe);
    mels_option_info info = MELS_INIT(mels_option_info);
    mels_cli_text_format(text, "  \"format\": \"%s\",\n  \"dtype\": \"%s\",\n",
                         recipe->request->format == CLI_ARK ? "ark" : "npy", mels_cli_dtype_name(recipe));
    add_input(text, recipe->request);
    mels_cli_text_format(text, "  \"tables\": {");
    add_table(text, "window_file", config.custom_window, config.custom_window_count);
    mels_cli_text_format(text, ", ");
    add_table(text, "filterbank_file", config.custom_filterbank, config.custom_filterbank_count);
    mels_cli_text_format(text, ", ");
    add_table(text, "stats", config.stats, config.stats_count);
    mels_cli_text_format(text, "},\n  \"options\": {");
    for (size_t i = 0; mels_option_at(i, &info); i++) {
        char value[MELS_VALUE_BYTES];
        CLI_TRY(mels_config_get(&config, info.name, value, sizeof value, error));
        mels_cli_text_format(text, "%s\n    \"%s\": ", i ? "," : "", info.name);
        mels_cli_json_add_value(text, value);
    }
    mels_cli_text_format(text, "\n  },\n");
    return MELS_OK;
}

mels_status mels_cli_settings_describe(const cli_recipe *recipe, cli_settings *settings, mels_error *error) {
    cli_text text = CLI_TEXT(settings->json);
    mels_cli_text_format(&text, "{\n  \"format_version\": %d,\n  \"written_by\": \"melstream %s\",\n  \"preset\": ",
                         FORMAT_VERSION, mels_version());
    mels_cli_json_add_string(&text, recipe->request->preset);
    mels_cli_text_format(&text, ",\n");
    const size_t start = text.length;
    CLI_TRY(add_deciding_part(&text, recipe, error));
    settings->id = XXH64(text.data + start, text.length - start, 0) | 1U; /* 0 marks a row without one */
    settings->is_ark = recipe->request->format == CLI_ARK;
    mels_cli_text_format(&text, "  \"id\": \"%016" PRIx64 "\"\n}\n", settings->id);
    return MELS_OK;
}

/* The member's value, or "" if it is missing. */
static const char *look_up(const cli_settings *settings, const char *name, cli_json_member *member) {
    cli_json_reader reader = {.cursor = settings->json};
    while (mels_cli_json_next(&reader, member) > 0)
        if (strcmp(member->name, name) == 0)
            return member->value;
    return "";
}

static mels_status interpret(const cli_folder *folder, cli_settings *settings, mels_error *error) {
    cli_json_member member;
    const long version = strtol(look_up(settings, "format_version", &member), NULL, 10);
    settings->id = strtoull(look_up(settings, "id", &member), NULL, 16);
    settings->is_ark = strcmp(look_up(settings, "format", &member), "ark") == 0;
    if (version > FORMAT_VERSION)
        return CLI_FAIL_USAGE(error,
                              "%s was made by a later melstream (format version %ld); upgrade, or pass --overwrite",
                              folder->path, version);
    if (version < 1 || !settings->id)
        return CLI_FAIL_USAGE(error, "%s/%s is damaged or not melstream's; choose another folder, or pass --overwrite",
                              folder->path, file_name);
    return MELS_OK;
}

static mels_status read_text(int fd, const char *name, cli_settings *settings, mels_error *error) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return CLI_FAIL_OS(error, errno, "cannot read %s", name);
    const size_t bytes = status.st_size < (off_t)sizeof settings->json ? (size_t)status.st_size : 0;
    settings->json[bytes] = '\0';
    return mels_cli_read_at(fd, 0, settings->json, bytes, name, error);
}

mels_status mels_cli_settings_read(const cli_folder *folder, cli_settings *settings, int *found, mels_error *error) {
    char name[CLI_PATH_BYTES];
    mels_cli_format(name, sizeof name, "%s/%s", folder->path, file_name);
    int fd = openat(folder->fd, file_name, O_RDONLY | O_CLOEXEC);
    *found = fd >= 0;
    if (fd < 0)
        return errno == ENOENT ? MELS_OK : CLI_FAIL_OS(error, errno, "cannot read %s", name);
    const mels_status status = read_text(fd, name, settings, error);
    mels_cli_discard_fd(&fd);
    return status == MELS_OK ? interpret(folder, settings, error) : status;
}

mels_status mels_cli_settings_compare(const cli_folder *folder, const cli_settings *stored, const cli_settings *wanted,
                                      mels_error *error) {
    enum { NAMED = 4 };
    cli_json_reader reader = {.cursor = wanted->json};
    cli_json_member member, old;
    char differences[400];
    cli_text text = CLI_TEXT(differences);
    int count = 0;
    while (mels_cli_json_next(&reader, &member) > 0) {
        if (strcmp(member.name, "written_by") == 0 || strcmp(member.name, "preset") == 0 ||
            strcmp(member.name, "id") == 0)
            continue;
        const char *value = look_up(stored, member.name, &old);
        if (strcmp(value, member.value) != 0 && count++ < NAMED)
            mels_cli_text_format(&text, "%s%s %.32s there, %s here", count > 1 ? "; " : "", member.name,
                                 *value ? value : "missing", member.value);
    }
    if (count > NAMED)
        mels_cli_text_format(&text, "; %d more", count - NAMED);
    if (!count && stored->id == wanted->id)
        return MELS_OK;
    return CLI_FAIL_USAGE(error, "%s was made with other settings (%s); choose another folder, or pass --overwrite",
                          folder->path, count ? differences : "see its settings.json");
}

static mels_status write_temp(const cli_folder *folder, const char *temp, const cli_settings *settings,
                              mels_error *error) {
    char name[CLI_PATH_BYTES];
    int fd = -1;
    mels_cli_format(name, sizeof name, "%s/%s", folder->path, file_name);
    CLI_TRY(mels_cli_folder_create(folder, temp, &fd, error));
    mels_status status = mels_cli_write_at(fd, 0, settings->json, strlen(settings->json), name, error);
    if (status == MELS_OK)
        status = mels_cli_sync_and_close(&fd, name, error);
    mels_cli_discard_fd(&fd);
    return status;
}

mels_status mels_cli_settings_write(const cli_folder *folder, const cli_settings *settings, int replace,
                                    mels_error *error) {
    static const char temp[] = "tmp-settings";
    CLI_TRY(write_temp(folder, temp, settings, error));
    /* link, unlike rename, refuses to replace, on NFS too. Where there are no links, rename must do. */
    if (!replace && linkat(folder->work_fd, temp, folder->fd, file_name, 0) == 0)
        return MELS_OK;
    if (!replace && errno == EEXIST) {
        cli_settings stored;
        int found = 0;
        CLI_TRY(mels_cli_settings_read(folder, &stored, &found, error));
        if (found)
            return mels_cli_settings_compare(folder, &stored, settings, error);
    }
    if (renameat(folder->work_fd, temp, folder->fd, file_name) != 0)
        return CLI_FAIL_OS(error, errno, "cannot write %s/%s", folder->path, file_name);
    return MELS_OK;
}
