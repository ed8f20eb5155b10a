#include "axes.h"

#include "text/text.h"

#include <math.h>
#include <string.h>

enum { TICK = 6, GAP = 4, BAR_GAP = 16, BAR_WIDTH = 18, TIME_SPACING = 110, ROW_SPACING = 44 };

typedef enum side { BELOW, LEFT, RIGHT } side;

static int width_of(const char *text) {
    return (int)strlen(text) * CLI_LETTER_WIDTH;
}

/* `share` runs from 0 at the left or bottom of the box to 1 at its other end. */
static void draw_tick(cli_canvas *canvas, cli_box box, side where, double share, double value) {
    char label[32];
    mels_format(label, sizeof label, "%.7g", value + 0.0); /* adding zero drops the sign of -0 */
    if (where == BELOW) {
        const int x = box.x + (int)lrint(share * (box.width - 1)), y = box.y + box.height;
        mels_cli_fill(canvas, (cli_box){x, y, 1, TICK}, CLI_INK);
        mels_cli_write(canvas, x + 1 - width_of(label) / 2, y + TICK + GAP, CLI_RIGHTWARDS, label);
        return;
    }
    const int y = box.y + (int)lrint((1 - share) * (box.height - 1));
    const int x = where == LEFT ? box.x - TICK : box.x + box.width;
    mels_cli_fill(canvas, (cli_box){x, y, TICK, 1}, CLI_INK);
    mels_cli_write(canvas, where == LEFT ? x - GAP - width_of(label) : x + TICK + GAP, y - CLI_LETTER_HEIGHT / 2,
                   CLI_RIGHTWARDS, label);
}

/* At multiples of 1, 2 or 5 times a power of ten, no finer than `finest`. */
static void draw_even_ticks(cli_canvas *canvas, cli_box box, side where, double from, double to, double finest) {
    const double room = where == BELOW ? (double)box.width / TIME_SPACING : (double)box.height / ROW_SPACING;
    const double least = fmax(fmax((to - from) / room, finest), 1e-6 * fmax(fabs(from), fabs(to)));
    if (!(to > from))
        return;
    const double power = pow(10, floor(log10(least)));
    const double step = power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
    for (long long n = llrint(ceil(from / step)); (double)n * step <= to; n++)
        draw_tick(canvas, box, where, ((double)n * step - from) / (to - from), (double)n * step);
}

void mels_cli_draw_time_axis(cli_canvas *canvas, cli_box plot, double from, double to) {
    const double unit = to - from > 3 * 3600 ? 3600 : to - from > 300 ? 60 : 1;
    const char *title = unit == 3600 ? "time (h)" : unit == 60 ? "time (min)" : "time (s)";
    draw_even_ticks(canvas, plot, BELOW, from / unit, to / unit, 0);
    mels_cli_write(canvas, plot.x + (plot.width - width_of(title)) / 2,
                   plot.y + plot.height + TICK + 3 * GAP + CLI_LETTER_HEIGHT, CLI_RIGHTWARDS, title);
}

static double to_mel(const mels_config *config, double hertz) {
    if (config->mel_scale == MELS_SCALE_HTK)
        return 2595 * log10(1 + hertz / 700);
    return hertz < 1000 ? 3 * hertz / 200 : 15 + 27 * log(hertz / 1000) / log(6.4);
}

/* Octaves around 1 kHz from the top down, as long as their labels have room. */
static void draw_mel_ticks(cli_canvas *canvas, cli_box plot, const mels_config *config) {
    const double top = config->f_max > 0 ? config->f_max : config->sample_rate / 2.0 + config->f_max;
    const double low = to_mel(config, config->f_min), high = to_mel(config, top);
    const double bands = config->n_mels;
    double last = 2;
    for (int hertz = 512000; hertz >= 125; hertz /= 2) {
        /* Band m peaks at point m + 1 of bands + 2, and is drawn from m to m + 1. */
        const double share = ((to_mel(config, hertz) - low) / (high - low) * (bands + 1) - 0.5) / bands;
        const int inside = hertz >= config->f_min && hertz <= top;
        if (inside && (last - share) * plot.height >= CLI_LETTER_HEIGHT + GAP) {
            last = fmin(fmax(share, 0), 1);
            draw_tick(canvas, plot, LEFT, last, hertz);
        }
    }
    if (last * plot.height >= CLI_LETTER_HEIGHT + GAP)
        draw_tick(canvas, plot, LEFT, 0, round(config->f_min));
    if (last > 1)
        draw_tick(canvas, plot, LEFT, 1, round(top));
}

void mels_cli_draw_bin_axis(cli_canvas *canvas, cli_box plot, const cli_recipe *recipe) {
    const mels_config *config = &recipe->config;
    const double bins = recipe->shape.bins, bin_hertz = (double)config->sample_rate / config->n_fft;
    const char *title = config->n_mfcc ? "coefficient" : config->custom_filterbank ? "band" : "frequency (Hz)";
    if (config->n_mfcc || config->custom_filterbank)
        draw_even_ticks(canvas, plot, LEFT, -0.5, bins - 0.5, 1);
    else if (config->n_mels)
        draw_mel_ticks(canvas, plot, config);
    else
        draw_even_ticks(canvas, plot, LEFT, -0.5 * bin_hertz, (bins - 0.5) * bin_hertz, 1);
    mels_cli_write(canvas, 2 * GAP, plot.y + (plot.height + width_of(title)) / 2, CLI_UPWARDS, title);
}

static const char *unit_of(const mels_config *config) {
    if (config->n_mfcc || config->normalize || config->stats || config->out_scale != 1 || config->out_offset != 0)
        return "value";
    switch (config->compress) {
    case MELS_COMPRESS_DB:
        return "dB";
    case MELS_COMPRESS_LN:
        return "ln";
    case MELS_COMPRESS_LOG10:
        return "log10";
    default:
        return "value";
    }
}

void mels_cli_draw_colour_bar(cli_canvas *canvas, cli_box plot, const mels_config *config, double least, double most) {
    const cli_box bar = {plot.x + plot.width + BAR_GAP, plot.y, BAR_WIDTH, plot.height};
    for (int y = 0; y < bar.height; y++)
        mels_cli_fill(canvas, (cli_box){bar.x, bar.y + y, bar.width, 1},
                      CLI_DARKEST + (bar.height - 1 - y) * (CLI_SHADES - 1) / (bar.height - 1));
    draw_even_ticks(canvas, bar, RIGHT, least, most, 0);
    mels_cli_write(canvas, bar.x, bar.y + bar.height + TICK + 3 * GAP + CLI_LETTER_HEIGHT, CLI_RIGHTWARDS,
                   unit_of(config));
}
