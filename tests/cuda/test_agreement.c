/* The GPU's features against the double-precision reference, the CPU's, and each other. */
#include "rig.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CLIPS = 150 };

static const char *const way_names[] = {"device", "host", "host, drained", "reader", "reader, drained"};

static size_t random_extra(rng *r) {
    return random_one_in(r, 3) ? 0 : (size_t)random_int(r, 0, random_one_in(r, 4) ? 2 << 20 : 200 << 10);
}

static gpu_way first_way(const mels_config *config) {
    return config->resampler >= MELS_RESAMPLER_SRC_BEST ? BY_HOST : BY_DEVICE;
}

static void require_same_counts(const features *got, const features *cpu) {
    REQUIRE_EQUAL(got->frames, cpu->frames);
    REQUIRE_EQUAL(got->real_frames, cpu->real_frames);
    REQUIRE_EQUAL(got->filled_frames, cpu->filled_frames);
    REQUIRE_EQUAL(got->warnings, cpu->warnings);
}

/* Each of the two lies within the reference's slack of the truth. */
static void require_near_cpu(const features *got, const gpu_rig *g, const audio *a) {
    features cpu = run_whole(NULL, &g->cpu, a);
    reference ref = reference_features(&g->cpu.config, a);
    require_same_counts(got, &cpu);
    int64_t worst = 0;
    REQUIRE(reference_distance(&ref, got, &worst) <= 1,
            "value %ld is %.9g, but the reference has %.9g, give or take %.3g", (long)worst, got->values[worst],
            ref.cells[worst].value, ref.cells[worst].slack);
    for (int64_t i = 0; i < got->frames * got->channels * got->width; i++)
        REQUIRE(fabs((double)got->values[i] - cpu.values[i]) <= 2 * ref.cells[i].slack,
                "value %ld is %.9g, but %.9g on the CPU", (long)i, got->values[i], cpu.values[i]);
    reference_free(&ref);
    features_free(&cpu);
}

/* Frees the clips. */
static void check_batch(rng *r, const gpu_rig *g, audio *clips, size_t count) {
    features wanted[MOST_CLIPS], got[MOST_CLIPS];
    const gpu_way first = first_way(&g->cpu.config);
    gpu_run(r, g, first, clips, count, -1, wanted);
    for (size_t i = 0; i < count && g->cpu.config.dither == 0; i++)
        require_near_cpu(&wanted[i], g, &clips[i]);
    for (int way = (int)first + 1; way < GPU_WAYS; way++) {
        gpu_run(r, g, (gpu_way)way, clips, count, -1, got);
        for (size_t i = 0; i < count; i++)
            require_same(got[i], &wanted[i], way_names[way]);
    }
    for (size_t i = 0; i < count; i++) {
        features_free(&wanted[i]);
        audio_free(&clips[i]);
    }
}

static void check_random_batch(rng *r, const mels_config *config, size_t extra_bytes, size_t count) {
    gpu_rig g = gpu_rig_create(config, extra_bytes);
    audio clips[MOST_CLIPS];
    for (size_t i = 0; i < count; i++)
        clips[i] = random_audio(r, config);
    check_batch(r, &g, clips, count);
    gpu_rig_free(&g);
}

TEST(random_settings_agree_in_unequal_batches_by_every_way) {
    FOR_ROUNDS(r, 120) {
        settings s = random_settings(r, WITHOUT_CPU_ONLY);
        check_random_batch(r, &s.config, random_extra(r), (size_t)random_int(r, 1, 4));
        settings_free(&s);
    }
}

TEST(every_preset_agrees_across_tile_edges) {
    FOR_ROUNDS(r, 1) {
        for (size_t i = 0; preset_name(i); i++) {
            mels_config config = preset_config(preset_name(i));
            if (!suits_gpu(&config))
                continue;
            config.clip_samples = config.clip_samples ? config.hop_length * 90 : 0;
            /* The smallest tiles hold 8 frames and a round 64, so the first clip is cut into segments. */
            gpu_rig g = gpu_rig_create(&config, 0);
            audio clips[] = {noisy_audio(r, config.sample_rate, (int64_t)hop_length(&config) * 75),
                             noisy_audio(r, 44100, 2500), random_audio_of(r, &config, config.sample_rate, 3000)};
            check_batch(r, &g, clips, COUNT_OF(clips));
            gpu_rig_free(&g);
        }
    }
}

