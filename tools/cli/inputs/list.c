#include "list.h"

#include "cli/base/fail.h"

#include <string.h>

/* ---- One line ---- */

/* Space, tab, DOS's end of file, and in UTF-8 the no-break space, the zero-width space and the byte-order mark. */
static const char *const blanks[] = {" ", "\t", "\f", "\x1A", "\xC2\xA0", "\xE2\x80\x8B", "\xEF\xBB\xBF"};

/* Straight quotes, and a word processor's. */
static const char *const quotes[][2] = {
    {"\"", "\""}, {"'", "'"}, {"\xE2\x80\x9C", "\xE2\x80\x9D"}, {"\xE2\x80\x98", "\xE2\x80\x99"}};

static size_t blank_at(const char *text) {
    for (size_t i = 0; i < CLI_COUNT(blanks); i++)
        if (*text == *blanks[i] && mels_cli_starts_with(text, blanks[i]))
            return strlen(blanks[i]);
    return 0;
}

static char *trim(char *text) {
    while (blank_at(text))
        text += blank_at(text);
    char *end = text;
    for (char *c = text; *c;) {
        const size_t blank = blank_at(c);
        c += blank ? blank : 1;
        end = blank ? end : c;
    }
    *end = '\0';
    return text;
}

/* Takes off quotes that enclose all of `text`. Inside double quotes, two stand for one, as spreadsheets write them. */
static char *unquote(char *text) {
    for (size_t i = 0; i < CLI_COUNT(quotes); i++) {
        const size_t width = strlen(quotes[i][0]), length = strlen(text);
        if (length < 2 * width || !mels_cli_starts_with(text, quotes[i][0]) || !mels_cli_ends_with(text, quotes[i][1]))
            continue;
        text[length - width] = '\0';
        char *to = text;
        for (const char *from = text + width; *from; from++) {
            from += i == 0 && from[0] == '"' && from[1] == '"';
            *to++ = *from;
        }
        *to = '\0';
        break;
    }
    return text;
}

/* The first blank outside any quotes that open the text, or the text's end. */
static char *end_of_first_word(char *text) {
    for (size_t i = 0; i < CLI_COUNT(quotes); i++) {
        char *closing = mels_cli_starts_with(text, quotes[i][0]) ? strstr(text + 1, quotes[i][1]) : NULL;
        if (closing) {
            text = closing;
            break;
        }
    }
    while (*text && !blank_at(text))
        text++;
    return text;
}

static int is_command(const char *text) {
    return *text == '|' || mels_cli_ends_with(text, "|");
}

/* Whether the file exists as written, or else with Windows's separators turned round, in which case they stay so. */
static int resolve(const cli_list_hooks *hooks, char *path) {
    char turned[2 * CLI_PATH_BYTES];
    if (hooks->exists(hooks->user, path))
        return 1;
    if (!strchr(path, '\\'))
        return 0;
    const size_t bytes = strlen(path) + 1;
    memcpy(turned, path, bytes);
    for (char *c = turned; (c = strchr(c, '\\'));)
        *c = '/';
    if (!hooks->exists(hooks->user, turned))
        return 0;
    memcpy(path, turned, bytes);
    return 1;
}

typedef enum certainty { IF_IT_EXISTS, IF_LIKELY } certainty;

/* Splits "id path", at a tab if there is one. IF_LIKELY does so even if no such file exists, so that the error names
 * the likely path. */
static int split(const cli_list_hooks *hooks, char *text, certainty when, cli_list_entry *entry) {
    char *tab = strchr(text, '\t'), *gap = tab ? tab : end_of_first_word(text);
    if (!*gap)
        return 0;
    char *path = unquote(trim(gap + blank_at(gap)));
    *gap = '\0';
    const char *id = unquote(trim(text));
    const int found = resolve(hooks, path), command = !found && is_command(path);
    if (!found && !command && (when == IF_IT_EXISTS || (!tab && strpbrk(id, "/\\"))))
        return 0;
    *entry = (cli_list_entry){.line = entry->line, .id = id, .path = path, .is_command = command};
    return 1;
}

static int is_plain(const char *line) {
    for (const char *c = line; *c; c++)
        if (blank_at(c) || strchr("\"'#|\\\xE2", *c))
            return 0;
    return 1;
}

static mels_status read_line(cli_list_reader *reader, mels_error *error) {
    const cli_list_hooks *hooks = &reader->hooks;
    cli_list_entry entry = {.line = reader->line_number, .path = reader->line};
    if (!*reader->line)
        return MELS_OK;
    if (is_plain(reader->line) || hooks->exists(hooks->user, reader->line))
        return hooks->take(hooks->user, &entry, error);

    char as_path[sizeof reader->line], inner[sizeof reader->line];
    char *text = trim(reader->line);
    const int comment = *text == '#', one_word = !*end_of_first_word(text);
    mels_cli_format(as_path, sizeof as_path, "%s", text);
    entry.path = unquote(as_path);
    if (!*as_path)
        return MELS_OK;
    if (resolve(hooks, as_path))
        return hooks->take(hooks->user, &entry, error);
    if (comment)
        return MELS_OK;
    /* A spreadsheet puts one pair of quotes around both the id and the path. */
    mels_cli_format(inner, sizeof inner, "%s", as_path);
    if (*as_path == '|' || !(split(hooks, text, one_word ? IF_IT_EXISTS : IF_LIKELY, &entry) ||
                             split(hooks, trim(inner), IF_IT_EXISTS, &entry)))
        entry.is_command = is_command(as_path);
    return hooks->take(hooks->user, &entry, error);
}

