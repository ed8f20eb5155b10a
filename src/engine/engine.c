/* The CPU or a GPU, chosen once. It works through the public interfaces of both. */
#include "engine/engine.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "clip/clip.h"
#include "decode/source.h"
#include "engine/gpu.h"
#include "features/plan.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct mels_engine {
    int32_t device;
    mels_plan *plan;
    mels_workspace *cpu; /* one of these two is NULL */
    mels_cuda_workspace *gpu;
    mels_cuda_calls cuda;
    bool mixes_as_ffmpeg;
};

static mels_status require(const void *pointer, const char *name, mels_error *error) {
    return pointer ? MELS_OK : MELS_FAIL(error, MELS_ERR_ARGUMENT, "the %s is NULL", name);
}

mels_status mels_device_parse(const char *text, int32_t *device, mels_error *error) {
    enum { MOST_DIGITS = 4 };
    MELS_TRY(require(text, "device's name", error));
    MELS_TRY(require(device, "place for the device", error));
    const char *number = strncmp(text, "cuda:", 5) == 0 ? text + 5 : "";
    const size_t digits = strspn(number, "0123456789");
    if (strcmp(text, "cpu") == 0)
        *device = MELS_DEVICE_CPU;
    else if (strcmp(text, "cuda") == 0)
        *device = MELS_DEVICE_CUDA_CURRENT;
    else if (digits > 0 && digits <= MOST_DIGITS && !number[digits])
        *device = MELS_DEVICE_CUDA_0 + (int32_t)strtol(number, NULL, 10);
    else
        return MELS_FAIL(error, MELS_ERR_CONFIG, "the device is \"%.100s\", but must be cpu, cuda or cuda:N", text);
    return MELS_OK;
}

/* Loads the back end, and gives CUDA's number for a device. */
static mels_status find_gpu(int32_t device, mels_cuda_calls *cuda, int32_t *number, mels_error *error) {
    if (device <= MELS_DEVICE_CPU)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "device %d is not a GPU", device);
    MELS_TRY(mels_cuda_load(cuda, error));
    *number = device - MELS_DEVICE_CUDA_0;
    return device == MELS_DEVICE_CUDA_CURRENT ? cuda->current_device(number, error) : MELS_OK;
}

mels_status mels_device_memory(int32_t device, size_t *free_bytes, size_t *total_bytes, mels_error *error) {
    mels_cuda_calls cuda;
    int32_t number = 0;
    MELS_TRY(find_gpu(device, &cuda, &number, error));
    return cuda.device_memory(number, free_bytes, total_bytes, error);
}

mels_status mels_engine_check(const mels_engine_spec *spec, mels_cuda_memory *memory, mels_error *error) {
    mels_engine_spec ours = MELS_INIT(mels_engine_spec);
    MELS_TRY(mels_sized_read(&ours, sizeof ours, spec, "mels_engine_spec", error));
    if (ours.device == MELS_DEVICE_CPU) {
        mels_sized_write(memory, &MELS_INIT(mels_cuda_memory), sizeof(mels_cuda_memory));
        return mels_config_check(ours.config, NULL, error);
    }
    mels_cuda_calls cuda;
    MELS_TRY(mels_cuda_load(&cuda, error));
    const mels_cuda_spec cap = {.size = sizeof cap, .max_device_bytes = ours.max_device_bytes};
    return cuda.check(ours.config, &cap, memory, error);
}

static mels_status start(mels_engine *engine, const mels_engine_spec *spec, mels_error *error) {
    if (spec->plan)
        engine->plan = mels_plan_hold(spec->plan);
    else
        MELS_TRY(mels_plan_create(spec->config, &engine->plan, error));
    if (spec->device == MELS_DEVICE_CPU)
        return mels_workspace_create(engine->plan, NULL, 0, &engine->cpu, error);
    mels_cuda_spec gpu = {.size = sizeof gpu, .max_device_bytes = spec->max_device_bytes};
    /* First, so that settings that no GPU takes are refused as such on a machine that has none. */
    MELS_TRY(mels_engine_check(spec, NULL, error));
    MELS_TRY(find_gpu(spec->device, &engine->cuda, &gpu.device, error));
    engine->device = MELS_DEVICE_CUDA_0 + gpu.device;
    engine->mixes_as_ffmpeg = mels_mixes_as_ffmpeg(spec->config);
    return engine->cuda.workspace_create(spec->config, &gpu, &engine->gpu, error);
}

