/* A one-channel resampler outside any workspace, in an allocation of its own. */
#ifndef MELS_RESAMPLE_STANDALONE_H
#define MELS_RESAMPLE_STANDALONE_H

#include "melstream.h"

#include <stdbool.h>

typedef struct mels_standalone mels_standalone;

/* Validates its arguments. */
mels_status mels_standalone_create(int32_t resampler, int32_t source_rate, int32_t target_rate,
                                   mels_standalone **standalone, mels_error *error);

/* The same, for the samples of a transform with this value of low_latency. */
mels_status mels_standalone_create_as(int32_t resampler, bool low_latency, int32_t source_rate, int32_t target_rate,
                                      mels_standalone **standalone, mels_error *error);
void mels_standalone_destroy(mels_standalone *standalone);

/* Takes up to `count` samples and returns how many it took: 0 only when output is waiting to be read. */
int64_t mels_standalone_write(mels_standalone *standalone, const float *samples, int64_t count);

/* No more input will come. */
void mels_standalone_end(mels_standalone *standalone);

/* Returns the samples made: fewer than `capacity` when more input is needed or, after the end, when all have come. */
int64_t mels_standalone_read(mels_standalone *standalone, float *output, int64_t capacity);

#endif
