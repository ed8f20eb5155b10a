/* Fuzzes the reader of manifests. How the bytes are split must not matter, and a row that it passes must have a path,
 * sound times, and fields that are one JSON object. */
#include "cli/inputs/manifest.h"
#include "cli_pieces.h"

#include <stdlib.h>

static void check_fields(cli_json_span fields) {
    cli_json_reader reader = {.cursor = fields.start};
    cli_json_member member;
    int found = fields.length > 0;
    while (found > 0)
        found = mels_cli_json_next(&reader, &member);
    if (found < 0 || reader.cursor != fields.start + fields.length || memchr(fields.start, '\n', fields.length))
        abort();
}

static mels_status take(void *user, cli_manifest_row *row, mels_error *error) {
    (void)error;
    *(uint64_t *)user += row->line;
    mix_in(user, row->problem);
    if (*row->problem)
        return MELS_OK;
    if (!*row->values[CLI_PATH] || !(row->segment.start <= CLI_MOST_SECONDS) || row->segment.duration == 0)
        abort();
    check_fields(row->fields);
    mix_in(user, row->fields.start);
    for (int role = 0; role < CLI_ROLES; role++)
        mix_in(user, row->values[role]);
    return MELS_OK;
}

static uint64_t read_manifest(const uint8_t *data, size_t size, size_t piece) {
    static const char *const usual[CLI_ROLES] = {NULL};
    uint64_t hash = 0;
    cli_reader reader;
    pieces input = {data, size, piece};
    mels_error error = MELS_INIT(mels_error);
    mels_status status = mels_cli_reader_open(&reader, "manifest", read_piece, &input, &error);
    if (status == MELS_OK)
        status = mels_cli_read_manifest(&reader, &(cli_manifest_hooks){usual, take, &hash}, &error);
    mels_cli_reader_close(&reader);
    mix_in(&hash, status == MELS_OK ? "" : error.message);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (read_manifest(data, size, size) != read_manifest(data, size, 1 + size % 5))
        abort();
    return 0;
}
