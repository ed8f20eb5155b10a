#include "dataset/files/reader.h"

#include "base/error.h"
#include "base/memory.h"

#include <assert.h>
#include <string.h>

/* UTF-8 takes at most three bytes for each that was read, counting what was pending. */
enum { PIECE_BYTES = 1 << 14, TEXT_BYTES = MELS_MOST_ROW_BYTES + 4 * PIECE_BYTES };

/* ---- Bytes to characters ---- */

static void take_character(mels_reader *reader, uint32_t code) {
    const int second_half = code == '\n' && reader->after_carriage_return;
    reader->after_carriage_return = code == '\r';
    if (code == 0 || code > 0x10FFFF)
        reader->flaw = "is not a text file";
    if (reader->flaw || second_half)
        return;
    if (reader->unit_bytes == 1 || code < 0x80) {
        reader->text[reader->filled++] = (char)(code == '\r' ? '\n' : code);
        return;
    }
    mels_text text = mels_text_in(reader->text + reader->filled, 5);
    mels_text_add_utf8(&text, code);
    reader->filled += text.length;
}

static void take_unit(mels_reader *reader, uint32_t unit) {
    const uint32_t high = reader->high_surrogate;
    reader->high_surrogate = mels_is_high_surrogate(unit) ? unit : 0;
    if (high && mels_is_low_surrogate(unit))
        unit = mels_join_surrogates(high, unit);
    else if (high)
        take_character(reader, 0xFFFD);
    if (!reader->high_surrogate)
        take_character(reader, unit);
}

static void take_byte(mels_reader *reader, unsigned char byte) {
    reader->pending[reader->pending_count++] = byte;
    if (reader->pending_count != reader->unit_bytes)
        return;
    uint32_t unit = 0;
    for (size_t i = 0; i < reader->unit_bytes; i++)
        unit = unit << 8 | reader->pending[reader->big_endian ? i : reader->unit_bytes - 1 - i];
    reader->pending_count = 0;
    take_unit(reader, unit);
}

/* By the byte-order mark or, without one, by where an ASCII letter leaves zeros. The mark is later trimmed away. */
static void choose_encoding(mels_reader *reader) {
    unsigned char head[4] = {1, 1, 1, 1};
    const size_t count = reader->pending_count;
    memcpy(head, reader->pending, count);
    const int little = (head[0] == 0xFF && head[1] == 0xFE) || (head[0] && !head[1]);
    reader->big_endian = (head[0] == 0xFE && head[1] == 0xFF) || !head[0];
    const int wide = little ? !head[2] && !head[3] : !head[0] && !head[1];
    reader->unit_bytes = wide ? 4 : little || reader->big_endian ? 2 : 1;
    reader->pending_count = 0;
    for (size_t i = 0; i < count; i++)
        take_byte(reader, head[i]);
}

/* Most pieces need no change. */
static int take_as_it_is(mels_reader *reader, const unsigned char *bytes, size_t count) {
    if (reader->unit_bytes != 1 || reader->after_carriage_return || memchr(bytes, '\r', count) ||
        memchr(bytes, 0, count))
        return 0;
    memcpy(reader->text + reader->filled, bytes, count);
    reader->filled += count;
    return 1;
}

static void read_more(mels_reader *reader) {
    unsigned char bytes[PIECE_BYTES];
    size_t count = 0;
    reader->filled -= reader->start;
    if (reader->start)
        memmove(reader->text, reader->text + reader->start, reader->filled);
    reader->start = 0;
    assert(reader->filled <= MELS_MOST_ROW_BYTES);
    reader->status = reader->read(reader->user, bytes, sizeof bytes, &count, &reader->error);
    for (size_t i = take_as_it_is(reader, bytes, count) ? count : 0; i < count; i++) {
        take_byte(reader, bytes[i]);
        if (reader->pending_count == sizeof reader->pending)
            choose_encoding(reader);
    }
    if (!count && !reader->unit_bytes)
        choose_encoding(reader);
    if (!count && (reader->pending_count || reader->high_surrogate) && !reader->flaw)
        reader->flaw = "ends in the middle of a character, so it was cut short";
    reader->ended = !count || reader->flaw;
    reader->text[reader->filled] = '\0';
}

