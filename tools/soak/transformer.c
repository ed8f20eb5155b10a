#include "transformer.h"

#include "give_up.h"
#include "melstream_engine.h"

#include <stdlib.h>

struct transformer {
    mels_plan *plan;
    mels_engine *engine;
};

static int32_t device_named(const char *name) {
    mels_error error = MELS_INIT(mels_error);
    int32_t device = MELS_DEVICE_CPU;
    OR_GIVE_UP(mels_device_parse(name, &device, &error), error);
    return device;
}

bool is_gpu(const char *device) {
    return device_named(device) != MELS_DEVICE_CPU;
}

int64_t device_bytes_in_use(const char *device) {
    mels_error error = MELS_INIT(mels_error);
    size_t free_bytes = 0, total_bytes = 0;
    if (is_gpu(device))
        OR_GIVE_UP(mels_device_memory(device_named(device), &free_bytes, &total_bytes, &error), error);
    return (int64_t)(total_bytes - free_bytes);
}

mels_status transformer_create(const char *device, const mels_config *config, transformer **out, mels_error *error) {
    transformer *t = allocate(1, sizeof *t);
    mels_status status = mels_plan_create(config, &t->plan, error);
    const mels_engine_spec spec = {
        .size = sizeof spec, .config = config, .plan = t->plan, .device = device_named(device)};
    if (status == MELS_OK)
        status = mels_engine_create(&spec, &t->engine, error);
    if (status != MELS_OK) {
        transformer_destroy(t);
        t = NULL;
    }
    *out = t;
    return status;
}

void transformer_destroy(transformer *t) {
    if (!t)
        return;
    mels_engine_destroy(t->engine);
    mels_plan_destroy(t->plan);
    free(t);
}

int64_t transformer_width(const transformer *t) {
    mels_plan_info info = MELS_INIT(mels_plan_info);
    mels_plan_describe(t->plan, &info);
    return (int64_t)info.bins * info.floats_per_bin;
}

int64_t transformer_frames(const transformer *t, int64_t count, int32_t sample_rate) {
    return mels_plan_frames(t->plan, count, sample_rate);
}

mels_status transformer_run(transformer *t, const mels_clip *clip, const void *samples, int64_t count,
                            const mels_output *output, mels_error *error) {
    const mels_cuda_item item = {
        .size = sizeof item, .clip = clip, .samples = samples, .count = count, .output = output};
    return mels_engine_transform(t->engine, &item, 1, error);
}

mels_status transformer_run_source(transformer *t, mels_source *source, const mels_output *output) {
    mels_error error = MELS_INIT(mels_error);
    return mels_engine_transform_source(t->engine, NULL, source, output, NULL, &error);
}
