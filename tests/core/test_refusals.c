/* Settings that contradict each other, or make no sense, are refused at creation with the options named. */
#include "support/drive.h"

#include <math.h>
#include <string.h>

static void require_refused(const mels_config *config, const char *words) {
    describe_case(config, NULL);
    mels_plan *plan = (mels_plan *)&plan;
    REQUIRE_ERROR(mels_config_check(config, NULL, &last_error), MELS_ERR_CONFIG, words);
    REQUIRE_ERROR(mels_plan_create(config, &plan, &last_error), MELS_ERR_CONFIG, words);
    REQUIRE(!plan, "a failed call left its plan set");
}

#define REFUSED(preset, edits, words)                                                                                  \
    do {                                                                                                               \
        mels_config c = preset_config(preset);                                                                         \
        edits;                                                                                                         \
        require_refused(&c, words);                                                                                    \
    } while (0)

TEST(contradictions_name_both_options) {
    REFUSED("logmel", c.win_length = 401, "win_length n_fft");
    REFUSED("logmel", (c.f_min = 5000, c.f_max = 4000), "f_min f_max");
    REFUSED("logmel", (c.f_min = 4000, c.f_max = 4000), "f_min f_max");
    REFUSED("logmel", c.f_min = 8000, "f_min");
    REFUSED("logmel", c.f_max = 8001, "f_max sample_rate");
    REFUSED("logmel", c.f_max = -8000, "f_max");
    REFUSED("logmel", c.n_mfcc = 81, "n_mfcc n_mels");
    REFUSED("logmel", c.energy = 1, "energy n_mfcc");
    REFUSED("logmel", c.lifter = 22, "lifter n_mfcc");
    REFUSED("logmel", c.log_floor = 0, "log_floor log_offset");
    REFUSED("torchaudio", c.win_length = 1, "hop_length");
    REFUSED("logmel", (c.level = MELS_LEVEL_RANGE, c.level_raise_only = 1), "level_raise_only");
    REFUSED("logmel", c.preemphasis_start = MELS_START_DROP, "preemphasis_start preemphasis_scope");
    REFUSED("logmel", (c.filter_rate = 8000, c.f_max = 5000), "f_max filter_rate");
    REFUSED("logmel", c.stack_left = 1, "stack_left");
}

TEST(complex_bins_take_no_later_step) {
    REFUSED("torchaudio", c.power = 0, "power n_mels");
    REFUSED("spectrogram", (c.power = 0, c.compress = MELS_COMPRESS_LN), "power compress");
    REFUSED("spectrogram", (c.power = 0, c.deltas = 1), "power deltas");
    REFUSED("spectrogram", (c.power = 0, c.normalize = MELS_NORMALIZE_MEAN), "power normalize");
    REFUSED("spectrogram", (c.power = 0, c.n_mfcc = 2), "n_mfcc");
}

TEST(fields_are_held_to_their_ranges) {
    REFUSED("logmel", c.power = 3, "power");
    REFUSED("logmel", c.deltas = 3, "deltas");
    REFUSED("logmel", c.stack = 0, "stack");
    REFUSED("logmel", c.n_fft = 0, "n_fft");
    REFUSED("logmel", c.hop_length = -1, "hop_length");
    REFUSED("logmel", c.channel = -3, "channel");
    REFUSED("logmel", c.window = 99, "window");
    REFUSED("logmel", c.resampler = -1, "resampler");
    REFUSED("logmel", c.remove_dc = 2, "remove_dc");
    REFUSED("logmel", c.f_min = -1, "f_min");
    REFUSED("logmel", c.dither = -1, "dither");
    REFUSED("logmel", c.gain = NAN, "gain");
    REFUSED("logmel", c.out_fill = INFINITY, "out_fill");
    REFUSED("logmel", c.out_fill = 1e39, "out_fill");
    REFUSED("logmel", c.dynamic_range = -80, "dynamic_range");
    REFUSED("librosa-pcen", c.pcen_time = 0, "pcen_time");
}

TEST(the_callers_tables_must_fit_and_be_finite) {
    static float table[80 * 201];
    const size_t all = COUNT_OF(table);
    REFUSED("logmel", (c.custom_window = table, c.custom_window_count = 399), "window 399 400");
    REFUSED("logmel", c.custom_window_count = 400, "window");
    REFUSED("logmel", (c.custom_filterbank = table, c.custom_filterbank_count = all - 1), "filterbank n_mels");
    REFUSED("spectrogram", (c.custom_filterbank = table, c.custom_filterbank_count = all), "filterbank n_mels");
    REFUSED("logmel", (c.stats = table, c.stats_count = 80), "stats 80");
    REFUSED("parakeet", (c.stats = table, c.stats_count = 160), "stats normalize");
    table[90] = -1;
    REFUSED("logmel", (c.stats = table, c.stats_count = 160), "stats negative");
    table[90] = NAN;
    REFUSED("logmel", (c.custom_window = table, c.custom_window_count = 400), "window");
    REFUSED("logmel", (c.custom_filterbank = table, c.custom_filterbank_count = all), "filterbank");
    REFUSED("logmel", (c.stats = table, c.stats_count = 160), "stats");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contradictions_name_both_options),
        cmocka_unit_test(complex_bins_take_no_later_step),
        cmocka_unit_test(fields_are_held_to_their_ranges),
        cmocka_unit_test(the_callers_tables_must_fit_and_be_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
