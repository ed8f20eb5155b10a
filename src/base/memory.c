#include "base/memory.h"

#include <stdlib.h>

void *mels_alloc(size_t bytes) {
    return malloc(bytes);
}

void *mels_alloc_zeroed(size_t bytes) {
    return calloc(1, bytes);
}

void mels_dealloc(void *memory) {
    free(memory);
}
