/* The JSON that the command writes and reads back. General libraries refuse file names that are not UTF-8; here each
 * stray byte is written as \udc80 to \udcff, which Python's os.fsencode turns back into that byte. */
#ifndef MELS_CLI_JSON_H
#define MELS_CLI_JSON_H

#include "text.h"

void mels_cli_json_add_string(cli_text *text, const char *string);

/* Adds a setting's text: bare if it is a number, true or false, and otherwise as a string. */
void mels_cli_json_add_value(cli_text *text, const char *value);

/* A value as it stands in the text, with its quotes or brackets. */
typedef struct cli_json_span {
    const char *start;
    size_t length;
} cli_json_span;

typedef struct cli_json_member {
    char name[128]; /* without quotes and escapes; "" if it is too long */
    cli_json_span quoted_name, value;
} cli_json_member;

/* Starts as {.cursor = text}. */
typedef struct cli_json_reader {
    const char *cursor;
    int started;
} cli_json_reader;

/* Gives the members of one object in turn. Returns 1 for a member, -1 for text that is not valid, and 0 at the object's
 * end, which leaves the cursor past any space after it. NaN and Infinity pass for numbers, since Python writes them. */
int mels_cli_json_next(cli_json_reader *reader, cli_json_member *member);

/* Finds a member of the object that starts at `object`. Returns 0 if it has none of that name. */
int mels_cli_json_find(const char *object, const char *name, cli_json_span *value);

/* Adds a string without its quotes and escapes, nothing for null, and any other value as it stands.
 * Returns 0 if it does not fit, or holds the character 0. */
int mels_cli_json_unquote(cli_json_span value, cli_text text);

#endif
