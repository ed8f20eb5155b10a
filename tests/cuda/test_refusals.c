/* What the GPU back end refuses, and that the workspace works afterwards. */
#include "rig.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAMPLES = 16000, FRAMES = 101, BINS = 80 };

static gpu_rig g;
static audio a;
static features expected;
static float frames[FRAMES * BINS];
static mels_output host_output, device_output;
static mels_cuda_item host_item, device_item;

static int set_up(__attribute__((unused)) void **state) {
    rng r = {1};
    const mels_config config = preset_config("logmel");
    g = gpu_rig_create(&config, 0);
    a = noisy_audio(&r, 16000, SAMPLES);
    gpu_run(&r, &g, BY_HOST, &a, 1, -1, &expected);
    device_output = host_output = (mels_output){.size = sizeof host_output, .data = frames, .capacity = FRAMES};
    device_output.data = gpu_copy(&g, frames, sizeof frames);
    host_item = (mels_cuda_item){sizeof host_item, NULL, a.samples, SAMPLES, &host_output, NULL};
    device_item = (mels_cuda_item){sizeof device_item, NULL, gpu_copy(&g, a.samples, audio_bytes(&a)), SAMPLES,
                                   &device_output,     NULL};
    return 0;
}

static int require_usable_and_tear_down(__attribute__((unused)) void **state) {
    rng r = {1};
    audio again = noisy_audio(&r, 16000, SAMPLES);
    for (int way = 0; way < GPU_WAYS; way++) {
        features got;
        gpu_run(&r, &g, (gpu_way)way, &again, 1, -1, &got);
        require_same(got, &expected, "after a refusal");
    }
    REQUIRE_CUDA(cudaFree(device_output.data));
    REQUIRE_CUDA(cudaFree((void *)device_item.samples));
    features_free(&expected);
    audio_free(&again);
    audio_free(&a);
    gpu_rig_free(&g);
    return 0;
}

#define ON_HOST(items, count) mels_cuda_transform_host(g.workspace, items, count, &last_error)
#define ON_DEVICE(items, count) mels_cuda_transform_device(g.workspace, items, count, g.stream, &last_error)

static mels_status read_all(const mels_clip *clip) {
    audio_reader from = {&a, {1}, 0};
    const mels_cuda_reader reader = {.size = sizeof reader, .read = read_audio, .user = &from};
    return mels_cuda_transform_reader(g.workspace, clip, &reader, &host_output, NULL, &last_error);
}

TEST(memory_of_the_wrong_kind) {
    REQUIRE_ERROR(ON_DEVICE(&host_item, 1), MELS_ERR_ARGUMENT, "samples device");
    REQUIRE_ERROR(ON_HOST(&device_item, 1), MELS_ERR_ARGUMENT, "samples host");
    mels_cuda_item items[] = {device_item, device_item};
    items[1].output = &host_output;
    REQUIRE_ERROR(ON_DEVICE(items, 2), MELS_ERR_ARGUMENT, "item 1 output device");
    items[0].samples = (const char *)items[0].samples + 2;
    REQUIRE_ERROR(ON_DEVICE(items, 1), MELS_ERR_ARGUMENT, "samples multiple 4");
}

/* Every option is either held to the reference by the agreement test, or refused here. */
TEST(options_without_gpu_code_are_refused_by_name) {
    mels_option_info option = MELS_INIT(mels_option_info);
    mels_config base = preset_config(NULL);
    base.preemphasis_scope = MELS_SCOPE_SIGNAL;
    base.stack = 2;
    for (size_t i = 0; mels_option_at(i, &option); i++) {
        mels_config config = base;
        if (option.on_gpu)
            continue;
        REQUIRE_OK(mels_config_set(&config, option.name, option.choices ? strrchr(option.choices, '|') + 1 : "1",
                                   &last_error));
        REQUIRE_ERROR(mels_cuda_check(&config, NULL, NULL, &last_error), MELS_ERR_UNSUPPORTED, option.name);
    }
    static const float stats[2 * 2 * 80];
    base.clip_fill = MELS_FILL_NONE;
    REQUIRE_ERROR(mels_cuda_check(&base, NULL, NULL, &last_error), MELS_ERR_UNSUPPORTED, "clip_fill=none");
    base.clip_fill = MELS_FILL_ZERO;
    REQUIRE_OK(mels_config_attach(&base, "stats", stats, 2, 160, NULL, &last_error));
    REQUIRE_ERROR(mels_cuda_check(&base, NULL, NULL, &last_error), MELS_ERR_UNSUPPORTED, "stats");
}

TEST(missing_arguments) {
    mels_cuda_reader reader = MELS_INIT(mels_cuda_reader);
    REQUIRE_ERROR(mels_cuda_transform_host(NULL, &host_item, 1, &last_error), MELS_ERR_ARGUMENT, "workspace NULL");
    REQUIRE_ERROR(ON_HOST(NULL, 1), MELS_ERR_ARGUMENT, "mels_cuda_item");
    REQUIRE_OK(ON_HOST(NULL, 0));
    REQUIRE_ERROR(mels_cuda_transform_reader(g.workspace, NULL, &reader, &host_output, NULL, &last_error),
                  MELS_ERR_ARGUMENT, "function NULL");
    REQUIRE_ERROR(mels_cuda_workspace_create(&g.cpu.config, NULL, NULL, &last_error), MELS_ERR_ARGUMENT, "NULL");
    REQUIRE_ERROR(mels_cuda_device_memory(0, NULL, NULL, &last_error), MELS_ERR_ARGUMENT, "NULL");
    REQUIRE_OK(mels_cuda_workspace_destroy(NULL, &last_error));
}

