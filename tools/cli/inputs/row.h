/* One input of a corpus, or one line of a manifest. docs/corpus.md describes the stored form. */
#ifndef MELS_CLI_ROW_H
#define MELS_CLI_ROW_H

#include "cli/base/json.h"
#include "melstream.h"

#define CLI_RANK_INPUT INT64_MAX

/* A stretch of a recording, in seconds. What is not given is negative. */
typedef struct cli_segment {
    double start, duration;
} cli_segment;

#define CLI_NO_SEGMENT ((cli_segment){-1, -1})

/* Where a cli_fields keeps a row's other columns. */
typedef struct cli_fields_place {
    int64_t offset, bytes;
} cli_fields_place;

typedef struct cli_row {
    int64_t rank;  /* CLI_RANK_INPUT, or when the file that held this record was written: the later record wins */
    int64_t as_of; /* when the record was known to be true, in nanoseconds; an output changed since then is suspect */
    double place_in_group;
    cli_segment segment;
    cli_fields_place fields;
    int64_t frames, real_frames;
    int64_t chunks;          /* or -1 */
    int64_t clips, left_out; /* of a tar shard */
    int64_t offset;          /* in an archive, or -1 */
    int64_t bytes;
    int64_t source_bytes, source_mtime_ns;
    int64_t release; /* that wrote the output */
    uint64_t checksum, settings;
    double seconds;
    int failed, damaged;
    int is_tar;
    int named;     /* the id was given, and does not come from the path */
    int unchecked; /* carried over without a look at the output, so `as_of` is stored */
    int dropped;   /* no longer in the manifest, though its output is still there */

    /* The numbers end here. */
    char group[CLI_PATH_BYTES]; /* rows that must be worked on together share one; it is not stored */
    char id[CLI_PATH_BYTES];
    char source[CLI_PATH_BYTES];
    char output[CLI_PATH_BYTES];   /* relative to the output folder */
    char note[MELS_MESSAGE_BYTES]; /* the error, or else the warning; of a good input, where it was named */
} cli_row;

/* Escaping makes a byte six at most. */
enum { CLI_FIELDS_BYTES = 4 << 20, CLI_ROW_JSON_BYTES = 6 * sizeof(cli_row) + 1024 + CLI_FIELDS_BYTES };

void mels_cli_row_clear(cli_row *row);
void mels_cli_row_copy(cli_row *to, const cli_row *from);
void mels_cli_row_fail(cli_row *row, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For an error in converting it. The note names the source, and the line that asked for it. */
void mels_cli_row_fail_with(cli_row *row, const mels_error *error, const char *advice);

int mels_cli_same_segment(cli_segment a, cli_segment b);

/* Adds the row, all but its fields and the closing brace. */
void mels_cli_row_add_json(cli_text *text, const cli_row *row);

/* Returns 0 for a line that is torn, or no row of ours. `written` is the time of the file that holds it. `fields` is
 * empty if the row has none. */
int mels_cli_row_parse(const char *line, int64_t written, cli_row *row, cli_json_span *fields);

#endif
