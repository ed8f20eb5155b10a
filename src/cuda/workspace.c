/* Making and destroying a workspace. No other file takes or frees anything of CUDA's. */
#include "cuda/plan.h"
#include "cuda/sizes.h"
#include "cuda/stages/tile.h"

#include "base/isa.h"
#include "base/sized.h"
#include "config/presets.h"

#include <stdlib.h>

typedef struct request {
    mels_settings settings;
    mels_cuda_spec spec;
    mels_gpu_sizes sizes;
    mels_cuda_memory memory;
} request;

static mels_status refuse(const char *what, mels_error *error) {
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED, "the GPU back end does not support %s: use the CPU", what);
}

static mels_status check_options(const mels_config *config, const mels_settings *settings, mels_error *error) {
    mels_config ours;
    const mels_option *option = NULL;
    MELS_TRY(mels_config_read(config, &ours, error));
    for (size_t i = 0; (option = mels_option_by_index(i)) != NULL; i++)
        if (!option->on_gpu && !mels_option_at_default(option, &ours))
            return refuse(option->name, error);
    if (ours.clip_fill == MELS_FILL_NONE)
        return refuse("clip_fill=none", error);
    return settings->stats_after_stacking ? refuse("stats as wide as a stacked frame", error) : MELS_OK;
}

static mels_status read_request(const mels_config *config, const mels_cuda_spec *spec, request *ours,
                                mels_error *error) {
    ours->spec = MELS_INIT(mels_cuda_spec);
    if (spec)
        MELS_TRY(mels_sized_read(&ours->spec, sizeof ours->spec, spec, "mels_cuda_spec", error));
    MELS_TRY(mels_settings_make(config, &ours->settings, error));
    MELS_TRY(check_options(config, &ours->settings, error));
    return mels_gpu_choose_sizes(&ours->settings, ours->spec.max_device_bytes, &ours->sizes, &ours->memory, error);
}

mels_status mels_cuda_check(const mels_config *config, const mels_cuda_spec *spec, mels_cuda_memory *memory,
                            mels_error *error) {
    request ours;
    MELS_TRY(read_request(config, spec, &ours, error));
    mels_sized_write(memory, &ours.memory, sizeof ours.memory);
    return MELS_OK;
}

enum { STREAMS = 3, EVENTS = 10 };

typedef struct handles {
    cudaStream_t *streams[STREAMS];
    cudaEvent_t *events[EVENTS];
} handles;

static handles handles_of(mels_cuda_workspace *workspace) {
    mels_gpu_staging *up = &workspace->upload, *down = &workspace->download;
    return (handles){{&workspace->own_stream, &up->stream, &down->stream},
                     {&workspace->done, &workspace->filters.sent, &up->filled[0], &up->filled[1], &up->emptied[0],
                      &up->emptied[1], &down->filled[0], &down->filled[1], &down->emptied[0], &down->emptied[1]}};
}

static mels_status create_handles(mels_cuda_workspace *workspace, mels_error *error) {
    const handles all = handles_of(workspace);
    for (int i = 0; i < STREAMS; i++) {
        cudaStream_t stream = NULL;
        MELS_TRY(MELS_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)));
        *all.streams[i] = stream;
    }
    for (int i = 0; i < EVENTS; i++) {
        cudaEvent_t event = NULL;
        MELS_TRY(MELS_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming)));
        *all.events[i] = event;
    }
    workspace->stream = workspace->own_stream;
    return MELS_OK;
}

static mels_status allocate(mels_cuda_workspace *workspace, const mels_cuda_memory *memory, mels_error *error) {
    mels_gpu_blocks *blocks = &workspace->blocks;
    void *block = NULL;
    mels_gpu_carve(workspace);
    workspace->host_allocation = malloc((size_t)blocks->host.used + MELS_ALIGNMENT);
    if (!workspace->host_allocation)
        return MELS_FAIL_MEMORY(error, "a GPU workspace's host part");
    blocks->host.block = mels_align(workspace->host_allocation);
    MELS_TRY(MELS_CUDA(cudaMalloc(&block, memory->device_bytes)));
    blocks->device.block = block;
    MELS_TRY(MELS_CUDA(cudaMallocHost(&block, memory->pinned_bytes)));
    blocks->pinned.block = block;
    mels_gpu_carve(workspace);
    return mels_gpu_ring_create(&workspace->ring, &workspace->settings, workspace->host_kernels, error);
}

static mels_status try_plan(mels_cuda_workspace *workspace, size_t *work_bytes, mels_error *error) {
    int points = workspace->plan.points;
    MELS_TRY(MELS_CUFFT(cufftCreate(&workspace->fft)));
    workspace->has_fft = true;
    MELS_TRY(MELS_CUFFT(cufftSetAutoAllocation(workspace->fft, 0)));
    return MELS_CUFFT(cufftMakePlanMany(workspace->fft, 1, &points, NULL, 1, points, NULL, 1, points, CUFFT_C2C,
                                        (int)workspace->sizes.tile_rows, work_bytes));
}

static mels_status plan_fft(mels_cuda_workspace *workspace, mels_error *error) {
    mels_gpu_sizes *sizes = &workspace->sizes;
    for (size_t work_bytes = 0; sizes->tile_rows > 0; sizes->tile_rows /= 2) {
        MELS_TRY(try_plan(workspace, &work_bytes, error));
        if (work_bytes <= (size_t)sizes->work_bytes)
            return MELS_CUFFT(cufftSetWorkArea(workspace->fft, workspace->fft_work));
        workspace->has_fft = false;
        MELS_TRY(MELS_CUFFT(cufftDestroy(workspace->fft)));
    }
    return MELS_FAIL(error, MELS_ERR_MEMORY,
                     "cuFFT needs a larger work area than was set aside: raise max_device_bytes");
}

