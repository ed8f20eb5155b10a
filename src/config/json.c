#include "config/json.h"

#include <string.h>

enum { MOST_DEPTH = 16 };

char mels_json_peek(mels_json *json) {
    if (json->failed)
        return '\0';
    json->cursor += strspn(json->cursor, " \t\r\n");
    return *json->cursor;
}

static bool take(mels_json *json, char mark) {
    const bool found = mels_json_peek(json) == mark;
    json->cursor += found;
    return found;
}

static void require(mels_json *json, char mark) {
    json->failed = !take(json, mark);
}

void mels_json_open(mels_json *json, char bracket) {
    require(json, bracket);
}

static bool step(mels_json *json, size_t index, char closing) {
    if (take(json, closing))
        return false;
    if (index > 0)
        require(json, ',');
    return !json->failed;
}

bool mels_json_element(mels_json *json, size_t index) {
    return step(json, index, ']');
}

bool mels_json_member(mels_json *json, size_t index, char name[MELS_JSON_WORD_BYTES]) {
    if (!step(json, index, '}'))
        return false;
    json->failed = mels_json_peek(json) != '"';
    mels_json_scalar(json, name);
    require(json, ':');
    return !json->failed;
}

static size_t string_length(const char *text) {
    size_t length = 0;
    while (text[length] && text[length] != '"' && text[length] != '\n')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length;
}

void mels_json_scalar(mels_json *json, char word[MELS_JSON_WORD_BYTES]) {
    const bool quoted = take(json, '"');
    const size_t length = quoted ? string_length(json->cursor) : strcspn(json->cursor, "{}[]:,\" \t\r\n");
    const size_t kept = length < MELS_JSON_WORD_BYTES ? length : MELS_JSON_WORD_BYTES - 1;
    json->failed = json->failed || (quoted ? json->cursor[length] != '"' : length == 0 || kept < length);
    *word = '\0';
    if (json->failed)
        return;
    memcpy(word, json->cursor, kept);
    word[kept] = '\0';
    json->cursor += length + quoted;
}

static void skip(mels_json *json, int depth) {
    char word[MELS_JSON_WORD_BYTES];
    json->failed = json->failed || depth > MOST_DEPTH;
    if (take(json, '{'))
        for (size_t i = 0; mels_json_member(json, i, word); i++)
            skip(json, depth + 1);
    else if (take(json, '['))
        for (size_t i = 0; mels_json_element(json, i); i++)
            skip(json, depth + 1);
    else
        mels_json_scalar(json, word);
}

void mels_json_skip(mels_json *json) {
    skip(json, 0);
}
