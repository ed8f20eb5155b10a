#include "support/drive.h"

#include "base/bounds.h"
#include "support/sink.h"

rig rig_create(const mels_config *config) {
    describe_case(config, NULL);
    rig g = {.config = *config, .info = MELS_INIT(mels_plan_info)};
    REQUIRE_OK(mels_plan_create(config, &g.plan, &last_error));
    mels_plan_describe(g.plan, &g.info);
    REQUIRE_OK(mels_workspace_create(g.plan, NULL, 0, &g.workspace, &last_error));
    return g;
}

void rig_free(rig *g) {
    mels_workspace_destroy(g->workspace);
    mels_plan_destroy(g->plan);
}

int32_t rig_channels(const rig *g, const audio *a) {
    return g->config.channel == MELS_CHANNEL_ALL ? a->clip.channels : 1;
}

static features transform(const rig *g, const audio *a, sink *s) {
    describe_case(&g->config, a);
    REQUIRE_OK(
        mels_transform(g->workspace, &a->clip, a->samples, a->count, &s->canvas.output, &s->result, &last_error));
    return sink_close_whole(s);
}

features run_into(rng *r, const rig *g, const audio *a, int64_t capacity) {
    sink s = sink_create(r, &g->info, false, rig_channels(g, a), capacity);
    return transform(g, a, &s);
}

features run_whole(rng *r, const rig *g, const audio *a) {
    const int64_t frames = mels_plan_frames(g->plan, a->count, a->clip.sample_rate);
    const features f = run_into(r, g, a, frames);
    REQUIRE_EQUAL(f.frames, frames);
    REQUIRE_EQUAL(f.real_frames + f.filled_frames, frames);
    return f;
}

features run_drained(rng *r, const rig *g, const audio *a) {
    sink s = sink_create(r, &g->info, false, rig_channels(g, a), random_capacity(r));
    sink_attach_drain(&s);
    return transform(g, a, &s);
}

features run_source(rng *r, const rig *g, const mels_clip *clip, mels_source *source, int64_t capacity) {
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    const int32_t channels = g->config.channel == MELS_CHANNEL_ALL ? info.channels : 1;
    sink s = sink_create(r, &g->info, false, channels, capacity < 0 ? random_capacity(r) : capacity);
    if (capacity < 0)
        sink_attach_drain(&s);
    REQUIRE_OK(mels_transform_source(g->workspace, clip, source, &s.canvas.output, &s.result, &last_error));
    return sink_close_whole(&s);
}

features run_fresh(const mels_config *config, const audio *a) {
    rig g = rig_create(config);
    const features f = run_whole(NULL, &g, a);
    rig_free(&g);
    return f;
}

static void require_progress(const sink *s, int64_t offered) {
    const mels_result *result = &s->result;
    REQUIRE(result->used >= 0 && result->used <= offered, "used %ld of %ld", (long)result->used, (long)offered);
    REQUIRE(result->used == offered || result->frames == s->canvas.output.capacity,
            "input was left although the output had room");
}

static void push_all(rng *r, const rig *g, const audio *a, sink *s) {
    const int64_t limits[] = {3, 50, 1000, a->count, a->count};
    const int64_t longest = mels_max(RANDOM_PICK(r, limits), 1 + a->count / 500);
    for (int64_t at = 0; at < a->count; at += s->result.used) {
        const int64_t count = mels_min(random_int(r, 0, longest), a->count - at);
        REQUIRE_OK(mels_push(g->workspace, audio_from(a, at), count, &s->canvas.output, &s->result, &last_error));
        require_progress(s, count);
        sink_take(s);
    }
}

static void finish(const rig *g, sink *s) {
    do {
        REQUIRE_OK(mels_finish(g->workspace, &s->canvas.output, &s->result, &last_error));
        REQUIRE(s->result.done || s->result.frames == s->canvas.output.capacity, "finish stopped short");
        sink_take(s);
    } while (!s->result.done);
}

static void finalize_pass(rng *r, const rig *g, const features *kept, sink *s) {
    canvas block = canvas_create(r, &g->info, true, kept->channels, random_capacity(r));
    for (int64_t at = 0; at < kept->frames; at += s->result.used) {
        const int64_t count = mels_min(random_int(r, 1, block.output.capacity), kept->frames - at);
        canvas_paint(&block, kept, at, count);
        REQUIRE_OK(mels_finalize(g->workspace, &block.output, count, &s->canvas.output, &s->result, &last_error));
        require_progress(s, count);
        sink_take(s);
    }
    do {
        REQUIRE_OK(mels_finalize(g->workspace, NULL, 0, &s->canvas.output, &s->result, &last_error));
        REQUIRE(s->result.done || s->result.frames == s->canvas.output.capacity, "finalize stopped short");
        sink_take(s);
    } while (!s->result.done);
    canvas_free(&block);
}

features run_stream(rng *r, const rig *g, const audio *a) {
    describe_case(&g->config, a);
    const bool intermediate = g->info.finishing_passes > 0;
    mels_clip clip = a->clip;
    if (intermediate || random_one_in(r, 4))
        clip.flags |= MELS_CLIP_INTERMEDIATE;
    if (g->config.level != MELS_LEVEL_NONE) {
        REQUIRE_ERROR(mels_reset(g->workspace, &clip, &last_error), MELS_ERR_CONFIG, "live level=none");
        return run_drained(r, g, a);
    }
    REQUIRE_OK(mels_reset(g->workspace, &clip, &last_error));
    sink s = sink_create(r, &g->info, intermediate, rig_channels(g, a), random_capacity(r));
    push_all(r, g, a, &s);
    finish(g, &s);
    features kept = sink_close(&s);
    if (!intermediate)
        return kept;
    if (g->plan)
        REQUIRE_EQUAL(kept.frames, mels_plan_intermediate_frames(g->plan, a->count, a->clip.sample_rate));
    s = sink_create(r, &g->info, false, kept.channels, random_capacity(r));
    for (int32_t pass = 0; pass < g->info.finishing_passes; pass++) {
        REQUIRE_EQUAL(s.features.frames, 0);
        finalize_pass(r, g, &kept, &s);
    }
    features_free(&kept);
    return sink_close(&s);
}
