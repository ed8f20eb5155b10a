#include "features/pipeline.h"

#include "base/bounds.h"

mels_pipeline_scratch mels_pipeline_carve_scratch(const mels_settings *settings, mels_arena *arena) {
    const mels_resampler_needs needs = mels_signal_needs(&settings->config);
    mels_pipeline_scratch scratch;
    scratch.resampler = mels_resampler_carve_scratch(&needs, arena);
    mels_analysis_carve(&scratch.analysis, settings, arena);
    scratch.post = mels_post_carve_scratch(settings, arena);
    return scratch;
}

static int32_t count_levels(const mels_settings *settings) {
    return settings->config.compress == MELS_COMPRESS_PCEN ? settings->bands : 0;
}

void mels_pipeline_carve(mels_pipeline *pipeline, const mels_settings *settings, const mels_pipeline_scratch *scratch,
                         mels_arena *arena) {
    mels_signal_carve(&pipeline->signal, &settings->config, scratch->resampler, arena);
    mels_framer_carve(&pipeline->framer, settings, arena);
    pipeline->analysis = scratch->analysis;
    pipeline->levels = mels_arena_take(arena, count_levels(settings), sizeof(double));
    mels_post_carve(&pipeline->post, settings, scratch->post, arena);
}

int64_t mels_pipeline_rewind(mels_pipeline *pipeline, const mels_method *method, int32_t channel, bool decoded,
                             uint64_t seed) {
    const mels_settings *settings = &pipeline->post.plan->settings;
    /* Only a range skips input: otherwise a NaN before the first frame would go unreported. */
    const int64_t wanted = pipeline->post.in ? mels_framer_first_sample(settings, pipeline->post.in) : 0;
    const int64_t first_input = mels_signal_start(&pipeline->signal, method, channel, decoded, wanted);
    mels_framer_start(&pipeline->framer, pipeline->signal.made, pipeline->post.in);
    for (int32_t band = 0; band < count_levels(settings); band++)
        pipeline->levels[band] = 1;
    pipeline->seed = seed;
    pipeline->omits_padding = false;
    pipeline->omitted = 0;
    return first_input;
}

void mels_pipeline_borrow(mels_pipeline *pipeline, const mels_samples *clip) {
    if (mels_signal_is_input(&pipeline->signal, clip))
        mels_framer_borrow(&pipeline->framer, clip->data, clip->count);
}

static int64_t next_samples(mels_pipeline *pipeline, mels_samples *input) {
    if (mels_framer_is_borrowing(&pipeline->framer))
        return mels_signal_skip(&pipeline->signal, input);
    int64_t room = 0;
    float *space = mels_framer_space(&pipeline->framer, &room);
    return mels_signal_read(&pipeline->signal, input, space, room);
}

/* Brings more signal to the framer; false if there is none to be had. */
static bool refill(mels_pipeline *pipeline, mels_samples *input) {
    const int64_t count = next_samples(pipeline, input);
    const bool complete = mels_signal_complete(&pipeline->signal);
    if (count > 0 || complete)
        mels_framer_commit(&pipeline->framer, count, complete);
    return count > 0;
}

/* Whether the frames from the next on have only zeros under them. */
static bool is_silent(const mels_pipeline *pipeline) {
    const mels_framer *framer = &pipeline->framer;
    return mels_signal_silent_from(&pipeline->signal, mels_framer_first_sample(framer->settings, framer->next));
}

/* Whether they also are all the same, as most frames are when a short clip is padded to 30 s. One tile then stands for
 * them all, and their samples are never made. */
static bool is_repeating(const mels_pipeline *pipeline) {
    const mels_config *config = &pipeline->framer.settings->config;
    return is_silent(pipeline) && mels_analysis_repeats_silence(config) && !config->deltas;
}

