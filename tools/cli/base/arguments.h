/* The command line. Parsing prints nothing, and opens no file but through the loader that it is given. */
#ifndef MELS_CLI_ARGUMENTS_H
#define MELS_CLI_ARGUMENTS_H

#include "melstream.h"

typedef enum cli_command {
    CLI_NO_COMMAND,
    CLI_EXTRACT,
    CLI_INFO,
    CLI_PRESETS,
    CLI_STATS,
    CLI_PLOT,
    CLI_GATHER
} cli_command;

enum { CLI_NPY, CLI_ARK };
enum { CLI_FLOAT32, CLI_FLOAT16 };
enum { CLI_MAX_LISTS = 64, CLI_MAX_OPTIONS = 256 };

typedef struct cli_shard {
    int64_t index;
    int64_t count;
} cli_shard;

/* Strings point into argv. */
typedef struct cli_request {
    cli_command command;
    int64_t help, version, quiet, json;

    const char *preset, *settings_file;
    mels_loaded *loaded; /* owned: the tables of the settings file */
    mels_config config;  /* without the tables of these files: */
    const char *window_file, *filterbank_file, *stats_file;
    const char *given[CLI_MAX_OPTIONS + 1]; /* the settings that were named on the line, ended by NULL */

    char **inputs;
    size_t input_count;
    const char *lists[CLI_MAX_LISTS];
    size_t list_count;
    const char *root;

    int64_t raw, input_rate, input_channels, on_damage, ffmpeg;
    double offset, duration; /* seconds; a duration below 0: to the end */
    int64_t first_frame, frame_count;
    const char *temp_dir;

    const char *output;
    int64_t format, dtype, overwrite, force;
    int64_t redo_before; /* a release, or 0 */
    int64_t jobs;        /* 0: the usable cores */
    const char *device;
    cli_shard shard;
    int64_t width, height;
} cli_request;

typedef __typeof__(mels_config_load) cli_settings_loader;

/* Moves the inputs to the front of argv, after the command. Every failure is MELS_ERR_CONFIG. Give `loaded` to
 * mels_free afterwards, even if this fails. */
mels_status mels_cli_parse_arguments(int argc, char **argv, cli_settings_loader *load, cli_request *request,
                                     mels_error *error);

typedef enum cli_flag_type {
    CLI_FLAG_SWITCH,  /* int64_t */
    CLI_FLAG_INTEGER, /* int64_t */
    CLI_FLAG_CHOICE,  /* int64_t: the index of the word in `value` */
    CLI_FLAG_SECONDS, /* double */
    CLI_FLAG_RELEASE, /* int64_t, from mels_cli_parse_release */
    CLI_FLAG_STRING,
    CLI_FLAG_LIST,
    CLI_FLAG_SHARD
} cli_flag_type;

/* A flag of the command itself. Those of the features come from mels_option_at. */
typedef struct cli_flag {
    const char *name;
    char letter;
    unsigned commands; /* bit 1 << cli_command for each that takes it */
    cli_flag_type type;
    size_t field; /* offset in cli_request */
    const char *value;
    const char *help;
    int64_t least, most;
} cli_flag;

/* NULL past the last. */
const cli_flag *mels_cli_flag_at(size_t index);
const cli_flag *mels_cli_flag_named(const char *name);

const char *mels_cli_command_name(cli_command command);
int mels_cli_takes_settings(cli_command command);

#endif
