/* A picture of 256 colours, with boxes and text, saved as PNG. */
#ifndef MELS_CLI_CANVAS_H
#define MELS_CLI_CANVAS_H

#include "melstream.h"

enum { CLI_PAPER, CLI_INK, CLI_DARKEST, CLI_SHADES = 256 - CLI_DARKEST };
enum { CLI_LETTER_WIDTH = 12, CLI_LETTER_HEIGHT = 14 };

typedef enum cli_direction { CLI_RIGHTWARDS, CLI_UPWARDS } cli_direction;

typedef struct cli_box {
    int x, y, width, height;
} cli_box;

typedef struct cli_canvas {
    int width, height;
    unsigned char *pixels;
} cli_canvas;

/* All paper at first. Close the canvas even if this fails. */
mels_status mels_cli_canvas_open(cli_canvas *canvas, int width, int height, mels_error *error);
void mels_cli_canvas_close(cli_canvas *canvas);

/* These leave out what falls off the canvas. (x, y) is the first letter's top left corner, as one reads it. */
void mels_cli_fill(cli_canvas *canvas, cli_box box, int colour);
void mels_cli_write(cli_canvas *canvas, int x, int y, cli_direction direction, const char *text);

mels_status mels_cli_canvas_save(const cli_canvas *canvas, int fd, const char *name, mels_error *error);

#endif