TEST(outputs_that_are_too_small) {
    host_output.capacity = device_output.capacity = FRAMES - 1;
    REQUIRE_ERROR(ON_HOST(&host_item, 1), MELS_ERR_CAPACITY, "100 101");
    REQUIRE_ERROR(ON_DEVICE(&device_item, 1), MELS_ERR_CAPACITY, "100 101");
    REQUIRE_ERROR(read_all(NULL), MELS_ERR_CAPACITY, "100 101");
    REQUIRE_ERROR(mels_cuda_resample_device(g.workspace, &device_item, 1, g.stream, &last_error), MELS_ERR_CAPACITY,
                  "100 16000");
}

static int cancel(__attribute__((unused)) void *user, __attribute__((unused)) int64_t count) {
    return 1;
}

TEST(drains_cancel_and_are_for_the_host_alone) {
    host_output.drain = device_output.drain = cancel;
    REQUIRE_ERROR(ON_HOST(&host_item, 1), MELS_ERR_CANCELLED, "drain");
    REQUIRE_ERROR(read_all(NULL), MELS_ERR_CANCELLED, "drain");
    REQUIRE_ERROR(ON_DEVICE(&device_item, 1), MELS_ERR_ARGUMENT, "drain");
}

static void plant(int64_t position, float value) {
    ((float *)a.samples)[position] = value;
    REQUIRE_CUDA(
        cudaMemcpyAsync((void *)device_item.samples, a.samples, audio_bytes(&a), cudaMemcpyHostToDevice, g.stream));
}

TEST(a_sample_that_is_not_finite) {
    plant(12345, NAN);
    REQUIRE_ERROR(ON_HOST(&host_item, 1), MELS_ERR_SAMPLE, "12345 NaN");
    REQUIRE_ERROR(read_all(NULL), MELS_ERR_SAMPLE, "12345 NaN");
    REQUIRE_OK(ON_DEVICE(&device_item, 1));
    REQUIRE_ERROR(mels_cuda_wait(g.workspace, &last_error), MELS_ERR_SAMPLE, "item 0 finite");
    gpu_fetch(&g, frames, device_output.data, sizeof frames);
    for (int i = 0; i < FRAMES * BINS; i++)
        REQUIRE(isnan(frames[i]) == (i / BINS >= 76 && i / BINS <= 78), "float %d is %g", i, frames[i]);
}

TEST(features_that_overflow) {
    plant(SAMPLES - 400, 1e30f);
    mels_cuda_item items[] = {host_item, host_item, host_item};
    items[0].count = items[2].count = 1000;
    REQUIRE_ERROR(ON_HOST(items, 3), MELS_ERR_SAMPLE, "item 1 overflow");
    REQUIRE_ERROR(read_all(NULL), MELS_ERR_SAMPLE, "overflow");
    REQUIRE_OK(ON_DEVICE(&device_item, 1));
    REQUIRE_ERROR(mels_cuda_wait(g.workspace, &last_error), MELS_ERR_SAMPLE, "large");
}

TEST(libsamplerate_on_the_device) {
    mels_config config = g.cpu.config;
    config.resampler = MELS_RESAMPLER_SRC_BEST;
    gpu_rig other = gpu_rig_create(&config, 0);
    const mels_clip clip = {.size = sizeof clip, .sample_rate = 48000};
    mels_cuda_item item = device_item;
    item.clip = &clip;
    REQUIRE_ERROR(mels_cuda_transform_device(other.workspace, &item, 1, NULL, &last_error), MELS_ERR_UNSUPPORTED,
                  "libsamplerate host sinc");
    gpu_rig_free(&other);
}

TEST(a_device_that_is_not_there_and_a_cap_that_is_too_low) {
    mels_cuda_workspace *none = NULL;
    mels_cuda_spec spec = {.size = sizeof spec, .device = 999};
    REQUIRE_ERROR(mels_cuda_workspace_create(&g.cpu.config, &spec, &none, &last_error), MELS_ERR_DEVICE, "device 999");
    spec = (mels_cuda_spec){.size = sizeof spec, .max_device_bytes = g.memory.least_device_bytes - 1};
    REQUIRE_ERROR(mels_cuda_workspace_create(&g.cpu.config, &spec, &none, &last_error), MELS_ERR_MEMORY,
                  "max_device_bytes least");
    assert_null(none);
}

static bool refused_for_fork(mels_status status) {
    return status == MELS_ERR_DEVICE && strstr(last_error.message, "forked") && strstr(last_error.message, "spawn");
}

TEST(use_after_fork) {
    const pid_t child = fork();
    if (child == 0) {
        mels_cuda_workspace *none = NULL;
        _exit(!(refused_for_fork(ON_HOST(&host_item, 1)) &&
                refused_for_fork(mels_cuda_workspace_create(&g.cpu.config, NULL, &none, &last_error)) &&
                mels_cuda_workspace_destroy(g.workspace, &last_error) == MELS_OK));
    }
    int status = -1;
    REQUIRE_EQUAL(waitpid(child, &status, 0), child);
    REQUIRE_EQUAL(status, 0);
}

#define REFUSAL(name) cmocka_unit_test_setup_teardown(name, set_up, require_usable_and_tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        REFUSAL(memory_of_the_wrong_kind),
        REFUSAL(missing_arguments),
        REFUSAL(options_without_gpu_code_are_refused_by_name),
        REFUSAL(outputs_that_are_too_small),
        REFUSAL(drains_cancel_and_are_for_the_host_alone),
        REFUSAL(a_sample_that_is_not_finite),
        REFUSAL(features_that_overflow),
        REFUSAL(libsamplerate_on_the_device),
        REFUSAL(a_device_that_is_not_there_and_a_cap_that_is_too_low),
        REFUSAL(use_after_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
