#include "tables/cache.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/fpmode.h"
#include "base/memory.h"
#include "base/sized.h"
#include "os/lock.h"

#include <assert.h>
#include <string.h>

enum { BUCKETS = 1024, DEFAULT_LIMIT = 8 << 20 };

/* Lies right in front of its table. */
typedef struct entry {
    void *allocation;
    const mels_table_kind *kind; /* NULL outside the cache */
    size_t bytes;
    size_t holders;
    struct entry *next;          /* in its bucket */
    struct entry *older, *newer; /* among the idle */
    unsigned char key[MELS_KEY_BYTES];
} entry;

_Static_assert(sizeof(entry) + MELS_ALIGNMENT <= MELS_TABLE_OVERHEAD, "an entry and its alignment must fit");

/* All under MELS_LOCK_CACHE. Idle entries form a ring through `idle`, whose `newer` is the oldest of them. */
static entry *buckets[BUCKETS];
static entry idle = {.older = &idle, .newer = &idle};
static mels_cache_info totals = {.size = sizeof totals, .limit_bytes = DEFAULT_LIMIT};

static entry *entry_of(const void *table) {
    return (entry *)table - 1;
}

/* The link that points to the entry with this key, or the NULL at the end of its bucket. */
static entry **find(const mels_table_kind *kind, const void *key) {
    uint32_t hash = 2166136261u; /* FNV-1a */
    for (size_t i = 0; i < kind->key_bytes; i++)
        hash = (hash ^ ((const unsigned char *)key)[i]) * 16777619u;
    entry **link = &buckets[(hash ^ hash >> 16) % BUCKETS];
    while (*link && ((*link)->kind != kind || memcmp((*link)->key, key, kind->key_bytes) != 0))
        link = &(*link)->next;
    return link;
}

static void leave_idle(entry *item) {
    item->older->newer = item->newer;
    item->newer->older = item->older;
    totals.idle_bytes -= item->bytes;
}

static void destroy(entry *item) {
    if (item->kind && item->kind->dispose)
        item->kind->dispose(item + 1);
    mels_dealloc(item->allocation);
}

/* Evicts the oldest idle entries down to the limit, and destroys them once the lock is free. */
static void trim_and_unlock(void) {
    entry *evicted = NULL;
    while (totals.idle_bytes > totals.limit_bytes) {
        entry *item = idle.newer;
        leave_idle(item);
        *find(item->kind, item->key) = item->next;
        totals.entries--;
        item->next = evicted;
        evicted = item;
    }
    mels_unlock(MELS_LOCK_CACHE);
    while (evicted) {
        entry *item = evicted;
        evicted = item->next;
        destroy(item);
    }
}

/* Holds the entry with this key. If there is none, `fresh` becomes it, unless that is NULL. */
static entry *hold(const mels_table_kind *kind, const void *key, entry *fresh) {
    mels_lock(MELS_LOCK_CACHE);
    entry **link = find(kind, key);
    entry *item = *link;
    if (item && item->holders++ == 0) {
        leave_idle(item);
        totals.held_bytes += item->bytes;
    } else if (!item && fresh) {
        item = *link = fresh;
        totals.held_bytes += item->bytes;
        totals.entries++;
    }
    mels_unlock(MELS_LOCK_CACHE);
    return item;
}

const void *mels_table_fetch(const mels_table_kind *kind, const void *key, mels_error *error) {
    assert(kind->key_bytes <= MELS_KEY_BYTES);
    entry *item = hold(kind, key, NULL);
    if (item)
        return item + 1;
    const mels_fpmode mode = mels_fpmode_enter();
    void *table = kind->build(key);
    mels_fpmode_leave(mode);
    if (!table) {
        (void)MELS_FAIL_MEMORY(error, kind->name);
        return NULL;
    }
    entry *fresh = entry_of(table);
    fresh->kind = kind;
    memcpy(fresh->key, key, kind->key_bytes);
    item = hold(kind, key, fresh);
    if (item != fresh) /* another thread built it first */
        destroy(fresh);
    return item + 1;
}

void *mels_table_alloc(size_t bytes, size_t owned_bytes) {
    char *allocation = mels_alloc(bytes + MELS_TABLE_OVERHEAD);
    if (!allocation)
        return NULL;
    void *table = mels_align(allocation + sizeof(entry));
    *entry_of(table) =
        (entry){.allocation = allocation, .bytes = bytes + MELS_TABLE_OVERHEAD + owned_bytes, .holders = 1};
    return table;
}

void mels_table_release(const void *table) {
    if (!table)
        return;
    entry *item = entry_of(table);
    if (!item->kind) {
        destroy(item);
        return;
    }
    mels_lock(MELS_LOCK_CACHE);
    if (--item->holders == 0) {
        item->older = idle.older;
        item->newer = &idle;
        item->older->newer = idle.older = item;
        totals.held_bytes -= item->bytes;
        totals.idle_bytes += item->bytes;
    }
    trim_and_unlock();
}

void mels_cache_describe(mels_cache_info *info) {
    mels_lock(MELS_LOCK_CACHE);
    const mels_cache_info now = totals;
    mels_unlock(MELS_LOCK_CACHE);
    mels_sized_write(info, &now, sizeof now);
}

void mels_cache_set_limit(size_t bytes) {
    mels_lock(MELS_LOCK_CACHE);
    totals.limit_bytes = bytes;
    trim_and_unlock();
}

/* It is here because the idle tables must go back to the allocator that gave them. */
mels_status mels_set_allocator(const mels_allocator *allocator, mels_error *error) {
    mels_allocator wanted = MELS_INIT(mels_allocator);
    if (allocator) {
        MELS_TRY(mels_sized_read(&wanted, sizeof wanted, allocator, "mels_allocator", error));
        if (!wanted.allocate || !wanted.release)
            return MELS_FAIL(error, MELS_ERR_ARGUMENT, "a mels_allocator needs both `allocate` and `release`");
    }
    mels_cache_info before = MELS_INIT(mels_cache_info);
    mels_cache_describe(&before);
    mels_cache_set_limit(0);
    mels_cache_set_limit(before.limit_bytes);
    return mels_allocator_use(&wanted, error);
}
