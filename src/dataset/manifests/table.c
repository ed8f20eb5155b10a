#include "dataset/manifests/table.h"

#include <assert.h>
#include <string.h>

size_t mels_skip_blanks(mels_reader *reader, size_t at, char separator) {
    while (mels_peek(reader, at) != separator && mels_peek(reader, at) != MELS_NO_BYTE) {
        mels_peek(reader, at + 2); /* a blank has up to three bytes */
        const size_t blank = mels_blank_at(reader->text + reader->start + at);
        if (!blank)
            break;
        at += blank;
    }
    return at;
}

static int ends_cell(int byte, char separator) {
    return byte == separator || byte == '\n' || byte == MELS_NO_BYTE;
}

/* Tables with these separators are mostly written with no thought of quotes. */
static bool is_rare_in_text(char separator) {
    return separator == '\t' || separator == '|';
}

/* These copy the cell at `*at` to `to`, step to its end, and return the length of the copy. */

/* -1 if the quote at `*at` does not enclose the cell. */
static ptrdiff_t read_quoted(mels_reader *reader, size_t *at, char separator, char *to) {
    int has_line_end = 0, has_separator = 0, byte = 0;
    size_t next = *at + 1;
    ptrdiff_t length = 0;
    for (; (byte = mels_peek(reader, next)) != MELS_NO_BYTE; next++) {
        if (byte == '"' && mels_peek(reader, ++next) != '"')
            break;
        has_line_end |= byte == '\n';
        has_separator |= byte == separator;
        if (is_rare_in_text(separator) && has_line_end && has_separator) /* it has run on into another row */
            return -1;
        to[length++] = (char)byte;
    }
    to[length] = '\0';
    if (next > MELS_MOST_ROW_BYTES) {
        *at = next;
        return length;
    }
    next = mels_skip_blanks(reader, next, separator);
    if (byte == MELS_NO_BYTE || !ends_cell(mels_peek(reader, next), separator))
        return -1;
    *at = next;
    return length;
}

static ptrdiff_t read_plain(mels_reader *reader, size_t *at, char separator, char *to) {
    char *end = to;
    for (int byte = 0; !ends_cell(byte = mels_peek(reader, *at), separator); ++*at)
        *end++ = (char)byte;
    *end = '\0';
    return (ptrdiff_t)strlen(mels_trim(to));
}

void mels_split_row(mels_reader *reader, size_t ahead, mels_dialect dialect, mels_cells *cells) {
    const char separator = dialect.separator, special[] = {separator, '"', '\n', '\0'};
    char *cell = cells->text;
    *cells = (mels_cells){.text = cell, .end = ahead};
    for (size_t index = 1;; index++, cells->end++) {
        cells->end = mels_skip_blanks(reader, cells->end, separator);
        const bool quoted = dialect.has_quotes && mels_peek(reader, cells->end) == '"';
        const size_t start = cells->end;
        ptrdiff_t length = quoted ? read_quoted(reader, &cells->end, separator, cell) : -1;
        const bool is_needless = length >= 0 && is_rare_in_text(separator) && !strpbrk(cell, special);
        if (length < 0 || (is_needless && index == dialect.verbatim && !cells->has_needless_quotes)) {
            cells->end = start;
            length = read_plain(reader, &cells->end, separator, cell);
            cells->has_bare_quote |= is_rare_in_text(separator) && strchr(cell, '"');
            cells->has_open_quote |= quoted && !is_rare_in_text(separator) && !strchr(cell + 1, '"');
        } else {
            cells->has_open_quote |= cells->end > MELS_MOST_ROW_BYTES;
            cells->has_needless_quotes |= is_needless;
            cells->spans_lines |= memchr(cell, '\n', (size_t)length) != NULL;
        }
        assert(cell + length < cells->text + MELS_CELLS_BYTES);
        cells->total = index;
        cells->filled += *cell != '\0';
        cells->count = *cell ? index : cells->count;
        cell += length + 1;
        if (mels_peek(reader, cells->end) != separator)
            return;
    }
}
