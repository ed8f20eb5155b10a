/* A rolling window: its arguments, its memory, and where it starts. It keeps frames where the settings allow that, and
 * otherwise all its samples, which it then transforms anew for each request. */
#include "melstream_rolling.h"

#include "base/error.h"
#include "base/fpmode.h"
#include "base/memory.h"
#include "base/sized.h"
#include "clip/clip.h"
#include "features/passes.h"
#include "rolling/ring.h"

#include <math.h>

enum { MOST_SECONDS = 24 * 60 * 60 };

struct mels_rolling {
    mels_workspace *workspace;
    mels_workspace *live; /* NULL if it keeps no frames */
    void *allocation;
    mels_arena arena;
    mels_recent recent;
    mels_ring ring;

    mels_clip clip;
    mels_ratio ratio;
    int64_t most_samples; /* at the plan's rate */
    int64_t first;        /* the window's first frame */
    bool has_failed;
};

static const mels_settings *settings_of(const mels_rolling *window) {
    return &window->workspace->plan->settings;
}

/* ---- Creating ---- */

static mels_status check_clip(const mels_config *config, const mels_clip *clip, mels_error *error) {
    if (config->level != MELS_LEVEL_NONE)
        return MELS_FAIL(error, MELS_ERR_CONFIG,
                         "a rolling window cannot go with level, which scales the samples by a measure of all of them, "
                         "so that every push would change every frame: transform each stretch as a whole clip");
    if (clip->first_frame || clip->frame_count || clip->flags & MELS_CLIP_CUT_TO_FIT)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "a rolling window takes no range of frames, and cuts none to fit");
    return MELS_OK;
}

/* The most samples, below `too_many`, of which clip_samples and out_frames leave nothing out. */
static int64_t longest_uncut(const mels_settings *settings, int64_t too_many) {
    int64_t fits = 0;
    while (too_many - fits > 1) {
        const int64_t middle = fits + (too_many - fits) / 2;
        if (mels_settings_extent(settings, middle).cut)
            too_many = middle;
        else
            fits = middle;
    }
    return fits;
}

static mels_status check_length(const mels_settings *settings, double seconds, int64_t *samples, mels_error *error) {
    const mels_config *config = &settings->config;
    *samples = mels_seconds_to_samples(seconds, config->sample_rate);
    if (*samples < config->hop_length || seconds > MOST_SECONDS)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "a rolling window of %g seconds must be from a hop (%g) to %d",
                         seconds, (double)config->hop_length / config->sample_rate, MOST_SECONDS);
    if (!mels_settings_extent(settings, *samples).cut)
        return MELS_OK;
    const double most = floor(100.0 * (double)longest_uncut(settings, *samples) / config->sample_rate) / 100;
    return MELS_FAIL(error, MELS_ERR_CONFIG,
                     "a rolling window of %g seconds would lose its latest audio, since %s cuts a clip after %g",
                     seconds, config->clip_samples ? "clip_samples" : "out_frames", most);
}

static void carve(mels_rolling *window, mels_arena *arena) {
    const mels_settings *settings = settings_of(window);
    const int64_t all = mels_scale_up(window->most_samples + 1, window->ratio.down, window->ratio.up);
    mels_recent_carve(&window->recent, window->live ? mels_ring_tail(window->live) : all, window->clip.channels, arena);
    if (window->live)
        mels_ring_carve(&window->ring, settings, window->live->channels,
                        mels_settings_extent(settings, window->most_samples).framed, arena);
}

static mels_status open_workspace(const mels_plan *plan, const mels_clip *clip, mels_workspace **workspace,
                                  mels_error *error) {
    MELS_TRY(mels_workspace_create(plan, NULL, 0, workspace, error));
    return mels_passes_open(*workspace, clip, error);
}

static mels_status set_up(mels_rolling *window, const mels_plan *plan, mels_error *error) {
    MELS_TRY(mels_clip_settle(&window->clip, &plan->settings, &window->ratio, error));
    window->clip.format = MELS_F32;
    MELS_TRY(open_workspace(plan, &window->clip, &window->workspace, error));
    if (mels_ring_suits(&plan->settings.config))
        MELS_TRY(open_workspace(plan, &window->clip, &window->live, error));

    mels_arena measured = {0};
    carve(window, &measured);
    window->allocation = measured.used < PTRDIFF_MAX ? mels_alloc((size_t)measured.used + MELS_ALIGNMENT) : NULL;
    if (!window->allocation)
        return MELS_FAIL_MEMORY(error, "a rolling window");
    window->arena.block = mels_align(window->allocation);
    carve(window, &window->arena);
    if (window->live)
        mels_ring_start(&window->ring, window->live, window->workspace);
    return MELS_OK;
}

