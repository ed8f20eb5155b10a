#include "features/stages/post.h"

#include "base/bounds.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* Past any frame, with room to count on. */
#define UNLIMITED (INT64_MAX / 2)

mels_post_scratch mels_post_carve_scratch(const mels_settings *settings, mels_arena *arena) {
    mels_post_scratch scratch;
    scratch.cepstra =
        mels_arena_zeros(arena, MELS_MOST_LANES * mels_round_up(settings->config.n_mfcc, MELS_BANK_GROUP));
    scratch.wide = mels_arena_zeros(arena, settings->config.deltas ? (int64_t)MELS_MOST_LANES * settings->width : 0);
    const bool by_frame = settings->config.normalize != MELS_NORMALIZE_NONE || !mels_stacker_is_idle(&settings->config);
    scratch.frames = mels_arena_floats(arena, by_frame ? (int64_t)MELS_MOST_LANES * settings->width : 0);
    return scratch;
}

void mels_post_carve(mels_post *post, const mels_settings *settings, mels_post_scratch scratch, mels_arena *arena) {
    post->scratch = scratch;
    mels_deltas_carve(&post->deltas, settings, arena);
    mels_moments_carve(&post->moments, settings, arena);
    mels_stacker_carve(&post->stacker, settings, arena);
}

static int lanes_of(const mels_post *post) {
    return post->plan->kernels->lanes;
}

static int64_t delay(const mels_post *post) {
    return (int64_t)post->deltas.reach * post->deltas.order;
}

/* Once the clip is known to have `frames` frames, or out_frames says so. */
static void limit_to(mels_post *post, int64_t frames) {
    const mels_config *config = &post->plan->settings.config;
    post->padded = mels_settings_padded(config, frames);
    post->end = mels_min(post->end, mels_stacker_end(config, mels_settings_stacked(config, post->padded)));
    post->stop = mels_min(mels_min(post->stop, frames), post->end);
}

static void begin(mels_post *post, mels_pass pass, int64_t first, int64_t end) {
    const mels_config *config = &post->plan->settings.config;
    if (pass == MELS_PASS_PEAK && config->dynamic_range == 0 && !config->subtract_max)
        pass = MELS_PASS_MOMENTS;
    if (pass == MELS_PASS_MOMENTS && config->normalize == MELS_NORMALIZE_NONE)
        pass = MELS_PASS_WRITE;
    post->pass = pass;
    post->out = 0;
    post->stop = post->end = post->padded = UNLIMITED;
    post->stacker.row = first;
    if (pass == MELS_PASS_WRITE) {
        post->stop = post->end = mels_stacker_end(config, mels_min(end, UNLIMITED / MELS_MAX_STACK));
        if (config->out_frames)
            limit_to(post, config->out_frames);
        post->out = end > first ? mels_min(mels_stacker_first(config, first), post->end) : post->end;
    }
    post->in = mels_max(mels_min(post->out, post->stop) - delay(post), 0);
    post->ended = post->overflowed = false;
}

void mels_post_start(mels_post *post, int64_t first, int64_t end) {
    post->peak = -INFINITY;
    begin(post, MELS_PASS_PEAK, first, end);
}

void mels_post_start_idle(mels_post *post, int64_t frame) {
    mels_post_start(post, 0, INT64_MAX);
    post->pass = MELS_PASS_PEAK;
    post->in = post->out = frame;
    post->stop = post->end = UNLIMITED;
}

void mels_post_next_pass(mels_post *post, int64_t first, int64_t end) {
    if (post->pass == MELS_PASS_MOMENTS)
        mels_moments_close(&post->moments, &post->plan->settings, post->out);
    begin(post, post->pass == MELS_PASS_PEAK ? MELS_PASS_MOMENTS : MELS_PASS_WRITE, first, end);
}

int64_t mels_post_wanted(const mels_post *post) {
    return post->out < post->stop ? post->stop + delay(post) - post->in : 0;
}

int64_t mels_post_room(const mels_post *post, const mels_view *output) {
    if (post->pass != MELS_PASS_WRITE)
        return UNLIMITED;
    const int64_t rows = mels_min(mels_view_room(output), UNLIMITED / MELS_MAX_STACK);
    return rows > 0 ? mels_stacker_end(&post->plan->settings.config, post->stacker.row + rows) - post->out : 0;
}

/* How many of `count` frames lie in a tile. */
static int in_tile(const mels_post *post, int64_t count) {
    return (int)mels_min(count, lanes_of(post));
}

/* Moves past the frame that the stacker has just kept. */
static void step(mels_post *post, mels_view *output) {
    const float *stats = post->plan->settings.stats_after_stacking ? post->plan->tables.stats : NULL;
    post->overflowed = !mels_stacker_write(&post->stacker, post->out++, stats, output);
}

static const float *take_frames_out(const mels_post *post, const float *tile, int64_t count) {
    const int32_t width = post->plan->settings.width;
    post->plan->kernels->store(tile, width, in_tile(post, count), post->scratch.frames, width, 1);
    return post->scratch.frames;
}