/* Fills the tile of bands with as many of `count` frames as it holds; false if a value overflowed. */
static bool analyze(mels_pipeline *pipeline, int64_t count, bool silent) {
    const mels_plan *plan = pipeline->post.plan;
    pipeline->post.overflowed =
        !mels_analysis_run(&pipeline->analysis, plan, &pipeline->framer, (int)mels_min(count, plan->kernels->lanes),
                           silent, pipeline->seed, pipeline->levels);
    return !pipeline->post.overflowed;
}

/* Takes up to `ready` frames through; false if the output has no room. */
static bool run_tile(mels_pipeline *pipeline, int64_t ready, mels_view *output) {
    mels_post *post = &pipeline->post;
    const mels_plan *plan = post->plan;
    const bool repeating = is_repeating(pipeline), omitted = repeating && pipeline->omits_padding;
    const bool intermediate = post->pass != MELS_PASS_WRITE && output && !omitted;
    const int64_t room = intermediate ? mels_view_room(output) : mels_post_room(post, output);
    const int64_t count = mels_min(mels_min(ready, room), repeating ? ready : plan->kernels->lanes);
    if (count == 0 || !analyze(pipeline, count, is_silent(pipeline)))
        return false;
    pipeline->framer.next += count;
    pipeline->omitted += omitted ? count : 0;
    if (intermediate) {
        plan->kernels->store(pipeline->analysis.bands, plan->settings.intermediate, (ptrdiff_t)count,
                             mels_view_frame(output), output->frame_stride, output->bin_stride);
        output->position += count;
    }
    mels_post_take(post, pipeline->analysis.bands, count, output);
    return true;
}

/* Once the input has ended. */
static int64_t count_frames(const mels_pipeline *pipeline) {
    return mels_settings_framed(pipeline->framer.settings, mels_signal_length(&pipeline->signal));
}

bool mels_pipeline_run(mels_pipeline *pipeline, mels_samples *input, bool more, mels_view *output) {
    const mels_framer *framer = &pipeline->framer;
    mels_post *post = &pipeline->post;
    while (mels_post_flush(post, output)) {
        const bool repeating = is_repeating(pipeline);
        const int64_t wanted = mels_post_wanted(post);
        const int64_t ready = mels_min((repeating ? count_frames(pipeline) : framer->ready) - framer->next, wanted);
        if (post->ended || wanted == 0) {
            mels_samples_skip(input, input->count);
            return true;
        }
        if (ready < mels_min(post->plan->kernels->lanes, wanted) && !framer->ended && !repeating) {
            if (refill(pipeline, input) || framer->ended)
                continue;
            if (more || ready <= 0)
                break;
        }
        if (ready <= 0)
            mels_post_end(post, count_frames(pipeline));
        else if (!run_tile(pipeline, ready, output))
            break;
    }
    return false;
}

bool mels_pipeline_measure_level(mels_pipeline *pipeline, mels_samples *input) {
    /* The framer is empty until the next pass, and lends its room. */
    if (!mels_signal_measure(&pipeline->signal, input, pipeline->framer.samples, pipeline->framer.capacity))
        return false;
    mels_samples_skip(input, input->count);
    return true;
}

void mels_pipeline_refine(mels_pipeline *pipeline, mels_view *block, mels_view *output) {
    mels_post *post = &pipeline->post;
    const mels_plan *plan = post->plan;
    while (mels_post_flush(post, output) && mels_view_room(block) > 0) {
        const int64_t wanted = mels_min(mels_post_wanted(post), mels_view_room(block));
        const int64_t most = block->data ? plan->kernels->lanes : wanted;
        const int64_t count = mels_min(mels_min(wanted, mels_post_room(post, output)), most);
        if (wanted == 0)
            block->position = block->capacity;
        if (count == 0)
            return;
        if (block->data)
            plan->kernels->load(pipeline->analysis.bands, plan->settings.intermediate, (int)count,
                                mels_view_frame(block), block->frame_stride, block->bin_stride);
        else if (!analyze(pipeline, count, true))
            return;
        block->position += count;
        mels_post_take(post, pipeline->analysis.bands, count, output);
    }
}
