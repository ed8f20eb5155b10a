/* The rules that the command and Python share: tables, clips, seconds, faults and the engine. */
#include "melstream_engine.h"
#include "support/drive.h"

#include <math.h>
#include <stdlib.h>

static const float ones[4 * 201] = {1};

TEST(a_preset_that_a_short_struct_cannot_hold_is_refused) {
    mels_config config = {.size = offsetof(mels_config, stack)};
    REQUIRE_ERROR(mels_config_preset(&config, "w2v-bert", &last_error), MELS_ERR_UNSUPPORTED, "stack");
    REQUIRE_EQUAL(config.n_mels, 0);
    REQUIRE_OK(mels_config_preset(&config, "whisper", &last_error));
    REQUIRE_ERROR(mels_config_attach(&config, "custom_window", ones, 1, 9, NULL, &last_error), MELS_ERR_UNSUPPORTED,
                  "table");
}

TEST(a_table_sets_the_options_that_were_not_given) {
    static const char *const given[] = {"win-length", "n_mels", "normalize", NULL};
    for (int keeps = 0; keeps < 2; keeps++) {
        mels_config config = preset_config("parakeet");
        config.n_fft = 400;
        REQUIRE_OK(mels_config_attach(&config, "custom_window", ones, 9, 1, keeps ? given : NULL, &last_error));
        REQUIRE_OK(mels_config_attach(&config, "custom_filterbank", ones, 4, 201, keeps ? given : NULL, &last_error));
        REQUIRE_OK(mels_config_attach(&config, "stats", ones, 2, 4, keeps ? given : NULL, &last_error));
        REQUIRE_EQUAL(config.win_length, keeps ? 400 : 9);
        REQUIRE_EQUAL(config.n_mels, keeps ? 80 : 4);
        REQUIRE_EQUAL(config.normalize, keeps ? MELS_NORMALIZE_MEAN_STD : MELS_NORMALIZE_NONE);
        REQUIRE_EQUAL(mels_config_check(&config, NULL, NULL), keeps ? MELS_ERR_CONFIG : MELS_OK);
    }
}

TEST(a_table_of_the_wrong_shape_is_refused) {
    mels_config config = preset_config(NULL);
    REQUIRE_ERROR(mels_config_attach(&config, "custom_window", ones, 2, 2, NULL, &last_error), MELS_ERR_CONFIG, "axis");
    REQUIRE_ERROR(mels_config_attach(&config, "custom_filterbank", ones, 201, 4, NULL, &last_error), MELS_ERR_CONFIG,
                  "transposed");
    REQUIRE_ERROR(mels_config_attach(&config, "stats", ones, 80, 2, NULL, &last_error), MELS_ERR_CONFIG, "transposed");
    REQUIRE_ERROR(mels_config_attach(&config, "stats", ones, 2, 0, NULL, &last_error), MELS_ERR_CONFIG, "empty");
    REQUIRE_ERROR(mels_config_attach(&config, "stats", ones, 2, SIZE_MAX, NULL, &last_error), MELS_ERR_ARGUMENT,
                  "shape");
    REQUIRE_ERROR(mels_config_attach(&config, "dct", ones, 2, 2, NULL, &last_error), MELS_ERR_ARGUMENT, "stats");
}

TEST(the_tables_that_are_given_out_are_those_in_use) {
    static float window[400], filterbank[23 * 257];
    rng r = {1};
    mels_config config = preset_config("kaldi-fbank");
    audio a = noisy_audio(&r, 16000, 3000);
    features wanted = run_fresh(&config, &a);
    REQUIRE_ERROR(mels_config_window(&config, window, 399, &last_error), MELS_ERR_CAPACITY, "400");
    REQUIRE_ERROR(mels_config_filterbank(&config, NULL, 0, &last_error), MELS_ERR_ARGUMENT, "NULL");
    REQUIRE_OK(mels_config_window(&config, window, COUNT_OF(window), &last_error));
    REQUIRE_OK(mels_config_filterbank(&config, filterbank, COUNT_OF(filterbank), &last_error));
    REQUIRE_OK(mels_config_attach(&config, "custom_window", window, 1, 400, NULL, &last_error));
    REQUIRE_OK(mels_config_attach(&config, "custom_filterbank", filterbank, 23, 257, NULL, &last_error));
    require_same(run_fresh(&config, &a), &wanted, "with the tables attached");
    config = preset_config("spectrogram");
    REQUIRE_ERROR(mels_config_filterbank(&config, filterbank, 1, &last_error), MELS_ERR_CONFIG, "n_mels");
    features_free(&wanted);
    audio_free(&a);
}

