/* Wraps the library's calls with the fault that MELS_PLANT names, for the soak tool to find. */
#include "melstream_engine.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static pid_t parent;

__attribute__((constructor)) static void note_parent(void) {
    parent = getpid();
}

static bool planted(const char *fault) {
    const char *wanted = getenv("MELS_PLANT");
    return wanted && strcmp(wanted, fault) == 0;
}

static void *idle(void *argument) {
    pause();
    return argument;
}

static void misbehave(void) {
    static _Thread_local void *volatile block;
    static _Thread_local int calls;
    const bool rarely = ++calls % 100 == 0;
    pthread_t thread;
    if (planted("leak") || planted("allocation"))
        block = malloc(3);
    if (planted("allocation"))
        free(block);
    if (planted("mapping"))
        block = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (planted("descriptor") && rarely && dup(STDERR_FILENO) < 0)
        abort();
    if (planted("thread") && rarely)
        pthread_create(&thread, NULL, idle, NULL);
    if (planted("child") && getpid() != parent)
        _exit(1);
}

/* The tool learns what to expect on its first thread, before it starts the others. */
static bool in_worker(void) {
    return gettid() != parent;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names. */
__typeof__(mels_transform) __real_mels_transform, __wrap_mels_transform;
__typeof__(mels_transform_source) __real_mels_transform_source, __wrap_mels_transform_source;
__typeof__(mels_push) __real_mels_push, __wrap_mels_push;
__typeof__(mels_engine_transform_source) __real_mels_engine_transform_source, __wrap_mels_engine_transform_source;

mels_status __wrap_mels_transform(mels_workspace *workspace, const mels_clip *clip, const void *samples, int64_t count,
                                  const mels_output *output, mels_result *result, mels_error *error) {
    static atomic_int calls;
    misbehave();
    const mels_status status = __real_mels_transform(workspace, clip, samples, count, output, result, error);
    if (planted("bit") && in_worker() && output->capacity && ++calls == 500)
        *(unsigned char *)output->data ^= 1;
    return status;
}

mels_status __wrap_mels_transform_source(mels_workspace *workspace, const mels_clip *clip, mels_source *source,
                                         const mels_output *output, mels_result *result, mels_error *error) {
    misbehave();
    if (planted("slip") && in_worker())
        mels_source_select(source, 1, -1, NULL);
    return __real_mels_transform_source(workspace, clip, source, output, result, error);
}

mels_status __wrap_mels_push(mels_workspace *workspace, const void *samples, int64_t count, const mels_output *output,
                             mels_result *result, mels_error *error) {
    static atomic_int calls;
    if (planted("slip") && in_worker() && count && ++calls == 200) {
        *result = (mels_result){.size = sizeof *result, .used = 1};
        return MELS_OK;
    }
    return __real_mels_push(workspace, samples, count, output, result, error);
}

mels_status __wrap_mels_engine_transform_source(mels_engine *engine, const mels_clip *clip, mels_source *source,
                                                const mels_output *output, mels_result *result, mels_error *error) {
    mels_config config = MELS_INIT(mels_config);
    const mels_engine_spec spec = {.size = sizeof spec, .config = &config, .device = MELS_DEVICE_CUDA_0};
    mels_engine *forgotten;
    if (planted("device") && in_worker() &&
        (mels_config_preset(&config, NULL, error) || mels_engine_create(&spec, &forgotten, error)))
        abort();
    return __real_mels_engine_transform_source(engine, clip, source, output, result, error);
}
/* NOLINTEND(bugprone-reserved-identifier) */
