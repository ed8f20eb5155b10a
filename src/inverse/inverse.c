/* The public calls of the inverse STFT. */
#include "base/memory.h"
#include "melstream_inverse.h"

#include "base/error.h"
#include "base/fpmode.h"
#include "base/sized.h"
#include "clip/view.h"
#include "inverse/overlap.h"
#include "inverse/synthesis.h"
#include "tables/cache.h"
#include "tables/tables.h"

#include <inttypes.h>
#include <math.h>

/* The FFT adds up to 2^18 bins, and must not overflow. */
static const float largest_bin = 1e32f;

struct mels_inverse {
    mels_settings settings;
    mels_synthesis synthesis;
    mels_overlap overlap;
    bool finishing;
    mels_arena arena;
    void *allocation; /* NULL in the caller's block */
};

static mels_status read_settings(const mels_config *theirs, mels_settings *settings, mels_error *error) {
    MELS_TRY(mels_settings_make(theirs, settings, error));
    const mels_config *config = &settings->config;
    if (config->power != 0)
        return MELS_FAIL(error, MELS_ERR_CONFIG, "the inverse needs complex bins, but power is %d: set power to 0",
                         config->power);
    const char *step = config->dither != 0                            ? "dither"
                       : config->remove_dc                            ? "remove_dc"
                       : config->preemphasis != 0                     ? "preemphasis"
                       : config->preemphasis_start != MELS_START_ZERO ? "preemphasis_start"
                       : config->level != MELS_LEVEL_NONE             ? "level"
                       : config->extend_before != 0                   ? "extend_before"
                       : config->gain == 0                            ? "a gain of 0"
                                                                      : NULL;
    return step ? MELS_FAIL(error, MELS_ERR_CONFIG, "the inverse cannot undo %s: make the frames without it", step)
                : MELS_OK;
}

/* While it measures, it returns NULL. */
static mels_inverse *carve(const mels_settings *settings, mels_arena *arena) {
    mels_inverse *inverse = mels_arena_take(arena, 1, sizeof *inverse), parts = {.settings = *settings};
    mels_synthesis_carve(&parts.synthesis, settings->config.n_fft, arena);
    mels_overlap_carve(&parts.overlap, settings, arena);
    parts.arena = *arena;
    if (inverse)
        *inverse = parts;
    return inverse;
}

static size_t measure(const mels_settings *settings) {
    mels_arena arena = {0};
    carve(settings, &arena);
    return (size_t)arena.used + MELS_ALIGNMENT;
}

mels_status mels_inverse_check(const mels_config *config, mels_memory *memory, mels_error *error) {
    mels_settings settings;
    MELS_TRY(read_settings(config, &settings, error));
    const size_t window_bytes = (size_t)settings.config.win_length * sizeof(float) + MELS_TABLE_OVERHEAD;
    const mels_memory ours = {.size = sizeof ours,
                              .workspace_bytes = measure(&settings),
                              .table_bytes = window_bytes + (size_t)mels_synthesis_table_bytes(settings.config.n_fft)};
    mels_sized_write(memory, &ours, sizeof ours);
    return MELS_OK;
}

static mels_status fetch_tables(mels_inverse *inverse, mels_error *error) {
    mels_config *config = &inverse->settings.config;
    inverse->overlap.settings = &inverse->settings;
    MELS_TRY(mels_window_fetch(config, 1, &inverse->overlap.window, error));
    config->custom_window = NULL;
    MELS_TRY(mels_overlap_check(&inverse->overlap, error));
    return mels_synthesis_open(&inverse->synthesis, config->n_fft, error);
}

mels_status mels_inverse_create(const mels_config *config, void *block, size_t bytes, mels_inverse **inverse,
                                mels_error *error) {
    if (!inverse)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for the inverse is NULL");
    *inverse = NULL;
    mels_settings settings;
    MELS_TRY(read_settings(config, &settings, error));
    const size_t needed = measure(&settings);
    if (block && bytes < needed)
        return MELS_FAIL(error, MELS_ERR_MEMORY, "the block has %zu bytes, but this inverse needs %zu", bytes, needed);
    void *allocation = block ? NULL : mels_alloc(needed);
    if (!block && !allocation)
        return MELS_FAIL_MEMORY(error, "an inverse");
    mels_arena arena = {.block = mels_align(block ? block : allocation)};
    mels_inverse *made = carve(&settings, &arena);
    made->allocation = allocation;
    mels_inverse_reset(made);
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = fetch_tables(made, error);
    mels_fpmode_leave(mode);
    if (status == MELS_OK)
        *inverse = made;
    else
        mels_inverse_destroy(made);
    return status;
}

void mels_inverse_destroy(mels_inverse *inverse) {
    if (!inverse)
        return;
    mels_table_release(inverse->overlap.window);
    mels_table_release(inverse->synthesis.table);
    mels_arena_release(&inverse->arena);
    mels_dealloc(inverse->allocation);
}

void mels_inverse_reset(mels_inverse *inverse) {
    if (!inverse)
        return;
    mels_overlap_reset(&inverse->overlap);
    inverse->finishing = false;
}

