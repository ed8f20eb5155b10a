/* What the columns of a manifest are for, whichever its format. */
#ifndef MELS_DATASET_ROLES_H
#define MELS_DATASET_ROLES_H

#include "melstream_dataset.h"
#include "text/text.h"

#include <stdbool.h>

typedef enum mels_role {
    MELS_ROLE_PATH,
    MELS_ROLE_ID,
    MELS_ROLE_OFFSET,
    MELS_ROLE_DURATION,
    MELS_ROLE_END,
    MELS_ROLE_CHANNEL,
    MELS_ROLES
} mels_role;

/* Chooses a column for each role: the one that a flag names, or else that with the most usual name. */
typedef struct mels_choice {
    const mels_dataset_spec *spec;
    bool is_audio_folder;  /* the manifest is the metadata of one of Hugging Face's, where file_name is the path */
    int merit[MELS_ROLES]; /* 0 while there is none */
    size_t column[MELS_ROLES];
    bool is_nemo, has_file_name; /* by the names of its columns */
    bool fits_template;          /* it has the first column that the template of paths needs */
    bool has_onset, offset_is_end;
    size_t onset;
    size_t sentence; /* the column that Common Voice calls so, from 1; or 0 */
} mels_choice;

/* Offer every column, and then settle. */
void mels_choice_offer(mels_choice *choice, const char *name, size_t column);
void mels_choice_settle(mels_choice *choice);

/* MELS_ROLES for a column that has none. */
mels_role mels_role_of(const mels_choice *choice, size_t column);
bool mels_choice_has_path(const mels_choice *choice);

/* The column that a flag names for the role, or NULL. */
const char *mels_named_column(const mels_dataset_spec *spec, mels_role role);

/* Case does not count, and nor does a space or a hyphen in place of an underscore. */
bool mels_is_same_name(const char *a, const char *b, size_t b_length);
bool mels_is_usual_name(mels_role role, const char *name);

/* The names that would do for a role, in words. */
void mels_text_add_column_names(mels_text *text, const mels_dataset_spec *spec, mels_role role);

/* The first column that a template names, as in "{id}", or NULL. The template may be NULL too. */
const char *mels_template_column(const char *template, size_t *length);

#endif
