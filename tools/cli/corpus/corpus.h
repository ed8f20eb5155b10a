/* melstream extract into a folder, and melstream gather. */
#ifndef MELS_CLI_CORPUS_H
#define MELS_CLI_CORPUS_H

#include "cli/run/recipe.h"

mels_status mels_cli_extract_corpus(const cli_recipe *recipe, mels_error *error);
mels_status mels_cli_gather(const cli_request *request, mels_error *error);

#endif
