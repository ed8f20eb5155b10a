#include "text/json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char escape_letters[] = "\"\\/bfnrt";
static const char escaped_bytes[] = "\"\\/\b\f\n\r\t";

void mels_json_add_string(mels_text *text, const char *string) {
    const char *plain = string;
    mels_text_add(text, "\"", 1);
    while (*string) {
        const char *start = string;
        const uint32_t code = mels_next_character(&string);
        const int quoting = code == '"' || code == '\\';
        if (mels_is_printable(code) && !quoting)
            continue;
        mels_text_add(text, plain, (size_t)(start - plain));
        mels_text_format(text, quoting ? "\\%c" : "\\u%04x", (int)code);
        plain = string;
    }
    mels_text_add(text, plain, (size_t)(string - plain));
    mels_text_add(text, "\"", 1);
}

void mels_json_add_value(mels_text *text, const char *value) {
    const int number = isdigit((unsigned char)value[*value == '-']) && !value[strspn(value, "0123456789+-.e")];
    if (number || strcmp(value, "true") == 0 || strcmp(value, "false") == 0)
        mels_text_add(text, value, strlen(value));
    else
        mels_json_add_string(text, value);
}

static int is_space(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static const char *skip_space(const char *cursor) {
    while (is_space(*cursor))
        cursor++;
    return cursor;
}

/* The code of "\uXXXX", or 0. */
static uint32_t read_code(const char *cursor) {
    char digits[5] = "";
    if (!mels_starts_with(cursor, "\\u"))
        return 0;
    for (int i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)cursor[2 + i]))
            return 0;
        digits[i] = cursor[2 + i];
    }
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* These return the position after what they read, or NULL. */

static const char *read_escape(const char *cursor, mels_text *text) {
    const char *letter = cursor[1] ? strchr(escape_letters, cursor[1]) : NULL;
    if (letter) {
        mels_text_add(text, &escaped_bytes[letter - escape_letters], 1);
        return cursor + 2;
    }
    const uint32_t code = read_code(cursor);
    if (!code)
        return NULL;
    const uint32_t low = mels_is_high_surrogate(code) ? read_code(cursor + 6) : 0;
    if (mels_is_low_surrogate(low)) {
        mels_text_add_utf8(text, mels_join_surrogates(code, low));
        return cursor + 12;
    }
    const unsigned char stray = (unsigned char)code;
    if (mels_is_stray(code))
        mels_text_add(text, (const char *)&stray, 1);
    else
        mels_text_add_utf8(text, code);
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
        const int coded = read_code(cursor) || mels_starts_with(cursor, "\\u0000");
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

static const char *skip_scalar(const char *cursor) {
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};
    if (*cursor == '"')
        return skip_string(cursor);
    for (size_t i = 0; i < MELS_COUNT(words); i++)
        if (*cursor == *words[i] && mels_starts_with(cursor, words[i]))
            return cursor + strlen(words[i]);
    return skip_number(cursor);
}

/* Steps past the mark and the space around it, if it comes next. */
static int take(mels_json_reader *reader, char mark) {
    reader->cursor = skip_space(reader->cursor);
    if (*reader->cursor != mark)
        return 0;
    reader->cursor = skip_space(reader->cursor + 1);
    return 1;
}

/* Steps over what lies between the reader's last value and its next. It returns what mels_json_next does. */
static int find_next(mels_json_reader *reader, const char brackets[2]) {
    const int is_first = !reader->started;
    reader->started = 1;
    if (is_first && !take(reader, brackets[0]))
        return -1;
    reader->ended = take(reader, brackets[1]);
    if (reader->ended)
        return 0;
    return is_first || take(reader, ',') ? 1 : -1;
}

/* These return 0 for text that is not valid. */

static int read_name(mels_json_reader *reader, mels_json_span *name) {
    const char *end = skip_string(reader->cursor);
    if (!end)
        return 0;
    *name = (mels_json_span){reader->cursor, (size_t)(end - reader->cursor)};
    reader->cursor = end;
    return take(reader, ':');
}

static int read_value(mels_json_reader *reader, int depth, mels_json_span *value);

static int skip_container(mels_json_reader *reader, int depth) {
    const int is_object = *reader->cursor == '{';
    mels_json_reader inner = {.cursor = reader->cursor, .is_too_deep = depth > MELS_JSON_MOST_DEPTH};
    mels_json_span part;
    int found = inner.is_too_deep ? -1 : 1;
    while (found > 0 && (found = find_next(&inner, is_object ? "{}" : "[]")) > 0)
        if ((is_object && !read_name(&inner, &part)) || !read_value(&inner, depth + 1, &part))
            found = -1;
    while (found == 0 && is_space(inner.cursor[-1])) /* the space after the bracket is no part of the value */
        inner.cursor--;
    reader->cursor = inner.cursor;
    reader->is_too_deep = inner.is_too_deep;
    return found == 0;
}

static int read_value(mels_json_reader *reader, int depth, mels_json_span *value) {
    const char *start = reader->cursor;
    if (*start == '{' || *start == '[') {
        if (!skip_container(reader, depth))
            return 0;
    } else {
        const char *end = skip_scalar(start);
        if (!end)
            return 0;
        reader->cursor = end;
    }
    *value = (mels_json_span){start, (size_t)(reader->cursor - start)};
    return 1;
}

int mels_json_unquote(mels_json_span value, mels_text text) {
    const char *cursor = value.start;
    if (*cursor != '"') {
        mels_text_add(&text, cursor, *cursor == 'n' ? 0 : value.length);
        return !text.cut;
    }
    for (cursor++; cursor && *cursor != '"';) {
        const size_t plain = strcspn(cursor, "\"\\");
        mels_text_add(&text, cursor, plain);
        cursor += plain;
        if (*cursor == '\\')
            cursor = read_escape(cursor, &text);
    }
    return cursor && !text.cut;
}

int mels_json_next(mels_json_reader *reader, mels_json_member *member) {
    const int found = find_next(reader, "{}");
    if (found <= 0)
        return found;
    if (!read_name(reader, &member->quoted_name) || !read_value(reader, 0, &member->value))
        return -1;
    if (!mels_json_unquote(member->quoted_name, MELS_TEXT(member->name)))
        *member->name = '\0';
    return 1;
}

int mels_json_next_element(mels_json_reader *reader, mels_json_span *value) {
    const int found = find_next(reader, "[]");
    return found > 0 && !read_value(reader, 0, value) ? -1 : found;
}

int mels_json_find(const char *object, const char *name, mels_json_span *value) {
    mels_json_reader reader = {.cursor = object};
    mels_json_member member;
    while (mels_json_next(&reader, &member) > 0)
        if (strcmp(member.name, name) == 0) {
            *value = member.value;
            return 1;
        }
    return 0;
}
