/* What the GPU back end takes from CUDA, when it waits, and what happens when CUDA fails. */
#include "rig.h"

#include <pthread.h>
#include <standin.h>
#include <string.h>

enum { SAMPLES = 9000, FRAMES = 80, BINS = 6 };

static standin_controls usual;

static int restore(__attribute__((unused)) void **state) {
    standin = usual;
    return 0;
}

/* Small, but with every table and every kernel. */
static mels_config busy_config(int32_t resampler) {
    mels_config config = preset_config("torchaudio-mfcc");
    config.resampler = resampler;
    config.n_fft = 32;
    config.hop_length = 40;
    config.n_mels = 8;
    config.n_mfcc = BINS;
    config.normalize = MELS_NORMALIZE_MEAN_STD;
    return config;
}

TEST(it_takes_exactly_what_it_reports_and_nothing_later) {
    FOR_ROUNDS(r, 25) {
        settings s = random_settings(r, WITHOUT_CPU_ONLY);
        const standin_counts before = standin_count();
        gpu_rig g = gpu_rig_create(&s.config, (size_t)random_int(r, 0, 1 << 20));
        const standin_counts created = standin_count();
        REQUIRE_EQUAL(created.device_bytes - before.device_bytes, g.memory.device_bytes);
        REQUIRE_EQUAL(created.pinned_bytes - before.pinned_bytes, g.memory.pinned_bytes);
        const bool on_device = s.config.resampler < MELS_RESAMPLER_SRC_BEST;
        for (int way = !on_device; way < GPU_WAYS; way++) {
            audio a = random_audio(r, &s.config);
            features f;
            gpu_run(r, &g, (gpu_way)way, &a, 1, -1, &f);
            features_free(&f);
            audio_free(&a);
        }
        /* The rig's own copies of the samples and the output. */
        REQUIRE_EQUAL(standin_count().acquired - created.acquired, on_device ? 2 : 0);
        gpu_rig_free(&g);
        REQUIRE_EQUAL(standin_count().live, before.live);
        settings_free(&s);
    }
}

TEST(every_preset_fits_the_default_cap_and_needs_no_device_to_say_so) {
    const int64_t calls = standin_count().calls;
    for (size_t i = 0; preset_name(i); i++) {
        const mels_config config = preset_config(preset_name(i));
        if (!suits_gpu(&config))
            continue;
        mels_cuda_memory memory = MELS_INIT(mels_cuda_memory);
        REQUIRE_OK(mels_cuda_check(&config, NULL, &memory, &last_error));
        assert_in_range(memory.device_bytes, memory.least_device_bytes, 128 << 20);
        assert_true(memory.tile_frames >= 1024);
    }
    REQUIRE_EQUAL(standin_count().calls, calls);
}

TEST(clips_share_tiles_and_the_device_call_never_waits) {
    enum { CLIPS = 30, LENGTH = 4800 };
    const mels_config config = preset_config("whisper");
    gpu_rig g = gpu_rig_create(&config, 4 << 20);
    static float zeros[LENGTH];
    void *samples = gpu_copy(&g, zeros, sizeof zeros);
    const mels_output output = {.size = sizeof output, .data = gpu_copy(&g, zeros, sizeof zeros), .capacity = 30};
    mels_clip clips[CLIPS];
    mels_cuda_item items[CLIPS];
    int64_t frames = 0;
    for (int i = 0; i < CLIPS; i++) {
        clips[i] = (mels_clip){.size = sizeof *clips, .sample_rate = i % 2 ? 16000 : 44100};
        items[i] = (mels_cuda_item){sizeof *items, &clips[i], samples, LENGTH - 100 * i, &output, NULL};
        frames += mels_plan_frames(g.cpu.plan, items[i].count, clips[i].sample_rate);
    }
    const standin_counts before = standin_count();
    REQUIRE_OK(mels_cuda_transform_device(g.workspace, items, CLIPS, g.stream, &last_error));
    const standin_counts after = standin_count();
    REQUIRE_EQUAL(after.host_waits, before.host_waits);
    assert_true(frames < g.memory.tile_frames);
    assert_in_range(after.ffts - before.ffts, 1, 2);
    assert_in_range(after.launches - before.launches, 5, 10);
    standin.capturing = true;
    REQUIRE_ERROR(mels_cuda_transform_device(g.workspace, items, 1, g.stream, &last_error), MELS_ERR_UNSUPPORTED,
                  "graph");
    REQUIRE_CUDA(cudaFree(samples));
    REQUIRE_CUDA(cudaFree(output.data));
    gpu_rig_free(&g);
}

static void require_refusal(mels_status status, const char *words) {
    const mels_config config = preset_config("logmel");
    const int64_t live = standin_count().live;
    mels_cuda_workspace *workspace = NULL;
    REQUIRE_ERROR(mels_cuda_workspace_create(&config, NULL, &workspace, &last_error), status, words);
    REQUIRE_EQUAL(standin_count().live, live);
    standin = usual;
}

