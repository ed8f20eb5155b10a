/* Fuzzes the reader of lists. How the bytes are split must not matter, and no name that is passed as safe may lead out
 * of the output folder. */
#include "cli/inputs/ids.h"
#include "dataset/lists/list.h"
#include "pieces.h"
#include "text/names.h"

#include <stdlib.h>
#include <string.h>

static int exists(void *user, const char *path) {
    (void)user;
    return strlen(path) % 3 == 0;
}

static void check_id(const char *id) {
    const size_t length = strlen(id);
    const int climbs = strncmp(id, "../", 3) == 0 || strstr(id, "/../");
    if (mels_cli_is_safe_id(id) && (!length || id[0] == '/' || climbs))
        abort();
}

static mels_status take(void *user, const mels_list_entry *entry, mels_error *error) {
    (void)error;
    *(uint64_t *)user += entry->line * 2 + (size_t)entry->is_command;
    mix_in(user, entry->path);
    mix_in(user, entry->id ? entry->id : "");
    char name[MELS_PATH_BYTES];
    if (entry->id)
        check_id(entry->id);
    if (strlen(entry->path) < sizeof name) {
        mels_id_of_path(entry->path, name);
        check_id(name);
        mels_cli_make_ark_key(name);
        mels_absolute_path("/data/speech", entry->path, name);
    }
    return MELS_OK;
}

static uint64_t read_list(const uint8_t *data, size_t size, size_t piece) {
    uint64_t hash = 0;
    mels_reader reader;
    pieces input = {data, size, piece};
    mels_error error = MELS_INIT(mels_error);
    mels_status status = mels_reader_open(&reader, "list", read_piece, &input, &error);
    if (status == MELS_OK)
        status = mels_read_list(&reader, &(mels_list_hooks){exists, take, &hash}, &error);
    mels_reader_close(&reader);
    mix_in(&hash, status == MELS_OK ? "" : error.message);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (read_list(data, size, size) != read_list(data, size, 1 + size % 5))
        abort();
    return 0;
}
