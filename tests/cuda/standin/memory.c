/* Device and pinned memory, and copies. */
#include "inside.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_BLOCKS = 1024, ALIGNMENT = 256 };

typedef struct block {
    char *start;
    size_t bytes;
    enum cudaMemoryType type;
    int device;
} block;

static block blocks[MOST_BLOCKS];
static size_t block_count;

static block find(const void *pointer, size_t bytes) {
    for (size_t i = 0; i < block_count; i++) {
        const size_t offset = (uintptr_t)pointer - (uintptr_t)blocks[i].start;
        if (offset <= blocks[i].bytes && bytes <= blocks[i].bytes - offset)
            return blocks[i];
    }
    return (block){.type = cudaMemoryTypeUnregistered};
}

static bool in_device_block(const void *pointer, size_t bytes) {
    const block found = find(pointer, bytes);
    return found.type == cudaMemoryTypeDevice && found.device == current_device;
}

bool on_device(const void *pointer, size_t bytes) {
    return standin.all_managed || in_device_block(pointer, bytes);
}

static size_t *total_of(enum cudaMemoryType type) {
    return type == cudaMemoryTypeDevice ? &counts.device_bytes : &counts.pinned_bytes;
}

/* The driver's memory is no part of the host's heap, which might keep it resident once freed. A sanitizer, though,
 * guards only the heap. */
static bool take_pages(void **start, size_t bytes) {
#ifdef SANITIZED
    return posix_memalign(start, ALIGNMENT, bytes) == 0;
#else
    void *pages = mmap(NULL, bytes + ALIGNMENT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED)
        *start = (char *)pages + ALIGNMENT; /* no more aligned than CUDA promises */
    return pages != MAP_FAILED;
#endif
}

static void return_pages(const block *taken) {
#ifdef SANITIZED
    free(taken->start);
#else
    munmap(taken->start - ALIGNMENT, taken->bytes + ALIGNMENT);
#endif
}

static cudaError_t allocate(void **start, size_t bytes, enum cudaMemoryType type) {
    if (block_count == MOST_BLOCKS || bytes > standin.device_bytes - *total_of(type) || !take_pages(start, bytes))
        return cudaErrorMemoryAllocation;
    memset(*start, 0xff, bytes);
    blocks[block_count++] = (block){*start, bytes, type, current_device};
    *total_of(type) += bytes;
    counts.acquired++;
    counts.live++;
    return cudaSuccess;
}

static cudaError_t release(void *start, enum cudaMemoryType type) {
    finish_everything();
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].start == start && blocks[i].type == type) {
            *total_of(type) -= blocks[i].bytes;
            counts.live--;
            return_pages(&blocks[i]);
            blocks[i] = blocks[--block_count];
            return cudaSuccess;
        }
    return start ? cudaErrorInvalidValue : cudaSuccess;
}

cudaError_t cudaMalloc(void **start, size_t bytes) {
    CALL(allocate(start, bytes, cudaMemoryTypeDevice));
}

cudaError_t cudaMallocHost(void **start, size_t bytes) {
    CALL(allocate(start, bytes, cudaMemoryTypeHost));
}

cudaError_t cudaFree(void *start) {
    RELEASE(release(start, cudaMemoryTypeDevice));
}

cudaError_t cudaFreeHost(void *start) {
    RELEASE(release(start, cudaMemoryTypeHost));
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    CALL((*total_bytes = standin.device_bytes, *free_bytes = standin.device_bytes - counts.device_bytes, cudaSuccess));
}

static cudaError_t describe(struct cudaPointerAttributes *attributes, const void *pointer) {
    const block found = find(pointer, 1);
    *attributes =
        (struct cudaPointerAttributes){standin.all_managed ? cudaMemoryTypeManaged : found.type, found.device};
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer) {
    CALL(describe(attributes, pointer));
}

static void run_copy(const operation *self) {
    memcpy(self->to, self->from, self->bytes);
}

/* With pageable memory, a copy waits for its stream and is complete on return. */
static cudaError_t copy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream) {
    const bool upward = kind == cudaMemcpyHostToDevice;
    const void *host = upward ? from : to;
    if (bytes == 0)
        return cudaSuccess;
    if (!in_device_block(upward ? to : from, bytes) || find(host, 1).type == cudaMemoryTypeDevice)
        return cudaErrorInvalidValue;
    const cudaError_t code = enqueue(stream, &(operation){.run = run_copy, .to = to, .from = from, .bytes = bytes});
    const bool queued = find(host, bytes).type == cudaMemoryTypeHost || (upward && standin.late_uploads);
    return code != cudaSuccess || queued ? code : finish_stream(stream);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream) {
    CALL(copy(to, from, bytes, kind, stream));
}

static void run_set(const operation *self) {
    memset(self->to, self->value, self->bytes);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    CALL(in_device_block(to, bytes)
             ? enqueue(stream, &(operation){.run = run_set, .to = to, .value = value, .bytes = bytes})
             : cudaErrorInvalidValue);
}