mels_status mels_engine_create(const mels_engine_spec *spec, mels_engine **engine, mels_error *error) {
    MELS_TRY(require(engine, "place for the engine", error));
    *engine = NULL;
    mels_engine_spec ours = MELS_INIT(mels_engine_spec);
    MELS_TRY(mels_sized_read(&ours, sizeof ours, spec, "mels_engine_spec", error));
    mels_engine *made = mels_alloc_zeroed(sizeof *made);
    const mels_status status = made ? start(made, &ours, error) : MELS_FAIL_MEMORY(error, "an engine");
    if (status == MELS_OK)
        *engine = made;
    else
        mels_engine_destroy(made);
    return status;
}

void mels_engine_destroy(mels_engine *engine) {
    if (!engine)
        return;
    mels_workspace_destroy(engine->cpu);
    if (engine->gpu)
        engine->cuda.workspace_destroy(engine->gpu, NULL);
    mels_plan_destroy(engine->plan);
    mels_dealloc(engine);
}

const mels_plan *mels_engine_plan(const mels_engine *engine) {
    return engine ? engine->plan : NULL;
}

int32_t mels_engine_device(const mels_engine *engine) {
    return engine ? engine->device : MELS_DEVICE_CPU;
}

mels_workspace *mels_engine_workspace(mels_engine *engine) {
    return engine ? engine->cpu : NULL;
}

mels_status mels_engine_transform(mels_engine *engine, const mels_cuda_item *items, size_t count, mels_error *error) {
    MELS_TRY(require(engine, "engine", error));
    if (engine->gpu)
        return engine->cuda.transform_host(engine->gpu, items, count, error);
    MELS_TRY(count ? mels_sized_check(items, "mels_cuda_item", error) : MELS_OK);
    for (size_t i = 0; i < count; i++) {
        mels_cuda_item item = MELS_INIT(mels_cuda_item);
        MELS_TRY(mels_sized_read(&item, sizeof item, (const char *)items + i * items->size, "mels_cuda_item", error));
        MELS_TRY(mels_transform(engine->cpu, item.clip, item.samples, item.count, item.output, item.result, error));
    }
    return MELS_OK;
}

typedef struct feed {
    mels_source *source;
    const mels_clip *clip;
    bool failed; /* and so the error bears the source's name */
} feed;

static mels_status read_source(void *user, void *samples, int64_t capacity, int64_t *count, mels_error *error) {
    feed *from = user;
    const mels_status status = mels_source_read_clip(from->source, from->clip, samples, capacity, count, error);
    from->failed = status != MELS_OK;
    return status;
}

mels_status mels_engine_transform_source(mels_engine *engine, const mels_clip *clip, mels_source *source,
                                         const mels_output *output, mels_result *result, mels_error *error) {
    MELS_TRY(require(engine, "engine", error));
    if (!engine->gpu)
        return mels_transform_source(engine->cpu, clip, source, output, result, error);
    MELS_TRY(require(source, "source", error));
    mels_clip decoded;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    MELS_TRY(mels_clip_of_source(clip, &info, &decoded, error));
    if (engine->mixes_as_ffmpeg)
        mels_source_mix_clip(source, &decoded);
    feed from = {source, &decoded, false};
    const mels_cuda_reader reader = {sizeof reader, read_source, &from, mels_source_temp_dir(source)};
    mels_result ours = MELS_INIT(mels_result);
    const mels_status status = engine->cuda.transform_reader(engine->gpu, &decoded, &reader, output, &ours, error);
    mels_source_describe(source, &info);
    ours.warnings |= info.warnings;
    mels_sized_write(result, &ours, sizeof ours);
    if (status != MELS_OK && status != MELS_ERR_DEVICE && !from.failed)
        mels_error_prefix(error, info.name);
    return status;
}

static mels_status require_gpu(const mels_engine *engine, mels_error *error) {
    MELS_TRY(require(engine, "engine", error));
    return engine->gpu ? MELS_OK : MELS_FAIL(error, MELS_ERR_ARGUMENT, "this engine is on the CPU, not on a GPU");
}

mels_status mels_engine_transform_device(mels_engine *engine, const mels_cuda_item *items, size_t count, void *stream,
                                         mels_error *error) {
    MELS_TRY(require_gpu(engine, error));
    return engine->cuda.transform_device(engine->gpu, items, count, stream, error);
}

mels_status mels_engine_resample_device(mels_engine *engine, const mels_cuda_item *items, size_t count, void *stream,
                                        mels_error *error) {
    MELS_TRY(require_gpu(engine, error));
    return engine->cuda.resample_device(engine->gpu, items, count, stream, error);
}

mels_status mels_engine_wait(mels_engine *engine, mels_error *error) {
    MELS_TRY(require(engine, "engine", error));
    return engine->gpu ? engine->cuda.wait(engine->gpu, error) : MELS_OK;
}
