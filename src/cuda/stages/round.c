#include "cuda/stages/round.h"

#include "cuda/stages/download.h"
#include "cuda/stages/queue.h"
#include "cuda/stages/tile.h"

static int64_t count_of(mels_gpu_span span) {
    return span.end - span.first;
}

mels_status mels_gpu_round_add(mels_cuda_workspace *workspace, mels_gpu_clip *clip, mels_gpu_segment segment,
                               mels_error *error) {
    mels_gpu_round *round = &workspace->round;
    const int64_t rows = clip->channels * count_of(segment.held);
    if (round->count == MELS_GPU_SEGMENTS || round->rows + rows > workspace->sizes.held_rows ||
        round->slots + clip->channels > workspace->sizes.slots)
        MELS_TRY(mels_gpu_round_flush(workspace, error));
    segment.target = clip->target;
    segment.target.view.position = segment.written.first - clip->clip.first_frame;
    segment.to_host = clip->place != MELS_GPU_ON_DEVICE;
    segment.framed = clip->extent.framed;
    segment.row = (int32_t)round->rows;
    segment.slot = (int32_t)round->slots;
    segment.channels = clip->channels;
    segment.item = clip->item;
    round->segments[round->count++] = segment;
    round->rows += rows;
    round->slots += clip->channels;
    for (int32_t channel = 0; channel < clip->channels; channel++)
        MELS_TRY(mels_gpu_tile_add(workspace, clip, channel, segment.held, error));
    return MELS_OK;
}

static int64_t blocks_for(const mels_gpu_plan *plan, mels_gpu_kernel kernel, int64_t frames) {
    switch (kernel) {
    case MELS_GPU_PCEN:
        return mels_ceil_div(plan->bands, MELS_GPU_THREADS);
    case MELS_GPU_PEAK:
        return mels_ceil_div(frames, MELS_GPU_PEAK_FRAMES);
    case MELS_GPU_CEPSTRA:
        return mels_ceil_div(frames, MELS_GPU_ROWS);
    case MELS_GPU_MOMENTS:
        return mels_ceil_div(plan->width, MELS_GPU_LANES);
    case MELS_GPU_STATS:
        return mels_ceil_div(plan->width, MELS_GPU_THREADS);
    default:
        return mels_ceil_div(frames, MELS_GPU_SQUARE) *
               mels_ceil_div((int64_t)plan->width * plan->stack, MELS_GPU_SQUARE);
    }
}

/* Queues `frames` of each channel for a kernel. `out` matters to the one that writes. */
static mels_status add_tracks(mels_cuda_workspace *workspace, mels_gpu_kernel kernel, const mels_gpu_segment *segment,
                              mels_gpu_span frames, const mels_view *out, mels_error *error) {
    for (int32_t channel = 0; channel < segment->channels && count_of(frames) > 0; channel++) {
        if (mels_gpu_queue_full(&workspace->tracks))
            MELS_TRY(mels_gpu_queue_launch(workspace, &workspace->tracks, kernel, error));
        mels_gpu_track track = {.first = frames.first,
                                .held_first = segment->held.first,
                                .framed = segment->framed,
                                .next_first = segment->next_held,
                                .count = (int32_t)count_of(frames),
                                .row = segment->row + (int32_t)(channel * count_of(segment->held)),
                                .slot = segment->slot + channel,
                                .item = segment->item};
        if (out) {
            track.out = mels_view_frame(out) + channel * out->channel_stride;
            track.frame_stride = out->frame_stride;
            track.bin_stride = out->bin_stride;
        }
        mels_gpu_queue_add(&workspace->tracks, blocks_for(&workspace->plan, kernel, track.count))->track = track;
    }
    return MELS_OK;
}

