#include "arguments.h"

#include "fail.h"
#include "text.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXTRACT = 1 << CLI_EXTRACT,
    INFO = 1 << CLI_INFO,
    PRESETS = 1 << CLI_PRESETS,
    STATS = 1 << CLI_STATS,
    PLOT = 1 << CLI_PLOT,
    GATHER = 1 << CLI_GATHER,
    AUDIO = EXTRACT | INFO | STATS | PLOT,
    ANY = AUDIO | PRESETS | GATHER | 1 << CLI_NO_COMMAND
};

enum { NAME_BYTES = 64 };

#define FIELD(type, name) CLI_FLAG_##type, offsetof(cli_request, name)

static const cli_flag flags[] = {
    {"preset", 0, AUDIO, FIELD(STRING, preset), "NAME", "the settings to start from (default: logmel)", 0, 0},
    {"settings", 0, AUDIO, FIELD(STRING, settings_file), "FILE",
     "in place of --preset: a settings file or a corpus folder", 0, 0},
    {"output", 'o', EXTRACT | STATS | PLOT, FIELD(STRING, output), "OUTPUT", "where to write; - is standard output", 0,
     0},
    {"format", 0, EXTRACT, FIELD(CHOICE, format), "npy|ark", "a .npy for each input, or Kaldi's ark with scp", 0, 0},
    {"dtype", 0, EXTRACT | INFO, FIELD(CHOICE, dtype), "float32|float16", "the type of the values in a .npy", 0, 0},
    {"overwrite", 0, EXTRACT, FIELD(SWITCH, overwrite), NULL, "take over a folder made with other settings", 0, 0},
    {"force", 0, EXTRACT, FIELD(SWITCH, force), NULL, "convert again what is up to date", 0, 0},
    {"redo-before", 0, EXTRACT, FIELD(RELEASE, redo_before), "RELEASE",
     "convert again what releases before this one wrote", 0, 0},
    {"list", 0, EXTRACT | STATS, FIELD(LIST, lists), "FILE", "inputs, one a line: a path, or Kaldi's \"id path\"", 0,
     0},
    {"root", 0, EXTRACT, FIELD(STRING, root), "FOLDER", "name outputs by the inputs' paths below this folder", 0, 0},
    {"jobs", 'j', EXTRACT | STATS | GATHER, FIELD(INTEGER, jobs), "N", "threads (default: the usable cores)", 1, 1024},
    {"device", 0, AUDIO, FIELD(STRING, device), "cpu|cuda[:N]", "where to compute (default: cpu)", 0, 0},
    {"shard", 0, EXTRACT, FIELD(SHARD, shard), "I/N", "convert share I of N, counted from 0", 1, 1000000},
    {"offset", 0, AUDIO, FIELD(SECONDS, offset), "SECONDS", "start this far into each input", 0, 0},
    {"duration", 0, AUDIO, FIELD(SECONDS, duration), "SECONDS", "read no more than this of each input", 0, 0},
    {"first-frame", 0, EXTRACT | INFO, FIELD(INTEGER, first_frame), "N", "keep the clip's frames from this one on", 0,
     INT64_C(1) << 48},
    {"frame-count", 0, EXTRACT | INFO, FIELD(INTEGER, frame_count), "N", "keep no more than this many frames", 1,
     INT64_C(1) << 48},
    {"raw", 0, AUDIO, FIELD(CHOICE, raw), "none|s16le|f32le", "the input is PCM with no header", 0, 0},
    {"input-rate", 0, AUDIO, FIELD(INTEGER, input_rate), "HZ", "the rate of raw input", 1000, 768000},
    {"input-channels", 0, AUDIO, FIELD(INTEGER, input_channels), "N", "the channels of raw input (default: 1)", 1,
     1024},
    {"on-damage", 0, AUDIO, FIELD(CHOICE, on_damage), "error|keep", "fail, or keep what can be read and warn", 0, 0},
    {"ffmpeg", 0, AUDIO, FIELD(SWITCH, ffmpeg), NULL, "let ffmpeg decode other formats; --no-ffmpeg forbids it", 0, 0},
    {"temp-dir", 0, AUDIO | GATHER, FIELD(STRING, temp_dir), "FOLDER", "for temporary files (default: $TMPDIR, /tmp)",
     0, 0},
    {"window-file", 0, AUDIO, FIELD(STRING, window_file), "FILE", "your own window, as a .npy", 0, 0},
    {"filterbank-file", 0, AUDIO, FIELD(STRING, filterbank_file), "FILE",
     "your own filters: a .npy of (bands, n_fft/2 + 1)", 0, 0},
    {"stats", 0, EXTRACT | INFO | PLOT, FIELD(STRING, stats_file), "FILE", "normalise by the file of melstream stats",
     0, 0},
    {"width", 0, PLOT, FIELD(INTEGER, width), "PIXELS", "of the picture (default: 1200)", 400, 8192},
    {"height", 0, PLOT, FIELD(INTEGER, height), "PIXELS", "of the picture (default: 480)", 240, 4096},
    {"json", 0, INFO | PRESETS, FIELD(SWITCH, json), NULL, "print JSON", 0, 0},
    {"quiet", 'q', AUDIO | GATHER, FIELD(SWITCH, quiet), NULL, "print errors only", 0, 0},
    {"help", 'h', ANY, FIELD(SWITCH, help), NULL, "print this help", 0, 0},
    {"version", 'V', ANY, FIELD(SWITCH, version), NULL, "print the version", 0, 0},
};

