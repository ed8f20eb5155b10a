/* A request made ready to run: its tables read and its settings validated. Read-only, so threads share one. */
#ifndef MELS_CLI_RECIPE_H
#define MELS_CLI_RECIPE_H

#include "cli/inputs/audio.h"
#include "melstream_engine.h"

typedef struct cli_recipe {
    const cli_request *request;
    mels_config config;
    float *window, *filterbank, *stats; /* owned; `config` points at them */
    mels_plan *plan;
    mels_plan_info shape;
    mels_memory memory;
    int32_t device; /* MELS_DEVICE_ */
} cli_recipe;

/* A recipe is made in two steps, between which a command may change its settings: the first reads the tables, and the
 * second validates. Close the recipe even if either fails. */
mels_status mels_cli_recipe_open(cli_recipe *recipe, const cli_request *request, mels_error *error);
mels_status mels_cli_recipe_plan(cli_recipe *recipe, mels_error *error);
void mels_cli_recipe_close(cli_recipe *recipe);

/* The settings with win_length and hop_length worked out, so that equal settings look equal. */
mels_config mels_cli_settings_in_force(const cli_recipe *recipe);

/* One job's engine, and what it takes on a GPU. This needs no GPU. */
mels_status mels_cli_size_engine(const cli_recipe *recipe, mels_engine_spec *spec, mels_cuda_memory *memory,
                                 mels_error *error);

mels_status mels_cli_refuse_terminal(const mels_source_spec *spec, mels_error *error);

/* The frames of a whole chunk. The two rates differ by --speed; 0 is the settings' own. */
int64_t mels_cli_chunk_frames(const cli_recipe *recipe, int32_t stored_rate, int32_t played_rate);

/* The length of the output's leading axis for a source of `channels`: 0 if there is no such axis. */
int32_t mels_cli_channel_axis(const cli_recipe *recipe, int32_t channels);

#endif
