/* The ticks and labels around a plot. */
#ifndef MELS_CLI_AXES_H
#define MELS_CLI_AXES_H

#include "canvas.h"
#include "cli/run/recipe.h"

/* Below `plot`, from and to a time in seconds. */
void mels_cli_draw_time_axis(cli_canvas *canvas, cli_box plot, double from, double to);

/* Left of `plot`: in hertz where the bins have frequencies, and otherwise by number. */
void mels_cli_draw_bin_axis(cli_canvas *canvas, cli_box plot, const cli_recipe *recipe);

/* Right of `plot`. */
void mels_cli_draw_colour_bar(cli_canvas *canvas, cli_box plot, const mels_config *config, double least, double most);

#endif