int64_t mels_inverse_length(const mels_inverse *inverse, int64_t frames) {
    if (!inverse || frames < 0 || frames > MELS_MAX_POSITION / inverse->settings.config.hop_length)
        return -1;
    return mels_overlap_length(&inverse->settings, frames);
}

static mels_status check_call(const mels_inverse *inverse, const float *samples, int64_t capacity,
                              const mels_inverse_result *result, mels_error *error) {
    if (!inverse)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the inverse is NULL");
    if (capacity < 0 || (capacity > 0 && !samples))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "there is no room for %" PRId64 " samples at %p", capacity,
                         (const void *)samples);
    return mels_sized_check(result, "mels_inverse_result", error);
}

static bool in_range(const float *frame, int64_t stride, int32_t bins) {
    int fine = 1;
    for (int32_t k = 0; k < bins; k++)
        fine &= (fabsf(frame[k * stride]) <= largest_bin) & (fabsf(frame[k * stride + 1]) <= largest_bin);
    return fine;
}

/* A view of the first `count` frames, all of which can be transformed. */
static mels_status read_frames(const mels_inverse *inverse, const mels_output *bins, int64_t count, mels_view *view,
                               mels_error *error) {
    *view = (mels_view){0};
    if (count == 0)
        return MELS_OK;
    const mels_settings *settings = &inverse->settings;
    mels_output ours = {0};
    MELS_TRY(mels_sized_read(&ours, sizeof ours, bins, "mels_output", error));
    MELS_TRY(mels_view_make(&ours, settings, 2 * settings->fft_bins, 1, view, error));
    if (count < 0 || count > view->capacity)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the count is %" PRId64 ", but the array holds %" PRId64 " frames",
                         count, view->capacity);
    view->capacity = count;
    for (int64_t t = 0; t < count; t++)
        if (!in_range(view->data + t * view->frame_stride, view->bin_stride, settings->fft_bins))
            return MELS_FAIL(error, MELS_ERR_SAMPLE, "frame %" PRId64 " has a bin that is NaN, infinite or beyond 1e32",
                             inverse->overlap.frames + t);
    return MELS_OK;
}

/* Returns the samples written. It stops when the frames are used up, or when one has to wait for room. */
static int64_t run(mels_inverse *inverse, mels_view *view, float *samples, int64_t capacity) {
    mels_overlap *overlap = &inverse->overlap;
    int64_t written = 0;
    for (;; view->position++) {
        const int64_t settled = mels_overlap_settled(overlap);
        if (written < capacity)
            written += mels_overlap_write(overlap, settled, samples + written, capacity - written);
        if (overlap->written < settled || !mels_view_room(view))
            return written;
        mels_overlap_add(overlap, mels_synthesis_run(&inverse->synthesis, mels_view_frame(view), view->bin_stride));
    }
}

mels_status mels_inverse_push(mels_inverse *inverse, const mels_output *bins, int64_t count, float *samples,
                              int64_t capacity, mels_inverse_result *result, mels_error *error) {
    MELS_TRY(check_call(inverse, samples, capacity, result, error));
    if (inverse->finishing)
        return MELS_FAIL(error, MELS_ERR_STATE, "the clip's frames have ended: reset the inverse to start another");
    mels_view view;
    mels_inverse_result ours = {.size = sizeof ours};
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = read_frames(inverse, bins, count, &view, error);
    if (status == MELS_OK) {
        ours.samples = run(inverse, &view, samples, capacity);
        ours.used = view.position;
    }
    mels_fpmode_leave(mode);
    mels_sized_write(result, &ours, sizeof ours);
    return status;
}

mels_status mels_inverse_finish(mels_inverse *inverse, int64_t length, float *samples, int64_t capacity,
                                mels_inverse_result *result, mels_error *error) {
    MELS_TRY(check_call(inverse, samples, capacity, result, error));
    mels_overlap *overlap = &inverse->overlap;
    const int64_t end = length == -1 ? mels_overlap_length(&inverse->settings, overlap->frames) : length;
    if (end < overlap->written)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT,
                         "the length is %" PRId64 ", but %" PRId64 " samples have been written already", end,
                         overlap->written);
    inverse->finishing = true;
    const mels_fpmode mode = mels_fpmode_enter();
    const int64_t written = mels_overlap_write(overlap, end, samples, capacity);
    mels_fpmode_leave(mode);
    const mels_inverse_result ours = {.size = sizeof ours, .samples = written, .done = overlap->written == end};
    mels_sized_write(result, &ours, sizeof ours);
    return MELS_OK;
}

mels_status mels_inverse_transform(mels_inverse *inverse, const mels_output *bins, int64_t count, float *samples,
                                   int64_t length, mels_error *error) {
    mels_inverse_result result = MELS_INIT(mels_inverse_result);
    mels_inverse_reset(inverse);
    MELS_TRY(mels_inverse_push(inverse, bins, count, samples, length, &result, error));
    const int64_t rest = length - result.samples;
    return mels_inverse_finish(inverse, length, rest ? samples + result.samples : NULL, rest, &result, error);
}
