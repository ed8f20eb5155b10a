/* The three tables that a caller may bring, by name. */
#ifndef MELS_CONFIG_ATTACH_H
#define MELS_CONFIG_ATTACH_H

#include "melstream.h"

#include <stdbool.h>

typedef enum mels_own_table { MELS_OWN_WINDOW, MELS_OWN_FILTERBANK, MELS_OWN_STATS, MELS_OWN_TABLES } mels_own_table;

/* Their fields' names. */
extern const char *const mels_own_table_names[MELS_OWN_TABLES];

/* MELS_OWN_TABLES if there is none of that name. */
mels_own_table mels_own_table_named(const char *name);

typedef struct mels_floats {
    const float *values;
    size_t count;
} mels_floats;

mels_floats mels_own_table_get(const mels_config *config, mels_own_table table);
void mels_own_table_set(mels_config *config, mels_own_table table, mels_floats floats);

/* `given` is ended by NULL, or is NULL. */
bool mels_is_given(const char *const *given, const char *name);

#endif
