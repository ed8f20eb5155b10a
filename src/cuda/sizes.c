#include "cuda/sizes.h"

#include "cuda/plan.h"
#include "tables/polyphase.h"
#include "tables/tables.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    DEFAULT_DEVICE_BYTES = 128 << 20,
    /* cuFFT always transforms a whole tile, so a larger one would slow small batches, and leave the L2 cache. */
    MOST_TILE_BYTES = 16 << 20,
    MOST_TILE_ROWS = 16384,
    LEAST_TILE_ROWS = MELS_GPU_ROWS,
    HELD_TILES = 8,
    WORK_ALIGNMENT = 256
};

int64_t mels_gpu_frame_span(const mels_settings *settings) {
    return (int64_t)settings->config.win_length + abs(settings->left) + abs(settings->right) + 4;
}

int64_t mels_gpu_halo(const mels_settings *settings) {
    return (int64_t)MELS_DELTA_REACH * settings->config.deltas;
}

static int64_t row_bytes(const mels_gpu_plan *plan) {
    return (int64_t)plan->points * 2 * (int64_t)sizeof(float);
}

/* cuFFT can tell only with a device. Its manual gives at most one copy of the data where it has radices for all the
 * factors, and eight where it needs Bluestein's method. A plan that asks for more gets a smaller batch. */
static int64_t work_bytes(const mels_gpu_plan *plan, int64_t rows) {
    const int64_t copies = mels_is_smooth(plan->points, 7) ? 1 : 8;
    return mels_round_up(copies * rows * row_bytes(plan), WORK_ALIGNMENT);
}

static mels_gpu_sizes sizes_for(const mels_settings *settings, const mels_gpu_plan *plan, int64_t rows) {
    const mels_config *config = &settings->config;
    const int64_t channels = settings->channels;
    const int64_t signal = rows * mels_min(config->hop_length, config->n_fft) + mels_gpu_frame_span(settings);
    const int64_t taps = mels_polyphase_taps(mels_longest_reach(config->resampler, config->sample_rate));
    return (mels_gpu_sizes){.tile_rows = rows,
                            .held_rows =
                                mels_max(HELD_TILES * rows, channels * (config->stack + 2 * mels_gpu_halo(settings))),
                            .slots = mels_max(channels, mels_clamp(rows / 32, 4, MELS_GPU_SEGMENTS)),
                            .signal_floats = signal,
                            .upload_floats = signal + 2 * taps + MELS_ALIGNMENT,
                            .download_floats = mels_max(rows, channels * config->stack) * settings->width,
                            .work_bytes = work_bytes(plan, rows)};
}

static void carve_arrays(const mels_settings *settings, const mels_gpu_sizes *sizes, mels_gpu_plan *plan,
                         mels_arena *device) {
    const mels_config *config = &settings->config;
    const int64_t normalized = config->normalize == MELS_NORMALIZE_NONE ? 0 : sizes->slots * settings->width;
    plan->tile = mels_arena_take(device, sizes->tile_rows, (size_t)row_bytes(plan));
    plan->powers = config->n_mels && mels_gpu_power_bytes(plan) > MELS_GPU_SHARED_BYTES
                       ? mels_arena_floats(device, sizes->tile_rows * settings->fft_bins)
                       : NULL;
    plan->held = mels_arena_floats(device, sizes->held_rows * settings->intermediate);
    plan->cepstra = mels_arena_floats(device, sizes->held_rows * config->n_mfcc);
    plan->peaks = mels_arena_take(device, sizes->slots, sizeof *plan->peaks);
    plan->levels = mels_arena_take(device, config->compress == MELS_COMPRESS_PCEN ? sizes->slots * settings->bands : 0,
                                   sizeof *plan->levels);
    plan->moments = mels_arena_take(device, MELS_GPU_ROWS * normalized, sizeof *plan->moments);
    plan->clip_stats = mels_arena_floats(device, 2 * normalized);
}

