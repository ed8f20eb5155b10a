/* What a folder remembers of an input: one line of its manifest, or of a journal. docs/architecture.md describes that
 * line.
 */
#ifndef MELS_CLI_RECORD_H
#define MELS_CLI_RECORD_H

#include "cli/base/sorter.h"
#include "cli/run/result.h"

typedef enum cli_store_kind { CLI_STORE_NPY, CLI_STORE_ARK, CLI_STORE_TAR } cli_store_kind;

/* How a record's output is kept. */
typedef struct cli_stored {
    int64_t kind;   /* a cli_store_kind */
    int64_t offset; /* in a Kaldi archive */
    int64_t bytes;
    uint64_t checksum;
    int64_t index_bytes; /* of the index beside a tar shard; release 0.2.0 wrote none */
    uint64_t index_checksum;
} cli_stored;

typedef struct cli_record {
    int64_t rank;  /* when the file that held it was written: the later record wins */
    int64_t as_of; /* when it was known to be true, in nanoseconds; an output changed since then is suspect */
    cli_part part;
    cli_fields_place fields;
    int64_t rows_left_out; /* as in its input */
    int64_t source_bytes, source_mtime_ns;
    int64_t release; /* that wrote the output */
    uint64_t settings;
    cli_stored stored;
    int unchecked; /* carried over without a look at the output, so `as_of` is stored */
    int dropped; /* no longer in the manifest. Its output is still there; or if it is a failure, it hides older rows. */
    cli_result result;

    char id[MELS_PATH_BYTES];
    char source[MELS_PATH_BYTES];
    char output[MELS_PATH_BYTES]; /* relative to the folder */
    char read_with[96];           /* of a shard with samples left out: the flags that decide what is a bad sample */
} cli_record;

static const cli_packing mels_cli_record_packing = {offsetof(cli_record, result.note), offsetof(cli_record, id),
                                                    offsetof(cli_record, source), offsetof(cli_record, output),
                                                    offsetof(cli_record, read_with)};

#define CLI_KEEP_FLAG "--on-damage keep"

/* Escaping makes a byte six at most. */
enum { CLI_RECORD_JSON_BYTES = 6 * sizeof(cli_record) + 1024 + CLI_FIELDS_BYTES };

void mels_cli_record_clear(cli_record *record);
void mels_cli_record_copy(cli_record *to, const cli_record *from);

/* By id; then the latest first, and of equally late ones the listed before the dropped, and the good before the failed.
 */
mels_status mels_cli_record_sort(cli_sorter *sorter, const cli_record *record, mels_error *error);
mels_status mels_cli_record_next(cli_sorter *sorter, cli_record *record, int *found, mels_error *error);

/* Adds it with its fields as one line. `line` must hold CLI_RECORD_JSON_BYTES. One thread at a time. */
mels_status mels_cli_record_add_line(mels_text *line, const cli_record *record, cli_fields *fields, mels_error *error);

/* Returns 0 for a line that is torn, or no record of ours. `written` is the time of the file that holds it. `fields` is
 * empty if it has none. */
int mels_cli_record_parse(const char *line, int64_t written, cli_record *record, mels_json_span *fields);

#endif
