/* The commands. Each returns the status of the whole run; `error` is printed unless its message is empty. */
#ifndef MELS_CLI_COMMANDS_H
#define MELS_CLI_COMMANDS_H

#include "cli/base/arguments.h"
#include "cli/run/recipe.h"

void mels_cli_help(const cli_request *request);
mels_status mels_cli_presets(const cli_request *request, mels_error *error);

mels_status mels_cli_extract(const cli_recipe *recipe, mels_error *error);
mels_status mels_cli_info(const cli_recipe *recipe, mels_error *error);
mels_status mels_cli_stats(const cli_recipe *recipe, mels_error *error);
mels_status mels_cli_plot(const cli_recipe *recipe, mels_error *error);

/* These change the settings to those under which the command looks at the features. */
mels_status mels_cli_adapt_for_stats(mels_config *config, mels_error *error);
mels_status mels_cli_adapt_for_plot(cli_recipe *recipe, mels_error *error);

#endif
