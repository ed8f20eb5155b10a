/* The library's one way to the heap, which is the system's unless the caller has given an allocator. */
#ifndef MELS_BASE_MEMORY_H
#define MELS_BASE_MEMORY_H

#include "melstream.h"

/* As malloc, calloc and free. */
void *mels_alloc(size_t bytes);
void *mels_alloc_zeroed(size_t bytes);
void mels_dealloc(void *memory);

/* Takes up `wanted`, or the system's heap if its functions are NULL. Refused while any block is out. */
mels_status mels_allocator_use(const mels_allocator *wanted, mels_error *error);

#endif
