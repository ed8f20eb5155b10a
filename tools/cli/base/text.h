/* Strings in fixed buffers, and UTF-8. File names are any bytes, so nothing here assumes that they are valid. */
#ifndef MELS_CLI_TEXT_H
#define MELS_CLI_TEXT_H

#include <stddef.h>
#include <stdint.h>

enum { CLI_PATH_BYTES = 4096 };

/* A string under construction. It is always terminated; what does not fit is dropped, and `cut` is set. */
typedef struct cli_text {
    char *data;
    size_t capacity;
    size_t length;
    int cut;
} cli_text;

cli_text mels_cli_text(char *buffer, size_t capacity);
#define CLI_TEXT(array) mels_cli_text(array, sizeof(array))

void mels_cli_text_add(cli_text *text, const char *bytes, size_t count);
void mels_cli_text_format(cli_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void mels_cli_text_add_utf8(cli_text *text, uint32_t code);

/* With enough digits to be read back exactly. */
void mels_cli_text_add_real(cli_text *text, double value);

/* A release such as "0.2.0" or "0.2", as a number that grows with each release. 0 if the text is none. */
int64_t mels_cli_parse_release(const char *text);
void mels_cli_text_add_release(cli_text *text, int64_t release);

/* snprintf that returns whether all of it fitted. */
int mels_cli_format(char *buffer, size_t capacity, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* A byte outside valid UTF-8 reads as CLI_STRAY_BYTE plus its value, as with Python's surrogateescape. */
enum { CLI_STRAY_BYTE = 0xDC00 };
int mels_cli_is_stray(uint32_t code);

/* Returns the character at `*cursor`, which must not be the terminator, and steps over it. */
uint32_t mels_cli_next_character(const char **cursor);

/* False for control characters, stray bytes, and characters that reorder or break a line. */
int mels_cli_is_printable(uint32_t code);

int mels_cli_starts_with(const char *string, const char *prefix);
int mels_cli_ends_with(const char *string, const char *suffix);

#endif
