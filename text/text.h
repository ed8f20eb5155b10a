/* Strings in fixed buffers, and UTF-8. File names are any bytes, so nothing here assumes that they are valid. */
#ifndef MELS_TEXT_TEXT_H
#define MELS_TEXT_TEXT_H

#include "text/printf.h"

#include <stddef.h>
#include <stdint.h>

enum { MELS_PATH_BYTES = 4096 };

#define MELS_COUNT(array) (sizeof(array) / sizeof *(array))

/* A string under construction. It is always terminated; what does not fit is dropped, and `cut` is set. */
typedef struct mels_text {
    char *data;
    size_t capacity;
    size_t length;
    int cut;
} mels_text;

mels_text mels_text_in(char *buffer, size_t capacity);
#define MELS_TEXT(array) mels_text_in(array, sizeof(array))

void mels_text_add(mels_text *text, const char *bytes, size_t count);
void mels_text_format(mels_text *text, const char *format, ...) MELS_PRINTF(2, 3);
void mels_text_add_utf8(mels_text *text, uint32_t code);

/* With enough digits to be read back exactly. */
void mels_text_add_real(mels_text *text, double value);

/* snprintf that returns whether all of it fitted. */
int mels_format(char *buffer, size_t capacity, const char *format, ...) MELS_PRINTF(3, 4);

/* The same for a plain copy, which is several times as fast. `string` may be `buffer`. */
int mels_copy(char *buffer, size_t capacity, const char *string);

/* A byte outside valid UTF-8 reads as MELS_STRAY_BYTE plus its value, as with Python's surrogateescape. */
enum { MELS_STRAY_BYTE = 0xDC00 };
int mels_is_stray(uint32_t code);

/* UTF-16 and JSON's escapes write a character past U+FFFF as a high surrogate and then a low one. */
static inline int mels_is_high_surrogate(uint32_t unit) {
    return unit >> 10 == 0xD800 >> 10;
}

static inline int mels_is_low_surrogate(uint32_t unit) {
    return unit >> 10 == 0xDC00 >> 10;
}

static inline uint32_t mels_join_surrogates(uint32_t high, uint32_t low) {
    return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}

/* Returns the character at `*cursor`, which must not be the terminator, and steps over it. */
uint32_t mels_next_character(const char **cursor);

/* False for control characters, stray bytes, and characters that reorder or break a line. */
int mels_is_printable(uint32_t code);

int mels_starts_with(const char *string, const char *prefix);
int mels_ends_with(const char *string, const char *suffix);

#endif
