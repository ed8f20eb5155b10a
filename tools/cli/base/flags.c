/* The flags of the command itself, and their values. */
#include "flags.h"

#include "fail.h"
#include "release.h"
#include "text/text.h"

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
    MANY = EXTRACT | STATS,
    AUDIO = EXTRACT | INFO | STATS | PLOT,
    ANY = AUDIO | PRESETS | GATHER | 1 << CLI_NO_COMMAND
};

#define FIELD(type, name) CLI_FLAG_##type, offsetof(cli_request, name)

static const cli_flag flags[] = {
    {"preset", 0, AUDIO, FIELD(STRING, preset), "NAME", "the settings to start from (default: logmel)", 0, 0},
    {"settings", 0, AUDIO, FIELD(STRING, settings_file), "FILE",
     "in place of --preset: a settings file or a corpus folder", 0, 0},
    {"output", 'o', EXTRACT | STATS | PLOT, FIELD(STRING, output), "OUTPUT", "where to write; - is standard output", 0,
     0},
    {"format", 0, EXTRACT, FIELD(CHOICE, format), "npy|ark", "a .npy for each input, or Kaldi's ark with scp", 0, 0},
    {"dtype", 0, EXTRACT | INFO, FIELD(CHOICE, dtype), "float32|float16", "the type of the values in a .npy", 0, 0},
    {"overwrite", 0, EXTRACT, FIELD(SWITCH, overwrite), NULL,
     "replace the outputs of a folder made with other settings", 0, 0},
    {"force", 0, EXTRACT, FIELD(SWITCH, force), NULL, "convert every input again, even if it is up to date", 0, 0},
    {"prune", 0, EXTRACT, FIELD(SWITCH, prune), NULL, "remove the outputs of inputs that this run is not given", 0, 0},
    {"redo-before", 0, EXTRACT, FIELD(RELEASE, redo_before), "RELEASE",
     "convert again what releases before this one wrote", 0, 0},
    {"list", 0, MANY, FIELD(LIST, lists), "FILE", "inputs, one a line: a path, or Kaldi's \"id path\"", 0, 0},
    {"segments", 0, MANY, FIELD(STRING, dataset.segments), "FILE", "Kaldi's segments of the recordings in --list", 0,
     0},
    {"manifest", 0, MANY, FIELD(LIST, manifests), "FILE", "inputs and their fields, as JSONL, CSV or TSV", 0, 0},
    {"path-column", 0, MANY, FIELD(STRING, dataset.path_column), "NAME", "the manifest's column of paths", 0, 0},
    {"id-column", 0, MANY, FIELD(STRING, dataset.id_column), "NAME", "its column of ids", 0, 0},
    {"offset-column", 0, MANY, FIELD(STRING, dataset.offset_column), "NAME", "its column of starts", 0, 0},
    {"duration-column", 0, MANY, FIELD(STRING, dataset.duration_column), "NAME", "its column of durations", 0, 0},
    {"end-column", 0, MANY, FIELD(STRING, dataset.end_column), "NAME", "its column of ends", 0, 0},
    {"channel-column", 0, MANY, FIELD(STRING, dataset.channel_column), "NAME", "its column of channels, from 0", 0, 0},
    {"columns", 0, MANY, FIELD(STRING, dataset.columns), "NAME,NAME", "the columns of a table that has no header", 0,
     0},
    {"path-template", 0, MANY, FIELD(STRING, dataset.path_template), "TEXT",
     "make paths of columns, as in wavs/{id}.wav", 0, 0},
    {"audio-root", 0, MANY, FIELD(STRING, dataset.audio_root), "FOLDER", "where the manifest's relative paths start", 0,
     0},
    {"time-unit", 0, MANY, FIELD(CHOICE, time_unit), "seconds|samples|ms", "the unit of its times", 0, 0},
    {"whole-files", 0, MANY, FIELD(SWITCH, dataset.whole_files), NULL, "its times are labels, and cut nothing", 0, 0},
    {"root", 0, EXTRACT, FIELD(STRING, dataset.root), "FOLDER", "name outputs by the inputs' paths below this folder",
     0, 0},
    {"jobs", 'j', EXTRACT | STATS | GATHER, FIELD(INTEGER, jobs), "N", "threads (default: the usable cores)", 1, 1024},
    {"device", 0, AUDIO, FIELD(STRING, device), "cpu|cuda[:N]", "where to compute (default: cpu)", 0, 0},
    {"shard", 0, EXTRACT, FIELD(SHARD, shard), "I/N", "convert share I of N, counted from 0", 1, 1000000},
    {"offset", 0, AUDIO, FIELD(SECONDS, offset), "SECONDS", "start this far into each input", 0, 0},
    {"duration", 0, AUDIO, FIELD(SECONDS, duration), "SECONDS", "read no more than this of each input", 0, 0},
    {"max-seconds", 0, AUDIO, FIELD(SPAN, max_seconds), "SECONDS", "refuse an input that decodes to more than this", 0,
     0},
    {"chunk", 0, MANY, FIELD(SPAN, chunk), "SECONDS", "cut each input into clips of this length, along a leading axis",
     0, 0},
    {"chunk-step", 0, MANY, FIELD(SPAN, chunk_step), "SECONDS", "from one chunk's start to the next (default: --chunk)",
     0, 0},
    {"speed", 0, MANY, FIELD(FACTOR, speed), "FACTOR", "play the audio this many times as fast, as in 0.9", 0, 0},
    {"track", 0, AUDIO, FIELD(INTEGER, track), "N", "read this audio track, counted from 0", 0, 1000},
    {"first-frame", 0, EXTRACT | INFO, FIELD(INTEGER, first_frame), "N", "keep the clip's frames from this one on", 0,
     INT64_C(1) << 48},
    {"frame-count", 0, EXTRACT | INFO, FIELD(INTEGER, frame_count), "N", "keep no more than this many frames", 1,
     INT64_C(1) << 48},
    {"raw", 0, AUDIO, FIELD(CHOICE, raw), "none|s16le|f32le|mulaw|alaw", "the input is PCM with no header", 0, 0},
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
    {"width", 0, PLOT, FIELD(INTEGER, width), "PIXELS", "the picture's width (default: 1200)", 400, 8192},
    {"height", 0, PLOT, FIELD(INTEGER, height), "PIXELS", "the picture's height (default: 480)", 240, 4096},
    {"json", 0, INFO | PRESETS, FIELD(SWITCH, json), NULL, "print JSON", 0, 0},
    {"quiet", 'q', AUDIO | GATHER, FIELD(SWITCH, quiet), NULL, "print errors only", 0, 0},
    {"help", 'h', ANY, FIELD(SWITCH, help), NULL, "print this help", 0, 0},
    {"help-settings", 0, AUDIO | 1 << CLI_NO_COMMAND, FIELD(SWITCH, help_settings), NULL,
     "list the settings, such as --n-mels, with the preset's values", 0, 0},
    {"version", 'V', ANY, FIELD(SWITCH, version), NULL, "print the version", 0, 0},
};

