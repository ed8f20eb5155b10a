/* Comparing text without regard to the case of A to Z. Windows lacks strcasecmp and its kin, which heed the locale too.
 */
#ifndef MELS_TEXT_ASCII_H
#define MELS_TEXT_ASCII_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static inline int mels_ascii_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Looks at no more than `count` characters of each. */
static inline bool mels_ascii_same(const char *first, const char *second, size_t count) {
    for (size_t i = 0; i < count && (first[i] || second[i]); i++)
        if (mels_ascii_lower(first[i]) != mels_ascii_lower(second[i]))
            return false;
    return true;
}

static inline bool mels_ascii_contains(const char *text, const char *word) {
    for (const size_t length = strlen(word); *text; text++)
        if (mels_ascii_same(text, word, length))
            return true;
    return false;
}

#endif
