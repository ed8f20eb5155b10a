/* Fuzzes the reader of lists. How the bytes are split must not matter, and no name that is passed as safe may lead out
 * of the output folder. */
#include "cli/inputs/list.h"
#include "cli/inputs/names.h"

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

static void mix_in(uint64_t *hash, const char *text) {
    for (*hash *= 31; *text; text++)
        *hash = *hash * 1000003 + (unsigned char)*text;
}

static mels_status take(void *user, const cli_list_entry *entry, mels_error *error) {
    (void)error;
    *(uint64_t *)user += entry->line * 2 + (size_t)entry->is_command;
    mix_in(user, entry->path);
    mix_in(user, entry->id ? entry->id : "");
    char name[CLI_PATH_BYTES];
    if (entry->id)
        check_id(entry->id);
    if (strlen(entry->path) < sizeof name) {
        mels_cli_id_of_path(entry->path, name);
        check_id(name);
        mels_cli_make_ark_key(name);
        mels_cli_absolute_path("/data/speech", entry->path, name);
    }
    return MELS_OK;
}

static uint64_t read_list(const uint8_t *data, size_t size, size_t piece) {
    uint64_t hash = 0;
    cli_list_reader reader;
    mels_error error = MELS_INIT(mels_error);
    mels_status status = MELS_OK;
    mels_cli_list_begin(&reader, &(cli_list_hooks){"list", exists, take, &hash});
    for (size_t at = 0; status == MELS_OK && at < size; at += piece)
        status = mels_cli_list_feed(&reader, data + at, piece < size - at ? piece : size - at, &error);
    if (status == MELS_OK)
        status = mels_cli_list_end(&reader, &error);
    mix_in(&hash, status == MELS_OK ? "" : error.message);
    return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (read_list(data, size, size) != read_list(data, size, 1 + size % 5))
        abort();
    return 0;
}
