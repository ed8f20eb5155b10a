#include "base/memory.h"

#include "base/error.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static mels_allocator allocator;
static atomic_size_t blocks_out;

static void *counted(void *memory) {
    if (memory)
        atomic_fetch_add_explicit(&blocks_out, 1, memory_order_relaxed);
    return memory;
}

void *mels_alloc(size_t bytes) {
    return counted(allocator.allocate ? allocator.allocate(allocator.user, bytes) : malloc(bytes));
}

void *mels_alloc_zeroed(size_t bytes) {
    if (!allocator.allocate)
        return counted(calloc(1, bytes));
    void *memory = mels_alloc(bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void mels_dealloc(void *memory) {
    if (!memory)
        return;
    atomic_fetch_sub_explicit(&blocks_out, 1, memory_order_relaxed);
    if (allocator.release)
        allocator.release(allocator.user, memory);
    else
        free(memory);
}

mels_status mels_allocator_use(const mels_allocator *wanted, mels_error *error) {
    if (atomic_load(&blocks_out))
        return MELS_FAIL(error, MELS_ERR_STATE,
                         "the allocator cannot change while its memory is in use: first destroy every plan, workspace, "
                         "source and the like");
    allocator = *wanted;
    return MELS_OK;
}
