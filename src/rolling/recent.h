/* The latest samples of a stream, as interleaved floats that always lie in one piece. */
#ifndef MELS_ROLLING_RECENT_H
#define MELS_ROLLING_RECENT_H

#include "base/arena.h"
#include "clip/samples.h"

typedef struct mels_recent {
    float *values; /* sample n lies at n % capacity, and again `capacity` samples further on */
    int64_t capacity;
    int32_t channels;
    int64_t taken; /* since the stream began */
} mels_recent;

void mels_recent_carve(mels_recent *recent, int64_t capacity, int32_t channels, mels_arena *arena);

void mels_recent_add(mels_recent *recent, mels_samples samples, const mels_kernels *kernels);

/* The samples from number `first` to the last, which must be at most `capacity`. */
mels_samples mels_recent_since(const mels_recent *recent, int64_t first);

#endif
