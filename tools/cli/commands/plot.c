/* melstream plot. */
#include "axes.h"
#include "cli/base/fail.h"
#include "cli/run/extractor.h"
#include "cli/run/outfile.h"
#include "commands.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN_LEFT = 108, MARGIN_RIGHT = 108, MARGIN_TOP = 16, MARGIN_BOTTOM = 58 };

/* A clip of any length in a fixed number of columns: when they are full, pairs merge and each covers twice the time. */
typedef struct overview {
    size_t rows, capacity; /* the capacity is even */
    float *columns;        /* means, [column][row] */
    size_t count;
    int64_t span;    /* frames in a column */
    double *sums;    /* of the column being made */
    int64_t pending; /* and its frames so far */
} overview;

/* The picture has neither deltas nor stacking, so it needs only the statistics of a frame's own bins. A table of any
 * other width stays as it is, for the library to judge. */
static mels_status narrow_stats(cli_recipe *recipe, mels_error *error) {
    mels_config *config = &recipe->config;
    const int32_t bands = config->n_mels ? config->n_mels : config->n_fft / 2 + 1;
    const size_t bins = (size_t)(config->n_mfcc ? config->n_mfcc : bands);
    const size_t width = bins * (size_t)(1 + config->deltas), columns = config->stats_count / 2;
    const int is_stacked = columns == width * (size_t)config->stack && config->stack_left < config->stack;
    if (!config->stats || (columns != width && !is_stacked))
        return MELS_OK;
    const float *means = config->stats + (is_stacked ? width * (size_t)config->stack_left : 0);
    float *narrow = malloc(2 * bins * sizeof *narrow);
    if (!narrow)
        return CLI_FAIL_MEMORY(error);
    memcpy(narrow, means, bins * sizeof *narrow);
    memcpy(narrow + bins, means + columns, bins * sizeof *narrow);
    free(recipe->stats);
    config->stats = recipe->stats = narrow;
    config->stats_count = 2 * bins;
    return MELS_OK;
}

mels_status mels_cli_adapt_for_plot(cli_recipe *recipe, mels_error *error) {
    mels_config *config = &recipe->config;
    CLI_TRY(narrow_stats(recipe, error));
    config->stack = 1;
    config->stack_hop = config->stack_left = config->frames_multiple = 0;
    config->deltas = 0;
    config->out_frames = 0;
    config->clip_samples = 0;
    config->clip_fill = MELS_FILL_ZERO;
    if (config->channel == MELS_CHANNEL_ALL)
        config->channel = MELS_CHANNEL_MEAN;
    if (config->power == 0)
        config->power = 2;
    /* Without a logarithm all but the loudest bins would be black. Statistics fit only the scale that they were
     * measured on. */
    if (config->compress == MELS_COMPRESS_NONE && !config->n_mfcc && !config->stats) {
        config->compress = MELS_COMPRESS_DB;
        config->log_floor = config->log_floor > 0 ? config->log_floor : 1e-10;
    }
    return MELS_OK;
}

static void end_column(overview *view) {
    float *column = view->columns + view->count++ * view->rows;
    for (size_t row = 0; row < view->rows; row++) {
        column[row] = (float)(view->sums[row] / (double)view->pending);
        view->sums[row] = 0;
    }
    view->pending = 0;
}

static void merge_pairs(overview *view) {
    view->count /= 2;
    view->span *= 2;
    for (size_t i = 0; i < view->count; i++) {
        const float *pair = view->columns + 2 * i * view->rows;
        for (size_t row = 0; row < view->rows; row++)
            view->columns[i * view->rows + row] = pair[row] / 2 + pair[view->rows + row] / 2;
    }
}

static double mean_of(const float *values, size_t first, size_t end, size_t stride) {
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += values[i * stride];
    return sum / (double)(end - first);
}

static mels_status take_frames(void *user, const cli_block *block, mels_error *error) {
    overview *view = user;
    const size_t bins = block->frame_floats;
    (void)error;
    for (const float *frame = block->data; frame < block->data + (size_t)block->frames * bins; frame += bins) {
        for (size_t row = 0; row < view->rows; row++)
            view->sums[row] += view->rows == bins
                                   ? frame[row]
                                   : mean_of(frame, row * bins / view->rows, (row + 1) * bins / view->rows, 1);
        if (++view->pending == view->span)
            end_column(view);
        if (view->count == view->capacity)
            merge_pairs(view);
    }
    return MELS_OK;
}

