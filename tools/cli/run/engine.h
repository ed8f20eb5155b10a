/* What computes the features: a source goes in, and frames are drained out. Nothing else in the command transforms. */
#ifndef MELS_CLI_ENGINE_H
#define MELS_CLI_ENGINE_H

#include "device.h"
#include "recipe.h"

typedef struct cli_engine cli_engine;

/* An engine has one lane for each thread that uses it. All its memory is taken here. */
mels_status mels_cli_engine_open(const cli_recipe *recipe, size_t lanes, cli_engine **engine, mels_error *error);
void mels_cli_engine_close(cli_engine *engine);

/* Fails if the recipe's GPU is missing or has no room for a lane. */
mels_status mels_cli_engine_probe(const cli_recipe *recipe, mels_error *error);

/* What one lane takes on a GPU. It needs none. */
mels_status mels_cli_engine_gpu_memory(const cli_recipe *recipe, mels_cuda_memory *memory, mels_error *error);

/* As mels_transform_source. The output's drain is called on the calling thread. */
mels_status mels_cli_engine_run(cli_engine *engine, size_t index, const mels_clip *clip, mels_source *source,
                                const mels_output *output, mels_result *result, mels_error *error);

#endif
