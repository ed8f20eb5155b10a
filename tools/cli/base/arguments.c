#include "arguments.h"

#include "fail.h"
#include "flags.h"
#include "text/text.h"

#include <assert.h>
#include <string.h>

enum { NAME_BYTES = 64 };

/* ---- Names ---- */

/* One option as it was typed: a flag of the command, or else a setting. */
typedef struct option {
    const cli_flag *flag;
    const char *setting;
    int is_switch;
    const char *value;
} option;

static int find_option(const char *name, option *found) {
    const cli_flag *flag = mels_cli_flag_named(name);
    if (flag) {
        *found = (option){.flag = flag, .is_switch = flag->type == CLI_FLAG_SWITCH};
        return 1;
    }
    mels_option_info info = MELS_INIT(mels_option_info);
    for (size_t i = 0; mels_option_at(i, &info); i++)
        if (mels_cli_same_name(name, info.name)) {
            *found = (option){.setting = info.name, .is_switch = info.type == MELS_OPTION_SWITCH};
            return 1;
        }
    return 0;
}

/* Levenshtein's distance. `typed` is shorter than NAME_BYTES. */
static size_t edits_between(const char *typed, const char *name) {
    size_t row[NAME_BYTES] = {0};
    const size_t length = strlen(typed);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const size_t changed = diagonal + (typed[i - 1] != (*name == '_' ? '-' : *name));
            diagonal = row[i];
            const size_t gap = (row[i] < row[i - 1] ? row[i] : row[i - 1]) + 1;
            row[i] = changed < gap ? changed : gap;
        }
    }
    return row[length];
}

static mels_status fail_unknown(const char *word, const char *name, mels_error *error) {
    char best[NAME_BYTES] = "";
    size_t fewest = strlen(name) < 5 ? 2 : 3;
    mels_option_info info = MELS_INIT(mels_option_info);
    for (size_t flags = 0, options = 0; mels_cli_flag_at(flags) || mels_option_at(options++, &info);) {
        const char *known = mels_cli_flag_at(flags) ? mels_cli_flag_at(flags++)->name : info.name;
        const size_t edits = edits_between(name, known);
        if (edits < fewest) {
            fewest = edits;
            mels_format(best, sizeof best, "%s", known);
        }
    }
    for (char *c = best; (c = strchr(c, '_'));)
        *c = '-';
    if (*best)
        return CLI_FAIL_USAGE(error, "unknown option %s; did you mean --%s?", word, best);
    return CLI_FAIL_USAGE(error, "unknown option %s; a command's --help and --help-settings list them", word);
}

/* -o, -oVALUE */
static mels_status read_short_name(const char *word, option *found, mels_error *error) {
    const cli_flag *flag = NULL;
    for (size_t i = 0; (flag = mels_cli_flag_at(i)); i++) {
        const int is_switch = flag->type == CLI_FLAG_SWITCH;
        if (flag->letter == word[1] && !(is_switch && word[2])) {
            *found = (option){.flag = flag, .is_switch = is_switch, .value = word[2] ? word + 2 : NULL};
            return MELS_OK;
        }
    }
    char name[NAME_BYTES];
    mels_format(name, sizeof name, "%s", word + 1);
    return fail_unknown(word, name, error);
}

/* --name, --name=VALUE, --no-name */
static mels_status read_long_name(const char *word, option *found, mels_error *error) {
    char name[NAME_BYTES];
    const size_t length = strcspn(word + 2, "=");
    const char *value = word[2 + length] ? word + 3 + length : NULL;
    mels_format(name, sizeof name, "%.*s", (int)(length < NAME_BYTES ? length : NAME_BYTES), word + 2);
    if (find_option(name, found))
        found->value = value;
    else if (!value && mels_starts_with(name, "no-") && find_option(name + 3, found) && found->is_switch)
        found->value = "false";
    else
        return fail_unknown(word, name, error);
    return MELS_OK;
}

/* Reads the option at argv[*at], and its value; leaves `*at` on the last word used. */
static mels_status read_option(int argc, char **argv, int *at, option *found, mels_error *error) {
    const char *word = argv[*at];
    CLI_TRY(word[1] == '-' ? read_long_name(word, found, error) : read_short_name(word, found, error));
    if (found->value)
        return MELS_OK;
    const char *next = *at + 1 < argc ? argv[*at + 1] : NULL;
    int64_t unused = 0;
    if (found->is_switch && !(next && mels_cli_read_choice("false|true", next, &unused)))
        found->value = "true";
    else if (next && !mels_starts_with(next, "--"))
        found->value = argv[++*at];
    else
        return CLI_FAIL_USAGE(error, "%s needs a value", word);
    return MELS_OK;
}

/* ---- The line ---- */

typedef enum pass { FLAGS, SETTINGS_AND_INPUTS } pass;

static void note_given(cli_request *request, const char *setting) {
    size_t i = 0;
    while (request->given[i] && strcmp(request->given[i], setting) != 0)
        i++;
    assert(i < CLI_MAX_OPTIONS);
    request->given[i] = setting;
}

static mels_status apply(const option *found, pass now, cli_request *request, mels_error *error) {
    const int taken =
        found->flag ? (int)(found->flag->commands >> request->command) & 1 : mels_cli_takes_settings(request->command);
    const char *name = found->flag ? found->flag->name : found->setting;
    if (!taken && request->command == CLI_NO_COMMAND)
        return CLI_FAIL_USAGE(error, "the command comes first, as in: melstream extract --%s ...", name);
    if (!taken)
        return CLI_FAIL_USAGE(error, "--%s is not an option of melstream %s", name,
                              mels_cli_command_name(request->command));
    if (found->flag)
        return now == FLAGS ? mels_cli_set_flag(found->flag, found->value, request, error) : MELS_OK;
    if (now == FLAGS)
        return MELS_OK;
    note_given(request, name);
    return mels_config_set(&request->config, name, found->value, error) == MELS_OK ? MELS_OK : MELS_ERR_CONFIG;
}

