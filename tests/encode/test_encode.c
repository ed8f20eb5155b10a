/* mels_encode: its files decode to the samples, its bound holds, and it never writes past the room that it is given. */
#include "melstream_encode.h"
#include "support/drive.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 5001, CHANNELS = 2 };
static int16_t samples[COUNT][CHANNELS];

/* Noise at full scale, which FLAC cannot shrink. */
static mels_encode_spec noise_in(int32_t container) {
    uint32_t state = 1;
    for (int i = 0; i < COUNT * CHANNELS; i++) {
        state = state * 1664525 + 1013904223;
        samples[i / CHANNELS][i % CHANNELS] = (int16_t)((int32_t)(state >> 16) - 32768);
    }
    return (mels_encode_spec){.size = sizeof(mels_encode_spec),
                              .samples = samples,
                              .count = COUNT,
                              .format = MELS_S16,
                              .sample_rate = 8000,
                              .channels = CHANNELS,
                              .container = container};
}

static void require_samples(const void *file, size_t bytes) {
    static int16_t decoded[COUNT + 1][CHANNELS];
    const mels_source_spec spec = {.size = sizeof spec, .from = MELS_FROM_MEMORY, .data = file, .bytes = bytes};
    mels_source *source;
    int64_t count;
    REQUIRE_OK(mels_source_open(&spec, &source, &last_error));
    REQUIRE_OK(mels_source_read(source, MELS_S16, decoded, COUNT + 1, &count, &last_error));
    mels_source_close(source);
    assert_int_equal(count, COUNT);
    assert_memory_equal(decoded, samples, sizeof samples);
}

TEST(a_round_trip_and_too_little_room) {
    for (int32_t container = MELS_CONTAINER_WAV; container <= MELS_CONTAINER_FLAC; container++) {
        const mels_encode_spec spec = noise_in(container);
        size_t bound, size, bytes;
        REQUIRE_OK(mels_encode(&spec, NULL, 0, &bound, &last_error));
        unsigned char *file = malloc(bound);
        assert_non_null(file);
        REQUIRE_OK(mels_encode(&spec, file, bound, &size, &last_error));
        require_samples(file, size);
        const size_t rooms[] = {0, 30, size / 2, size - 1};
        for (size_t i = 0; i < sizeof rooms / sizeof *rooms; i++) {
            memset(file, 0xA5, bound);
            REQUIRE_ERROR(mels_encode(&spec, file, rooms[i], &bytes, &last_error), MELS_ERR_CAPACITY, "fit");
            for (size_t at = rooms[i]; at < bound; at++)
                assert_int_equal(file[at], 0xA5);
        }
        REQUIRE_OK(mels_encode(&spec, file, size, &bytes, &last_error));
        free(file);
    }
}

#define REQUIRE_REFUSED(field, value, words)                                                                           \
    do {                                                                                                               \
        mels_encode_spec spec = noise_in(MELS_CONTAINER_WAV);                                                          \
        size_t bytes;                                                                                                  \
        spec.field = value;                                                                                            \
        REQUIRE_ERROR(mels_encode(&spec, NULL, 0, &bytes, &last_error), MELS_ERR_ARGUMENT, words);                     \
    } while (0)

TEST(a_bad_spec_is_refused) {
    REQUIRE_REFUSED(samples, NULL, "samples");
    REQUIRE_REFUSED(count, -1, "samples");
    REQUIRE_REFUSED(count, INT64_C(1) << 30, "GiB");
    REQUIRE_REFUSED(channel_stride, -1, "channel_stride");
    REQUIRE_REFUSED(format, 2, "format");
    REQUIRE_REFUSED(sample_rate, 0, "sample_rate");
    REQUIRE_REFUSED(channels, 1025, "channels");
    REQUIRE_REFUSED(container, 2, "container");
    REQUIRE_REFUSED(store, 4, "store");
    REQUIRE_REFUSED(bits, 64, "bits");
    REQUIRE_REFUSED(effort, 10, "effort");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_round_trip_and_too_little_room),
                                       cmocka_unit_test(a_bad_spec_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
