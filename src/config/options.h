/* The option table, which drives setting by name, validation, the command's flags and Python's keywords. */
#ifndef MELS_CONFIG_OPTIONS_H
#define MELS_CONFIG_OPTIONS_H

#include "melstream.h"

#include <stdbool.h>

typedef enum mels_storage { MELS_STORED_INT32, MELS_STORED_UINT64, MELS_STORED_DOUBLE } mels_storage;

typedef struct mels_option {
    const char *name;
    size_t offset; /* in mels_config */
    mels_storage storage;
    int type;         /* MELS_OPTION_ */
    double low, high; /* the range of a number */
    /* Words between bars. They stand for 0, 1, ...; for an integer option, for -1, -2, ... */
    const char *choices;
    bool on_gpu;
    const char *group;
    const char *help;
} mels_option;

/* NULL past the last. */
const mels_option *mels_option_by_index(size_t index);

/* The size of its field. */
size_t mels_option_bytes(const mels_option *option);

/* Whether release 0.1.0 had it. */
bool mels_option_is_original(const mels_option *option);

/* In what a user has typed, dashes read as underscores. */
bool mels_same_name(const char *typed, const char *name);
mels_status mels_option_find(const char *name, const mels_option **option, mels_error *error);

/* The word for a value and its length, or NULL. */
const char *mels_option_word(const mels_option *option, int32_t value, int *length);

/* Refuses a value outside the option's range. */
mels_status mels_option_check(const mels_option *option, const mels_config *config, mels_error *error);

/* Fails with "NAME is VALUE, but must be ...". */
mels_status mels_option_refuse(const mels_option *option, const char *value, mels_error *error);

#endif
