/* What the columns of a manifest mean, whichever its format. */
#ifndef MELS_CLI_COLUMNS_H
#define MELS_CLI_COLUMNS_H

#include "cli/base/arguments.h"
#include "row.h"

/* One row of a manifest. */
typedef struct cli_manifest_row {
    size_t line;
    char values[CLI_ROLES][CLI_PATH_BYTES]; /* "" where it has none */
    cli_segment segment;
    cli_json_span fields;
    char problem[400]; /* why it cannot be used, or "" */
} cli_manifest_row;

/* Chooses a column for each role: the one that a flag names, or else that with the most usual name. */
typedef struct cli_choice {
    const char *const *named; /* by role; NULL where no flag names one */
    int merit[CLI_ROLES];     /* 0 while there is none */
    size_t column[CLI_ROLES];
} cli_choice;

void mels_cli_offer_column(cli_choice *choice, const char *name, size_t column);

/* CLI_ROLES for a column that has none. */
cli_role mels_cli_role_of(const cli_choice *choice, size_t column);

/* The names that would do for a role, in words. */
void mels_cli_text_add_column_names(cli_text *text, const cli_choice *choice, cli_role role);

/* Sets the row's problem, unless it has one. */
void mels_cli_reject(cli_manifest_row *row, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Works out the segment from the values. */
void mels_cli_read_times(cli_manifest_row *row);

#endif
