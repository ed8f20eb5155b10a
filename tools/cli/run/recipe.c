#include "recipe.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "device.h"

#include <math.h>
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

static mels_status read_window(cli_recipe *recipe, const char *path, mels_error *error) {
    table_shape shape = {0};
    CLI_TRY(read_table(path, &recipe->window, &shape, error));
    if (shape.rows != 1 && shape.columns != 1)
        return CLI_FAIL_USAGE(error, "%s: its shape is (%zu, %zu), but a window has one axis", path, shape.rows,
                              shape.columns);
    recipe->config.custom_window = recipe->window;
    recipe->config.custom_window_count = shape.rows * shape.columns;
    if (!recipe->request->win_length_given)
        recipe->config.win_length = (int32_t)recipe->config.custom_window_count;
    return MELS_OK;
}

static mels_status read_filterbank(cli_recipe *recipe, const char *path, mels_error *error) {
    table_shape shape = {0};
    CLI_TRY(read_table(path, &recipe->filterbank, &shape, error));
    const size_t bins = (size_t)recipe->config.n_fft / 2 + 1;
    if (shape.columns != bins)
        return CLI_FAIL_USAGE(error, "%s: its shape is (%zu, %zu), but n_fft %d needs a filterbank of (bands, %zu)%s",
                              path, shape.rows, shape.columns, recipe->config.n_fft, bins,
                              shape.rows == bins ? "; transpose it" : "");
    recipe->config.custom_filterbank = recipe->filterbank;
    recipe->config.custom_filterbank_count = shape.rows * shape.columns;
    if (!recipe->request->n_mels_given)
        recipe->config.n_mels = (int32_t)shape.rows;
    return MELS_OK;
}

static mels_status read_stats(cli_recipe *recipe, const char *path, mels_error *error) {
    table_shape shape = {0};
    CLI_TRY(read_table(path, &recipe->stats, &shape, error));
    if (shape.rows != 2)
        return CLI_FAIL_USAGE(error, "%s: its shape is (%zu, %zu), but melstream stats writes (2, bins)", path,
                              shape.rows, shape.columns);
    recipe->config.stats = recipe->stats;
    recipe->config.stats_count = 2 * shape.columns;
    if (!recipe->request->normalize_given) /* a preset's gives way; the user's own is a contradiction */
        recipe->config.normalize = MELS_NORMALIZE_NONE;
    return MELS_OK;
}

/* What would otherwise fail once for every input. */
static mels_status check_request(const cli_recipe *recipe, mels_error *error) {
    const cli_request *request = recipe->request;
    const int complex = recipe->shape.floats_per_bin == 2;
    if ((request->first_frame || request->frame_count) &&
        (recipe->shape.finishing_passes || recipe->config.compress == MELS_COMPRESS_PCEN))
        return CLI_FAIL_USAGE(error, "a range of frames cannot go with dynamic_range, normalize or pcen, which need "
                                     "more of the clip; cut the audio with --offset and --duration instead");
    if (request->raw && mels_plan_frames(recipe->plan, 0, (int32_t)request->input_rate) < 0)
        return CLI_FAIL_USAGE(error, "--input-rate %d and sample_rate %d are more than 256 to 1 apart",
                              (int)request->input_rate, recipe->config.sample_rate);
    if (complex && request->dtype == CLI_FLOAT16)
        return CLI_FAIL_USAGE(error, "--dtype float16 cannot hold the complex bins of power 0");
    if (request->format == CLI_ARK &&
        (complex || request->dtype == CLI_FLOAT16 || recipe->config.channel == MELS_CHANNEL_ALL))
        return CLI_FAIL_USAGE(error, "--format ark holds matrices of float32, so it cannot go with --dtype float16, "
                                     "--power 0 or --channel all");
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
    CLI_TRY(mels_device_parse(request->device, &recipe->device, error));
    if (request->window_file)
        CLI_TRY(read_window(recipe, request->window_file, error));
    if (request->filterbank_file)
        CLI_TRY(read_filterbank(recipe, request->filterbank_file, error));
    if (request->stats_file)
        CLI_TRY(read_stats(recipe, request->stats_file, error));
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

static int cancelled(void *user) {
    (void)user;
    return mels_cli_stopping();
}

static mels_status select_time(const cli_request *request, mels_source *source, mels_error *error) {
    if (request->offset == 0 && request->duration < 0)
        return MELS_OK;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    const int64_t length = request->duration < 0 ? -1 : llrint(request->duration * info.input_rate);
    return mels_source_select(source, llrint(request->offset * info.input_rate), length, error);
}

mels_status mels_cli_open_source(const cli_recipe *recipe, const char *path, mels_source **source, mels_error *error) {
    const cli_request *request = recipe->request;
    *source = NULL;
    if (!path && isatty(STDIN_FILENO))
        return CLI_FAIL_USAGE(error, "standard input is a terminal; pipe audio in, or name a file");
    mels_source_spec spec = MELS_INIT(mels_source_spec);
    spec.from = path ? MELS_FROM_PATH : MELS_FROM_FD;
    spec.path = path;
    spec.fd = STDIN_FILENO;
    spec.name = path ? NULL : "standard input";
    spec.cancelled = cancelled;
    spec.temp_dir = request->temp_dir;
    spec.raw = (int32_t)request->raw;
    spec.raw_rate = (int32_t)request->input_rate;
    spec.raw_channels = (int32_t)request->input_channels;
    spec.on_damage = (int32_t)request->on_damage;
    spec.no_ffmpeg = !request->ffmpeg;
    CLI_TRY(mels_source_open(&spec, source, error));
    const mels_status status = select_time(request, *source, error);
    if (status != MELS_OK) {
        mels_source_close(*source);
        *source = NULL;
    }
    return status;
}

const char *mels_cli_input_path(const char *operand) {
    return strcmp(operand, "-") == 0 ? NULL : operand;
}

int32_t mels_cli_channel_axis(const cli_recipe *recipe, int32_t channels) {
    return recipe->config.channel == MELS_CHANNEL_ALL ? channels : 0;
}