/* ---- Characters to rows ---- */

mels_status mels_reader_open(mels_reader *reader, const char *name, mels_byte_source *read, void *user,
                             mels_error *error) {
    *reader = (mels_reader){.name = name,
                            .read = read,
                            .user = user,
                            .line = 1,
                            .error = MELS_INIT(mels_error),
                            .text = mels_alloc(TEXT_BYTES)};
    return reader->text ? MELS_OK : MELS_FAIL_MEMORY(error, "a row of text");
}

void mels_reader_close(mels_reader *reader) {
    mels_dealloc(reader->text);
}

int mels_reader_fetch(mels_reader *reader, size_t ahead) {
    if (ahead > MELS_MOST_ROW_BYTES)
        return MELS_NO_BYTE;
    while (reader->start + ahead >= reader->filled && !reader->ended)
        read_more(reader);
    return reader->start + ahead < reader->filled ? (unsigned char)reader->text[reader->start + ahead] : MELS_NO_BYTE;
}

mels_status mels_reader_check(mels_reader *reader, size_t end, mels_error *error) {
    if (end > MELS_MOST_ROW_BYTES)
        return MELS_FAIL(error, MELS_ERR_CONFIG, "%s, line %zu: the row is longer than 1 MiB", reader->name,
                         reader->line);
    if (mels_peek(reader, end) != MELS_NO_BYTE)
        return MELS_OK;
    if (reader->status != MELS_OK)
        *error = reader->error;
    else if (reader->flaw)
        return MELS_FAIL(error, MELS_ERR_CONFIG, "%s %s (line %zu)", reader->name, reader->flaw, reader->line);
    return reader->status;
}

void mels_reader_advance(mels_reader *reader, size_t count) {
    count += mels_peek(reader, count) == '\n';
    assert(reader->start + count <= reader->filled);
    const char *passed = reader->text + reader->start;
    size_t line_ends = 0;
    for (size_t i = 0; i < count; i++)
        line_ends += passed[i] == '\n';
    reader->line += line_ends;
    reader->start += count;
}

mels_status mels_next_line(mels_reader *reader, char **line, size_t *number, mels_error *error) {
    size_t length = 0;
    int byte = 0;
    while ((byte = mels_peek(reader, length)) != '\n' && byte != MELS_NO_BYTE)
        length += strcspn(reader->text + reader->start + length, "\n");
    MELS_TRY(mels_reader_check(reader, length, error));
    *number = reader->line;
    *line = length || byte == '\n' ? reader->text + reader->start : NULL;
    mels_reader_advance(reader, length);
    if (*line)
        (*line)[length] = '\0';
    return MELS_OK;
}

mels_status mels_visit_lines(mels_reader *reader, mels_line_visitor *visit, void *user, mels_error *error) {
    for (;;) {
        char *line = NULL;
        size_t number = 0;
        MELS_TRY(mels_next_line(reader, &line, &number, error));
        if (!line)
            return MELS_OK;
        MELS_TRY(visit(user, line, number, error));
    }
}

/* ---- Blanks ---- */

/* Space, tab, DOS's end of file, and in UTF-8 the no-break space, the zero-width space and the byte-order mark. */
static const char *const blanks[] = {" ", "\t", "\f", "\x1A", "\xC2\xA0", "\xE2\x80\x8B", "\xEF\xBB\xBF"};

enum { LONGEST_BLANK = 3 };

size_t mels_blank_at(const char *text) {
    for (size_t i = 0; i < MELS_COUNT(blanks); i++)
        if (*text == *blanks[i] && mels_starts_with(text, blanks[i]))
            return strlen(blanks[i]);
    return 0;
}

char *mels_trim(char *text) {
    while (mels_blank_at(text))
        text += mels_blank_at(text);
    char *end = text + strlen(text);
    for (size_t width = 1; width <= LONGEST_BLANK && width <= (size_t)(end - text); width++)
        if (mels_blank_at(end - width) == width) {
            end -= width;
            width = 0;
        }
    *end = '\0';
    return text;
}

char *mels_line_content(char *line) {
    line = mels_trim(line);
    return *line && *line != '#' ? line : NULL;
}