TEST(each_kind_of_missing_gpu_has_its_own_message) {
    standin.start = cudaErrorInsufficientDriver;
    require_refusal(MELS_ERR_DEVICE, "no NVIDIA driver");
    standin.start = cudaErrorNoDevice;
    require_refusal(MELS_ERR_DEVICE, "finds no device");
    standin.start = cudaErrorInitializationError;
    require_refusal(MELS_ERR_DEVICE, "forked spawn");
    standin.device_bytes = 1 << 20;
    require_refusal(MELS_ERR_MEMORY, "too little max_device_bytes");
    standin.work_copies = 1 << 20;
    require_refusal(MELS_ERR_MEMORY, "cuFFT work area");
}

TEST(a_greedier_cufft_gets_smaller_batches) {
    rng r = {1};
    const mels_config config = preset_config("logmel");
    standin.work_copies = 3;
    gpu_rig g = gpu_rig_create(&config, 100 << 10);
    audio a = noisy_audio(&r, 16000, SAMPLES);
    features f;
    gpu_run(&r, &g, BY_DEVICE, &a, 1, -1, &f);
    require_reference(&f, &config, &a);
    features_free(&f);
    audio_free(&a);
    gpu_rig_free(&g);
}

TEST(another_device_is_used_and_left) {
    const mels_config config = busy_config(MELS_RESAMPLER_SINC);
    const mels_cuda_spec spec = {.size = sizeof spec, .device = 1, .max_device_bytes = 4 << 20};
    static float samples[1000], frames[FRAMES * BINS];
    const mels_output output = {.size = sizeof output, .data = frames, .capacity = FRAMES};
    mels_cuda_item item = {sizeof item, NULL, samples, 1000, &output, NULL};
    mels_cuda_workspace *workspace = NULL;
    void *elsewhere = NULL;
    int current = -1;
    REQUIRE_OK(mels_cuda_workspace_create(&config, &spec, &workspace, &last_error));
    REQUIRE_OK(mels_cuda_transform_host(workspace, &item, 1, &last_error));
    REQUIRE_CUDA(cudaMalloc(&elsewhere, sizeof samples));
    item.samples = elsewhere;
    REQUIRE_ERROR(mels_cuda_transform_device(workspace, &item, 1, NULL, &last_error), MELS_ERR_ARGUMENT, "device 1 0");
    REQUIRE_OK(mels_cuda_workspace_destroy(workspace, &last_error));
    REQUIRE_CUDA(cudaGetDevice(&current));
    REQUIRE_EQUAL(current, 0);
    REQUIRE_CUDA(cudaFree(elsewhere));
}

static void *use_device_1(void *config) {
    const mels_cuda_spec spec = {.size = sizeof spec, .device = 1};
    mels_cuda_workspace *workspace = NULL;
    int32_t current = -1;
    const bool sound = mels_cuda_workspace_create(config, &spec, &workspace, NULL) == MELS_OK &&
                       mels_cuda_workspace_destroy(workspace, NULL) == MELS_OK &&
                       mels_cuda_current_device(&current, NULL) == MELS_OK;
    return sound && current == 0 ? config : NULL;
}

TEST(a_thread_without_a_context_gets_none_on_device_0) {
    mels_config config = preset_config(NULL);
    pthread_t thread;
    void *outcome = NULL;
    const int64_t before = standin_count().made_current[0];
    REQUIRE_EQUAL(pthread_create(&thread, NULL, use_device_1, &config), 0);
    REQUIRE_EQUAL(pthread_join(thread, &outcome), 0);
    assert_non_null(outcome);
    REQUIRE_EQUAL(standin_count().made_current[0], before);
}

/* A caller's own table is freed as soon as it has been sent, so AddressSanitizer sees a copy that comes later. */
TEST(tables_outlive_their_copies) {
    rng r = {3};
    mels_config config = preset_config(NULL);
    audio window = noisy_audio(&r, 16000, config.n_fft), a = noisy_audio(&r, 16000, 2000);
    config.custom_window = window.samples;
    config.custom_window_count = (size_t)window.count;
    standin.late_uploads = true;
    gpu_rig g = gpu_rig_create(&config, 0);
    features got;
    gpu_run(&r, &g, BY_HOST, &a, 1, -1, &got);
    require_reference(&got, &config, &a);
    features_free(&got);
    gpu_rig_free(&g);
    audio_free(&window);
    audio_free(&a);
}

/* A workspace's whole life, one step at a time. */
typedef struct life {
    mels_config config;
    audio a;
    mels_cuda_workspace *workspace;
    void *device_samples, *device_frames;
    float frames[FRAMES * BINS];
} life;

enum { CREATE, FROM_HOST, FROM_READER, FROM_DEVICE, DESTROY, STEPS };