static const char *const command_names[] = {"", "extract", "info", "presets", "stats", "plot", "gather"};

const cli_flag *mels_cli_flag_at(size_t index) {
    return index < CLI_COUNT(flags) ? &flags[index] : NULL;
}

const char *mels_cli_command_name(cli_command command) {
    return command_names[command];
}

int mels_cli_takes_settings(cli_command command) {
    return (AUDIO >> command) & 1;
}

/* ---- Values ---- */

/* Returns the end of the digits, or NULL if there are none or too many. */
static const char *read_digits(const char *text, int64_t *number) {
    char *end = NULL;
    if (*text < '0' || *text > '9')
        return NULL;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return errno ? NULL : end;
}

static int read_integer(const cli_flag *flag, const char *text, int64_t *number) {
    const char *end = read_digits(text, number);
    return end && !*end && *number >= flag->least && *number <= flag->most;
}

static int read_shard(const cli_flag *flag, const char *text, cli_shard *shard) {
    const char *end = read_digits(text, &shard->index);
    return end && *end == '/' && read_integer(flag, end + 1, &shard->count) && shard->index < shard->count;
}

static int read_choice(const char *words, const char *text, int64_t *index) {
    for (*index = 0; *words; ++*index) {
        const size_t length = strcspn(words, "|");
        if (strlen(text) == length && strncmp(words, text, length) == 0)
            return 1;
        words += length + (words[length] == '|');
    }
    return 0;
}

static int read_seconds(const char *text, double *seconds) {
    char *end = NULL;
    *seconds = strtod(text, &end);
    return end != text && !*end && *seconds >= 0 && *seconds <= 1e12; /* so that samples fit 64 bits at any rate */
}

static mels_status set_flag(const cli_flag *flag, const char *text, cli_request *request, mels_error *error) {
    void *field = (char *)request + flag->field;
    char wanted[128] = "a value";
    int good = 0;
    switch (flag->type) {
    case CLI_FLAG_SWITCH:
        good = read_choice("false|true", text, field) || read_choice("0|1", text, field);
        mels_cli_format(wanted, sizeof wanted, "true or false");
        break;
    case CLI_FLAG_INTEGER:
        good = read_integer(flag, text, field);
        mels_cli_format(wanted, sizeof wanted, "a whole number from %lld to %lld", (long long)flag->least,
                        (long long)flag->most);
        break;
    case CLI_FLAG_CHOICE:
        good = read_choice(flag->value, text, field);
        mels_cli_format(wanted, sizeof wanted, "one of %s", flag->value);
        break;
    case CLI_FLAG_SECONDS:
        good = read_seconds(text, field);
        mels_cli_format(wanted, sizeof wanted, "seconds, 0 or more, such as 1.5");
        break;
    case CLI_FLAG_RELEASE:
        *(int64_t *)field = mels_cli_parse_release(text);
        good = *(int64_t *)field && *(int64_t *)field <= mels_cli_parse_release(mels_version());
        mels_cli_format(wanted, sizeof wanted, "a release up to %s", mels_version());
        break;
    case CLI_FLAG_SHARD:
        good = read_shard(flag, text, field);
        mels_cli_format(wanted, sizeof wanted, "I/N with I from 0 to N - 1, such as 0/8");
        break;
    case CLI_FLAG_LIST:
        if (request->list_count == CLI_MAX_LISTS)
            return CLI_FAIL_USAGE(error, "--list is given more than %d times; join the lists", CLI_MAX_LISTS);
        field = &request->lists[request->list_count++];
        __attribute__((fallthrough));
    case CLI_FLAG_STRING:
        *(const char **)field = text;
        good = *text != '\0';
        break;
    }
    return good ? MELS_OK : CLI_FAIL_USAGE(error, "--%s is \"%s\"; it takes %s", flag->name, text, wanted);
}

/* ---- Names ---- */

/* One option as it was typed: a flag of the command, or else a setting. */
typedef struct option {
    const cli_flag *flag;
    const char *setting;
    int is_switch;
    const char *value;
} option;