/* ---- Bytes to lines ---- */

static mels_status end_line(cli_list_reader *reader, mels_error *error) {
    reader->line[reader->length] = '\0';
    CLI_TRY(read_line(reader, error));
    reader->length = 0;
    reader->line_number++;
    return MELS_OK;
}

/* A byte of a narrow list, which is kept as it is, or a character of a wide one. */
static mels_status take_character(cli_list_reader *reader, uint32_t code, mels_error *error) {
    const int second_half = code == '\n' && reader->after_carriage_return;
    reader->after_carriage_return = code == '\r';
    if (code == '\r' || code == '\n')
        return second_half ? MELS_OK : end_line(reader, error);
    if (code == 0 || code > 0x10FFFF)
        return CLI_FAIL_USAGE(error, "%s is not a text file (line %zu); --list takes one path a line",
                              reader->hooks.name, reader->line_number);
    if (reader->length + 5 > sizeof reader->line)
        return CLI_FAIL_USAGE(error, "%s: line %zu is longer than any path; --list takes one path a line",
                              reader->hooks.name, reader->line_number);
    if (reader->unit_bytes == 1) {
        reader->line[reader->length++] = (char)code;
        return MELS_OK;
    }
    cli_text text = mels_cli_text(reader->line + reader->length, 5);
    mels_cli_text_add_utf8(&text, code);
    reader->length += text.length;
    return MELS_OK;
}

static mels_status take_byte(cli_list_reader *reader, unsigned char byte, mels_error *error) {
    reader->pending[reader->pending_count++] = byte;
    if (reader->pending_count < reader->unit_bytes)
        return MELS_OK;
    uint32_t unit = 0;
    for (size_t i = 0; i < reader->unit_bytes; i++)
        unit = unit << 8 | reader->pending[reader->big_endian ? i : reader->unit_bytes - 1 - i];
    reader->pending_count = 0;

    const uint32_t high = reader->high_surrogate;
    reader->high_surrogate = unit >> 10 == 0xD800 >> 10 ? unit : 0;
    if (high && unit >> 10 == 0xDC00 >> 10)
        return take_character(reader, 0x10000 + ((high & 0x3FF) << 10) + (unit & 0x3FF), error);
    if (high)
        CLI_TRY(take_character(reader, 0xFFFD, error));
    return reader->high_surrogate ? MELS_OK : take_character(reader, unit, error);
}

/* By the byte-order mark or, without one, by where an ASCII letter leaves zeros. The mark is later trimmed away. */
static mels_status choose_encoding(cli_list_reader *reader, mels_error *error) {
    unsigned char head[4] = {1, 1, 1, 1};
    const size_t count = reader->pending_count;
    memcpy(head, reader->pending, count);
    const int little = (head[0] == 0xFF && head[1] == 0xFE) || (head[0] && !head[1]);
    reader->big_endian = (head[0] == 0xFE && head[1] == 0xFF) || !head[0];
    const int wide = little ? !head[2] && !head[3] : !head[0] && !head[1];
    reader->unit_bytes = wide ? 4 : little || reader->big_endian ? 2 : 1;
    reader->pending_count = 0;
    for (size_t i = 0; i < count; i++)
        CLI_TRY(take_byte(reader, head[i], error));
    return MELS_OK;
}

void mels_cli_list_begin(cli_list_reader *reader, const cli_list_hooks *hooks) {
    *reader = (cli_list_reader){.hooks = *hooks, .line_number = 1};
}

mels_status mels_cli_list_feed(cli_list_reader *reader, const void *bytes, size_t count, mels_error *error) {
    for (const unsigned char *next = bytes; count; count--, next++) {
        if (reader->unit_bytes) {
            CLI_TRY(take_byte(reader, *next, error));
            continue;
        }
        reader->pending[reader->pending_count++] = *next;
        if (reader->pending_count == sizeof reader->pending)
            CLI_TRY(choose_encoding(reader, error));
    }
    return MELS_OK;
}

mels_status mels_cli_list_end(cli_list_reader *reader, mels_error *error) {
    if (!reader->unit_bytes)
        CLI_TRY(choose_encoding(reader, error));
    if (reader->pending_count || reader->high_surrogate)
        return CLI_FAIL_USAGE(error, "%s ends in the middle of a character (line %zu), so it was cut short",
                              reader->hooks.name, reader->line_number);
    return end_line(reader, error);
}