TEST(half_a_sample_rounds_up) {
    REQUIRE_EQUAL(mels_seconds_to_samples(0.25, 22050), 5513);
    REQUIRE_EQUAL(mels_seconds_to_samples(0.75, 22050), 16538);
    REQUIRE_EQUAL(mels_seconds_to_samples(1e300, 22050), INT64_C(1) << 61);
    REQUIRE_EQUAL(mels_seconds_to_samples(-1e-9, 22050), -1);
    REQUIRE_EQUAL(mels_seconds_to_samples(NAN, 22050), -1);
    REQUIRE_ERROR(mels_source_select_seconds(NULL, 0, NAN, &last_error), MELS_ERR_ARGUMENT, "duration");
    REQUIRE_ERROR(mels_source_select_seconds(NULL, -1, 1, &last_error), MELS_ERR_ARGUMENT, "offset");
}

TEST(a_clip_is_checked_and_the_fault_is_placed) {
    mels_config config = preset_config("whisper");
    config.channel = 1;
    rig g = rig_create(&config);
    const struct {
        mels_clip clip;
        mels_status status;
        int fault;
    } cases[] = {{{.channels = 2}, MELS_OK, 0},
                 {{.channels = 1}, MELS_ERR_CONFIG, MELS_FAULT_INPUT},
                 {{.channels = 2, .sample_rate = 5}, MELS_ERR_ARGUMENT, MELS_FAULT_INPUT},
                 {{.channels = 2, .frame_count = 5}, MELS_ERR_CONFIG, MELS_FAULT_CALLER}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mels_error error = MELS_INIT(mels_error);
        mels_clip clip = cases[i].clip;
        clip.size = sizeof clip;
        REQUIRE_EQUAL(mels_plan_check_clip(g.plan, &clip, &error), cases[i].status);
        REQUIRE_EQUAL(error.fault, cases[i].fault);
    }
    rig_free(&g);
}

TEST(the_engine_on_the_cpu_is_a_workspace) {
    rng r = {2};
    const mels_config config = preset_config(NULL);
    rig g = rig_create(&config);
    audio a = noisy_audio(&r, 22050, 3000);
    features wanted = run_whole(NULL, &g, &a);
    mels_engine_spec spec = {.size = sizeof spec, .config = &config, .plan = g.plan};
    REQUIRE_ERROR(mels_device_parse("cuda:", &spec.device, &last_error), MELS_ERR_CONFIG, "cuda:N");
    REQUIRE_OK(mels_device_parse("cpu", &spec.device, &last_error));
    mels_engine *engine = NULL;
    REQUIRE_OK(mels_engine_create(&spec, &engine, &last_error));
    const size_t floats = (size_t)wanted.frames * 80;
    const mels_output output = {
        .size = sizeof output, .data = must_allocate(floats, sizeof(float)), .capacity = wanted.frames};
    const mels_cuda_item item = {sizeof item, &a.clip, a.samples, a.count, &output, NULL};
    REQUIRE_OK(mels_engine_transform(engine, &item, 1, &last_error));
    assert_memory_equal(output.data, wanted.values, floats * sizeof(float));
    REQUIRE_OK(mels_reset(mels_engine_workspace(engine), NULL, &last_error));
    REQUIRE_OK(mels_engine_wait(engine, &last_error));
    REQUIRE_ERROR(mels_engine_transform_device(engine, &item, 1, NULL, &last_error), MELS_ERR_ARGUMENT, "CPU");
    REQUIRE_ERROR(mels_engine_resample_device(engine, &item, 1, NULL, &last_error), MELS_ERR_ARGUMENT, "CPU");
    REQUIRE_ERROR(mels_device_memory(mels_engine_device(engine), NULL, NULL, &last_error), MELS_ERR_ARGUMENT, "GPU");
    mels_engine_destroy(engine);
    free(output.data);
    features_free(&wanted);
    audio_free(&a);
    rig_free(&g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_preset_that_a_short_struct_cannot_hold_is_refused),
        cmocka_unit_test(a_table_sets_the_options_that_were_not_given),
        cmocka_unit_test(a_table_of_the_wrong_shape_is_refused),
        cmocka_unit_test(the_tables_that_are_given_out_are_those_in_use),
        cmocka_unit_test(half_a_sample_rounds_up),
        cmocka_unit_test(a_clip_is_checked_and_the_fault_is_placed),
        cmocka_unit_test(the_engine_on_the_cpu_is_a_workspace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
