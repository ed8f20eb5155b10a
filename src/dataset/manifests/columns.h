/* Goes through the columns of one row, of JSONL or of a table. A copy goes on by itself. */
#ifndef MELS_DATASET_COLUMNS_H
#define MELS_DATASET_COLUMNS_H

#include "dataset/manifests/table.h"
#include "text/json.h"

#include <string.h>

typedef struct mels_columns {
    const mels_cells *header, *cells; /* NULL for JSON */
    mels_json_reader json;

    size_t count; /* of those that have been given, the present one included */
    const char *name, *cell;
    mels_json_member member;
} mels_columns;

static inline bool mels_columns_next(mels_columns *columns) {
    const size_t index = columns->count++;
    if (!columns->header) {
        columns->name = columns->member.name;
        return mels_json_next(&columns->json, &columns->member) > 0;
    }
    if (index >= columns->header->count)
        return false;
    columns->name = index ? columns->name + strlen(columns->name) + 1 : columns->header->text;
    if (index >= columns->cells->count)
        columns->cell = "";
    else
        columns->cell = index ? columns->cell + strlen(columns->cell) + 1 : columns->cells->text;
    return true;
}

/* Adds the present value as plain text. Returns false if it does not fit, or is an array or an object. */
static inline bool mels_columns_value(const mels_columns *columns, mels_text *text) {
    if (columns->header) {
        mels_text_add(text, columns->cell, strlen(columns->cell));
        return !text->cut;
    }
    mels_json_span value = columns->member.value;
    if (*value.start == '{') /* an audio value of Hugging Face's datasets */
        mels_json_find(value.start, "path", &value);
    char *rest = text->data + text->length;
    const bool is_read = *value.start != '{' && *value.start != '[' &&
                         mels_json_unquote(value, mels_text_in(rest, text->capacity - text->length));
    text->length += strlen(rest);
    return is_read;
}

#endif
