/* Fuzzes whole files through the public calls: as a tar shard both ways, as a manifest that may be gzipped, and as
 * Kaldi's list and segments. A member's range must be where its content was read from. */
#include "melstream_dataset.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MEMBERS = 64, COMPARED_BYTES = 16 };

typedef struct seen {
    size_t count;
    unsigned char heads[MOST_MEMBERS][COMPARED_BYTES];
} seen;

static size_t compared(const mels_member *member) {
    return member->kind == MELS_MEMBER_AUDIO && !member->problem && member->bytes >= COMPARED_BYTES ? COMPARED_BYTES
                                                                                                    : 0;
}

static mels_status note_range(void *user, const mels_member *member, mels_error *error) {
    (void)error;
    int64_t *firsts = user;
    if (firsts[0] < MOST_MEMBERS)
        firsts[++firsts[0]] = compared(member) ? member->first_byte : -1;
    return MELS_OK;
}

static mels_status read_head(void *user, const mels_member *member, mels_error *error) {
    seen *members = user;
    if (members->count == MOST_MEMBERS || member->bytes > 1 << 20) /* a few bytes can unpack to very many */
        return MELS_ERR_CANCELLED;
    return member->read(member, members->heads[members->count++], compared(member), error);
}

static int has_had_enough(void *user) {
    static int polls;
    (void)user;
    return ++polls % 4096 == 0;
}

static void compare_ways(const char *path, const uint8_t *data) {
    int64_t firsts[1 + MOST_MEMBERS] = {0};
    seen members = {0};
    const mels_shard_spec skipping = {sizeof skipping, path, 0, firsts, note_range, NULL, NULL};
    const mels_shard_spec reading = {sizeof reading, path, 1, &members, read_head, NULL, has_had_enough};
    const mels_status skipped = mels_shard_visit(&skipping, NULL);
    if (mels_shard_visit(&reading, NULL) != MELS_OK || skipped != MELS_OK)
        return;
    for (size_t i = 0; i < members.count; i++)
        if (firsts[1 + i] >= 0 && memcmp(data + firsts[1 + i], members.heads[i], COMPARED_BYTES) != 0)
            abort();
}

static mels_status check_item(void *user, const mels_item *item, mels_error *error) {
    (void)user, (void)error;
    const char *path = item->request->source->path;
    if (item->written < path || item->written > path + strlen(path) || !(item->request->duration >= 0))
        abort();
    return MELS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[64];
    FILE *file = tmpfile();
    if (!file || fwrite(data, 1, size, file) != size || fflush(file) != 0)
        abort();
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    compare_ways(path, data);
    mels_dataset_input input = {.size = sizeof input, .path = path, .kind = MELS_INPUT_MANIFEST};
    mels_dataset_spec spec = {.size = sizeof spec, .inputs = &input, .input_count = 1, .take = check_item};
    mels_dataset_visit(&spec, NULL, NULL);
    input.kind = MELS_INPUT_LIST;
    spec.segments = path;
    mels_dataset_visit(&spec, NULL, NULL);
    fclose(file);
    return 0;
}
