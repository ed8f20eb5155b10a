/* What the bare core lacks is refused by name, with the switch that would build it. */
#include "support/drive.h"

#include <stdio.h>

TEST(libsamplerates_converters) {
    static const char *const names[] = {"src-best", "src-medium", "src-fastest"};
    for (int32_t i = 0; i < 3; i++) {
        char words[64];
        snprintf(words, sizeof words, "%s libsamplerate MELS_LIBSAMPLERATE", names[i]);
        mels_config config = preset_config("logmel");
        mels_plan *plan;
        REQUIRE_OK(mels_config_set(&config, "resampler", names[i], &last_error));
        REQUIRE_ERROR(mels_config_check(&config, NULL, &last_error), MELS_ERR_UNSUPPORTED, words);
        REQUIRE_ERROR(mels_plan_create(&config, &plan, &last_error), MELS_ERR_UNSUPPORTED, words);
        float in[4] = {0}, out[8];
        REQUIRE_ERROR(mels_resample(config.resampler, 8000, 16000, in, 4, out, 8, &last_error), MELS_ERR_UNSUPPORTED,
                      words);
    }
}

TEST(decoding) {
    const mels_source_spec spec = {.size = sizeof spec, .path = "speech.flac"};
    mels_source *source;
    REQUIRE_ERROR(mels_source_open(&spec, &source, &last_error), MELS_ERR_UNSUPPORTED, "MELS_DECODE");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(libsamplerates_converters), cmocka_unit_test(decoding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
