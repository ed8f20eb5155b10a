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

/* These copy the cell at `*at` to `to`, step to its end, and return the length of the copy. */

/* -1 if the quote at `*at` does not enclose the cell. */
static ptrdiff_t read_quoted(cli_reader *reader, size_t *at, char separator, char *to) {
    int has_line_end = 0, has_tab = 0, byte = 0;
    size_t next = *at + 1;
    ptrdiff_t length = 0;
    for (; (byte = mels_cli_peek(reader, next)) != CLI_NO_BYTE; next++) {
        if (byte == '"' && mels_cli_peek(reader, ++next) != '"')
            break;
        has_line_end |= byte == '\n';
        has_tab |= byte == '\t';
        if (separator == '\t' && has_line_end && has_tab) /* it has run on into another row */
            return -1;
        to[length++] = (char)byte;
    }
    if (next > CLI_MOST_ROW_BYTES) {
        *at = next;
        return length;
    }
    next = mels_cli_skip_blanks(reader, next, separator);
    if (byte == CLI_NO_BYTE || !ends_cell(mels_cli_peek(reader, next), separator))
        return -1;
    *at = next;
    return length;
}

static ptrdiff_t read_plain(cli_reader *reader, size_t *at, char separator, char *to) {
    char *end = to;
    for (int byte = 0; !ends_cell(byte = mels_cli_peek(reader, *at), separator); ++*at)
        *end++ = (char)byte;
    *end = '\0';
    return (ptrdiff_t)strlen(mels_cli_trim(to));
}

void mels_cli_split_row(cli_reader *reader, size_t ahead, char separator, cli_cells *cells) {
    char *cell = cells->text;
    *cells = (cli_cells){.text = cell, .end = ahead};
    for (size_t index = 1;; index++, cells->end++) {
        cells->end = mels_cli_skip_blanks(reader, cells->end, separator);
        const int quoted = mels_cli_peek(reader, cells->end) == '"';
        ptrdiff_t length = quoted ? read_quoted(reader, &cells->end, separator, cell) : -1;
        if (length < 0) {
            length = read_plain(reader, &cells->end, separator, cell);
            cells->has_open_quote |= quoted && separator != '\t' && !strchr(cell + 1, '"');
        }
        assert(cell + length < cells->text + CLI_CELLS_BYTES);
        cell[length] = '\0';
        cells->filled += *cell != '\0';
        cells->count = *cell ? index : cells->count;
        cell += length + 1;
        if (mels_cli_peek(reader, cells->end) != separator)
            return;
    }
}
