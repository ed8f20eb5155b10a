/* Just enough of JSON to read a settings file. */
#ifndef MELS_CONFIG_JSON_H
#define MELS_CONFIG_JSON_H

#include <stdbool.h>
#include <stddef.h>

enum { MELS_JSON_WORD_BYTES = 64 };

/* Once it has failed, it stays where it was and every call gives nothing. */
typedef struct mels_json {
    const char *cursor;
    bool failed;
} mels_json;

/* The next character that is not white space. */
char mels_json_peek(mels_json *json);

/* Steps into an object or an array, whose `bracket` must come next. */
void mels_json_open(mels_json *json, char bracket);

/* Steps to the next member of an object or element of an array, of which `index` have been read. False at the end. */
bool mels_json_member(mels_json *json, size_t index, char name[MELS_JSON_WORD_BYTES]);
bool mels_json_element(mels_json *json, size_t index);

/* A string without its quotes, or a number or word as it stands. Escapes are kept, and a long string is cut short. */
void mels_json_scalar(mels_json *json, char word[MELS_JSON_WORD_BYTES]);

/* Passes over any value. */
void mels_json_skip(mels_json *json);

#endif