mels_status mels_rolling_create(const mels_plan *plan, const mels_clip *clip, double seconds, mels_rolling **window,
                                mels_error *error) {
    if (window)
        *window = NULL;
    if (!plan || !window)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "mels_rolling_create needs a plan and a place for the window");
    mels_clip ours;
    int64_t most_samples = 0;
    MELS_TRY(mels_clip_read(clip, &ours, error));
    MELS_TRY(check_clip(&plan->settings.config, &ours, error));
    MELS_TRY(check_length(&plan->settings, seconds, &most_samples, error));
    mels_rolling *made = mels_alloc_zeroed(sizeof *made);
    if (!made)
        return MELS_FAIL_MEMORY(error, "a rolling window");
    made->clip = ours;
    made->most_samples = most_samples;
    const mels_status status = set_up(made, plan, error);
    if (status == MELS_OK)
        *window = made;
    else
        mels_rolling_destroy(made);
    return status;
}

void mels_rolling_destroy(mels_rolling *window) {
    if (!window)
        return;
    mels_workspace_destroy(window->live);
    mels_workspace_destroy(window->workspace);
    if (window->allocation)
        mels_arena_release(&window->arena);
    mels_dealloc(window->allocation);
    mels_dealloc(window);
}

/* ---- Where it stands ---- */

static int64_t hop_of(const mels_rolling *window) {
    return settings_of(window)->config.hop_length;
}

/* The samples from its start to the stream's end, at the plan's rate. */
static int64_t span_of(const mels_rolling *window) {
    return mels_ratio_length(&window->ratio, window->recent.taken) - window->first * hop_of(window);
}

/* For a window that keeps no frames. */
static mels_samples samples_of(const mels_rolling *window) {
    const int64_t start = mels_scale_up(window->first * hop_of(window), window->ratio.down, window->ratio.up);
    return mels_recent_since(&window->recent, mels_min(start, window->recent.taken));
}

void mels_rolling_describe(const mels_rolling *window, mels_rolling_info *info) {
    if (!window)
        return;
    const mels_settings *settings = settings_of(window);
    const int64_t length = window->live ? span_of(window) : mels_ratio_length(&window->ratio, samples_of(window).count);
    const mels_extent extent = mels_settings_extent(settings, length);
    const size_t workspaces = (window->live ? 2 : 1) * window->workspace->plan->workspace_bytes;
    const mels_rolling_info ours = {.size = sizeof ours,
                                    .start = (double)(window->first * hop_of(window)) / settings->config.sample_rate,
                                    .end = (double)window->recent.taken / window->clip.sample_rate,
                                    .frames = extent.frames,
                                    .real_frames = extent.real,
                                    .most_frames = mels_settings_extent(settings, window->most_samples).frames,
                                    .memory_bytes =
                                        sizeof *window + workspaces + (size_t)window->arena.used + MELS_ALIGNMENT};
    mels_sized_write(info, &ours, sizeof ours);
}

/* ---- Using ---- */

static mels_status check_window(const mels_rolling *window, mels_error *error) {
    if (!window)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the rolling window is NULL");
    if (window->has_failed)
        return MELS_FAIL(error, MELS_ERR_STATE, "this rolling window ended when its features overflowed: make another");
    return MELS_OK;
}

mels_status mels_rolling_push(mels_rolling *window, int32_t format, const void *samples, int64_t count,
                              mels_error *error) {
    MELS_TRY(check_window(window, error));
    MELS_TRY(mels_samples_given(samples, count, error));
    if (format != MELS_F32 && format != MELS_S16)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the format is %d, but must be MELS_F32 or MELS_S16", format);
    const mels_samples input = {samples, count, window->clip.channels, format};
    const mels_kernels *kernels = window->workspace->plan->kernels;
    const mels_fpmode mode = mels_fpmode_enter();
    mels_status status = mels_samples_check(&input, kernels, window->recent.taken, error);
    mels_fpmode_leave(mode);
    MELS_TRY(status);

    mels_recent_add(&window->recent, input, kernels);
    window->first += mels_ceil_div(mels_max(span_of(window) - window->most_samples, 0), hop_of(window));
    status = window->live ? mels_ring_push(&window->ring, input, error) : MELS_OK;
    window->has_failed = status != MELS_OK;
    return status;
}

mels_status mels_rolling_features(mels_rolling *window, const mels_output *output, mels_result *result,
                                  mels_error *error) {
    MELS_TRY(check_window(window, error));
    if (window->live)
        return mels_ring_features(&window->ring, &window->recent, window->first, span_of(window), output, result,
                                  error);
    const mels_samples samples = samples_of(window);
    return mels_transform(window->workspace, &window->clip, samples.data, samples.count, output, result, error);
}

mels_status mels_rolling_drop(mels_rolling *window, double seconds, mels_error *error) {
    if (!window)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the rolling window is NULL");
    if (!(seconds >= 0))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "%g seconds cannot be dropped: give 0 or more", seconds);
    const int64_t hop = hop_of(window), rate = settings_of(window)->config.sample_rate;
    const int64_t samples = mels_seconds_to_samples(fmin(seconds, MOST_SECONDS), (int32_t)rate);
    window->first += mels_min((samples + hop / 2) / hop, span_of(window) / hop);
    return MELS_OK;
}
