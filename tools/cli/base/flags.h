/* The flags of the command itself. */
#ifndef MELS_CLI_FLAGS_H
#define MELS_CLI_FLAGS_H

#include "arguments.h"

typedef enum cli_flag_type {
    CLI_FLAG_SWITCH,  /* int64_t */
    CLI_FLAG_INTEGER, /* int64_t */
    CLI_FLAG_CHOICE,  /* int64_t: the index of the word in `value` */
    CLI_FLAG_SECONDS, /* double */
    CLI_FLAG_SPAN,    /* double: seconds, more than 0 */
    CLI_FLAG_FACTOR,  /* double */
    CLI_FLAG_RELEASE, /* int64_t, from mels_cli_parse_release */
    CLI_FLAG_STRING,
    CLI_FLAG_LIST, /* cli_paths */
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

mels_status mels_cli_set_flag(const cli_flag *flag, const char *text, cli_request *request, mels_error *error);

/* Dashes and underscores count as the same. */
int mels_cli_same_name(const char *typed, const char *name);

/* Finds `text` among words such as "npy|ark". */
int mels_cli_read_choice(const char *words, const char *text, int64_t *index);

#endif