TEST(more_clips_and_rates_than_any_queue_holds_agree) {
    FOR_ROUNDS(r, 2) {
        mels_config config = preset_config("parakeet");
        config.resampler = MELS_RESAMPLER_SINC;
        config.n_fft = config.win_length = 32;
        config.n_mels = 6;
        config.dynamic_range = 9;
        gpu_rig g = gpu_rig_create(&config, 3 << 20);
        audio clips[MOST_CLIPS];
        for (size_t i = 0; i < MOST_CLIPS; i++)
            clips[i] = noisy_audio(r, 8000 + 100 * random_int(r, 0, 200), random_int(r, 0, 900));
        check_batch(r, &g, clips, MOST_CLIPS);
        gpu_rig_free(&g);
    }
}

TEST(ffts_of_every_kind_of_size_agree) {
    static const int32_t sizes[] = {2, 3, 4, 6, 1009, 2 * 1009, 4096, 8192};
    rng r = {1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        mels_config config = preset_config("torchaudio");
        config.n_fft = sizes[i];
        config.window = MELS_WINDOW_HAMMING;
        gpu_rig g = gpu_rig_create(&config, 0);
        audio a = noisy_audio(&r, config.sample_rate, sizes[i]);
        check_batch(&r, &g, &a, 1);
        gpu_rig_free(&g);
    }
}

/* With room for 512 channels, a row of the reader's ring has 4,096 samples. */
TEST(clips_longer_than_the_readers_memory_agree) {
    FOR_ROUNDS(r, 16) {
        settings s = random_settings(r, WITHOUT_CPU_ONLY);
        s.config.channel = MELS_CHANNEL_ALL;
        s.config.max_channels = 512;
        s.config.clip_samples = s.config.clip_samples ? random_int(r, 5000, 30000) : 0;
        s.config.hop_length = random_int(r, 100, 3000);
        s.config.drop_last_frame = 0;
        s.config.resampler = random_one_in(r, 4) ? MELS_RESAMPLER_SRC_FASTEST : random_int(r, 1, 2);
        gpu_rig g = gpu_rig_create(&s.config, 0);
        mels_config few = s.config;
        few.max_channels = 3;
        const int32_t rate = random_one_in(r, 2) ? s.config.sample_rate : 24000;
        audio a = random_audio_of(r, &few, rate, random_int(r, 9000, 20000));
        check_batch(r, &g, &a, 1);
        gpu_rig_free(&g);
        settings_free(&s);
    }
}

TEST(ranges_and_cuts_are_slices_of_the_whole) {
    FOR_ROUNDS(r, 150) {
        const bool ranges = random_one_in(r, 2);
        settings s = random_settings(r, WITHOUT_CPU_ONLY | (ranges ? WITHOUT_CLIP_WIDE | WITHOUT_PCEN : 0));
        gpu_rig g = gpu_rig_create(&s.config, random_extra(r));
        audio a = random_audio(r, &s.config);
        features whole, part;
        gpu_run(r, &g, BY_HOST, &a, 1, -1, &whole);
        a.clip.flags |= MELS_CLIP_CUT_TO_FIT;
        a.clip.first_frame = ranges ? random_int(r, 0, whole.frames + 2) : 0;
        a.clip.frame_count = ranges && random_one_in(r, 2) ? random_int(r, 1, 30) : 0;
        const int64_t capacity = random_int(r, 0, whole.frames + 2);
        features cpu = run_into(r, &g.cpu, &a, capacity);
        const gpu_way ways[] = {first_way(&s.config), BY_HOST, BY_READER};
        const gpu_way way = RANDOM_PICK(r, ways);
        gpu_run(r, &g, way, &a, 1, capacity, &part);
        require_same_counts(&part, &cpu);
        require_slice(&part, &whole, a.clip.first_frame, way_names[way]);
        features_free(&part);
        features_free(&cpu);
        features_free(&whole);
        audio_free(&a);
        gpu_rig_free(&g);
        settings_free(&s);
    }
}

/* The reference knows no dither. On silence it is all that there is, and the spectrum is flat. */
TEST(dither_is_the_cpus) {
    rng r = {2};
    mels_config config = preset_config("spectrogram");
    config.power = 0;
    config.dither = 1;
    config.dither_seed = 77;
    gpu_rig g = gpu_rig_create(&config, 0);
    audio a = silent_audio(config.sample_rate, 1, MELS_F32, 20000);
    features got, cpu = run_whole(NULL, &g.cpu, &a);
    gpu_run(&r, &g, BY_DEVICE, &a, 1, -1, &got);
    const double deviation = sqrt(config.n_fft * 3.0 / 8);
    for (int64_t i = 0; i < got.frames * got.width; i++)
        REQUIRE(fabsf(got.values[i] - cpu.values[i]) <= 1e-5 * deviation, "value %ld is %.9g, but %.9g on the CPU",
                (long)i, got.values[i], cpu.values[i]);
    features_free(&got);
    features_free(&cpu);
    audio_free(&a);
    gpu_rig_free(&g);
}

