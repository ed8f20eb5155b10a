#include "dataset/lists/recordings.h"

#include "base/memory.h"
#include "os/paths.h"
#include "os/tempfile.h"

#include <string.h>

/* 4 MiB of heads. With ten million recordings, a search reads twenty links. */
enum { CHAINS = 1 << 19 };

typedef struct link_head {
    int64_t next; /* the place of the chain's next link, plus 1; or 0 */
    uint64_t hash;
    size_t text_bytes;
} link_head;

typedef struct chain_link {
    link_head head;
    char text[2 * MELS_PATH_BYTES + MELS_MESSAGE_BYTES]; /* the id, the path and the problem, each ended by a zero */
} chain_link;

struct mels_recordings {
    int fd;
    int64_t file_bytes;
    chain_link link;
    bool is_found; /* the last search, which the segments of a recording repeat */
    char id[MELS_PATH_BYTES], path[MELS_PATH_BYTES], problem[MELS_MESSAGE_BYTES];
    int64_t heads[CHAINS];
};

/* FNV-1a, with its high half folded in, since the low bits choose the chain. */
static uint64_t hash_of(const char *id) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (; *id; id++)
        hash = (hash ^ (unsigned char)*id) * UINT64_C(0x100000001B3);
    return hash ^ hash >> 32;
}

mels_status mels_recordings_open(const char *temp_dir, mels_recordings **recordings, mels_error *error) {
    *recordings = mels_alloc_zeroed(sizeof **recordings);
    if (!*recordings)
        return MELS_FAIL_MEMORY(error, "the recordings of the segments");
    (*recordings)->fd = -1;
    return mels_temp_open(temp_dir, &(*recordings)->fd, error);
}

void mels_recordings_close(mels_recordings *recordings) {
    if (recordings)
        mels_temp_close(recordings->fd);
    mels_dealloc(recordings);
}

mels_status mels_recordings_add(mels_recordings *recordings, const mels_entry *entry, mels_error *error) {
    chain_link *link = &recordings->link;
    const char *const strings[] = {entry->id, entry->path, entry->problem};
    const uint64_t hash = hash_of(entry->id);
    link->head = (link_head){recordings->heads[hash % CHAINS], hash, 0};
    for (size_t i = 0; i < MELS_COUNT(strings); i++) {
        memcpy(link->text + link->head.text_bytes, strings[i], strlen(strings[i]) + 1);
        link->head.text_bytes += strlen(strings[i]) + 1;
    }
    const size_t bytes = sizeof link->head + link->head.text_bytes;
    MELS_TRY(mels_temp_write(recordings->fd, recordings->file_bytes, link, bytes, error));
    recordings->heads[hash % CHAINS] = recordings->file_bytes + 1;
    recordings->file_bytes += (int64_t)bytes;
    return MELS_OK;
}

static bool is_same_file(const char *a, const char *b) {
    mels_path_facts first, second;
    return strcmp(a, b) == 0 || (mels_path_look(a, &first) == 0 && mels_path_look(b, &second) == 0 &&
                                 first.device == second.device && first.number == second.number);
}

static void take_link(mels_recordings *self) {
    const char *id = self->link.text, *path = id + strlen(id) + 1, *problem = path + strlen(path) + 1;
    if (strcmp(id, self->id) != 0)
        return;
    if (!self->is_found) {
        mels_copy(self->path, sizeof self->path, path);
        mels_copy(self->problem, sizeof self->problem, problem);
    } else if (!is_same_file(path, self->path)) {
        mels_format(self->problem, sizeof self->problem,
                    "the recording \"%.100s\" is listed twice, as %.400s and as %.400s", id, path, self->path);
    }
    self->is_found = true;
}

static mels_status search(mels_recordings *self, const char *id, mels_error *error) {
    link_head *head = &self->link.head;
    const uint64_t hash = hash_of(id);
    self->is_found = false;
    mels_copy(self->id, sizeof self->id, id);
    for (int64_t place = self->heads[hash % CHAINS] - 1; place >= 0; place = head->next - 1) {
        MELS_TRY(mels_temp_read(self->fd, place, head, sizeof *head, error));
        if (head->hash != hash)
            continue;
        MELS_TRY(mels_temp_read(self->fd, place + (int64_t)sizeof *head, self->link.text, head->text_bytes, error));
        take_link(self);
    }
    return MELS_OK;
}

mels_status mels_recordings_find(mels_recordings *recordings, const char *id, const char **path, const char **problem,
                                 mels_error *error) {
    if (!recordings->is_found || strcmp(id, recordings->id) != 0)
        MELS_TRY(search(recordings, id, error));
    *path = recordings->is_found ? recordings->path : NULL;
    *problem = recordings->problem;
    return MELS_OK;
}
