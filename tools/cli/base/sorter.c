#include "sorter.h"

#include "fail.h"
#include "files.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    WAYS = 32, /* runs merged at once */
    WINDOW_BYTES = 32 << 10,
    ARENA_BYTES = WAYS * WINDOW_BYTES
};

/* Padded to a multiple of 8 bytes. */
typedef struct record {
    int32_t bytes;
    uint16_t key_bytes, payload_bytes;
    int64_t serial;
    unsigned char data[]; /* the key, then the payload */
} record;

_Static_assert(sizeof(record) + CLI_KEY_BYTES + CLI_PAYLOAD_BYTES + 8 <= WINDOW_BYTES, "a window holds any record");

/* Reads one sorted run of the file. */
typedef struct cursor {
    int64_t next, end; /* what has not been read yet */
    char *window;
    size_t at, filled;
} cursor;

struct cli_sorter {
    const char *temp_dir;
    /* The file is a queue of runs, each after its length. Merging takes runs from its head and adds one at its end. */
    cli_appender file;
    int64_t head;
    size_t runs;
    cursor cursors[WAYS];
    size_t cursor_count;

    int64_t added;
    size_t count, used, position; /* of the records in the arena */
    const record *order[ARENA_BYTES / sizeof(record)];
    int64_t arena[ARENA_BYTES / sizeof(int64_t)]; /* records while adding, the cursors' windows while merging */
    char out[WINDOW_BYTES];
};

/* ---- Keys ---- */

static void add_to_key(cli_key *key, const void *bytes, size_t count) {
    assert(key->length + count <= sizeof key->bytes);
    memcpy(key->bytes + key->length, bytes, count);
    key->length += count;
}

void mels_cli_key_add_string(cli_key *key, const char *string) {
    add_to_key(key, string, strlen(string) + 1);
}

void mels_cli_key_add_integer(cli_key *key, int64_t number) {
    unsigned char bytes[8];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)((uint64_t)number >> (56 - 8 * i));
    bytes[0] ^= 0x80;
    add_to_key(key, bytes, sizeof bytes);
}

/* The bits of positive doubles rise with them, and those of negative ones fall. */
void mels_cli_key_add_real(cli_key *key, double number) {
    int64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    mels_cli_key_add_integer(key, bits < 0 ? bits ^ INT64_MAX : bits);
}

static int compare(const record *a, const record *b) {
    int order = memcmp(a->data, b->data, a->key_bytes < b->key_bytes ? a->key_bytes : b->key_bytes);
    order = order ? order : a->key_bytes - b->key_bytes;
    return order ? order : (a->serial > b->serial) - (a->serial < b->serial);
}

/* ---- Adding ---- */

static int compare_pointed(const void *a, const void *b) {
    return compare(*(const record *const *)a, *(const record *const *)b);
}

static void sort_arena(cli_sorter *sorter) {
    qsort(sorter->order, sorter->count, sizeof(const record *), compare_pointed);
}

static mels_status spill(cli_sorter *sorter, mels_error *error) {
    if (sorter->file.fd < 0)
        CLI_TRY(mels_cli_open_scratch(sorter->temp_dir, &sorter->file.fd, error));
    sort_arena(sorter);
    const int64_t length = (int64_t)sorter->used;
    CLI_TRY(mels_cli_put(&sorter->file, &length, sizeof length, error));
    for (size_t i = 0; i < sorter->count; i++)
        CLI_TRY(mels_cli_put(&sorter->file, sorter->order[i], (size_t)sorter->order[i]->bytes, error));
    sorter->count = sorter->used = 0;
    sorter->runs++;
    return mels_cli_flush(&sorter->file, error);
}

mels_status mels_cli_sorter_open(const char *temp_dir, cli_sorter **sorter, mels_error *error) {
    *sorter = calloc(1, sizeof **sorter);
    if (!*sorter)
        return CLI_FAIL_MEMORY(error);
    (*sorter)->temp_dir = temp_dir;
    (*sorter)->file =
        (cli_appender){.fd = -1, .name = CLI_SCRATCH_NAME, .buffer = (*sorter)->out, .capacity = WINDOW_BYTES};
    return MELS_OK;
}

void mels_cli_sorter_close(cli_sorter *sorter) {
    if (sorter)
        mels_cli_discard_fd(&sorter->file.fd);
    free(sorter);
}

void mels_cli_sorter_empty(cli_sorter *sorter) {
    mels_cli_discard_fd(&sorter->file.fd);
    sorter->file.flushed = sorter->head = 0;
    sorter->runs = sorter->count = sorter->used = sorter->position = 0;
}

