/* Options from and to text. */
#include "base/error.h"
#include "config/options.h"
#include "config/presets.h"
#include "os/locale.h"
#include "text/ascii.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_switch(const char *text, int32_t *value) {
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (mels_ascii_same(text, words[i], SIZE_MAX)) {
            *value = (int32_t)(i % 2);
            return true;
        }
    return false;
}

static bool parse_word(const mels_option *option, const char *text, int32_t *value) {
    for (int32_t place = 0;; place++) {
        const int32_t meaning = option->type == MELS_OPTION_INTEGER ? -1 - place : place;
        int length = 0;
        const char *word = mels_option_word(option, meaning, &length);
        if (!word)
            return false;
        if (mels_ascii_same(text, word, (size_t)length) && !text[length]) {
            *value = meaning;
            return true;
        }
    }
}

static bool parse_number(const mels_option *option, const char *text, void *field) {
    char *end = NULL;
    if (option->storage == MELS_STORED_UINT64) {
        errno = 0;
        *(uint64_t *)field = strtoull(text, &end, 10);
        return isdigit((unsigned char)*text) && !*end && !errno;
    }
    const double value = strtod(text, &end);
    if (end == text || *end || !(value >= option->low && value <= option->high))
        return false;
    if (option->storage == MELS_STORED_DOUBLE) {
        *(double *)field = value;
        return true;
    }
    *(int32_t *)field = (int32_t)value;
    return *(int32_t *)field == value;
}

static bool parse(const mels_option *option, const char *text, void *field) {
    if (option->type == MELS_OPTION_SWITCH)
        return parse_switch(text, field);
    return parse_word(option, text, field) || (option->type != MELS_OPTION_CHOICE && parse_number(option, text, field));
}

/* The fewest digits, from 15, that read back as the same double. */
static void print_real(double value, char text[MELS_VALUE_BYTES]) {
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, MELS_VALUE_BYTES, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            return;
    }
}

static void print(const mels_option *option, const void *field, char text[MELS_VALUE_BYTES]) {
    int length = 0;
    const char *word = option->choices ? mels_option_word(option, *(const int32_t *)field, &length) : NULL;
    if (word)
        snprintf(text, MELS_VALUE_BYTES, "%.*s", length, word);
    else if (option->type == MELS_OPTION_SWITCH)
        snprintf(text, MELS_VALUE_BYTES, "%s", *(const int32_t *)field ? "true" : "false");
    else if (option->storage == MELS_STORED_INT32)
        snprintf(text, MELS_VALUE_BYTES, "%" PRId32, *(const int32_t *)field);
    else if (option->storage == MELS_STORED_UINT64)
        snprintf(text, MELS_VALUE_BYTES, "%" PRIu64, *(const uint64_t *)field);
    else
        print_real(*(const double *)field, text);
}

/* Copies the caller's settings, and finds an option that their release has. */
static mels_status locate(const mels_config *config, const char *name, const void *text, mels_config *copy,
                          const mels_option **option, mels_error *error) {
    MELS_TRY(mels_config_read(config, copy, error));
    MELS_TRY(mels_option_find(name, option, error));
    if (!text)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the text for %s is NULL", (*option)->name);
    if ((*option)->offset + mels_option_bytes(*option) > config->size)
        return MELS_FAIL(error, MELS_ERR_UNSUPPORTED, "%s needs a program built with a later melstream.h",
                         (*option)->name);
    return MELS_OK;
}

mels_status mels_config_set(mels_config *config, const char *name, const char *text, mels_error *error) {
    mels_config copy;
    const mels_option *option = NULL;
    void *saved = NULL;
    MELS_TRY(locate(config, name, text, &copy, &option, error));
    MELS_TRY(mels_locale_enter(&saved, error));
    void *field = (char *)&copy + option->offset;
    const mels_status status = parse(option, text, field) ? MELS_OK : mels_option_refuse(option, text, error);
    mels_locale_leave(saved);
    if (status == MELS_OK)
        memcpy((char *)config + option->offset, field, mels_option_bytes(option));
    return status;
}

mels_status mels_config_get(const mels_config *config, const char *name, char *text, size_t bytes, mels_error *error) {
    mels_config copy;
    const mels_option *option = NULL;
    void *saved = NULL;
    MELS_TRY(locate(config, name, text, &copy, &option, error));
    MELS_TRY(mels_option_check(option, &copy, error));
    MELS_TRY(mels_locale_enter(&saved, error));
    char value[MELS_VALUE_BYTES];
    print(option, (const char *)&copy + option->offset, value);
    mels_locale_leave(saved);
    if (strlen(value) >= bytes)
        return MELS_FAIL(error, MELS_ERR_CAPACITY, "the text of %s needs %zu bytes, not %zu", option->name,
                         strlen(value) + 1, bytes);
    memcpy(text, value, strlen(value) + 1);
    return MELS_OK;
}
