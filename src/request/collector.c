#include "request/collector.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum {
    TRUSTED_BYTES = 16 << 20,    /* any header is believed up to this much memory */
    MOST_SAMPLES_PER_BYTE = 128, /* Opus at its lowest bit rate packs 64 samples into a byte */
    GROWTH = 4
};

static int64_t step_bytes(const mels_collector *collector) {
    return collector->rows * collector->width * (int64_t)sizeof(float);
}

/* Copies `count` steps of each row, to step `place` of the collector's array. */
static void copy_rows(const mels_collector *collector, int64_t place, const float *from, int64_t from_capacity,
                      int64_t count) {
    const int64_t width = collector->width;
    for (int64_t row = 0; count && row < collector->rows; row++)
        memcpy(collector->data + (row * collector->capacity + place) * width, from + row * from_capacity * width,
               (size_t)(count * width) * sizeof(float));
}

static float *allocate(const mels_collector *collector, int64_t capacity) {
    const mels_run_spec *run = collector->run;
    if (capacity > PTRDIFF_MAX / step_bytes(collector))
        return NULL;
    return run->allocate ? run->allocate(run->user, collector->index, collector->array, collector->channels, capacity)
                         : mels_alloc((size_t)(capacity * step_bytes(collector)));
}

mels_status mels_collector_reserve(mels_collector *collector, int64_t capacity, mels_error *error) {
    if (capacity == collector->capacity || collector->is_lent)
        return MELS_OK;
    mels_collector old = *collector;
    float *data = capacity ? allocate(collector, capacity) : NULL;
    if (capacity && !data)
        return MELS_FAIL_MEMORY(error, collector->array == MELS_ARRAY_SIGNAL ? "the signal" : "the features");
    collector->data = data;
    collector->capacity = capacity;
    if (data)
        copy_rows(collector, 0, old.data, old.capacity, old.filled);
    mels_collector_discard(&old);
    return MELS_OK;
}

mels_status mels_collector_expect(mels_collector *collector, int64_t length, int64_t samples, int64_t input_bytes,
                                  mels_error *error) {
    collector->expected = length;
    const bool is_believed =
        length <= TRUSTED_BYTES / step_bytes(collector) || samples / MOST_SAMPLES_PER_BYTE <= input_bytes;
    return length > 0 && is_believed ? mels_collector_reserve(collector, length, error) : MELS_OK;
}

mels_status mels_collector_make_room(mels_collector *collector, int64_t count, mels_error *error) {
    const int64_t end = collector->filled + count;
    if (end <= collector->capacity)
        return MELS_OK;
    int64_t capacity = collector->expected >= end ? collector->expected : 2 * end;
    while (capacity / GROWTH >= end)
        capacity /= GROWTH;
    return mels_collector_reserve(collector, capacity, error);
}

mels_status mels_collector_append(mels_collector *collector, const float *block, int64_t block_capacity, int64_t count,
                                  mels_error *error) {
    MELS_TRY(mels_collector_make_room(collector, count, error));
    copy_rows(collector, collector->filled, block, block_capacity, count);
    collector->filled += count;
    return MELS_OK;
}

mels_status mels_collector_finish(mels_collector *collector, mels_error *error) {
    return mels_collector_reserve(collector, collector->filled, error);
}

void mels_collector_discard(mels_collector *collector) {
    if (collector->data && !collector->is_lent && !collector->run->allocate)
        mels_dealloc(collector->data);
    collector->data = NULL;
    collector->capacity = collector->filled = 0;
}