static const char *const command_names[] = {"", "extract", "info", "presets", "stats", "plot", "gather"};

const cli_flag *mels_cli_flag_at(size_t index) {
    return index < MELS_COUNT(flags) ? &flags[index] : NULL;
}

const char *mels_cli_command_name(cli_command command) {
    return command_names[command];
}

int mels_cli_takes_settings(cli_command command) {
    return (AUDIO >> command) & 1;
}

int mels_cli_same_name(const char *typed, const char *name) {
    for (; *typed && *name; typed++, name++)
        if (*typed != *name && !(strchr("-_", *typed) && strchr("-_", *name)))
            return 0;
    return *typed == *name;
}

const cli_flag *mels_cli_flag_named(const char *name) {
    for (size_t i = 0; i < MELS_COUNT(flags); i++)
        if (mels_cli_same_name(name, flags[i].name))
            return &flags[i];
    return NULL;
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

int mels_cli_read_choice(const char *words, const char *text, int64_t *index) {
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
    return end != text && !*end && *seconds >= 0 && *seconds <= CLI_MOST_SECONDS;
}

mels_status mels_cli_set_flag(const cli_flag *flag, const char *text, cli_request *request, mels_error *error) {
    void *field = (char *)request + flag->field;
    char wanted[128] = "a value";
    int good = 0;
    switch (flag->type) {
    case CLI_FLAG_SWITCH:
        good = mels_cli_read_choice("false|true", text, field) || mels_cli_read_choice("0|1", text, field);
        mels_format(wanted, sizeof wanted, "true or false");
        break;
    case CLI_FLAG_INTEGER:
        good = read_integer(flag, text, field);
        mels_format(wanted, sizeof wanted, "a whole number from %lld to %lld", (long long)flag->least,
                    (long long)flag->most);
        break;
    case CLI_FLAG_CHOICE:
        good = mels_cli_read_choice(flag->value, text, field);
        mels_format(wanted, sizeof wanted, "one of %s", flag->value);
        break;
    case CLI_FLAG_SECONDS:
        good = read_seconds(text, field);
        mels_format(wanted, sizeof wanted, "seconds, 0 or more, such as 1.5");
        break;
    case CLI_FLAG_SPAN:
        good = read_seconds(text, field) && *(double *)field > 0;
        mels_format(wanted, sizeof wanted, "seconds, more than 0, such as 1.5");
        break;
    case CLI_FLAG_FACTOR:
        good = read_seconds(text, field) && *(double *)field >= 0.1 && *(double *)field <= 10;
        mels_format(wanted, sizeof wanted, "a factor from 0.1 to 10, such as 0.9");
        break;
    case CLI_FLAG_RELEASE:
        *(int64_t *)field = mels_cli_parse_release(text);
        good = *(int64_t *)field && *(int64_t *)field <= mels_cli_parse_release(mels_version());
        mels_format(wanted, sizeof wanted, "a release up to %s", mels_version());
        break;
    case CLI_FLAG_SHARD:
        good = read_shard(flag, text, field);
        mels_format(wanted, sizeof wanted, "I/N with I from 0 to N - 1, such as 0/8");
        break;
    case CLI_FLAG_LIST:
        if (((cli_paths *)field)->count == CLI_MAX_LISTS)
            return CLI_FAIL_USAGE(error, "--%s is given more than %d times; join the files", flag->name, CLI_MAX_LISTS);
        field = &((cli_paths *)field)->paths[((cli_paths *)field)->count++];
        __attribute__((fallthrough));
    case CLI_FLAG_STRING:
        *(const char **)field = text;
        good = *text != '\0';
        break;
    }
    return good ? MELS_OK : CLI_FAIL_USAGE(error, "--%s is \"%s\"; it takes %s", flag->name, text, wanted);
}