/* The frames of a segment that a kernel other than the writing one takes. */
static mels_gpu_span frames_for(const mels_gpu_plan *plan, mels_gpu_kernel kernel, const mels_gpu_segment *segment) {
    const mels_gpu_span none = {0, 0};
    const bool moments = segment->finds & MELS_GPU_FINDS_MOMENTS;
    switch (kernel) {
    case MELS_GPU_PCEN:
        return plan->compress == MELS_COMPRESS_PCEN ? segment->held : none;
    case MELS_GPU_PEAK:
        return segment->finds & MELS_GPU_FINDS_PEAK ? segment->measured : none;
    case MELS_GPU_CEPSTRA:
        return plan->dct.filters && (moments || count_of(segment->written) > 0) ? segment->held : none;
    case MELS_GPU_MOMENTS:
        return moments ? segment->measured : none;
    default:
        return moments && segment->measured.end == segment->framed ? segment->measured : none;
    }
}

static mels_status measure(mels_cuda_workspace *workspace, mels_error *error) {
    const mels_gpu_round *round = &workspace->round;
    if (round->segments->finds & MELS_GPU_FINDS_PEAK && round->segments->measured.first == 0)
        MELS_TRY(MELS_CUDA(
            cudaMemsetAsync(workspace->plan.peaks, 0, (size_t)round->slots * sizeof(uint32_t), workspace->stream)));
    for (int step = MELS_GPU_PCEN; step < MELS_GPU_WRITE; step++) {
        const mels_gpu_kernel kernel = (mels_gpu_kernel)step;
        for (const mels_gpu_segment *segment = round->segments; segment < round->segments + round->count; segment++)
            MELS_TRY(
                add_tracks(workspace, kernel, segment, frames_for(&workspace->plan, kernel, segment), NULL, error));
        MELS_TRY(mels_gpu_queue_launch(workspace, &workspace->tracks, kernel, error));
    }
    return MELS_OK;
}

static mels_status flush_writes(mels_cuda_workspace *workspace, bool to_host, mels_error *error) {
    MELS_TRY(mels_gpu_queue_launch(workspace, &workspace->tracks, MELS_GPU_WRITE, error));
    return to_host && workspace->download.used > 0 ? mels_gpu_download_turn(workspace, error) : MELS_OK;
}

static mels_status add_writes(mels_cuda_workspace *workspace, mels_gpu_segment *segment, mels_error *error) {
    while (count_of(segment->written) > 0) {
        /* Filling can make any number of frames, and a piece's blocks are counted in 32 bits. */
        int64_t count = mels_min(count_of(segment->written), workspace->sizes.held_rows);
        mels_view out = segment->target.view;
        if (segment->to_host) {
            out = mels_gpu_download_take(workspace, &segment->target, segment->channels, count);
            count = out.capacity;
        }
        const mels_gpu_span frames = {segment->written.first, segment->written.first + count};
        MELS_TRY(count ? add_tracks(workspace, MELS_GPU_WRITE, segment, frames, &out, error)
                       : flush_writes(workspace, true, error));
        segment->written.first += count;
        segment->target.view.position += count;
    }
    return MELS_OK;
}

static void empty(mels_cuda_workspace *workspace) {
    workspace->round.count = 0;
    workspace->round.rows = workspace->round.slots = 0;
    workspace->framings.held_row = 0;
}

mels_status mels_gpu_round_flush(mels_cuda_workspace *workspace, mels_error *error) {
    mels_gpu_round *round = &workspace->round;
    if (round->count == 0)
        return MELS_OK;
    MELS_TRY(mels_gpu_tile_flush(workspace, error));
    MELS_TRY(measure(workspace, error));
    for (int32_t i = 0; i < round->count; i++)
        MELS_TRY(add_writes(workspace, &round->segments[i], error));
    empty(workspace);
    return flush_writes(workspace, round->segments->to_host, error);
}

void mels_gpu_round_abandon(mels_cuda_workspace *workspace) {
    empty(workspace);
    workspace->runs.count = workspace->framings.count = workspace->tracks.count = 0;
    workspace->framings.tile_rows = 0;
    workspace->signal_used = workspace->upload.used = workspace->download.used = 0;
    workspace->deliveries[0].count = workspace->deliveries[1].count = 0;
}
