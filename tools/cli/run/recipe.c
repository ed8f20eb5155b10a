#include "recipe.h"

#include "cli/base/fail.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The largest filterbank that the library's limits allow. */
#define MOST_TABLE_VALUES ((size_t)4096 * 32769)

typedef struct table_shape {
    size_t rows, columns;
} table_shape;

/* A table that cannot be used is wrong usage, as any other bad setting is. */
static mels_status as_usage(mels_status status) {
    return status == MELS_OK || status == MELS_ERR_MEMORY ? status : MELS_ERR_CONFIG;
}

static mels_status read_table(const char *path, float **values, table_shape *shape, mels_error *error) {
    CLI_TRY(as_usage(mels_table_read(path, NULL, 0, &shape->rows, &shape->columns, error)));
    if (!shape->rows || !shape->columns || shape->rows > MOST_TABLE_VALUES / shape->columns)
        return CLI_FAIL_USAGE(error, "%s: a table of %zu by %zu values fits no settings", path, shape->rows,
                              shape->columns);
    const size_t count = shape->rows * shape->columns;
    *values = malloc(count * sizeof **values);
    if (!*values)
        return CLI_FAIL_MEMORY(error);
    return as_usage(mels_table_read(path, *values, count, &shape->rows, &shape->columns, error));
}

static mels_status attach_table(cli_recipe *recipe, const char *table, const char *path, float **values,
                                mels_error *error) {
    table_shape shape = {0};
    mels_error cause = MELS_INIT(mels_error);
    if (!path)
        return MELS_OK;
    CLI_TRY(read_table(path, values, &shape, error));
    if (mels_config_attach(&recipe->config, table, *values, shape.rows, shape.columns, recipe->request->given,
                           &cause) != MELS_OK)
        return CLI_FAIL_USAGE(error, "%.400s: %s", path, cause.message);
    return MELS_OK;
}

int64_t mels_cli_chunk_frames(const cli_recipe *recipe, int32_t stored_rate, int32_t played_rate) {
    return mels_plan_frames(recipe->plan, mels_seconds_to_samples(recipe->request->chunk, stored_rate), played_rate);
}

/* What would otherwise fail once for every input. */
static mels_status check_request(const cli_recipe *recipe, mels_error *error) {
    const cli_request *request = recipe->request;
    const int complex = recipe->shape.floats_per_bin == 2;
    const mels_clip clip = {.size = sizeof clip,
                            .channels = recipe->config.channel > 0 ? recipe->config.channel + 1 : 1,
                            .sample_rate = (int32_t)request->input_rate,
                            .first_frame = request->first_frame,
                            .frame_count = request->frame_count};
    CLI_TRY(as_usage(mels_plan_check_clip(recipe->plan, &clip, error)));
    if (complex && request->dtype == CLI_FLOAT16)
        return CLI_FAIL_USAGE(error, "--dtype float16 cannot hold the complex bins of power 0");
    if (request->format == CLI_ARK &&
        (complex || request->dtype == CLI_FLOAT16 || recipe->config.channel == MELS_CHANNEL_ALL))
        return CLI_FAIL_USAGE(error, "--format ark holds matrices of float32, so it cannot go with --dtype float16, "
                                     "--power 0 or --channel all");
    if (request->chunk && (request->format == CLI_ARK || request->first_frame || request->frame_count))
        return CLI_FAIL_USAGE(
            error,
            "--chunk gives whole clips along a leading axis, so it cannot go with --format ark or a range of frames");
    if (request->chunk && mels_cli_chunk_frames(recipe, recipe->config.sample_rate, 0) <= 0)
        return CLI_FAIL_USAGE(error, "--chunk %g is too short to give a frame, or too long", request->chunk);
    struct stat folder;
    if (request->temp_dir && (stat(request->temp_dir, &folder) != 0 || !S_ISDIR(folder.st_mode)))
        return CLI_FAIL_USAGE(error, "--temp-dir %s is not a folder", request->temp_dir);
    return MELS_OK;
}

mels_status mels_cli_recipe_open(cli_recipe *recipe, const cli_request *request, mels_error *error) {
    *recipe = (cli_recipe){.request = request,
                           .config = request->config,
                           .shape = MELS_INIT(mels_plan_info),
                           .memory = MELS_INIT(mels_memory)};
    CLI_TRY(as_usage(mels_device_parse(request->device, &recipe->device, error)));
    CLI_TRY(attach_table(recipe, "custom_window", request->window_file, &recipe->window, error));
    CLI_TRY(attach_table(recipe, "custom_filterbank", request->filterbank_file, &recipe->filterbank, error));
    return attach_table(recipe, "stats", request->stats_file, &recipe->stats, error);
}

mels_status mels_cli_recipe_plan(cli_recipe *recipe, mels_error *error) {
    CLI_TRY(as_usage(mels_config_check(&recipe->config, &recipe->memory, error)));
    CLI_TRY(mels_plan_create(&recipe->config, &recipe->plan, error));
    mels_plan_describe(recipe->plan, &recipe->shape);
    return check_request(recipe, error);
}

void mels_cli_recipe_close(cli_recipe *recipe) {
    mels_plan_destroy(recipe->plan);
    free(recipe->window);
    free(recipe->filterbank);
    free(recipe->stats);
}

mels_config mels_cli_settings_in_force(const cli_recipe *recipe) {
    mels_config config = recipe->config;
    config.win_length = recipe->shape.win_length;
    config.hop_length = recipe->shape.hop_length;
    return config;
}

mels_status mels_cli_size_engine(const cli_recipe *recipe, mels_engine_spec *spec, mels_cuda_memory *memory,
                                 mels_error *error) {
    /* Each job has a workspace and so a stream of its own, and one device runs them side by side. Decoding sets the
     * pace, so small tiles will do. */
    enum { JOB_DEVICE_BYTES = 32 << 20 };
    *spec = (mels_engine_spec){
        .size = sizeof *spec, .config = &recipe->config, .plan = recipe->plan, .device = recipe->device};
    *memory = MELS_INIT(mels_cuda_memory);
    if (recipe->device == MELS_DEVICE_CPU)
        return MELS_OK;
    CLI_TRY(mels_engine_check(spec, memory, error));
    spec->max_device_bytes =
        memory->least_device_bytes > JOB_DEVICE_BYTES ? memory->least_device_bytes : JOB_DEVICE_BYTES;
    return mels_engine_check(spec, memory, error);
}

mels_status mels_cli_refuse_terminal(const mels_source_spec *spec, mels_error *error) {
    if (spec->from == MELS_FROM_FD && isatty(spec->fd))
        return CLI_FAIL_USAGE(error, "standard input is a terminal; pipe audio in, or name a file");
    return MELS_OK;
}

int32_t mels_cli_channel_axis(const cli_recipe *recipe, int32_t channels) {
    return recipe->config.channel == MELS_CHANNEL_ALL ? channels : 0;
}
