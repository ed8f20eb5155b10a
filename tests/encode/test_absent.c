/* A build without libsndfile refuses to write WAV, and one without the codecs refuses FLAC too. */
#include "melstream_encode.h"
#include "support/drive.h"

TEST(a_missing_library_is_named) {
    mels_encode_spec spec = {.size = sizeof spec, .sample_rate = 8000};
    size_t bytes;
    REQUIRE_ERROR(mels_encode(&spec, NULL, 0, &bytes, &last_error), MELS_ERR_UNSUPPORTED, "WAV libsndfile");
    spec.container = MELS_CONTAINER_FLAC;
#ifdef MELS_NO_DECODE
    REQUIRE_ERROR(mels_encode(&spec, NULL, 0, &bytes, &last_error), MELS_ERR_UNSUPPORTED, "FLAC MELS_DECODE");
#else
    REQUIRE_OK(mels_encode(&spec, NULL, 0, &bytes, &last_error));
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_missing_library_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
