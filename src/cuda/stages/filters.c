#include "cuda/stages/filters.h"

#include "tables/cache.h"

const mels_polyphase *mels_gpu_filter_find(const mels_gpu_filters *filters, const mels_ratio *ratio) {
    for (int32_t i = 0; i < filters->count; i++)
        if (filters->held[i].up == ratio->up && filters->held[i].down == ratio->down)
            return &filters->held[i];
    return NULL;
}

/* As mels_gpu_run describes it. */
static void transpose(const mels_polyphase *filter, int64_t columns, float *out) {
    for (int64_t column = 0; column < columns; column++) {
        const float *row = filter->rows + (filter->steps ? column : column * filter->down % filter->up) * filter->taps;
        for (int64_t tap = 0; tap < filter->taps; tap++)
            out[tap * columns + column] = row[tap];
    }
}

static mels_status send(mels_gpu_filters *filters, const mels_polyphase *filter, cudaStream_t stream,
                        mels_error *error) {
    const int64_t columns = filter->steps ? filter->steps + 1 : filter->up, floats = columns * filter->taps;
    if (filters->count == MELS_GPU_FILTERS || filters->used + floats > MELS_GPU_FILTER_FLOATS) {
        MELS_TRY(MELS_CUDA(cudaEventSynchronize(filters->sent)));
        filters->count = 0;
        filters->used = 0;
    }
    float *pinned = filters->pinned + filters->used, *device = filters->device + filters->used;
    transpose(filter, columns, pinned);
    MELS_TRY(
        MELS_CUDA(cudaMemcpyAsync(device, pinned, (size_t)floats * sizeof(float), cudaMemcpyHostToDevice, stream)));
    MELS_TRY(MELS_CUDA(cudaEventRecord(filters->sent, stream)));
    filters->used += floats;
    filters->held[filters->count] = *filter;
    filters->held[filters->count++].rows = device;
    return MELS_OK;
}

mels_status mels_gpu_filter_send(mels_gpu_filters *filters, const mels_ratio *ratio, cudaStream_t stream,
                                 mels_error *error) {
    const mels_polyphase *filter = mels_polyphase_fetch(ratio, error);
    if (!filter)
        return MELS_ERR_MEMORY;
    const mels_status status = send(filters, filter, stream, error);
    mels_table_release(filter);
    return status;
}
