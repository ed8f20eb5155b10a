/* Transforms on the device that the user has named. */
#ifndef MELS_SOAK_TRANSFORMER_H
#define MELS_SOAK_TRANSFORMER_H

#include "melstream.h"

#include <stdbool.h>

/* These two give up on a device that cannot be used. The driver counts the memory of all processes; the CPU gives 0. */
bool is_gpu(const char *device);
int64_t device_bytes_in_use(const char *device);

/* A plan and an engine. */
typedef struct transformer transformer;

mels_status transformer_create(const char *device, const mels_config *config, transformer **out, mels_error *error);
void transformer_destroy(transformer *t);

/* Floats in a frame, and frames in a clip. */
int64_t transformer_width(const transformer *t);
int64_t transformer_frames(const transformer *t, int64_t count, int32_t sample_rate);

/* As mels_transform and mels_transform_source. */
mels_status transformer_run(transformer *t, const mels_clip *clip, const void *samples, int64_t count,
                            const mels_output *output, mels_error *error);
mels_status transformer_run_source(transformer *t, mels_source *source, const mels_output *output);

#endif
