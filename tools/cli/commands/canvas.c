#include "canvas.h"

#include "cli/base/fail.h"
#include "cli/base/files.h"

#include <stdlib.h>
#include <string.h>

#ifndef MELS_NO_PNG
#include <png.h>
#endif

enum { GLYPH_COLUMNS = 6, GLYPH_ROWS = 9, DOT = CLI_LETTER_WIDTH / GLYPH_COLUMNS };

/* The letters that the labels use. */
/* clang-format off */
static const struct {
    const char *letters;
    const char *rows[GLYPH_ROWS];
} font[] = {
    {"0123456789.-+",
     {".###. ..#.. .###. .###. ...#. ##### ..##. ##### .###. .###. ..... ..... .....",
      "#...# .##.. #...# #...# ..##. #.... .#... ....# #...# #...# ..... ..... ..#..",
      "#...# ..#.. ....# ....# .#.#. ####. #.... ...#. #...# #...# ..... ..... ..#..",
      "#...# ..#.. ...#. ..##. #..#. ....# ####. ..#.. .###. .#### ..... .#### #####",
      "#...# ..#.. ..#.. ....# ##### ....# #...# .#... #...# ....# ..... ..... ..#..",
      "#...# ..#.. .#... #...# ...#. #...# #...# .#... #...# ...#. .##.. ..... ..#..",
      ".###. .###. ##### .###. ...#. .###. .###. .#... .###. .##.. .##.. ..... .....",
      "..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... .....",
      "..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ....."}},
    {"()BHabcdefghi",
     {"...#. .#... ####. #...# ..... #.... ..... ....# ..... ..##. ..... #.... ..#..",
      "..#.. ..#.. #...# #...# ..... #.... ..... ....# ..... .#... ..... #.... .....",
      ".#... ...#. #...# #...# .###. ####. .#### .#### .###. ####. .#### ####. .##..",
      ".#... ...#. ####. ##### ....# #...# #.... #...# #...# .#... #...# #...# ..#..",
      ".#... ...#. #...# #...# .#### #...# #.... #...# ##### .#... #...# #...# ..#..",
      ".#... ...#. #...# #...# #...# #...# #.... #...# #.... .#... #...# #...# ..#..",
      "..#.. ..#.. ####. #...# .#### ####. .#### .#### .###. .#... .#### #...# .###.",
      "...#. .#... ..... ..... ..... ..... ..... ..... ..... ..... ....# ..... .....",
      "..... ..... ..... ..... ..... ..... ..... ..... ..... ..... .###. ..... ....."}},
    {"lmnoqrstuvyz",
     {".#... ..... ..... ..... ..... ..... ..... .#... ..... ..... ..... .....",
      ".#... ..... ..... ..... ..... ..... ..... .#... ..... ..... ..... .....",
      ".#... ####. ####. .###. .#### #.##. .#### ####. #...# #...# #...# #####",
      ".#... #.#.# #...# #...# #...# ##..# #.... .#... #...# #...# #...# ...#.",
      ".#... #.#.# #...# #...# #...# #.... .###. .#... #...# #...# #...# ..#..",
      ".#... #.#.# #...# #...# #...# #.... ....# .#... #...# .#.#. #...# .#...",
      "..##. #.#.# #...# .###. .#### #.... ####. ..##. .#### ..#.. .#### #####",
      "..... ..... ..... ..... ....# ..... ..... ..... ..... ..... ....# .....",
      "..... ..... ..... ..... ....# ..... ..... ..... ..... ..... .###. ....."}},
};
/* clang-format on */

void mels_cli_canvas_close(cli_canvas *canvas) {
    free(canvas->pixels);
}

void mels_cli_fill(cli_canvas *canvas, cli_box box, int colour) {
    for (int y = box.y < 0 ? 0 : box.y; y < box.y + box.height && y < canvas->height; y++)
        for (int x = box.x < 0 ? 0 : box.x; x < box.x + box.width && x < canvas->width; x++)
            canvas->pixels[(size_t)y * (size_t)canvas->width + (size_t)x] = (unsigned char)colour;
}

