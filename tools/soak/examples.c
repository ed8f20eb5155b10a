#include "examples.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each example is learnt in a workspace of its own, which takes a GPU milliseconds to make. */
enum { MOST_EXAMPLES = 4096, MOST_GPU_EXAMPLES = 256 };

const float *sound(void) {
    static float samples[SOUND_SAMPLES];
    static bool made;
    if (!made) {
        rng r = {0};
        for (int i = 0; i < SOUND_SAMPLES; i++)
            samples[i] = (float)(random_real(&r, -1, 1) * (0.3 + 0.25 * sin(0.002 * i)));
        made = true;
    }
    return samples;
}

void digest_add(digest *d, const float *values, int64_t count) {
    uint64_t sum = 0, weight = 2 * d->count + 1;
    for (int64_t i = 0; i < count; i++, weight += 2) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        sum += bits * weight;
    }
    d->sum += sum;
    d->count += (uint64_t)count;
}

bool digest_equal(digest a, digest b) {
    return a.sum == b.sum && a.count == b.count;
}

static int64_t example_floats(const transformer *t, const example *e) {
    return transformer_frames(t, e->count, e->clip.sample_rate) * transformer_width(t);
}

static mels_status run_example(transformer *t, const example *e, float *data, digest *out, mels_error *error) {
    mels_output output = MELS_INIT(mels_output);
    output.data = data;
    output.capacity = transformer_frames(t, e->count, e->clip.sample_rate);
    const mels_status status = transformer_run(t, &e->clip, e->samples, e->count, &output, error);
    if (status == MELS_OK)
        digest_add(out, data, output.capacity * transformer_width(t));
    return status;
}

/* Returns the floats in its features. */
static size_t learn(const options *o, example *e) {
    mels_error error = MELS_INIT(mels_error);
    transformer *t;
    OR_GIVE_UP(transformer_create(o->device, &e->config, &t, &error), error);
    const int64_t floats = example_floats(t, e);
    if (floats < 0)
        give_up("%d Hz cannot be resampled to %d Hz", e->clip.sample_rate, e->config.sample_rate);
    float *data = allocate((size_t)floats, sizeof *data);
    OR_GIVE_UP(run_example(t, e, data, &e->expected, &error), error);
    free(data);
    transformer_destroy(t);
    return (size_t)floats;
}

example_pool pool_create(const options *o, void (*draw)(rng *r, const options *o, example *e)) {
    const int64_t most = is_gpu(o->device) ? MOST_GPU_EXAMPLES : MOST_EXAMPLES;
    example_pool pool = {.count = o->transforms / 2 < most ? o->transforms / 2 + 1 : most};
    pool.examples = allocate((size_t)pool.count, sizeof *pool.examples);
    rng r = {o->seed};
    for (example *e = pool.examples; e < pool.examples + pool.count; e++) {
        *e = (example){.config = o->config, .clip = MELS_INIT(mels_clip)};
        draw(&r, o, e);
        e->samples = sound() + random_int(&r, 0, SOUND_SAMPLES - e->count);
        const size_t floats = learn(o, e);
        pool.most_floats = floats > pool.most_floats ? floats : pool.most_floats;
    }
    return pool;
}

void pool_step(const example_pool *pool, worker *w) {
    const example *e = &pool->examples[random_int(&w->random, 0, pool->count - 1)];
    mels_error error = MELS_INIT(mels_error);
    transformer *own = NULL;
    digest got = {0};
    mels_status status = w->transformer ? MELS_OK : transformer_create(w->options->device, &e->config, &own, &error);
    if (status == MELS_OK)
        status = run_example(own ? own : w->transformer, e, w->output, &got, &error);
    transformer_destroy(own);
    if (status != MELS_OK)
        note_drift(w, "%s", error.message);
    else if (!digest_equal(got, e->expected))
        note_drift(w, "a clip of %" PRId64 " samples at %d Hz gave other features than in a fresh workspace", e->count,
                   e->clip.sample_rate);
}

mels_config live_config(mels_config config) {
    config.level = MELS_LEVEL_NONE;
    config.dynamic_range = config.subtract_max = 0;
    config.normalize = MELS_NORMALIZE_NONE;
    config.clip_samples = 0;
    config.out_frames = 0;
    return config;
}

void draw_varied_example(rng *r, const options *o, example *e) {
    static const int32_t rates[] = {8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000};
    mels_config *c = &e->config;
    c->clip_samples = c->out_frames = c->win_length = 0;
    c->n_fft = random_int(r, 128, 1024);
    c->hop_length = c->n_fft / random_int(r, 2, 4);
    c->window = random_int(r, MELS_WINDOW_HANN, MELS_WINDOW_RECTANGULAR);
    c->n_mels = o->config.n_mels ? random_int(r, 40, 128) : 0;
    c->f_min = random_real(r, 0, 200);
    c->resampler =
        random_int(r, MELS_RESAMPLER_HQ, random_one_in(r, 16) ? MELS_RESAMPLER_SRC_FASTEST : MELS_RESAMPLER_FFMPEG);
    e->clip.sample_rate = random_one_in(r, 2) ? RANDOM_PICK(r, rates) : random_int(r, 8000, 48000);
    e->count = random_int(r, 0, 3000);
}

mels_output rows_output(float *data, int64_t capacity, int64_t width) {
    mels_output output = MELS_INIT(mels_output);
    output.data = data;
    output.capacity = capacity;
    output.frame_stride = width;
    output.bin_stride = 1;
    return output;
}