static mels_status take_step(life *l, int step) {
    const mels_cuda_spec spec = {
        .size = sizeof spec, .device = l->device_samples ? 0 : 1, .max_device_bytes = 3200 << 10};
    mels_output output = {.size = sizeof output, .data = l->frames, .capacity = FRAMES};
    mels_cuda_item item = {sizeof item, &l->a.clip, l->a.samples, l->a.count, &output, NULL};
    audio_reader from = {&l->a, {1}, 0};
    const mels_cuda_reader reader = {.size = sizeof reader, .read = read_audio, .user = &from};
    memset(l->frames, 0, sizeof l->frames);
    if (step == CREATE)
        return mels_cuda_workspace_create(&l->config, &spec, &l->workspace, &last_error);
    if (step == DESTROY)
        return mels_cuda_workspace_destroy(l->workspace, &last_error);
    if (step == FROM_READER)
        return mels_cuda_transform_reader(l->workspace, &l->a.clip, &reader, &output, NULL, &last_error);
    if (step == FROM_HOST || !l->device_samples)
        return mels_cuda_transform_host(l->workspace, &item, 1, &last_error);
    item.samples = l->device_samples;
    output.data = l->device_frames;
    const mels_status status = mels_cuda_transform_device(l->workspace, &item, 1, NULL, &last_error);
    return status == MELS_OK ? mels_cuda_wait(l->workspace, &last_error) : status;
}

/* Returns whether the planted failure was reached. The step that meets it must say so, and then work when repeated. */
static bool live_with_failure(life *l, int64_t call, bool lasting, float *expected) {
    const standin_counts before = standin_count();
    standin.failing_call = before.calls + call;
    standin.stays_failed = lasting;
    bool reached = false;
    for (int step = 0; step < STEPS; step++) {
        const mels_status status = take_step(l, step);
        const bool meets = !reached && standin_count().calls >= standin.failing_call;
        REQUIRE(meets == (status != MELS_OK), "call %ld, step %d: status %d", (long)call, step, status);
        if (meets) {
            REQUIRE((status == MELS_ERR_DEVICE || status == MELS_ERR_MEMORY) && strlen(last_error.message) > 15,
                    "call %ld gave %d: %s", (long)call, status, last_error.message);
            reached = true;
            standin.failing_call = 0;
            REQUIRE_CUDA(cudaSetDevice(0));
            REQUIRE_OK(step == DESTROY ? MELS_OK : take_step(l, step));
        }
        if (step == FROM_DEVICE && l->device_samples) {
            const int64_t failing = standin.failing_call;
            standin.failing_call = 0;
            REQUIRE_CUDA(cudaMemcpyAsync(l->frames, l->device_frames, sizeof l->frames, cudaMemcpyDeviceToHost, NULL));
            standin.failing_call = failing ? failing + 1 : 0;
        }
        if (step == FROM_HOST && call == INT32_MAX)
            memcpy(expected, l->frames, sizeof l->frames);
        if (step > CREATE && step < DESTROY)
            assert_memory_equal(l->frames, expected, sizeof l->frames);
    }
    standin.failing_call = 0;
    REQUIRE_EQUAL(standin_count().live, before.live);
    return reached;
}

static void fail_each_call(life *l) {
    float expected[FRAMES * BINS];
    live_with_failure(l, INT32_MAX, false, expected);
    for (int lasting = 0; lasting < 2; lasting++) {
        int64_t call = 1;
        for (standin.eager_streams = lasting ? 0xc : 0; live_with_failure(l, call, lasting, expected);)
            call++;
        assert_true(call > 100);
    }
    audio_free(&l->a);
}

TEST(each_call_fails_in_turn) {
    rng r = {2};
    static life l;
    l = (life){.config = busy_config(MELS_RESAMPLER_SINC), .a = noisy_audio(&r, 48000, SAMPLES)};
    REQUIRE_CUDA(cudaMalloc(&l.device_samples, audio_bytes(&l.a)));
    REQUIRE_CUDA(cudaMalloc(&l.device_frames, sizeof l.frames));
    REQUIRE_CUDA(cudaMemcpyAsync(l.device_samples, l.a.samples, audio_bytes(&l.a), cudaMemcpyHostToDevice, NULL));
    REQUIRE_CUDA(cudaMemsetAsync(l.device_frames, 0, sizeof l.frames, NULL));
    REQUIRE_CUDA(cudaStreamSynchronize(NULL));
    fail_each_call(&l);
    REQUIRE_CUDA(cudaFree(l.device_samples));
    REQUIRE_CUDA(cudaFree(l.device_frames));
    /* On a device that is not the current one, with libsamplerate. */
    l = (life){.config = busy_config(MELS_RESAMPLER_SRC_FASTEST), .a = noisy_audio(&r, 8000, 300)};
    fail_each_call(&l);
}

#define CASE(name) cmocka_unit_test_teardown(name, restore)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(it_takes_exactly_what_it_reports_and_nothing_later),
        CASE(every_preset_fits_the_default_cap_and_needs_no_device_to_say_so),
        CASE(clips_share_tiles_and_the_device_call_never_waits),
        CASE(each_kind_of_missing_gpu_has_its_own_message),
        CASE(a_greedier_cufft_gets_smaller_batches),
        CASE(another_device_is_used_and_left),
        CASE(a_thread_without_a_context_gets_none_on_device_0),
        CASE(tables_outlive_their_copies),
        CASE(each_call_fails_in_turn),
    };
    usual = standin;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
