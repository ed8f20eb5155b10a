/* The JSON that the command writes and reads back. General libraries refuse file names that are not UTF-8; here each
 * stray byte is written as \udc80 to \udcff, which Python's os.fsencode turns back into that byte. */
#ifndef MELS_CLI_JSON_H
#define MELS_CLI_JSON_H

#include "text.h"

void mels_cli_json_add_string(cli_text *text, const char *string);

/* Adds a setting's text: bare if it is a number, true or false, and otherwise as a string. */
void mels_cli_json_add_value(cli_text *text, const char *value);

typedef struct cli_json_member {
    char name[64];
    char value[CLI_PATH_BYTES]; /* a string without its quotes and escapes, or a number or word as it stands */
    int is_null;
} cli_json_member;

typedef struct cli_json_reader {
    const char *cursor;
    int depth;
    int started;
} cli_json_reader;

/* Gives the members of one object in turn, with those of objects inside it, and passes over arrays.
 * Returns 1 for a member, 0 at the object's end, and -1 for text that is no such object. */
int mels_cli_json_next(cli_json_reader *reader, cli_json_member *member);

#endif
