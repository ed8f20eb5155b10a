/* Cuts a clip into segments that fit `held`. One that fits whole takes all its steps in one round. A longer one goes
 * through once more for each clip-wide step, since computing its frames again costs less than moving them off the
 * device and back. */
#include "cuda/clip.h"

#include "base/sized.h"
#include "clip/clip.h"
#include "cuda/sizes.h"
#include "cuda/stages/round.h"
#include "cuda/stages/runs.h"

static void measure_extent(const mels_cuda_workspace *workspace, mels_gpu_clip *clip) {
    if (clip->place == MELS_GPU_IN_RING)
        clip->samples.count = workspace->ring.filled;
    clip->length = mels_ratio_length(&clip->ratio, clip->samples.count);
    clip->extent = mels_settings_extent(&workspace->settings, clip->length);
}

/* Inputs to each side of a position that can weigh on it, mirrored ones included. */
static int64_t input_margin(const mels_ratio *ratio) {
    return ratio->up == ratio->down ? 1 : 2 * (int64_t)mels_polyphase_taps(mels_ratio_lowpass(ratio).reach);
}

/* Reads so far into the ring that a span of the signal is what it will be in the whole clip, however that goes on.
 * Until then the clip can be treated as if it ended with what has been read. */
static mels_status read_ahead(mels_cuda_workspace *workspace, mels_gpu_clip *clip, mels_gpu_span signal,
                              mels_error *error) {
    const mels_ratio *ratio = &clip->ratio;
    const int32_t cut = workspace->settings.config.clip_samples;
    if (cut)
        signal = (mels_gpu_span){mels_min(signal.first, cut - mels_gpu_frame_span(&workspace->settings)),
                                 mels_min(signal.end, cut)};
    workspace->ring.needed = mels_scale_down(signal.first, ratio->down, ratio->up) - input_margin(ratio);
    const int64_t count = mels_scale_up(signal.end + 1, ratio->down, ratio->up) + input_margin(ratio);
    MELS_TRY(mels_gpu_ring_fill(&workspace->ring, count, error));
    measure_extent(workspace, clip);
    return MELS_OK;
}

/* The signal under final frames, with enough to spare that their deltas' frames exist, and that the end may mirror. */
static mels_gpu_span signal_under(const mels_settings *settings, mels_gpu_span frames) {
    const int64_t hop = settings->config.hop_length, stack = settings->config.stack;
    const int64_t spare = (mels_gpu_halo(settings) + 2) * hop + 2 * mels_gpu_frame_span(settings);
    return (mels_gpu_span){frames.first * stack * hop - spare, frames.end * stack * hop + spare};
}

/* The segment for frames before stacking. */
static mels_gpu_segment segment_for(const mels_settings *settings, const mels_gpu_clip *clip, mels_gpu_span frames) {
    const int64_t halo = mels_gpu_halo(settings), framed = clip->extent.framed;
    return (mels_gpu_segment){
        .held = {mels_clamp(frames.first - halo, 0, framed), mels_clamp(frames.end + halo, 0, framed)},
        .measured = frames,
        .next_held = frames.end - halo};
}

static mels_gpu_segment writing(const mels_settings *settings, const mels_gpu_clip *clip, mels_gpu_span frames) {
    const int64_t stack = settings->config.stack;
    mels_gpu_segment segment = segment_for(settings, clip, (mels_gpu_span){frames.first * stack, frames.end * stack});
    segment.written = frames;
    return segment;
}

/* Frames before stacking in a segment, without its halo. */
static int64_t segment_frames(const mels_cuda_workspace *workspace, const mels_gpu_clip *clip) {
    return workspace->sizes.held_rows / clip->channels - 2 * mels_gpu_halo(&workspace->settings);
}

static mels_status run_alone(mels_cuda_workspace *workspace, mels_gpu_clip *clip, mels_gpu_segment segment,
                             mels_error *error) {
    MELS_TRY(mels_gpu_round_add(workspace, clip, segment, error));
    return mels_gpu_round_flush(workspace, error);
}

static mels_status measure_pass(mels_cuda_workspace *workspace, mels_gpu_clip *clip, unsigned finds,
                                mels_error *error) {
    const int64_t step = segment_frames(workspace, clip), framed = clip->extent.framed;
    for (int64_t first = 0; finds && first < framed; first += step) {
        mels_gpu_segment segment =
            segment_for(&workspace->settings, clip, (mels_gpu_span){first, mels_min(first + step, framed)});
        segment.finds = finds;
        MELS_TRY(run_alone(workspace, clip, segment, error));
    }
    return MELS_OK;
}