static void carve_staging(mels_gpu_staging *staging, int64_t floats, mels_gpu_blocks *blocks) {
    staging->floats = floats;
    for (int side = 0; side < 2; side++) {
        staging->device[side] = mels_arena_floats(&blocks->device, floats);
        staging->pinned[side] = mels_arena_floats(&blocks->pinned, floats);
    }
}

void mels_gpu_carve(mels_cuda_workspace *workspace) {
    const mels_settings *settings = &workspace->settings;
    const mels_gpu_sizes *sizes = &workspace->sizes;
    mels_gpu_blocks *blocks = &workspace->blocks;
    blocks->device.used = blocks->pinned.used = blocks->host.used = 0;
    /* First, where cudaMalloc's alignment holds. */
    workspace->fft_work = mels_arena_take(&blocks->device, sizes->work_bytes, 1);
    carve_arrays(settings, sizes, &workspace->plan, &blocks->device);
    /* The bound on the tables has room for their alignment. Twiddles come on top. */
    const int64_t table_bytes = (int64_t)mels_tables_bytes(settings) + row_bytes(&workspace->plan);
    workspace->tables = (mels_arena){mels_arena_take(&blocks->device, table_bytes, 1), 0};
    workspace->signal = mels_arena_floats(&blocks->device, sizes->signal_floats);
    workspace->faults = mels_arena_take(&blocks->device, MELS_GPU_FAULTS, sizeof(uint32_t));
    workspace->fault_seen = mels_arena_take(&blocks->pinned, 1, sizeof(uint32_t));
    workspace->filters.device = mels_arena_floats(&blocks->device, MELS_GPU_FILTER_FLOATS);
    workspace->filters.pinned = mels_arena_floats(&blocks->pinned, MELS_GPU_FILTER_FLOATS);
    carve_staging(&workspace->upload, sizes->upload_floats, blocks);
    carve_staging(&workspace->download, sizes->download_floats, blocks);
    mels_gpu_ring_carve(&workspace->ring, settings, &blocks->host);
}

static uint64_t measure(mels_cuda_workspace *trial, int64_t rows) {
    trial->sizes = sizes_for(&trial->settings, &trial->plan, rows);
    mels_gpu_carve(trial);
    return trial->blocks.device.used;
}

mels_status mels_gpu_choose_sizes(const mels_settings *settings, size_t max_device_bytes, mels_gpu_sizes *sizes,
                                  mels_cuda_memory *memory, mels_error *error) {
    mels_cuda_workspace trial = {.settings = *settings};
    mels_gpu_describe(settings, &trial.plan);
    const uint64_t least = measure(&trial, LEAST_TILE_ROWS);
    if (max_device_bytes && max_device_bytes < least)
        return MELS_FAIL(error, MELS_ERR_MEMORY, "max_device_bytes is %zu, but these settings need at least %" PRIu64,
                         max_device_bytes, least);
    const uint64_t cap = max_device_bytes ? max_device_bytes : DEFAULT_DEVICE_BYTES;
    int64_t rows = mels_clamp(MOST_TILE_BYTES / row_bytes(&trial.plan), LEAST_TILE_ROWS, MOST_TILE_ROWS);
    while (measure(&trial, rows) > cap && rows > LEAST_TILE_ROWS)
        rows -= rows / 8;
    *sizes = trial.sizes;
    const uint64_t host_tables = mels_tables_bytes(settings) + MELS_POLYPHASE_BYTES;
    *memory = (mels_cuda_memory){.size = sizeof *memory,
                                 .device_bytes = trial.blocks.device.used,
                                 .pinned_bytes = trial.blocks.pinned.used,
                                 .host_bytes = sizeof trial + MELS_ALIGNMENT + trial.blocks.host.used +
                                               mels_gpu_ring_converter_bytes(settings) + host_tables,
                                 .least_device_bytes = least,
                                 .tile_frames = rows};
    return MELS_OK;
}
