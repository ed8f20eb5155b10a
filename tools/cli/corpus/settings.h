/* settings.json: all that decides the bytes in an output folder. */
#ifndef MELS_CLI_SETTINGS_H
#define MELS_CLI_SETTINGS_H

#include "cli/run/recipe.h"
#include "folder.h"

#define CLI_SETTINGS_NAME "settings.json"

/* A zeroed one can be closed. */
typedef struct cli_settings {
    uint64_t id;    /* every record carries it, so one made with other settings never passes for current */
    int64_t format; /* CLI_NPY or CLI_ARK */
    char *json;     /* owned */
} cli_settings;

void mels_cli_settings_close(cli_settings *settings);

mels_status mels_cli_settings_describe(const cli_recipe *recipe, cli_settings *settings, mels_error *error);

/* `json` stays NULL if the folder has none. A file that is not ours, or of a later format, is wrong usage. */
mels_status mels_cli_settings_read(const cli_folder *folder, cli_settings *settings, mels_error *error);

/* Wrong usage, naming the options, if they differ. */
mels_status mels_cli_settings_compare(const cli_folder *folder, const cli_settings *stored, const cli_settings *wanted,
                                      mels_error *error);

/* A file that another shard has written meanwhile stays, and is compared. */
mels_status mels_cli_settings_create(const cli_folder *folder, const cli_settings *settings, mels_error *error);
mels_status mels_cli_settings_replace(const cli_folder *folder, const cli_settings *settings, mels_error *error);

#endif