/* CUDA loads code at its first use, and takes memory for it then. */
static mels_status load_code(mels_cuda_workspace *workspace, mels_error *error) {
    struct cudaFuncAttributes attributes;
    for (int kernel = 0; kernel < MELS_GPU_KERNELS; kernel++)
        MELS_TRY(MELS_CUDA(cudaFuncGetAttributes(&attributes, mels_gpu_kernel_address((mels_gpu_kernel)kernel))));
    const size_t tile_bytes =
        (size_t)workspace->sizes.tile_rows * (size_t)workspace->plan.points * sizeof(cufftComplex);
    MELS_TRY(MELS_CUDA(cudaMemsetAsync(workspace->plan.tile, 0, tile_bytes, workspace->stream)));
    return mels_gpu_run_fft(workspace, error);
}

static mels_status build(mels_cuda_workspace *workspace, const mels_cuda_memory *memory, mels_error *error) {
    MELS_TRY(mels_isa_choose(&workspace->host_kernels, error));
    mels_gpu_describe(&workspace->settings, &workspace->plan);
    MELS_TRY(create_handles(workspace, error));
    MELS_TRY(allocate(workspace, memory, error));
    MELS_TRY(mels_gpu_send_tables(workspace, error));
    mels_config *config = &workspace->settings.config;
    config->custom_window = config->custom_filterbank = config->stats = NULL;
    /* One point is its own transform. */
    if (workspace->plan.points > 1)
        MELS_TRY(plan_fft(workspace, error));
    MELS_TRY(load_code(workspace, error));
    MELS_TRY(MELS_CUDA(cudaMemsetAsync(workspace->faults, 0, MELS_GPU_FAULTS * sizeof(uint32_t), workspace->stream)));
    return MELS_CUDA(cudaStreamSynchronize(workspace->stream));
}

static mels_status release_device_part(mels_cuda_workspace *workspace, mels_status status, mels_error *error) {
    const handles all = handles_of(workspace);
    mels_gpu_blocks *blocks = &workspace->blocks;
    if (workspace->done)
        MELS_KEEP_FIRST(MELS_CUDA(cudaEventSynchronize(workspace->done)));
    for (int i = 0; i < STREAMS && *all.streams[i]; i++)
        MELS_KEEP_FIRST(MELS_CUDA(cudaStreamSynchronize(*all.streams[i])));
    if (workspace->has_fft)
        MELS_KEEP_FIRST(MELS_CUFFT(cufftDestroy(workspace->fft)));
    for (int i = 0; i < STREAMS && *all.streams[i]; i++)
        MELS_KEEP_FIRST(MELS_CUDA(cudaStreamDestroy(*all.streams[i])));
    for (int i = 0; i < EVENTS && *all.events[i]; i++)
        MELS_KEEP_FIRST(MELS_CUDA(cudaEventDestroy(*all.events[i])));
    if (blocks->device.block)
        MELS_KEEP_FIRST(MELS_CUDA(cudaFree(blocks->device.block)));
    if (blocks->pinned.block)
        MELS_KEEP_FIRST(MELS_CUDA(cudaFreeHost(blocks->pinned.block)));
    return status;
}

static void release_host_part(mels_cuda_workspace *workspace) {
    mels_gpu_ring_destroy(&workspace->ring);
    free(workspace->host_allocation);
    free(workspace);
}

mels_status mels_cuda_workspace_create(const mels_config *config, const mels_cuda_spec *spec,
                                       mels_cuda_workspace **workspace, mels_error *error) {
    if (!workspace)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for the workspace is NULL");
    *workspace = NULL;
    request ours;
    mels_gpu_visit visit = {0};
    MELS_TRY(read_request(config, spec, &ours, error));
    MELS_TRY(mels_gpu_enter(ours.spec.device, &visit, error));
    mels_cuda_workspace *made = malloc(sizeof *made);
    if (!made)
        return mels_gpu_leave(&visit, MELS_FAIL_MEMORY(error, "a GPU workspace"), error);
    *made = (mels_cuda_workspace){.settings = ours.settings, .sizes = ours.sizes, .device = ours.spec.device};
    mels_status status = build(made, &ours.memory, error);
    if (status == MELS_OK)
        status = mels_gpu_leave(&visit, status, error);
    if (status == MELS_OK) {
        *workspace = made;
        return MELS_OK;
    }
    release_device_part(made, status, error);
    release_host_part(made);
    return mels_gpu_leave(&visit, status, error);
}

mels_status mels_cuda_workspace_destroy(mels_cuda_workspace *workspace, mels_error *error) {
    if (!workspace)
        return MELS_OK;
    mels_status status = MELS_OK;
    if (!mels_gpu_forked()) {
        /* CUDA finds a handle's device by itself, so they are freed even if ours cannot be made current. */
        mels_gpu_visit visit = {0};
        const mels_status entered = mels_gpu_enter(workspace->device, &visit, error);
        status = release_device_part(workspace, entered, error);
        status = entered == MELS_OK ? mels_gpu_leave(&visit, status, error) : status;
    }
    release_host_part(workspace);
    return status;
}