static mels_status read_words(int argc, char **argv, pass now, cli_request *request, mels_error *error) {
    int options_ended = 0;
    for (int at = 0; at < argc; at++) {
        if (options_ended || argv[at][0] != '-' || !argv[at][1]) {
            if (now == SETTINGS_AND_INPUTS)
                argv[request->input_count++] = argv[at];
        } else if (strcmp(argv[at], "--") == 0) {
            options_ended = 1;
        } else {
            option found = {0};
            CLI_TRY(read_option(argc, argv, &at, &found, error));
            CLI_TRY(apply(&found, now, request, error));
        }
    }
    return MELS_OK;
}

static mels_status read_command(const char *word, cli_request *request, mels_error *error) {
    for (cli_command i = CLI_EXTRACT; i <= CLI_GATHER; i++)
        if (strcmp(word, mels_cli_command_name(i)) == 0) {
            request->command = i;
            return MELS_OK;
        }
    return CLI_FAIL_USAGE(
        error, "unknown command \"%s\"; the commands are extract, info, presets, stats, plot and gather", word);
}

static mels_status check_operands(const cli_request *request, mels_error *error) {
    const cli_command command = request->command;
    const char *name = mels_cli_command_name(command);
    if (command == CLI_NO_COMMAND)
        return CLI_FAIL_USAGE(error, "no command; try melstream extract AUDIO -o OUTPUT.npy, or melstream --help");
    const size_t most = command == CLI_PRESETS ? 0 : command == CLI_EXTRACT || command == CLI_STATS ? SIZE_MAX : 1;
    if (request->input_count > most)
        return CLI_FAIL_USAGE(error, "%s takes %s input, so \"%s\" is one too many", name, most ? "one" : "no",
                              request->inputs[most]);
    if (command == CLI_GATHER && !request->input_count)
        return CLI_FAIL_USAGE(error, "gather needs the folder that the shards wrote to");
    if (command == CLI_EXTRACT || command == CLI_STATS || command == CLI_PLOT) {
        if (!request->input_count && !request->lists.count && !request->manifests.count)
            return CLI_FAIL_USAGE(error, "%s needs an input: a path, or - for standard input", name);
        if (!request->output)
            return CLI_FAIL_USAGE(error, "%s needs an output: -o OUTPUT", name);
    }
    return MELS_OK;
}

/* Flags that mean nothing without another. */
static mels_status check_companions(const cli_request *request, mels_error *error) {
    const mels_dataset_spec *flags = &request->dataset;
    if (flags->segments && !request->lists.count)
        return CLI_FAIL_USAGE(error, "--segments needs the recordings: --list wav.scp");
    if (!request->manifests.count &&
        (flags->path_column || flags->id_column || flags->offset_column || flags->duration_column ||
         flags->end_column || flags->channel_column || flags->columns || flags->path_template || flags->audio_root ||
         flags->whole_files || request->time_unit >= 0))
        return CLI_FAIL_USAGE(error, "a flag says how to read a manifest's columns, but there is no --manifest");
    if (request->chunk_step && !request->chunk)
        return CLI_FAIL_USAGE(error, "--chunk-step needs --chunk");
    if (request->raw && !request->input_rate)
        return CLI_FAIL_USAGE(error, "--raw needs --input-rate, since raw PCM does not say its rate");
    if (!request->raw && (request->input_rate || request->input_channels))
        return CLI_FAIL_USAGE(error, "--input-rate and --input-channels describe raw PCM, so they need --raw");
    return MELS_OK;
}

static mels_status start_settings(cli_request *request, cli_settings_loader *load, mels_error *error) {
    if (!request->settings_file) {
        request->preset = request->preset ? request->preset : "logmel";
        return mels_config_preset(&request->config, request->preset, error);
    }
    if (request->preset)
        return CLI_FAIL_USAGE(error, "--settings takes the place of --preset, so give only one of them");
    const char *tables[4] = {NULL}, **next = tables;
    if (request->window_file)
        *next++ = "custom_window";
    if (request->filterbank_file)
        *next++ = "custom_filterbank";
    if (request->stats_file)
        *next = "stats";
    CLI_TRY(load(&request->config, request->settings_file, tables, &request->loaded, error));
    request->preset = request->loaded->preset;
    return MELS_OK;
}

mels_status mels_cli_parse_arguments(int argc, char **argv, cli_settings_loader *load, cli_request *request,
                                     mels_error *error) {
    *request = (cli_request){.config = MELS_INIT(mels_config),
                             .device = "cpu",
                             .ffmpeg = 1,
                             .duration = -1,
                             .speed = 1,
                             .track = -1,
                             .time_unit = -1,
                             .shard = {0, 1},
                             .width = 1200,
                             .height = 480};
    int first = argc > 0;
    if (first < argc && strcmp(argv[first], "help") == 0) {
        request->help = 1;
        first++;
    }
    if (first < argc && argv[first][0] != '-')
        CLI_TRY(read_command(argv[first++], request, error));
    request->inputs = argv + first;

    /* Two passes, so that a setting wins over the preset wherever either stands. */
    CLI_TRY(read_words(argc - first, argv + first, FLAGS, request, error));
    if (start_settings(request, load, error) != MELS_OK)
        return MELS_ERR_CONFIG;
    CLI_TRY(read_words(argc - first, argv + first, SETTINGS_AND_INPUTS, request, error));
    if (request->help || request->help_settings || request->version)
        return MELS_OK;
    CLI_TRY(check_companions(request, error));
    return check_operands(request, error);
}
