#include "text/text.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

mels_text mels_text_in(char *buffer, size_t capacity) {
    assert(capacity > 0);
    buffer[0] = '\0';
    return (mels_text){.data = buffer, .capacity = capacity};
}

static void advance(mels_text *text, size_t wanted) {
    const size_t room = text->capacity - 1 - text->length;
    text->cut |= wanted > room;
    text->length += wanted > room ? room : wanted;
    text->data[text->length] = '\0';
}

void mels_text_add(mels_text *text, const char *bytes, size_t count) {
    const size_t room = text->capacity - 1 - text->length;
    memcpy(text->data + text->length, bytes, count < room ? count : room);
    advance(text, count);
}

void mels_text_format(mels_text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const int wanted = vsnprintf(text->data + text->length, text->capacity - text->length, format, values);
    va_end(values);
    advance(text, wanted > 0 ? (size_t)wanted : 0);
}

int mels_format(char *buffer, size_t capacity, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const int wanted = vsnprintf(buffer, capacity, format, values);
    va_end(values);
    return wanted >= 0 && (size_t)wanted < capacity;
}

int mels_copy(char *buffer, size_t capacity, const char *string) {
    const size_t length = strlen(string), kept = length < capacity ? length : capacity - 1;
    memmove(buffer, string, kept);
    buffer[kept] = '\0';
    return kept == length;
}

void mels_text_add_real(mels_text *text, double value) {
    char digits[32];
    mels_format(digits, sizeof digits, "%.15g", value);
    mels_text_format(text, strtod(digits, NULL) == value ? "%.15g" : "%.17g", value);
}

int mels_is_stray(uint32_t code) {
    return code >= MELS_STRAY_BYTE + 0x80 && code <= MELS_STRAY_BYTE + 0xFF;
}

void mels_text_add_utf8(mels_text *text, uint32_t code) {
    static const unsigned char lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    const size_t tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    unsigned char bytes[4];
    for (size_t i = tail; i > 0; i--, code >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code & 0x3F));
    bytes[0] = (unsigned char)(lead[tail] | code);
    mels_text_add(text, (const char *)bytes, tail + 1);
}

uint32_t mels_next_character(const char **cursor) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    const uint32_t stray = MELS_STRAY_BYTE + bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return stray;
    const int tail = bytes[0] < 0xE0 ? 1 : bytes[0] < 0xF0 ? 2 : 3;
    uint32_t code = bytes[0] & (0x3FU >> tail);
    for (int i = 1; i <= tail; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return stray;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    if (code < least[tail] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return stray;
    *cursor += tail;
    return code;
}

int mels_is_printable(uint32_t code) {
    const int control = code < 0x20 || (code >= 0x7F && code <= 0x9F);
    const int layout = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return !control && !layout && !mels_is_stray(code);
}

int mels_starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

int mels_ends_with(const char *string, const char *suffix) {
    const size_t length = strlen(string), tail = strlen(suffix);
    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}
