/* The bare core in a program that has no heap: tools/test-bare links it statically, and the C library's allocation
 * functions are these, which end it. Every preset runs from a fixed pool, and gives all of the pool back. */
#include <melstream.h>
#include <melstream_inverse.h>

#include <math.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { POOL_BYTES = 16 << 20, SAMPLES = 20000, FLOATS = 1 << 20 };

static mels_error error = {.size = sizeof error};
static float samples[SAMPLES], features[FLOATS];
static bool has_started;

static void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "%s (last error: %s)\n", what, error.message);
    _Exit(1);
}

#define CHECK(call) require((call) == MELS_OK, #call)

/* The C library takes a little for itself before main. */
static void *no_heap(size_t bytes) {
    static max_align_t early[1024];
    static size_t used;
    require(!has_started, "the system's heap was called");
    void *block = early + used;
    used += bytes / sizeof *early + 1;
    require(used <= sizeof early / sizeof *early, "the C library's start took too much");
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t bytes) {
    return no_heap(bytes);
}

void *calloc(size_t count, size_t bytes) {
    return no_heap(count * bytes);
}

void *realloc(void *memory, size_t bytes) {
    require(!memory, "realloc was called");
    return no_heap(bytes);
}

void free(void *memory) {
    if (memory)
        no_heap(0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* It starts over whenever all has come back. */
typedef struct pool {
    alignas(max_align_t) char bytes[POOL_BYTES];
    size_t used, blocks;
} pool;

static void *take(void *user, size_t bytes) {
    pool *p = user;
    if (bytes > POOL_BYTES - p->used)
        return NULL;
    void *block = p->bytes + p->used;
    p->used += (bytes + sizeof(max_align_t) - 1) / sizeof(max_align_t) * sizeof(max_align_t);
    p->blocks++;
    return block;
}

static void give_back(void *user, void *memory) {
    pool *p = user;
    require((char *)memory >= p->bytes && (char *)memory < p->bytes + p->used, "a foreign block came back");
    if (--p->blocks == 0)
        p->used = 0;
}

static void transform(const mels_config *config) {
    static const int32_t rates[] = {0, 8000, 44100, 44101};
    mels_plan *plan;
    mels_workspace *workspace;
    CHECK(mels_plan_create(config, &plan, &error));
    CHECK(mels_workspace_create(plan, NULL, 0, &workspace, &error));
    mels_plan_info info = MELS_INIT(mels_plan_info);
    mels_plan_describe(plan, &info);
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        const mels_clip clip = {.size = sizeof clip, .sample_rate = rates[i]};
        const mels_output output = {
            .size = sizeof output, .data = features, .capacity = FLOATS / info.bins / info.floats_per_bin};
        mels_result result = MELS_INIT(mels_result);
        CHECK(mels_transform(workspace, &clip, samples, SAMPLES, &output, &result, &error));
        require(result.real_frames > 0 && isfinite(features[0]), "no features came out");
    }
    mels_workspace_destroy(workspace);
    mels_plan_destroy(plan);
}

static void do_the_rest(void) {
    mels_config config = MELS_INIT(mels_config);
    CHECK(mels_config_preset(&config, NULL, &error));
    CHECK(mels_config_set(&config, "n_fft", "1009", &error)); /* a prime */
    CHECK(mels_config_set(&config, "f_max", "7.6e3", &error));
    transform(&config);
    require(mels_config_set(&config, "hop", "1", &error) == MELS_ERR_CONFIG, "an unknown option was taken");

    char *text;
    CHECK(mels_config_json(&config, NULL, NULL, &text, &error));
    mels_free(text);
    CHECK(mels_resample(MELS_RESAMPLER_HQ, 48000, 16000, samples, SAMPLES, features, FLOATS, &error));

    mels_inverse *inverse;
    config.power = config.n_mels = 0;
    config.compress = MELS_COMPRESS_NONE;
    CHECK(mels_inverse_create(&config, NULL, 0, &inverse, &error));
    mels_inverse_destroy(inverse);
}

int main(void) {
    static pool memory;
    has_started = true;
    const mels_allocator allocator = {sizeof allocator, take, give_back, &memory};
    CHECK(mels_set_allocator(&allocator, &error));
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = sinf(0.1f * (float)i);

    mels_preset_info preset = MELS_INIT(mels_preset_info);
    mels_cache_set_limit(0);
    for (size_t i = 0; mels_preset_at(i, &preset); i++) {
        mels_config config = MELS_INIT(mels_config);
        CHECK(mels_config_preset(&config, preset.name, &error));
        transform(&config);
    }
    do_the_rest();
    require(memory.blocks == 0, "some memory did not come back");
    return 0;
}
