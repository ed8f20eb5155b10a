/* The kernels with a thread for each of a block's, where ThreadSanitizer sees a missing barrier. */
#include "rig.h"

#include <pthread.h>
#include <standin.h>

static void compare_with_one_thread(rng *r, const mels_config *config, audio *clips, size_t count, gpu_way way) {
    gpu_rig g = gpu_rig_create(config, 150 << 10);
    features alone[2], together[2];
    standin.real_threads = false;
    gpu_run(r, &g, way, clips, count, -1, alone);
    standin.real_threads = true;
    gpu_run(r, &g, way, clips, count, -1, together);
    for (size_t i = 0; i < count; i++) {
        require_reference(&together[i], config, &clips[i]);
        require_same(together[i], &alone[i], "with real threads");
        features_free(&alone[i]);
        audio_free(&clips[i]);
    }
    gpu_rig_free(&g);
}

TEST(every_preset_gives_the_same_bits_with_real_threads) {
    rng r = {1};
    for (size_t i = 0; preset_name(i); i++) {
        mels_config config = preset_config(preset_name(i));
        if (!suits_gpu(&config))
            continue;
        const int32_t hop = hop_length(&config);
        config.clip_samples = config.clip_samples ? 9 * hop : 0;
        config.out_frames = config.out_frames ? 12 : 0;
        audio clips[] = {noisy_audio(&r, config.sample_rate, config.n_fft + 9 * hop),
                         noisy_audio(&r, 2 * config.sample_rate, (int64_t)2 * config.n_fft)};
        compare_with_one_thread(&r, &config, clips, 2, i % 2 ? BY_HOST : BY_DEVICE);
    }
}

TEST(so_do_the_steps_that_no_preset_has) {
    rng r = {2};
    mels_config config = preset_config("kaldi-mfcc");
    config.n_fft = 4095;
    config.deltas = 2;
    config.stack = 3;
    audio a = noisy_audio(&r, 16000, 2500);
    compare_with_one_thread(&r, &config, &a, 1, BY_DEVICE);
}

static void *work(void *seed) {
    rng r = {(uintptr_t)seed};
    const mels_config config = preset_config("whisper");
    gpu_rig g = gpu_rig_create(&config, 0);
    audio a = noisy_audio(&r, 48000, 3000);
    features f;
    gpu_run(&r, &g, BY_READER, &a, 1, -1, &f);
    require_reference(&f, &config, &a);
    features_free(&f);
    audio_free(&a);
    gpu_rig_free(&g);
    return NULL;
}

TEST(threads_with_a_workspace_each_do_not_meet) {
    pthread_t threads[3];
    standin.real_threads = true;
    for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE_EQUAL(pthread_create(&threads[i], NULL, work, (void *)i), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_preset_gives_the_same_bits_with_real_threads),
        cmocka_unit_test(so_do_the_steps_that_no_preset_has),
        cmocka_unit_test(threads_with_a_workspace_each_do_not_meet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
