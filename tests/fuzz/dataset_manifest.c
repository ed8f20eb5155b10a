/* Fuzzes the reader of manifests, under several sets of flags. How the bytes are split must not matter, and a row that
 * it passes must have a path, sound times, and fields that are one JSON object. */
#include "dataset/manifests/manifest.h"
#include "pieces.h"

#include <stdlib.h>

static void check_fields(const char *fields) {
    mels_json_reader reader = {.cursor = fields};
    mels_json_member member;
    int found = *fields != '\0';
    while (found > 0)
        found = mels_json_next(&reader, &member);
    if (found < 0 || *reader.cursor || strchr(fields, '\n'))
        abort();
}

static mels_status take(void *user, mels_row *row, mels_error *error) {
    (void)error;
    *(uint64_t *)user += row->line;
    mix_in(user, row->problem);
    if (*row->problem)
        return MELS_OK;
    if (!*row->values[MELS_ROLE_PATH] || !(row->extent.start <= MELS_MOST_SECONDS) || row->extent.duration == 0)
        abort();
    check_fields(row->fields);
    mix_in(user, row->fields);
    for (int role = 0; role < MELS_ROLES; role++)
        mix_in(user, row->values[role]);
    return MELS_OK;
}

static void warn(void *user, const char *message) {
    mix_in(user, message);
}

static uint64_t read_manifest(const uint8_t *data, size_t size, size_t piece) {
    static const mels_dataset_spec specs[] = {
        {0},
        {.columns = "id, path,offset,text", .channel_column = "offset"},
        {.path_template = "{id}/{text}.wav", .whole_files = 1},
        {.time_unit = MELS_TIME_SAMPLES, .id_column = "text"},
    };
    uint64_t hash = 0;
    mels_reader reader;
    pieces input = {data, size, piece};
    const mels_caller caller = {.user = &hash, .warn = warn};
    const mels_manifest_hooks hooks = {&specs[size % MELS_COUNT(specs)], &caller, take, &hash};
    mels_error error = MELS_INIT(mels_error);
    mels_status status = mels_reader_open(&reader, "metadata.csv", read_piece, &input, &error);
    if (status == MELS_OK)
        status = mels_read_manifest(&reader, &hooks, &error);
    mels_reader_close(&reader);
    mix_in(&hash, status == MELS_OK ? "" : error.message);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (read_manifest(data, size, size) != read_manifest(data, size, 1 + size % 5))
        abort();
    return 0;
}