mels_status mels_cli_sorter_add(cli_sorter *sorter, const cli_key *key, cli_payload payload, mels_error *error) {
    assert(payload.bytes <= CLI_PAYLOAD_BYTES);
    if (sorter->used + WINDOW_BYTES > ARENA_BYTES)
        CLI_TRY(spill(sorter, error));
    record *packed = (record *)(sorter->arena + sorter->used / sizeof *sorter->arena);
    const size_t used = key->length + payload.bytes, padded = (used + 7) / 8 * 8;
    *packed =
        (record){(int32_t)(sizeof *packed + padded), (uint16_t)key->length, (uint16_t)payload.bytes, sorter->added++};
    memcpy(packed->data, key->bytes, key->length);
    memcpy(packed->data + key->length, payload.data, payload.bytes);
    memset(packed->data + used, 0, padded - used);
    assert(sorter->count < ARENA_BYTES / sizeof(record));
    sorter->order[sorter->count++] = packed;
    sorter->used += (size_t)packed->bytes;
    return MELS_OK;
}

/* ---- Merging ---- */

static const record *current(const cursor *run) {
    return (const record *)(const void *)(run->window + run->at);
}

/* Sees to it that the window holds the whole of the next record, unless the run has ended. */
static mels_status refill(int fd, cursor *run, mels_error *error) {
    const size_t left = run->filled - run->at;
    if (run->next == run->end || (left && (size_t)current(run)->bytes <= left))
        return MELS_OK;
    memmove(run->window, run->window + run->at, left);
    const int64_t room = (int64_t)(WINDOW_BYTES - left);
    const size_t step = (size_t)(run->end - run->next < room ? run->end - run->next : room);
    CLI_TRY(mels_cli_read_at(fd, run->next, run->window + left, step, CLI_SCRATCH_NAME, error));
    run->next += (int64_t)step;
    run->filled = left + step;
    run->at = 0;
    return MELS_OK;
}

static mels_status open_cursors(cli_sorter *sorter, size_t count, mels_error *error) {
    int64_t start = sorter->head;
    assert(count <= WAYS);
    for (size_t i = 0; i < count; i++) {
        int64_t length = 0;
        CLI_TRY(mels_cli_read_at(sorter->file.fd, start, &length, sizeof length, CLI_SCRATCH_NAME, error));
        start += (int64_t)sizeof length;
        sorter->cursors[i] =
            (cursor){.next = start, .end = start + length, .window = (char *)sorter->arena + i * WINDOW_BYTES};
        start += length;
    }
    sorter->cursor_count = count;
    return MELS_OK;
}

/* The least record of all the cursors, valid until the next call; NULL at the end. */
static mels_status pop(cli_sorter *sorter, const record **least, mels_error *error) {
    cursor *best = NULL;
    for (cursor *run = sorter->cursors; run < sorter->cursors + sorter->cursor_count; run++) {
        CLI_TRY(refill(sorter->file.fd, run, error));
        if (run->at < run->filled && (!best || compare(current(run), current(best)) < 0))
            best = run;
    }
    *least = best ? current(best) : NULL;
    if (best)
        best->at += (size_t)current(best)->bytes;
    return MELS_OK;
}

static mels_status merge_first_runs(cli_sorter *sorter, mels_error *error) {
    CLI_TRY(open_cursors(sorter, WAYS, error));
    const int64_t end = sorter->cursors[WAYS - 1].end;
    const int64_t length = end - sorter->head - WAYS * (int64_t)sizeof length;
    CLI_TRY(mels_cli_put(&sorter->file, &length, sizeof length, error));
    for (;;) {
        const record *least = NULL;
        CLI_TRY(pop(sorter, &least, error));
        if (!least)
            break;
        CLI_TRY(mels_cli_put(&sorter->file, least, (size_t)least->bytes, error));
    }
    sorter->head = end;
    sorter->runs -= WAYS - 1;
    return mels_cli_flush(&sorter->file, error);
}

mels_status mels_cli_sorter_rewind(cli_sorter *sorter, mels_error *error) {
    sorter->position = 0;
    if (!sorter->runs) {
        sort_arena(sorter);
        return MELS_OK;
    }
    if (sorter->count)
        CLI_TRY(spill(sorter, error));
    while (sorter->runs > WAYS)
        CLI_TRY(merge_first_runs(sorter, error));
    return open_cursors(sorter, sorter->runs, error);
}

mels_status mels_cli_sorter_next(cli_sorter *sorter, cli_payload *payload, mels_error *error) {
    const record *next = NULL;
    if (sorter->runs)
        CLI_TRY(pop(sorter, &next, error));
    else if (sorter->position < sorter->count)
        next = sorter->order[sorter->position++];
    *payload = next ? (cli_payload){(const char *)next->data + next->key_bytes, next->payload_bytes} : (cli_payload){0};
    return MELS_OK;
}
