/* One input of a corpus, or one line of a manifest. docs/corpus.md describes the stored form. */
#ifndef MELS_CLI_ROW_H
#define MELS_CLI_ROW_H

#include "cli/base/text.h"
#include "melstream.h"

#define CLI_RANK_INPUT INT64_MAX

typedef struct cli_row {
    int64_t rank;  /* CLI_RANK_INPUT, or when the file that held this record was written: the later record wins */
    int64_t as_of; /* when the record was known to be true, in nanoseconds; an output changed since then is suspect */
    int64_t frames, real_frames;
    int64_t offset; /* in an archive; -1 for a .npy */
    int64_t bytes;
    int64_t source_bytes, source_mtime_ns;
    uint64_t checksum, settings;
    double seconds;
    int failed, damaged;
    int named;     /* the id comes from a list, not from the path */
    int unchecked; /* carried over without a look at the output, so `as_of` is stored */

    /* The numbers end here. */
    char id[CLI_PATH_BYTES];
    char source[CLI_PATH_BYTES];
    char output[CLI_PATH_BYTES];   /* relative to the output folder */
    char note[MELS_MESSAGE_BYTES]; /* the error, or else the warning */
} cli_row;

/* Escaping makes a byte six at most. */
enum { CLI_ROW_JSON_BYTES = 6 * sizeof(cli_row) + 512 };

void mels_cli_row_clear(cli_row *row);
void mels_cli_row_fail(cli_row *row, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds the row and a newline. */
void mels_cli_row_add_json(cli_text *text, const cli_row *row);

/* Returns 0 for a line that is torn, or no row of ours. `written` is the time of the file that holds it. */
int mels_cli_row_parse(const char *line, int64_t written, cli_row *row);

#endif
