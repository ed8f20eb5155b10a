/* A rolling window takes all its memory at creation, and gives it back. */
#include "faults/inject.h"
#include "melstream_rolling.h"
#include "soak/heap.h"
#include "support/drive.h"

static const mels_clip stereo = {.size = sizeof stereo, .sample_rate = 44100, .channels = 2};

TEST(nothing_allocates_after_creation) {
    static const char *const presets[] = {"whisper", "whisper-30s", "parakeet", "wespeaker", "clap", "librosa-pcen"};
    static float frames[3001 * 128];
    static int16_t samples[2 * 30000];
    const mels_output output = {.size = sizeof output, .data = frames, .capacity = 3001};
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        const mels_config config = preset_config(presets[i]);
        rig g = rig_create(&config);
        mels_rolling *window = NULL;
        REQUIRE_OK(mels_rolling_create(g.plan, &stereo, 2, &window, &last_error));
        const int64_t calls = heap_calls();
        for (int turn = 0; turn < 8; turn++) {
            REQUIRE_OK(mels_rolling_push(window, MELS_S16, samples, 30000, &last_error));
            REQUIRE_OK(mels_rolling_features(window, &output, NULL, &last_error));
            REQUIRE_OK(mels_rolling_drop(window, 0.1, &last_error));
        }
        REQUIRE_EQUAL(heap_calls() - calls, 0);
        mels_rolling_destroy(window);
        rig_free(&g);
    }
}

TEST(any_allocation_may_fail) {
    const mels_config config = preset_config("parakeet");
    mels_cache_set_limit(0);
    bool struck = true;
    for (int turn = 1; struck; turn++) {
        rig g = rig_create(&config);
        mels_rolling *window = NULL;
        fault_arm(FAULT_ALLOCATION, turn, false);
        const mels_status status = mels_rolling_create(g.plan, &stereo, 2, &window, &last_error);
        struck = fault_disarm();
        REQUIRE_EQUAL(status, struck ? MELS_ERR_MEMORY : MELS_OK);
        mels_rolling_destroy(window);
        rig_free(&g);
        mels_cache_info cache = MELS_INIT(mels_cache_info);
        mels_cache_describe(&cache);
        REQUIRE_EQUAL(cache.entries, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_allocates_after_creation),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
