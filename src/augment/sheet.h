/* Rows of unequal length, packed densely at the width of the longest, which is known only once all have come. */
#ifndef MELS_AUGMENT_SHEET_H
#define MELS_AUGMENT_SHEET_H

#include <stdint.h>

/* The array is [rows][lines][width][floats], and time runs along the width. */
typedef struct mels_sheet {
    float *data;
    int64_t lines, floats;
    int64_t rows, width;
} mels_sheet;

/* Moves the rows to another width. What a narrower one cuts off is lost, and what a wider one adds is not yet padded.
 */
void mels_sheet_set_width(mels_sheet *sheet, int64_t width);

/* Appends a row of `length` steps, whose lines lie `stride` steps apart. The sheet widens if it must. */
void mels_sheet_append(mels_sheet *sheet, const float *row, int64_t stride, int64_t length);

/* Pads a row from step `length` on. The two values take turns, as the parts of a complex number do. */
void mels_sheet_pad(const mels_sheet *sheet, int64_t row, int64_t length, const float values[2]);

#endif