/* `reads`: the clip's end is not known yet. Its segments are then short enough to stay in the ring's memory. */
static mels_status write_pass(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int64_t limit, bool reads,
                              mels_error *error) {
    const mels_settings *settings = &workspace->settings;
    int64_t step = segment_frames(workspace, clip);
    if (reads) {
        const int64_t samples = mels_scale_down(workspace->ring.capacity / 2, clip->ratio.up, clip->ratio.down);
        step = mels_min(step, samples / settings->config.hop_length);
    }
    step = mels_max(step / settings->config.stack, 1);
    for (mels_gpu_span frames = {clip->clip.first_frame, 0};; frames.first = frames.end) {
        frames.end = mels_min(frames.first + step, limit);
        if (reads)
            MELS_TRY(read_ahead(workspace, clip, signal_under(settings, frames), error));
        frames.end = mels_min(frames.end, clip->extent.frames);
        if (frames.end <= frames.first)
            return MELS_OK;
        MELS_TRY(run_alone(workspace, clip, writing(settings, clip, frames), error));
    }
}

/* Queues the final frames before `limit`. */
static mels_status queue_frames(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int64_t limit, mels_error *error) {
    const mels_settings *settings = &workspace->settings;
    const mels_config *config = &settings->config;
    const unsigned peak = config->dynamic_range != 0 ? MELS_GPU_FINDS_PEAK : 0;
    const unsigned moments = config->normalize != MELS_NORMALIZE_NONE ? MELS_GPU_FINDS_MOMENTS : 0;
    const bool reads_again = peak || moments || mels_settings_repeats(config);
    if (clip->place == MELS_GPU_IN_RING && reads_again)
        MELS_TRY(read_ahead(workspace, clip, (mels_gpu_span){0, MELS_MAX_POSITION}, error));
    const bool reads = clip->place == MELS_GPU_IN_RING && !reads_again;
    const mels_gpu_span frames = {clip->clip.first_frame, mels_min(limit, clip->extent.frames)};
    if (!reads && frames.end <= frames.first)
        return MELS_OK;
    mels_gpu_segment whole = writing(settings, clip, frames);
    if (peak || moments) {
        whole.held = whole.measured = (mels_gpu_span){0, clip->extent.framed};
        whole.finds = peak | moments;
    }
    if (!reads && (whole.held.end - whole.held.first) * clip->channels <= workspace->sizes.held_rows)
        return mels_gpu_round_add(workspace, clip, whole, error);
    MELS_TRY(mels_gpu_round_flush(workspace, error));
    MELS_TRY(measure_pass(workspace, clip, peak, error));
    MELS_TRY(measure_pass(workspace, clip, moments, error));
    return write_pass(workspace, clip, limit, reads, error);
}

/* Looks at the samples that no frame needed, as far as the CPU would. */
static mels_status take_the_rest(mels_cuda_workspace *workspace, mels_gpu_clip *clip, int64_t limit,
                                 mels_error *error) {
    mels_gpu_ring *ring = &workspace->ring;
    if (clip->place == MELS_GPU_ON_HOST && !clip->clip.frame_count)
        return mels_gpu_clip_check(workspace, clip, clip->samples.count, error);
    while (clip->place == MELS_GPU_IN_RING && !ring->ended && !mels_clip_settled(&clip->clip, &clip->extent, limit)) {
        ring->needed = INT64_MAX;
        MELS_TRY(mels_gpu_ring_fill(ring, ring->filled + 1, error));
        measure_extent(workspace, clip);
    }
    return MELS_OK;
}

mels_status mels_gpu_clip_run(mels_cuda_workspace *workspace, mels_gpu_clip *clip, mels_result *result,
                              mels_error *error) {
    const mels_clip *range = &clip->clip;
    const int64_t most = mels_min(mels_target_limit(&clip->target), mels_clip_in_range(range, INT64_MAX));
    const int64_t limit = range->first_frame + mels_min(most, MELS_MAX_POSITION);
    measure_extent(workspace, clip);
    MELS_TRY(queue_frames(workspace, clip, limit, error));
    MELS_TRY(take_the_rest(workspace, clip, limit, error));
    MELS_TRY(mels_target_check_fit(&clip->target, range, clip->extent.frames, error));
    const int64_t frames = mels_min(mels_clip_in_range(range, clip->extent.frames), most);
    mels_result ours = mels_clip_result(range, &clip->extent, frames, true);
    ours.used = clip->place == MELS_GPU_IN_RING ? workspace->ring.taken : clip->samples.count;
    ours.frames = frames;
    ours.done = 1;
    if (mels_clip_in_range(range, clip->extent.real) > frames)
        ours.warnings |= MELS_WARN_CUT;
    mels_sized_write(result, &ours, sizeof ours);
    return MELS_OK;
}
