/* A program of release 0.2.0 that uses cuts and an engine with today's shared library:  old_cuts FILE > floats
 * With the preset logmel, it writes the features of a mono file's chunks, of two segments at another speed, and of its
 * first samples from memory, taken to be at 16 kHz. It exits with the library's status. */
#include "0.2.0/melstream_cuts.h"
#include "0.2.0/melstream_engine.h"
#include "guarded.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_FRAMES = 200, BINS = 80, SAMPLES = 1000 };

static float features[MOST_FRAMES * BINS];
static const mels_output output = {.size = sizeof output, .data = features, .capacity = MOST_FRAMES};

static void write_features(const mels_result *result, const unsigned char *guard) {
    if (!is_intact(guard)) {
        exit(OVERRUN);
    }
    fwrite(features, sizeof(float) * BINS, (size_t)result->frames, stdout);
}

static void transform_and_close(mels_engine *engine, mels_source *clip, mels_error *error) {
    GUARDED(mels_result, result);
    if (!mels_engine_transform_source(engine, NULL, clip, &output, &result.value, error)) {
        write_features(&result.value, result.guard);
    }
    mels_source_close(clip);
}

static void chunks(mels_engine *engine, mels_source *recording, mels_error *error) {
    const mels_cuts_spec spec = {.size = sizeof spec, .recording = recording, .chunk = 1.5, .chunk_step = 1.25};
    mels_cuts *cuts = NULL;
    mels_source *clip = NULL;
    double offset = 0;
    mels_cuts_open(&spec, &cuts, error);
    while (!error->status && !mels_cuts_next_chunk(cuts, &offset, &clip, error) && clip) {
        transform_and_close(engine, clip, error);
    }
    mels_cuts_close(cuts);
}

static void segments(mels_engine *engine, mels_source *recording, mels_error *error) {
    const mels_cuts_spec spec = {.size = sizeof spec, .recording = recording, .speed = 1.1, .overlap = 0.5};
    const double offsets[] = {0.5, 1.25};
    mels_cuts *cuts = NULL;
    mels_source *clip = NULL;
    mels_cuts_open(&spec, &cuts, error);
    for (int i = 0; i < 2 && !error->status && !mels_cuts_take(cuts, offsets[i], 1, &clip, error); i++) {
        transform_and_close(engine, clip, error);
    }
    mels_cuts_close(cuts);
}

static void from_memory(mels_engine *engine, mels_source *recording, mels_error *error) {
    static float samples[SAMPLES];
    GUARDED(mels_result, result);
    mels_cuda_item item = {.size = sizeof item, .samples = samples, .output = &output, .result = &result.value};
    if (!mels_source_read(recording, MELS_F32, samples, SAMPLES, &item.count, error) &&
        !mels_engine_transform(engine, &item, 1, error)) {
        write_features(&result.value, result.guard);
    }
}

int main(int argc, char **argv) {
    void (*const uses[])(mels_engine *, mels_source *, mels_error *) = {chunks, segments, from_memory};
    GUARDED(mels_error, error);
    GUARDED(mels_config, config);
    GUARDED(mels_cuda_memory, memory);
    const mels_source_spec file = {.size = sizeof file, .path = argv[argc - 1]};
    mels_engine_spec spec = {.size = sizeof spec, .config = &config.value};
    mels_plan *plan = NULL;
    mels_engine *engine = NULL;

    if (!mels_config_preset(&config.value, "logmel", &error.value) &&
        !mels_plan_create(&config.value, &plan, &error.value) &&
        !mels_device_parse("cpu", &spec.device, &error.value)) {
        spec.plan = plan;
        if (!mels_engine_check(&spec, &memory.value, &error.value)) {
            mels_engine_create(&spec, &engine, &error.value);
        }
    }
    for (size_t i = 0; i < sizeof uses / sizeof *uses && !error.value.status; i++) {
        mels_source *recording = NULL;
        if (!mels_source_open(&file, &recording, &error.value)) {
            uses[i](engine, recording, &error.value);
        }
        mels_source_close(recording);
    }
    mels_engine_destroy(engine);
    mels_plan_destroy(plan);
    fputs(error.value.message, stderr);
    const int intact = is_intact(error.guard) && is_intact(config.guard) && is_intact(memory.guard);
    return intact ? (int)error.value.status : OVERRUN;
}
