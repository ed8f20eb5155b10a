/* Fuzzes the pipeline over settings, samples and chunk sizes. Settings that are accepted must give an error about the
 * samples or finite features, and then the same bits by every route.
 *
 * The input is a header, then edits of options, then the samples. */
#include "support/drive.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct header {
    uint8_t preset, edits, channels, flags;
    uint16_t rate, chunk_seed;
} header;

typedef struct edit {
    uint8_t option, kind;
    int16_t value;
} edit;

/* Bounds on one run's work, which keep the fuzzer quick. */
enum { MOST_SAMPLES = 20000, MOST_WORK = 200000, MOST_WORKSPACE = 16 << 20 };

static void apply(mels_config *config, edit e) {
    static const double extremes[] = {0, 1, -1, FLT_MAX, FLT_MIN, FLT_TRUE_MIN, DBL_MAX, DBL_MIN, 1e-20, 1e20, -1e30};
    mels_option_info option = MELS_INIT(mels_option_info);
    if (!mels_option_at(e.option % 128, &option))
        return;
    char text[MELS_VALUE_BYTES];
    if (option.choices && e.kind % 4) {
        const char *word = option.choices;
        for (int skip = e.value & 7; skip && strchr(word, '|'); skip--)
            word = strchr(word, '|') + 1;
        snprintf(text, sizeof text, "%.*s", (int)strcspn(word, "|"), word);
    } else if (option.type == MELS_OPTION_SWITCH) {
        snprintf(text, sizeof text, "%s", e.value & 1 ? "true" : "false");
    } else if (option.type == MELS_OPTION_REAL) {
        const double value =
            e.kind % 4 ? e.value * pow(10, (e.kind >> 2) % 8 - 6) : extremes[(uint16_t)e.value % COUNT_OF(extremes)];
        snprintf(text, sizeof text, "%.17g", value);
    } else {
        snprintf(text, sizeof text, "%d", (uint16_t)e.value >> e.kind % 16);
    }
    mels_config_set(config, option.name, text, NULL);
}

static bool is_quick(const mels_config *config, const audio *a) {
    mels_memory memory = MELS_INIT(mels_memory);
    if (mels_config_check(config, &memory, NULL) != MELS_OK || memory.workspace_bytes > MOST_WORKSPACE)
        return false;
    const int64_t samples =
        mels_resampled_length(config->resampler, a->clip.sample_rate, config->sample_rate, a->count);
    const int64_t added =
        (int64_t)config->extend_before + config->extend_after + config->extend_least + config->extend_multiple;
    const int64_t frames = reference_frames(config, config->clip_samples ? config->clip_samples : samples + added);
    const int64_t width = config->n_fft + frame_width(config) + (int64_t)config->n_mels * (1 + config->n_mfcc / 16);
    return samples >= 0 && samples + added < MOST_SAMPLES && config->clip_samples < MOST_SAMPLES &&
           (frames + config->out_frames + config->frames_multiple + config->stack) *
                   (1 + config->stack / stack_hop(config)) * width * a->clip.channels <
               MOST_WORK;
}

static void check(const mels_config *config, const audio *a, rng *r) {
    rig g = {.config = *config, .info = MELS_INIT(mels_plan_info)};
    describe_case(config, a);
    if (mels_plan_create(config, &g.plan, NULL) != MELS_OK)
        return; /* some faults show only in the tables */
    mels_plan_describe(g.plan, &g.info);
    REQUIRE_OK(mels_workspace_create(g.plan, NULL, 0, &g.workspace, &last_error));
    const int64_t frames = mels_plan_frames(g.plan, a->count, a->clip.sample_rate);
    REQUIRE_EQUAL(frames, reference_frame_count(config, a->clip.sample_rate, a->count));
    canvas c = canvas_create(r, &g.info, false, rig_channels(&g, a), frames);
    const mels_status status =
        mels_transform(g.workspace, &a->clip, a->samples, a->count, &c.output, NULL, &last_error);
    if (status == MELS_OK) {
        features whole = run_whole(NULL, &g, a);
        require_slice(&whole, &whole, 0, "one call");
        /* One call may stop reading at a cut, and so miss a bad sample that a stream is shown. */
        if (!config->clip_samples && !config->out_frames)
            require_same(run_stream(r, &g, a), &whole, "streamed");
        require_same(run_drained(r, &g, a), &whole, "drained");
        features_free(&whole);
    } else {
        REQUIRE_ERROR(status, status == MELS_ERR_CONFIG ? status : MELS_ERR_SAMPLE, "");
    }
    canvas_free(&c);
    rig_free(&g);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    setenv("CMOCKA_TEST_ABORT", "1", 0); /* libFuzzer saves the input on an abort */
    header h;
    if (size < sizeof h)
        return 0;
    memcpy(&h, data, sizeof h);
    mels_config config = preset_config(preset_name(h.preset % 64));
    config.clip_samples = config.out_frames = 0;
    size_t at = sizeof h;
    for (int i = 0; i < h.edits % 32 && at + sizeof(edit) <= size; i++, at += sizeof(edit)) {
        edit e;
        memcpy(&e, data + at, sizeof e);
        apply(&config, e);
    }
    const int32_t format = h.flags & 1 ? MELS_S16 : MELS_F32, channels = 1 + h.channels % 4;
    const size_t instant = sample_bytes(&(mels_clip){.channels = channels, .format = format});
    const int32_t rate = h.flags & 2 ? 1000 + h.rate * (h.flags & 8 ? 10 : 1) : config.sample_rate;
    audio a = silent_audio(rate, channels, format, (int64_t)((size - at) / instant));
    a.clip.flags = h.flags & MELS_CLIP_DECODED;
    memcpy(a.samples, data + at, audio_bytes(&a));
    rng r = {h.chunk_seed};
    if (is_quick(&config, &a))
        check(&config, &a, &r);
    audio_free(&a);
    return 0;
}