static void store(mels_post *post, const float *tile, int64_t count, mels_view *output) {
    const mels_settings *settings = &post->plan->settings;
    assert(count <= mels_post_room(post, output));
    if (!mels_stacker_is_idle(&settings->config)) {
        const float *frames = take_frames_out(post, tile, count);
        const int64_t apart = count > lanes_of(post) ? 0 : settings->width;
        for (int64_t i = 0; i < count && !post->overflowed; i++) {
            mels_stacker_keep(&post->stacker, post->out, frames + i * apart, 1);
            step(post, output);
        }
        return;
    }
    float *frame = mels_view_frame(output);
    if (settings->floats_per_bin == 1)
        post->plan->kernels->store(tile, settings->width, (ptrdiff_t)count, frame, output->frame_stride,
                                   output->bin_stride);
    else
        post->plan->kernels->store_complex(tile, settings->width / 2, (int)count, frame, output->frame_stride,
                                           output->bin_stride);
    post->out += count;
    post->stacker.row += count;
    output->position += count;
}

/* Takes a tile of full-width frames the rest of the way. */
static void give(mels_post *post, float *tile, int64_t count, mels_view *output) {
    const mels_plan *plan = post->plan;
    const mels_config *config = &plan->settings.config;
    const int32_t width = plan->settings.width;
    if (post->pass == MELS_PASS_MOMENTS) {
        const float *frames = take_frames_out(post, tile, count);
        for (const int64_t end = post->out + count; post->out < end; post->out += in_tile(post, end - post->out))
            mels_moments_add(&post->moments, plan->kernels, width, frames, post->out, in_tile(post, end - post->out));
        return;
    }
    const bool stacker_scales = plan->settings.stats_after_stacking;
    const float *fixed = stacker_scales ? NULL : plan->tables.stats;
    const float *stats = config->normalize == MELS_NORMALIZE_NONE ? fixed : post->moments.stats;
    const bool scales = !stacker_scales && (config->out_scale != 1 || config->out_offset != 0);
    if (stats)
        plan->kernels->standardize(tile, width, stats, stats + width);
    if (scales)
        plan->kernels->affine(tile, width, (float)config->out_scale, (float)config->out_offset);
    if ((stats || scales || config->n_mfcc || config->deltas || config->subtract_max) &&
        !plan->kernels->tile_finite(tile, width, in_tile(post, count)))
        post->overflowed = true;
    else
        store(post, tile, count, output);
}

void mels_post_take(mels_post *post, float *tile, int64_t count, mels_view *output) {
    const mels_plan *plan = post->plan;
    const mels_config *config = &plan->settings.config;
    const ptrdiff_t bands = plan->settings.bands;
    assert(count > 0 && (count <= lanes_of(post) || !config->deltas) && count <= mels_post_wanted(post));
    post->in += count;
    if (post->pass == MELS_PASS_PEAK) {
        const float peak = plan->kernels->tile_peak(tile, bands, in_tile(post, count));
        post->peak = peak > post->peak ? peak : post->peak;
        post->out += count;
        return;
    }
    if (config->dynamic_range != 0)
        plan->kernels->raise_to(tile, bands, post->peak - (float)config->dynamic_range);
    if (config->subtract_max)
        plan->kernels->affine(tile, bands, 1, -post->peak);
    if (config->n_mfcc) {
        plan->kernels->apply_matrix(plan->tables.dct, tile, post->scratch.cepstra);
        if (config->energy)
            memcpy(post->scratch.cepstra, tile + bands * lanes_of(post), (size_t)lanes_of(post) * sizeof(float));
        tile = post->scratch.cepstra;
    }
    if (config->deltas)
        mels_deltas_keep(&post->deltas, tile, lanes_of(post), post->in - count, (int)count);
    else
        give(post, tile, count, output);
}

void mels_post_end(mels_post *post, int64_t frames) {
    const mels_config *config = &post->plan->settings.config;
    post->ended = true;
    post->stop = mels_min(post->stop, frames);
    if (post->pass == MELS_PASS_WRITE && !config->out_frames)
        limit_to(post, frames);
}

bool mels_post_flush(mels_post *post, mels_view *output) {
    const int64_t ready = mels_min(post->ended ? post->in : post->in - delay(post), post->stop);
    while (post->out < ready && !post->overflowed) {
        const int count = (int)mels_min(mels_min(ready - post->out, lanes_of(post)), mels_post_room(post, output));
        if (count == 0)
            return false;
        mels_deltas_make(&post->deltas, post->out, count, post->in - 1, post->scratch.wide, lanes_of(post));
        give(post, post->scratch.wide, count, output);
    }
    const bool repeats = post->plan->settings.config.stack_end == MELS_STACK_EDGE;
    while (post->pass == MELS_PASS_WRITE && post->out >= post->stop && post->out < post->end && !post->overflowed) {
        if (mels_post_room(post, output) == 0)
            return false;
        if (repeats && post->out >= post->padded)
            mels_stacker_repeat(&post->stacker, post->out);
        else
            mels_stacker_fill(&post->stacker, post->out);
        step(post, output);
    }
    return !post->overflowed;
}
