#include "table.h"

#include <assert.h>
#include <string.h>

size_t mels_cli_skip_blanks(cli_reader *reader, size_t at, char separator) {
    while (mels_cli_peek(reader, at) != separator && mels_cli_peek(reader, at) != CLI_NO_BYTE) {
        mels_cli_peek(reader, at + 2); /* a blank has up to three bytes */
        const size_t blank = mels_cli_blank_at(reader->text + reader->start + at);
        if (!blank)
            break;
        at += blank;
    }
    return at;
}

static int ends_cell(int byte, char separator) {
    return byte == separator || byte == '\n' || byte == CLI_NO_BYTE;
}

/* These copy the cell at `*at` to `to`, step to its end, and return the end of the copy. */

/* NULL if the quote at `*at` does not enclose the cell. */
static char *read_quoted(cli_reader *reader, size_t *at, char separator, char *to) {
    int has_line_end = 0, has_tab = 0, byte = 0;
    size_t next = *at + 1;
    for (; (byte = mels_cli_peek(reader, next)) != CLI_NO_BYTE; next++) {
        if (byte == '"' && mels_cli_peek(reader, ++next) != '"')
            break;
        has_line_end |= byte == '\n';
        has_tab |= byte == '\t';
        if (separator == '\t' && has_line_end && has_tab) /* it has run on into another row */
            return NULL;
        *to++ = (char)byte;
    }
    if (next > CLI_MOST_ROW_BYTES) {
        *at = next;
        return to;
    }
    next = mels_cli_skip_blanks(reader, next, separator);
    if (byte == CLI_NO_BYTE || !ends_cell(mels_cli_peek(reader, next), separator))
        return NULL;
    *at = next;
    return to;
}

static char *read_plain(cli_reader *reader, size_t *at, char separator, char *to) {
    char *end = to;
    for (int byte = 0; !ends_cell(byte = mels_cli_peek(reader, *at), separator); ++*at)
        *end++ = (char)byte;
    *end = '\0';
    return to + strlen(mels_cli_trim(to));
}

void mels_cli_split_row(cli_reader *reader, size_t ahead, char separator, cli_cells *cells) {
    char *cell = cells->text;
    *cells = (cli_cells){.text = cell, .end = ahead};
    for (size_t index = 1;; index++, cells->end++) {
        cells->end = mels_cli_skip_blanks(reader, cells->end, separator);
        const int quoted = mels_cli_peek(reader, cells->end) == '"';
        char *end = quoted ? read_quoted(reader, &cells->end, separator, cell) : NULL;
        if (!end) {
            end = read_plain(reader, &cells->end, separator, cell);
            cells->has_open_quote |= quoted && separator != '\t' && !strchr(cell + 1, '"');
        }
        assert(end < cells->text + CLI_CELLS_BYTES);
        *end = '\0';
        cells->filled += *cell != '\0';
        cells->count = *cell ? index : cells->count;
        cell = end + 1;
        if (mels_cli_peek(reader, cells->end) != separator)
            return;
    }
}
