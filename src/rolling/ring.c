#include "rolling/ring.h"

#include "base/error.h"
#include "base/sized.h"
#include "clip/clip.h"
#include "features/whole.h"

bool mels_ring_suits(const mels_config *config) {
    /* libsamplerate cannot begin midway, as the end of the clip must. */
    return !mels_settings_repeats(config) && !config->extend_before && config->compress != MELS_COMPRESS_PCEN &&
           !mels_uses_libsamplerate(config->resampler);
}

int64_t mels_ring_tail(const mels_workspace *workspace) {
    const mels_settings *settings = &workspace->plan->settings;
    const mels_config *config = &settings->config;
    const mels_method *method = &workspace->methods[0];
    /* The stream waits for a whole tile. Its first frame that is missing may reach back for padding, and so may the
     * resampler for its filter. */
    const int64_t framing = (int64_t)MELS_MOST_LANES * config->hop_length + 3 * (int64_t)config->n_fft +
                            2 * (int64_t)mels_max(settings->right, 0) + 8;
    const int64_t filter = method->blocks ? method->blocks->shape.size_in : method->taps ? 2 * method->taps->taps : 0;
    return mels_scale_up(framing, method->ratio.down, method->ratio.up) + filter +
           mels_plan_latency(workspace->plan, workspace->clip.sample_rate);
}

void mels_ring_carve(mels_ring *ring, const mels_settings *settings, int32_t channels, int64_t frames,
                     mels_arena *arena) {
    /* Bin by bin, as tiles are. */
    const int64_t row = mels_row_stride(frames), plane = row * settings->intermediate;
    ring->frames = (mels_view){mels_arena_floats(arena, plane * channels), row, 1, row, plane, 0};
}

void mels_ring_start(mels_ring *ring, mels_workspace *live, mels_workspace *closer) {
    mels_config *uncut = &ring->uncut;
    *uncut = live->plan->settings.config;
    uncut->clip_samples = uncut->extend_after = uncut->extend_least = uncut->extend_multiple = 0;
    ring->live = live;
    ring->closer = closer;
    ring->made = 0;
    mels_passes_start_midway(live, uncut, 0, 0);
}

/* At most `count` frames from this one on, as far as they lie in one piece. */
static mels_view frames_from(const mels_ring *ring, int64_t frame, int64_t count) {
    mels_view view = ring->frames;
    view.position = frame % view.capacity;
    view.capacity = view.position + mels_min(count, mels_view_room(&view));
    return view;
}

/* Runs the workspace until it has given all the frames that it can, from number `*frame` on. NULL ends its input. */
static mels_status run(const mels_ring *ring, mels_workspace *workspace, mels_samples *samples, int64_t *frame,
                       mels_error *error) {
    mels_view view;
    do {
        view = frames_from(ring, *frame, INT64_MAX);
        const int64_t before = view.position;
        MELS_TRY(samples ? mels_passes_feed(workspace, samples, MELS_FEED_MORE, &view, error)
                         : mels_passes_finish(workspace, &view, error));
        *frame += view.position - before;
    } while (mels_view_room(&view) == 0);
    return MELS_OK;
}

mels_status mels_ring_push(mels_ring *ring, mels_samples samples, mels_error *error) {
    return run(ring, ring->live, &samples, &ring->made, error);
}

/* Makes the frames from this one on, as if the stream ended now with `zeros` zeros. */
static mels_status make_end(mels_ring *ring, const mels_recent *recent, int64_t frame, int64_t zeros,
                            mels_error *error) {
    ring->uncut.extend_after = (int32_t)zeros;
    mels_passes_start_midway(ring->closer, &ring->uncut, frame, recent->taken);
    mels_samples tail = mels_recent_since(recent, ring->closer->taken);
    MELS_TRY(run(ring, ring->closer, &tail, &frame, error));
    return run(ring, ring->closer, NULL, &frame, error);
}

static mels_status refine(const mels_ring *ring, mels_whole *whole, int64_t first, int64_t end, mels_error *error) {
    whole->workspace->refined = 0;
    for (;;) {
        for (int64_t frame = first; frame < end;) {
            mels_view block = frames_from(ring, frame, end - frame);
            frame += mels_view_room(&block);
            MELS_TRY(mels_whole_refine(whole, &block, error));
        }
        MELS_TRY(mels_whole_refine(whole, NULL, error));
        if (!mels_passes_measuring(whole->workspace))
            return MELS_OK;
        mels_passes_next(whole->workspace);
    }
}

mels_status mels_ring_features(mels_ring *ring, const mels_recent *recent, int64_t first, int64_t length,
                               const mels_output *output, mels_result *result, mels_error *error) {
    const mels_settings *settings = &ring->closer->plan->settings;
    const mels_extent extent = mels_settings_extent(settings, length);
    const int64_t missing = mels_max(ring->made, first), end = first + extent.framed;
    const int64_t padded = mels_settings_fitted(&settings->config, mels_settings_extended(&settings->config, length));
    if (missing < end)
        MELS_TRY(make_end(ring, recent, missing, padded - length, error));

    const mels_clip *clip = &ring->live->clip;
    mels_whole whole;
    MELS_TRY(mels_whole_open(&whole, ring->closer, clip, output, error));
    MELS_TRY(mels_target_check_fit(&whole.target, clip, extent.frames, error));
    MELS_TRY(refine(ring, &whole, first, end, error));
    MELS_TRY(mels_target_drain(&whole.target, whole.target.view.position, error));

    mels_result ours = mels_clip_result(clip, &extent, extent.frames, true);
    ours.frames = extent.frames;
    ours.done = true;
    if (result)
        mels_sized_write(result, &ours, sizeof ours);
    return MELS_OK;
}
