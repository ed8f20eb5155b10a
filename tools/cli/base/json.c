#include "json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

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

static const char *read_string(const char *cursor, cli_text text) {
    if (*cursor++ != '"')
        return NULL;
    while (cursor && *cursor && *cursor != '"') {
        const size_t plain = strcspn(cursor, "\"\\");
        mels_cli_text_add(&text, cursor, plain);
        cursor += plain;
        if (*cursor == '\\')
            cursor = read_escape(cursor, &text);
    }
    return cursor && *cursor && !text.cut ? cursor + 1 : NULL;
}

static const char *skip_array(const char *cursor, cli_json_member *scratch) {
    size_t depth = 0;
    do {
        if (*cursor == '"') {
            cursor = read_string(cursor, CLI_TEXT(scratch->value));
        } else {
            depth += *cursor == '[';
            depth -= *cursor == ']';
            cursor++;
        }
    } while (cursor && *cursor && depth);
    return depth ? NULL : cursor;
}

static const char *read_scalar(const char *cursor, cli_json_member *member) {
    member->is_null = 0;
    if (*cursor == '"')
        return read_string(cursor, CLI_TEXT(member->value));
    const size_t length = strcspn(cursor, ",} \t\r\n");
    cli_text text = CLI_TEXT(member->value);
    mels_cli_text_add(&text, cursor, length);
    member->is_null = strcmp(member->value, "null") == 0;
    return length && !text.cut ? cursor + length : NULL;
}

int mels_cli_json_next(cli_json_reader *reader, cli_json_member *member) {
    const char *cursor = skip_space(reader->cursor);
    if (!reader->started) {
        if (*cursor++ != '{')
            return -1;
        reader->started = reader->depth = 1;
    }
    while (cursor) {
        cursor += strspn(cursor, ", \t\r\n");
        if (*cursor == '}') {
            cursor++;
            if (--reader->depth == 0)
                return *skip_space(cursor) ? -1 : 0;
            continue;
        }
        cursor = read_string(cursor, CLI_TEXT(member->name));
        if (!cursor || *skip_space(cursor) != ':')
            return -1;
        cursor = skip_space(skip_space(cursor) + 1);
        if (*cursor == '{') {
            reader->depth++;
            cursor++;
        } else if (*cursor == '[') {
            cursor = skip_array(cursor, member);
        } else {
            reader->cursor = read_scalar(cursor, member);
            return reader->cursor ? 1 : -1;
        }
    }
    return -1;
}
