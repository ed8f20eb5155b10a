#include "augment/sheet.h"

#include "base/bounds.h"

#include <string.h>

static float *line_at(const mels_sheet *sheet, int64_t line, int64_t width) {
    return sheet->data + line * width * sheet->floats;
}

void mels_sheet_set_width(mels_sheet *sheet, int64_t width) {
    const int64_t lines = width == sheet->width ? 0 : sheet->rows * sheet->lines;
    const size_t bytes = (size_t)(mels_min(width, sheet->width) * sheet->floats) * sizeof(float);
    for (int64_t i = 0; i < lines; i++) {
        const int64_t line =
            width > sheet->width ? lines - 1 - i : i; /* so that none is written over before it moves */
        memmove(line_at(sheet, line, width), line_at(sheet, line, sheet->width), bytes);
    }
    sheet->width = width;
}

void mels_sheet_append(mels_sheet *sheet, const float *row, int64_t stride, int64_t length) {
    mels_sheet_set_width(sheet, mels_max(sheet->width, length));
    for (int64_t line = 0; line < sheet->lines; line++)
        memcpy(line_at(sheet, sheet->rows * sheet->lines + line, sheet->width), row + line * stride * sheet->floats,
               (size_t)(length * sheet->floats) * sizeof(float));
    sheet->rows++;
}

void mels_sheet_pad(const mels_sheet *sheet, int64_t row, int64_t length, const float values[2]) {
    const int64_t count = (sheet->width - length) * sheet->floats;
    for (int64_t line = 0; line < sheet->lines; line++) {
        float *padding = line_at(sheet, row * sheet->lines + line, sheet->width) + length * sheet->floats;
        for (int64_t i = 0; i < count; i++)
            padding[i] = i % 2 ? values[1] : values[0];
    }
}
