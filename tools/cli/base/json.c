#include "json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 64 };

static const char escape_letters[] = "\"\\/bfnrt";
static const char escaped_bytes[] = "\"\\/\b\f\n\r\t";

void mels_cli_json_add_string(cli_text *text, const char *string) {
    const char *plain = string;
    mels_cli_text_add(text, "\"", 1);
    while (*string) {
        const char *start = string;
        const uint32_t code = mels_cli_next_character(&string);
        const int quoting = code == '"' || code == '\\';
        if (mels_cli_is_printable(code) && !quoting)
            continue;
        mels_cli_text_add(text, plain, (size_t)(start - plain));
        mels_cli_text_format(text, quoting ? "\\%c" : "\\u%04x", (int)code);
        plain = string;
    }
    mels_cli_text_add(text, plain, (size_t)(string - plain));
    mels_cli_text_add(text, "\"", 1);
}

void mels_cli_json_add_value(cli_text *text, const char *value) {
    const int number = isdigit((unsigned char)value[*value == '-']) && !value[strspn(value, "0123456789+-.e")];
    if (number || strcmp(value, "true") == 0 || strcmp(value, "false") == 0)
        mels_cli_text_add(text, value, strlen(value));
    else
        mels_cli_json_add_string(text, value);
}

static const char *skip_space(const char *cursor) {
    return cursor + strspn(cursor, " \t\r\n");
}

/* The code of "\uXXXX", or 0. */
static uint32_t read_code(const char *cursor) {
    char digits[5] = "";
    if (!mels_cli_starts_with(cursor, "\\u"))
        return 0;
    for (int i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)cursor[2 + i]))
            return 0;
        digits[i] = cursor[2 + i];
    }
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* These return the position after what they read, or NULL. */

static const char *read_escape(const char *cursor, cli_text *text) {
    const char *letter = cursor[1] ? strchr(escape_letters, cursor[1]) : NULL;
    if (letter) {
        mels_cli_text_add(text, &escaped_bytes[letter - escape_letters], 1);
        return cursor + 2;
    }
    const uint32_t code = read_code(cursor);
    if (!code)
        return NULL;
    const uint32_t low = code >> 10 == 0xD800 >> 10 ? read_code(cursor + 6) : 0;
    if (low >> 10 == 0xDC00 >> 10) {
        mels_cli_text_add_utf8(text, 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF));
        return cursor + 12;
    }
    const unsigned char stray = (unsigned char)code;
    if (mels_cli_is_stray(code))
        mels_cli_text_add(text, (const char *)&stray, 1);
    else
        mels_cli_text_add_utf8(text, code);
    return cursor + 6;
}

static const char *skip_string(const char *cursor) {
    if (*cursor++ != '"')
        return NULL;
    for (; *cursor != '"'; cursor++) {
        if ((unsigned char)*cursor < ' ')
            return NULL;
        if (*cursor != '\\')
            continue;
        const int coded = read_code(cursor) || mels_cli_starts_with(cursor, "\\u0000");
        if (!*++cursor || !(coded || strchr(escape_letters, *cursor)))
            return NULL;
    }
    return cursor + 1;
}

static const char *skip_digits(const char *cursor) {
    const size_t count = strspn(cursor, "0123456789");
    return count ? cursor + count : NULL;
}

static const char *skip_number(const char *cursor) {
    cursor += *cursor == '-';
    cursor = *cursor == '0' ? cursor + 1 : skip_digits(cursor);
    if (cursor && *cursor == '.')
        cursor = skip_digits(cursor + 1);
    if (cursor && (*cursor == 'e' || *cursor == 'E'))
        cursor = skip_digits(cursor + 1 + (cursor[1] == '+' || cursor[1] == '-'));
    return cursor;
}

/* Steps from the end of a member's name to its value. */
static const char *skip_colon(const char *cursor) {
    return cursor && *skip_space(cursor) == ':' ? skip_space(skip_space(cursor) + 1) : NULL;
}

static const char *skip_value(const char *cursor, int depth);

static const char *skip_container(const char *cursor, int depth) {
    const char closing = *cursor == '{' ? '}' : ']';
    if (*skip_space(cursor + 1) == closing)
        return skip_space(cursor + 1) + 1;
    do {
        cursor = skip_space(cursor + 1);
        cursor = skip_value(closing == '}' ? skip_colon(skip_string(cursor)) : cursor, depth + 1);
        cursor = cursor ? skip_space(cursor) : NULL;
    } while (cursor && *cursor == ',');
    return cursor && *cursor == closing ? cursor + 1 : NULL;
}

static const char *skip_value(const char *cursor, int depth) {
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};
    if (!cursor || depth > MOST_DEPTH)
        return NULL;
    if (*cursor == '"')
        return skip_string(cursor);
    if (*cursor == '{' || *cursor == '[')
        return skip_container(cursor, depth);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (*cursor == *words[i] && mels_cli_starts_with(cursor, words[i]))
            return cursor + strlen(words[i]);
    return skip_number(cursor);
}

int mels_cli_json_unquote(cli_json_span value, cli_text text) {
    const char *cursor = value.start;
    if (*cursor != '"') {
        mels_cli_text_add(&text, cursor, *cursor == 'n' ? 0 : value.length);
        return !text.cut;
    }
    for (cursor++; cursor && *cursor != '"';) {
        const size_t plain = strcspn(cursor, "\"\\");
        mels_cli_text_add(&text, cursor, plain);
        cursor += plain;
        if (*cursor == '\\')
            cursor = read_escape(cursor, &text);
    }
    return cursor && !text.cut;
}

int mels_cli_json_next(cli_json_reader *reader, cli_json_member *member) {
    const char *cursor = skip_space(reader->cursor);
    const int first = !reader->started;
    reader->started = 1;
    if (first && *cursor++ != '{')
        return -1;
    cursor = skip_space(cursor);
    if (*cursor == '}') {
        reader->cursor = skip_space(cursor + 1);
        return 0;
    }
    if (!first && *cursor++ != ',')
        return -1;
    const char *name = skip_space(cursor), *name_end = skip_string(name);
    const char *value = skip_colon(name_end), *value_end = skip_value(value, 0);
    if (!value_end)
        return -1;
    member->quoted_name = (cli_json_span){name, (size_t)(name_end - name)};
    member->value = (cli_json_span){value, (size_t)(value_end - value)};
    if (!mels_cli_json_unquote(member->quoted_name, CLI_TEXT(member->name)))
        *member->name = '\0';
    reader->cursor = value_end;
    return 1;
}

int mels_cli_json_find(const char *object, const char *name, cli_json_span *value) {
    cli_json_reader reader = {.cursor = object};
    cli_json_member member;
    while (mels_cli_json_next(&reader, &member) > 0)
        if (strcmp(member.name, name) == 0) {
            *value = member.value;
            return 1;
        }
    return 0;
}