/* The colours leave out the lowest 1% of the values, and any floor that digital silence puts far below the rest. */
static void choose_range(const overview *view, double *least, double *most) {
    enum { LEVELS = 1024 };
    const size_t count = view->count * view->rows;
    size_t histogram[LEVELS + 1] = {0}, above_floor = 0;
    double floor_value = count ? view->columns[0] : 0;
    *most = floor_value;
    for (size_t i = 0; i < count; i++) {
        floor_value = fmin(floor_value, view->columns[i]);
        *most = fmax(*most, view->columns[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (view->columns[i] > floor_value) {
            histogram[(size_t)((view->columns[i] - floor_value) / (*most - floor_value) * LEVELS)]++;
            above_floor++;
        }
    size_t level = 0;
    for (size_t below = histogram[0]; level < LEVELS - 1 && below * 100 < above_floor;)
        below += histogram[++level];
    *least = floor_value + (*most - floor_value) * (double)level / LEVELS;
    if (!(*most > *least))
        *most = *least + fmax(1, fabs(*least) * 1e-3);
}

static void draw_features(cli_canvas *canvas, cli_box plot, const overview *view, double least, double most) {
    for (int x = 0; view->count && x < plot.width; x++) {
        const size_t first = (size_t)x * view->count / (size_t)plot.width;
        const size_t end = (size_t)(x + 1) * view->count / (size_t)plot.width;
        for (int y = 0; y < plot.height; y++) {
            const size_t row = (size_t)(plot.height - 1 - y) * view->rows / (size_t)plot.height;
            const double value = mean_of(view->columns + row, first, end > first ? end : first + 1, view->rows);
            const double share = fmin(fmax((value - least) / (most - least), 0), 1);
            mels_cli_fill(canvas, (cli_box){plot.x + x, plot.y + y, 1, 1},
                          CLI_DARKEST + (int)lrint(share * (CLI_SHADES - 1)));
        }
    }
}

static mels_status draw(const cli_recipe *recipe, overview *view, cli_canvas *canvas, mels_error *error) {
    const cli_request *request = recipe->request;
    CLI_TRY(mels_cli_canvas_open(canvas, (int)request->width, (int)request->height, error));
    const cli_box plot = {MARGIN_LEFT, MARGIN_TOP, canvas->width - MARGIN_LEFT - MARGIN_RIGHT,
                          canvas->height - MARGIN_TOP - MARGIN_BOTTOM};
    view->rows = (size_t)(recipe->shape.bins < plot.height ? recipe->shape.bins : plot.height);
    view->capacity = 2 * (size_t)plot.width;
    view->columns = calloc(view->capacity * view->rows, sizeof *view->columns);
    view->sums = calloc(view->rows, sizeof *view->sums);
    if (!view->columns || !view->sums)
        return CLI_FAIL_MEMORY(error);

    const cli_sink sink = {.take = take_frames, .user = view};
    cli_outcome outcome;
    CLI_TRY(mels_cli_extract_only_input(recipe, &sink, &outcome, error));
    if (view->pending)
        end_column(view);

    double least = 0, most = 0;
    const double seconds = (double)outcome.frames * recipe->shape.hop_length / recipe->config.sample_rate;
    choose_range(view, &least, &most);
    mels_cli_fill(canvas, (cli_box){plot.x - 1, plot.y - 1, plot.width + 2, plot.height + 2}, CLI_INK);
    draw_features(canvas, plot, view, least, most);
    mels_cli_draw_time_axis(canvas, plot, request->offset, request->offset + seconds);
    mels_cli_draw_bin_axis(canvas, plot, recipe);
    mels_cli_draw_colour_bar(canvas, plot, &recipe->config, least, most);
    return MELS_OK;
}

static mels_status plot_to(const cli_recipe *recipe, cli_outfile *file, overview *view, cli_canvas *canvas,
                           mels_error *error) {
    CLI_TRY(mels_cli_outfile_open(file, recipe->request, error));
    mels_cli_warn_of_extension(recipe->request, ".png", "a PNG picture");
    CLI_TRY(draw(recipe, view, canvas, error));
    CLI_TRY(mels_cli_canvas_save(canvas, file->fd, file->name, error));
    CLI_TRY(mels_cli_outfile_commit(file, error));
    mels_cli_outfile_announce(file, recipe->request, "a PNG picture");
    return MELS_OK;
}

mels_status mels_cli_plot(const cli_recipe *recipe, mels_error *error) {
    cli_outfile file;
    overview view = {.span = 1};
    cli_canvas canvas = {0};
    const mels_status status = plot_to(recipe, &file, &view, &canvas, error);
    mels_cli_canvas_close(&canvas);
    free(view.columns);
    free(view.sums);
    mels_cli_outfile_close(&file);
    return status;
}