static int has_dot(char letter, int column, int row) {
    for (size_t i = 0; i < MELS_COUNT(font); i++) {
        const char *place = strchr(font[i].letters, letter);
        if (place)
            return font[i].rows[row][(place - font[i].letters) * GLYPH_COLUMNS + column] == '#';
    }
    return 0;
}

void mels_cli_write(cli_canvas *canvas, int x, int y, cli_direction direction, const char *text) {
    for (int along = 0; along < (int)strlen(text) * GLYPH_COLUMNS; along++)
        for (int row = 0; row < GLYPH_ROWS; row++) {
            const cli_box dot = direction == CLI_UPWARDS ? (cli_box){x + row * DOT, y - along * DOT, DOT, DOT}
                                                         : (cli_box){x + along * DOT, y + row * DOT, DOT, DOT};
            if (has_dot(text[along / GLYPH_COLUMNS], along % GLYPH_COLUMNS, row))
                mels_cli_fill(canvas, dot, CLI_INK);
        }
}

#ifdef MELS_NO_PNG

static mels_status refuse(mels_error *error) {
    return CLI_FAIL(error, MELS_ERR_UNSUPPORTED,
                    "plot needs libpng, which this build of melstream lacks: install its development files, and build "
                    "with MELS_PNG=ON");
}

mels_status mels_cli_canvas_open(cli_canvas *canvas, int width, int height, mels_error *error) {
    (void)canvas, (void)width, (void)height;
    return refuse(error);
}

mels_status mels_cli_canvas_save(const cli_canvas *canvas, int fd, const char *name, mels_error *error) {
    (void)canvas, (void)fd, (void)name;
    return refuse(error);
}

#else

/* Evenly spaced colours from black through purple and orange to pale yellow, each lighter than the one before. */
static const unsigned char ramp[][3] = {{0, 0, 4},      {28, 16, 68},   {79, 18, 123},   {129, 37, 129}, {181, 54, 122},
                                        {229, 80, 100}, {251, 135, 97}, {254, 194, 135}, {252, 253, 191}};

mels_status mels_cli_canvas_open(cli_canvas *canvas, int width, int height, mels_error *error) {
    *canvas = (cli_canvas){width, height, calloc((size_t)width, (size_t)height)};
    return canvas->pixels ? MELS_OK : CLI_FAIL_MEMORY(error);
}

static void mix_palette(unsigned char palette[256][3]) {
    const int steps = (int)MELS_COUNT(ramp) - 1, span = CLI_SHADES - 1;
    memset(palette[CLI_PAPER], 255, 3);
    memset(palette[CLI_INK], 40, 3);
    for (int shade = 0; shade <= span; shade++) {
        const int step = shade == span ? steps - 1 : shade * steps / span, part = shade * steps - step * span;
        for (int c = 0; c < 3; c++)
            palette[CLI_DARKEST + shade][c] =
                (unsigned char)((ramp[step][c] * (span - part) + ramp[step + 1][c] * part) / span);
    }
}

mels_status mels_cli_canvas_save(const cli_canvas *canvas, int fd, const char *name, mels_error *error) {
    unsigned char palette[256][3];
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas->width,
                       .height = (png_uint_32)canvas->height,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .colormap_entries = MELS_COUNT(palette)};
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *encoded = malloc(bytes);
    if (!encoded)
        return CLI_FAIL_MEMORY(error);
    mix_palette(palette);
    const mels_status status = png_image_write_to_memory(&image, encoded, &bytes, 0, canvas->pixels, 0, palette)
                                   ? mels_cli_write_at(fd, 0, encoded, bytes, name, error)
                                   : CLI_FAIL(error, MELS_ERR_MEMORY, "cannot make %s: %s", name, image.message);
    png_image_free(&image);
    free(encoded);
    return status;
}

#endif
