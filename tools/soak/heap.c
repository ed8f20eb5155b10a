#include "heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZER_OWNS_HEAP
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || __has_feature(memory_sanitizer)
#define SANITIZER_OWNS_HEAP
#endif
#endif

/* ThreadSanitizer calls no hook for posix_memalign, which FFmpeg uses, so there its own count stands in for ours. */
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#include <sanitizer/allocator_interface.h>
#define SANITIZER_COUNTS_BYTES
#endif
#endif

static _Atomic int64_t calls, bytes, blocks;

int64_t heap_calls(void) {
    return calls;
}

int64_t heap_bytes(void) {
#ifdef SANITIZER_COUNTS_BYTES
    return (int64_t)__sanitizer_get_current_allocated_bytes();
#else
    return bytes;
#endif
}

int64_t heap_blocks(void) {
    return blocks;
}

static void add(_Atomic int64_t *counter, int64_t amount) {
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static void count_block(int sign, size_t size) {
    add(&bytes, sign * (int64_t)size);
    add(&blocks, sign);
}

#ifdef SANITIZER_OWNS_HEAP

/* NOLINTBEGIN(bugprone-reserved-identifier): gcc ships these functions without their header. */
int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *, size_t),
                                              void (*freed)(const volatile void *));
size_t __sanitizer_get_allocated_size(const volatile void *block);
/* NOLINTEND(bugprone-reserved-identifier) */

static void on_allocate(const volatile void *block, size_t size) {
    (void)size;
    add(&calls, 1);
    count_block(1, __sanitizer_get_allocated_size(block));
}

static void on_free(const volatile void *block) {
    count_block(-1, __sanitizer_get_allocated_size(block));
}

__attribute__((constructor)) static void install_hooks(void) {
    __sanitizer_install_malloc_and_free_hooks(on_allocate, on_free);
}

#else

#define INTERPOSED __attribute__((visibility("default")))

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void (*free)(void *);
} next;

static void find(void *function, const char *name) {
    void *address = dlsym(RTLD_NEXT, name);
    memcpy(function, &address, sizeof address);
}

/* The first allocation comes before any second thread. An older dlsym calls calloc itself, and copes with NULL. */
static bool ready(void) {
    static volatile bool searching;
    if (!next.free && !searching) {
        searching = true;
        find(&next.malloc, "malloc");
        find(&next.calloc, "calloc");
        find(&next.realloc, "realloc");
        find(&next.posix_memalign, "posix_memalign");
        find(&next.free, "free");
    }
    return next.free != NULL;
}

/* Each block ends with the size that was asked for, because its usable size depends on where it happens to fall. */
static size_t padded(size_t size) {
    return size < SIZE_MAX - sizeof size ? size + sizeof size : SIZE_MAX;
}

static void *trailer(void *block) {
    return (char *)block + malloc_usable_size(block) - sizeof(size_t);
}

static size_t size_of(void *block) {
    size_t size;
    memcpy(&size, trailer(block), sizeof size);
    return size;
}

static void *counted(void *block, size_t size) {
    add(&calls, 1);
    if (block) {
        memcpy(trailer(block), &size, sizeof size);
        count_block(1, size);
    }
    return block;
}

INTERPOSED void *malloc(size_t size) {
    return ready() ? counted(next.malloc(padded(size)), size) : NULL;
}

INTERPOSED void *calloc(size_t nmemb, size_t size) {
    const size_t total = size && nmemb > SIZE_MAX / size ? SIZE_MAX : nmemb * size;
    return ready() ? counted(next.calloc(padded(total), 1), total) : NULL;
}

INTERPOSED void *realloc(void *ptr, size_t size) {
    if (!ptr)
        return malloc(size);
    const size_t before = size_of(ptr);
    void *moved = counted(next.realloc(ptr, padded(size)), size);
    if (moved)
        count_block(-1, before);
    return moved;
}

INTERPOSED int posix_memalign(void **memptr, size_t alignment, size_t size) {
    const int code = ready() ? next.posix_memalign(memptr, alignment, padded(size)) : ENOMEM;
    counted(code ? NULL : *memptr, size);
    return code;
}

INTERPOSED void *memalign(size_t alignment, size_t size) {
    void *block = NULL;
    const int code = posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size);
    if (code)
        errno = code;
    return block;
}

INTERPOSED void *aligned_alloc(size_t alignment, size_t size) {
    return memalign(alignment, size);
}

INTERPOSED void free(void *ptr) {
    if (!ptr)
        return;
    count_block(-1, size_of(ptr));
    next.free(ptr);
}

#endif
