/* The inverse takes the memory that it announces, all of it at creation, and gives it back. */
#include "faults/inject.h"
#include "melstream_inverse.h"
#include "soak/heap.h"
#include "support/drive.h"

#include <stdlib.h>
#include <string.h>

static const int32_t sizes[] = {400, 401, 441, 802, 2048};

static mels_config config_of(int32_t size) {
    mels_config config = preset_config("spectrogram");
    config.power = 0;
    config.n_fft = size;
    return config;
}

TEST(it_runs_in_the_callers_block_without_allocating) {
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const mels_config config = config_of(sizes[i]);
        mels_memory memory = MELS_INIT(mels_memory);
        REQUIRE_OK(mels_inverse_check(&config, &memory, &last_error));
        const size_t bytes = memory.workspace_bytes;
        char *block = memset(must_allocate(bytes + 1, 1), 0xff, bytes + 1);
        mels_inverse *inverse;
        REQUIRE_ERROR(mels_inverse_create(&config, block, bytes - 1, &inverse, &last_error), MELS_ERR_MEMORY, "block");
        REQUIRE_OK(mels_inverse_create(&config, block + 1, bytes, &inverse, &last_error));
        mels_cache_info cache = MELS_INIT(mels_cache_info);
        mels_cache_describe(&cache);
        REQUIRE(cache.held_bytes <= memory.table_bytes, "the tables take %zu bytes", cache.held_bytes);

        static float frames[8 * 2050], samples[9000];
        const mels_output bins = {.size = sizeof bins, .data = frames, .capacity = 8};
        const int64_t calls = heap_calls();
        REQUIRE_OK(mels_inverse_transform(inverse, &bins, 8, samples, COUNT_OF(samples), &last_error));
        REQUIRE_EQUAL(heap_calls() - calls, 0);
        for (size_t n = 0; n < COUNT_OF(samples); n++)
            REQUIRE(samples[n] == 0, "the block's old content shows in sample %zu", n);
        mels_inverse_destroy(inverse);
        free(block);
    }
}

TEST(any_allocation_may_fail) {
    const mels_config config = config_of(802);
    mels_cache_set_limit(0);
    bool struck = true;
    for (int turn = 1; struck; turn++) {
        mels_inverse *inverse;
        fault_arm(FAULT_ALLOCATION, turn, false);
        const mels_status status = mels_inverse_create(&config, NULL, 0, &inverse, &last_error);
        struck = fault_disarm();
        REQUIRE_EQUAL(status, struck ? MELS_ERR_MEMORY : MELS_OK);
        mels_inverse_destroy(inverse);
        mels_cache_info cache = MELS_INIT(mels_cache_info);
        mels_cache_describe(&cache);
        REQUIRE_EQUAL(cache.entries, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_runs_in_the_callers_block_without_allocating),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
