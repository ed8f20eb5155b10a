/* The command line. Parsing prints nothing, and opens no file but through the loader that it is given. */
#ifndef MELS_CLI_ARGUMENTS_H
#define MELS_CLI_ARGUMENTS_H

#include "melstream_dataset.h"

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

/* So that samples fit 64 bits at any rate. */
#define CLI_MOST_SECONDS 1e12

typedef struct cli_paths {
    const char *paths[CLI_MAX_LISTS];
    size_t count;
} cli_paths;

typedef struct cli_shard {
    int64_t index;
    int64_t count;
} cli_shard;

/* Strings point into argv. */
typedef struct cli_request {
    cli_command command;
    int64_t help, help_settings, version, quiet, json;

    const char *preset, *settings_file;
    mels_loaded *loaded; /* owned: the tables of the settings file */
    mels_config config;  /* without the tables of these files: */
    const char *window_file, *filterbank_file, *stats_file;
    const char *given[CLI_MAX_OPTIONS + 1]; /* the settings that were named on the line, ended by NULL */

    char **inputs;
    size_t input_count;
    cli_paths lists, manifests;
    mels_dataset_spec dataset; /* its flags alone */
    int64_t time_unit;         /* the index of the flag's word, or -1 */

    int64_t raw, input_rate, input_channels, on_damage, ffmpeg;
    double offset, duration;  /* seconds; a duration below 0: to the end */
    double chunk, chunk_step; /* seconds, or 0 */
    double speed;
    double max_seconds; /* or 0 */
    int64_t track;      /* or -1 */
    int64_t first_frame, frame_count;
    const char *temp_dir;

    const char *output;
    int64_t format, dtype, overwrite, force, prune;
    int64_t redo_before; /* a release, or 0 */
    int64_t jobs;        /* 0: the usable cores */
    const char *device;
    cli_shard shard;
    int64_t width, height;
} cli_request;

/* As mels_config_load. */
typedef mels_status cli_settings_loader(mels_config *config, const char *path, const char *const *given,
                                        mels_loaded **loaded, mels_error *error);

/* Moves the inputs to the front of argv, after the command. Every failure is MELS_ERR_CONFIG. Give `loaded` to
 * mels_free afterwards, even if this fails. */
mels_status mels_cli_parse_arguments(int argc, char **argv, cli_settings_loader *load, cli_request *request,
                                     mels_error *error);

#endif
