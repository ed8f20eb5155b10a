/* The one reader and writer of JSON. General libraries refuse file names that are not UTF-8; here each stray byte is
 * written as \udc80 to \udcff, which Python's os.fsencode turns back into that byte. */
#ifndef MELS_TEXT_JSON_H
#define MELS_TEXT_JSON_H

#include "text/text.h"

enum { MELS_JSON_MOST_DEPTH = 64, MELS_JSON_NAME_BYTES = 128 };

void mels_json_add_string(mels_text *text, const char *string);

/* Adds a setting's text: bare if it is a number, true or false, and otherwise as a string. */
void mels_json_add_value(mels_text *text, const char *value);

/* A value as it stands in the text, with its quotes or brackets. */
typedef struct mels_json_span {
    const char *start;
    size_t length;
} mels_json_span;

typedef struct mels_json_member {
    char name[MELS_JSON_NAME_BYTES]; /* without quotes and escapes; "" if it is too long */
    mels_json_span quoted_name, value;
} mels_json_member;

/* Starts as {.cursor = text}. */
typedef struct mels_json_reader {
    const char *cursor;
    int started, ended;
    int is_too_deep; /* why the text is refused */
} mels_json_reader;

/* Gives the members of one object in turn. Returns 1 for a member; 0 at the object's end, which leaves the cursor past
 * any space after it; and -1 for text that is not valid, with the cursor near the fault. NaN and Infinity pass for
 * numbers, since Python writes them. */
int mels_json_next(mels_json_reader *reader, mels_json_member *member);

/* The same, for the elements of an array. */
int mels_json_next_element(mels_json_reader *reader, mels_json_span *value);

/* Finds a member of the object that starts at `object`. Returns 0 if it has none of that name. */
int mels_json_find(const char *object, const char *name, mels_json_span *value);

/* Adds a string without its quotes and escapes, nothing for null, and any other value as it stands.
 * Returns 0 if it does not fit, or holds the character 0. */
int mels_json_unquote(mels_json_span value, mels_text text);

#endif
