/* One way to transform, on the CPU or on a GPU, for programs that let their user choose. It is part of libmelstream.
 *
 *     mels_engine_spec spec = {.size = sizeof spec, .config = &config, .plan = plan};
 *     mels_device_parse("cuda:1", &spec.device, &error);
 *     mels_engine_create(&spec, &engine, &error);              one for each thread
 *     mels_engine_transform_source(engine, NULL, source, &output, &result, &error);
 *     mels_engine_destroy(engine);
 *
 * libmelstream_cuda is loaded when a GPU is first asked for, so that programs start on machines without CUDA. It is the
 * file that MELSTREAM_CUDA_LIBRARY names; or else it is sought beside the program, in the lib folder of its
 * installation, and where the system looks. No call ever falls back to the CPU.
 */
#ifndef MELSTREAM_ENGINE_H
#define MELSTREAM_ENGINE_H

#include "melstream_cuda.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A device is one of these, or MELS_DEVICE_CUDA_0 + N for the GPU that CUDA numbers N. */
enum { MELS_DEVICE_CPU, MELS_DEVICE_CUDA_CURRENT, MELS_DEVICE_CUDA_0 };

/* Reads "cpu", "cuda" (the thread's current GPU) or "cuda:N". */
MELS_API mels_status mels_device_parse(const char *text, int32_t *device, mels_error *error);

/* As mels_cuda_device_memory. */
MELS_API mels_status mels_device_memory(int32_t device, size_t *free_bytes, size_t *total_bytes, mels_error *error);

/* Nothing in it is needed once mels_engine_create has returned. */
typedef struct mels_engine_spec {
    size_t size;
    const mels_config *config;
    const mels_plan *plan; /* made from `config`; NULL: the engine makes its own */
    int32_t device;        /* MELS_DEVICE_ */
    int32_t reserved;
    size_t max_device_bytes; /* as in mels_cuda_spec */
} mels_engine_spec;

/* As mels_cuda_check. On the CPU it reports zeros; see mels_config_check. */
MELS_API mels_status mels_engine_check(const mels_engine_spec *spec, mels_cuda_memory *memory, mels_error *error);

/* A workspace on one device; one thread at a time. */
typedef struct mels_engine mels_engine;

/* Takes all the memory that the engine will use. */
MELS_API mels_status mels_engine_create(const mels_engine_spec *spec, mels_engine **engine, mels_error *error);
MELS_API void mels_engine_destroy(mels_engine *engine);

/* Never MELS_DEVICE_CUDA_CURRENT. */
MELS_API int32_t mels_engine_device(const mels_engine *engine);

/* The engine's own workspace, for streams. NULL on a GPU. */
MELS_API mels_workspace *mels_engine_workspace(mels_engine *engine);

/* mels_transform for each item, from and to host memory. */
MELS_API mels_status mels_engine_transform(mels_engine *engine, const mels_cuda_item *items, size_t count,
                                           mels_error *error);

/* As mels_transform_source. */
MELS_API mels_status mels_engine_transform_source(mels_engine *engine, const mels_clip *clip, mels_source *source,
                                                  const mels_output *output, mels_result *result, mels_error *error);

/* As their namesakes in melstream_cuda.h. On the CPU the first two are refused, and there is nothing to wait for. */
MELS_API mels_status mels_engine_transform_device(mels_engine *engine, const mels_cuda_item *items, size_t count,
                                                  void *stream, mels_error *error);
MELS_API mels_status mels_engine_resample_device(mels_engine *engine, const mels_cuda_item *items, size_t count,
                                                 void *stream, mels_error *error);
MELS_API mels_status mels_engine_wait(mels_engine *engine, mels_error *error);

#ifdef __cplusplus
}
#endif

#endif