TEST(resampling_by_itself_agrees) {
    FOR_ROUNDS(r, 30) {
        mels_config config = preset_config("logmel");
        config.resampler = random_int(r, MELS_RESAMPLER_HQ, MELS_RESAMPLER_FFMPEG);
        gpu_rig g = gpu_rig_create(&config, 0);
        audio a = noisy_audio(r, random_rate(r, &config), random_int(r, 0, 3000));
        wave wanted = reference_signal(&config, &a, MELS_CHANNEL_MEAN);
        const size_t bytes = (size_t)wanted.count * sizeof(float);
        float *got = must_allocate((size_t)wanted.count, sizeof(float));
        const mels_output output = {.size = sizeof output, .data = gpu_copy(&g, got, bytes), .capacity = wanted.count};
        mels_result result = MELS_INIT(mels_result);
        void *samples = gpu_copy(&g, a.samples, audio_bytes(&a));
        const mels_cuda_item item = {sizeof item, &a.clip, samples, a.count, &output, &result};
        REQUIRE_OK(mels_cuda_resample_device(g.workspace, &item, 1, g.stream, &last_error));
        REQUIRE_EQUAL(result.frames, wanted.count);
        gpu_fetch(&g, got, output.data, bytes);
        for (int64_t i = 0; i < wanted.count; i++)
            REQUIRE(fabs(got[i] - wanted.samples[i].value) <= wanted.samples[i].slack, "sample %ld is %.9g, not %.9g",
                    (long)i, got[i], wanted.samples[i].value);
        REQUIRE_CUDA(cudaFree(samples));
        REQUIRE_CUDA(cudaFree(output.data));
        free(got);
        free(wanted.samples);
        audio_free(&a);
        gpu_rig_free(&g);
    }
}

TEST(calls_on_different_streams_keep_their_order) {
    enum { CALLS = 6, FRAMES = 101, FLOATS = 80 * FRAMES };
    rng r = {3};
    const mels_config config = preset_config("whisper");
    gpu_rig g = gpu_rig_create(&config, 300 << 10);
    cudaStream_t other = NULL;
    REQUIRE_CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    audio clips[CALLS];
    mels_output outputs[CALLS];
    mels_cuda_item items[CALLS];
    static float got[FLOATS];
    for (int i = 0; i < CALLS; i++) {
        clips[i] = noisy_audio(&r, 48000, 48000 + 480);
        outputs[i] = (mels_output){sizeof *outputs, gpu_copy(&g, got, sizeof got), FRAMES, 80, 1, 0, NULL, NULL};
        items[i] =
            (mels_cuda_item){sizeof *items,  &clips[i].clip, gpu_copy(&g, clips[i].samples, audio_bytes(&clips[i])),
                             clips[i].count, &outputs[i],    NULL};
    }
    REQUIRE_CUDA(cudaStreamSynchronize(g.stream));
    for (int i = 0; i < CALLS; i++)
        REQUIRE_OK(mels_cuda_transform_device(g.workspace, &items[i], 1, i % 2 ? g.stream : other, &last_error));
    for (int i = CALLS - 1; i >= 0; i--) {
        features wanted;
        gpu_fetch(&g, got, outputs[i].data, sizeof got);
        gpu_run(&r, &g, BY_HOST, &clips[i], 1, -1, &wanted);
        require_slice(&(features){.values = got, .frames = FRAMES, .channels = 1, .width = 80}, &wanted, 0, "streams");
        REQUIRE_CUDA(cudaFree(outputs[i].data));
        REQUIRE_CUDA(cudaFree((void *)items[i].samples));
        features_free(&wanted);
        audio_free(&clips[i]);
    }
    REQUIRE_CUDA(cudaStreamDestroy(other));
    gpu_rig_free(&g);
}

/* The argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_settings_agree_in_unequal_batches_by_every_way),
        cmocka_unit_test(every_preset_agrees_across_tile_edges),
        cmocka_unit_test(more_clips_and_rates_than_any_queue_holds_agree),
        cmocka_unit_test(ffts_of_every_kind_of_size_agree),
        cmocka_unit_test(clips_longer_than_the_readers_memory_agree),
        cmocka_unit_test(ranges_and_cuts_are_slices_of_the_whole),
        cmocka_unit_test(dither_is_the_cpus),
        cmocka_unit_test(resampling_by_itself_agrees),
        cmocka_unit_test(calls_on_different_streams_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