static int same_name(const char *typed, const char *name) {
    for (; *typed && *name; typed++, name++)
        if (*typed != *name && !(strchr("-_", *typed) && strchr("-_", *name)))
            return 0;
    return *typed == *name;
}

const cli_flag *mels_cli_flag_named(const char *name) {
    for (size_t i = 0; i < CLI_COUNT(flags); i++)
        if (same_name(name, flags[i].name))
            return &flags[i];
    return NULL;
}

static int find_option(const char *name, option *found) {
    const cli_flag *flag = mels_cli_flag_named(name);
    if (flag) {
        *found = (option){.flag = flag, .is_switch = flag->type == CLI_FLAG_SWITCH};
        return 1;
    }
    mels_option_info info = MELS_INIT(mels_option_info);
    for (size_t i = 0; mels_option_at(i, &info); i++)
        if (same_name(name, info.name)) {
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
    for (size_t i = 0; i < CLI_COUNT(flags) || mels_option_at(i - CLI_COUNT(flags), &info); i++) {
        const char *known = i < CLI_COUNT(flags) ? flags[i].name : info.name;
        const size_t edits = edits_between(name, known);
        if (edits < fewest) {
            fewest = edits;
            mels_cli_format(best, sizeof best, "%s", known);
        }
    }
    for (char *c = best; (c = strchr(c, '_'));)
        *c = '-';
    if (*best)
        return CLI_FAIL_USAGE(error, "unknown option %s; did you mean --%s?", word, best);
    return CLI_FAIL_USAGE(error, "unknown option %s; melstream --help lists them", word);
}

/* -o, -oVALUE */
static mels_status read_short_name(const char *word, option *found, mels_error *error) {
    for (size_t i = 0; i < CLI_COUNT(flags); i++) {
        const int is_switch = flags[i].type == CLI_FLAG_SWITCH;
        if (flags[i].letter == word[1] && !(is_switch && word[2])) {
            *found = (option){.flag = &flags[i], .is_switch = is_switch, .value = word[2] ? word + 2 : NULL};
            return MELS_OK;
        }
    }
    char name[NAME_BYTES];
    mels_cli_format(name, sizeof name, "%s", word + 1);
    return fail_unknown(word, name, error);
}

/* --name, --name=VALUE, --no-name */
static mels_status read_long_name(const char *word, option *found, mels_error *error) {
    char name[NAME_BYTES];
    const size_t length = strcspn(word + 2, "=");
    const char *value = word[2 + length] ? word + 3 + length : NULL;
    mels_cli_format(name, sizeof name, "%.*s", (int)(length < NAME_BYTES ? length : NAME_BYTES), word + 2);
    if (find_option(name, found))
        found->value = value;
    else if (!value && mels_cli_starts_with(name, "no-") && find_option(name + 3, found) && found->is_switch)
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
    if (found->is_switch && !(next && read_choice("false|true", next, &unused)))
        found->value = "true";
    else if (next && !mels_cli_starts_with(next, "--"))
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
        return CLI_FAIL_USAGE(error, "--%s is not an option of melstream %s", name, command_names[request->command]);
    if (found->flag)
        return now == FLAGS ? set_flag(found->flag, found->value, request, error) : MELS_OK;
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
    for (size_t i = 1; i < CLI_COUNT(command_names); i++)
        if (strcmp(word, command_names[i]) == 0) {
            request->command = (cli_command)i;
            return MELS_OK;
        }
    return CLI_FAIL_USAGE(
        error, "unknown command \"%s\"; the commands are extract, info, presets, stats, plot and gather", word);
}

static mels_status check_operands(const cli_request *request, mels_error *error) {
    const cli_command command = request->command;
    const char *name = command_names[command];
    if (command == CLI_NO_COMMAND)
        return CLI_FAIL_USAGE(error, "no command; try melstream extract AUDIO -o OUTPUT.npy, or melstream --help");
    const size_t most = command == CLI_PRESETS ? 0 : command == CLI_EXTRACT || command == CLI_STATS ? SIZE_MAX : 1;
    if (request->input_count > most)
        return CLI_FAIL_USAGE(error, "%s takes %s input, so \"%s\" is one too many", name, most ? "one" : "no",
                              request->inputs[most]);
    if (command == CLI_GATHER && !request->input_count)
        return CLI_FAIL_USAGE(error, "gather needs the folder that the shards wrote to");
    if (command == CLI_EXTRACT || command == CLI_STATS || command == CLI_PLOT) {
        if (!request->input_count && !request->list_count)
            return CLI_FAIL_USAGE(error, "%s needs an input: a path, or - for standard input", name);
        if (!request->output)
            return CLI_FAIL_USAGE(error, "%s needs an output: -o OUTPUT", name);
    }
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
    return request->help || request->version ? MELS_OK : check_operands(request, error);
}
