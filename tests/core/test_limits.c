/* Each limit is taken, and one past it is refused with its name and value. The process may use 256 MiB, and a refusal
 * one second of processor time, so a check that comes after the work would fail here. */
#include "support/drive.h"

#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

static clock_t started;

static void require_prompt(void) {
    REQUIRE(clock() - started < CLOCKS_PER_SEC, "the refusal took over a second");
}

typedef struct limit {
    const char *name;
    size_t offset;
    int32_t last, past;
} limit;

#define LIMIT(field, last, past)                                                                                       \
    { #field, offsetof(mels_config, field), last, past }

static mels_status create(const limit *l, int32_t value) {
    mels_config config = preset_config("torchaudio");
    *(int32_t *)((char *)&config + l->offset) = value;
    describe_case(&config, NULL);
    mels_plan *plan = NULL;
    mels_workspace *workspace = NULL;
    started = clock();
    mels_status status = mels_plan_create(&config, &plan, &last_error);
    if (status == MELS_OK)
        status = mels_workspace_create(plan, NULL, 0, &workspace, &last_error);
    mels_workspace_destroy(workspace);
    mels_plan_destroy(plan);
    return status;
}

TEST(settings_are_taken_up_to_each_limit_and_no_further) {
    static const limit limits[] = {LIMIT(sample_rate, 1000, 999),
                                   LIMIT(sample_rate, 768000, 768001),
                                   LIMIT(n_fft, 65536, 65537),
                                   LIMIT(hop_length, 65536, 65537),
                                   LIMIT(n_mels, 4096, 4097),
                                   LIMIT(max_channels, 1024, 1025),
                                   LIMIT(channel, 1023, 1024),
                                   LIMIT(stack, 1024, 1025),
                                   LIMIT(clip_samples, 1 << 26, (1 << 26) + 1),
                                   LIMIT(out_frames, 1 << 24, (1 << 24) + 1)};
    for (const limit *l = limits; l < limits + COUNT_OF(limits); l++) {
        REQUIRE_OK(create(l, l->last));
        const int32_t beyond[] = {l->past, INT32_MAX, INT32_MIN};
        for (size_t i = 0; i < COUNT_OF(beyond); i++) {
            char words[64];
            snprintf(words, sizeof words, "%s %d", l->name, beyond[i]);
            REQUIRE_ERROR(create(l, beyond[i]), MELS_ERR_CONFIG, words);
            require_prompt();
        }
    }
}

static mels_status reset(int32_t resampler, int32_t plan_rate, int32_t clip_rate, int32_t channels) {
    mels_config config = preset_config("torchaudio");
    config.sample_rate = plan_rate;
    config.resampler = resampler;
    rig g = rig_create(&config);
    const mels_clip clip = {.size = sizeof clip, .sample_rate = clip_rate, .channels = channels};
    started = clock();
    const mels_status status = mels_reset(g.workspace, &clip, &last_error);
    rig_free(&g);
    return status;
}

TEST(so_are_a_clips_rate_and_channels) {
    static const struct {
        int32_t plan_rate, last_rate, past_rate, past_channels;
        const char *words;
    } cases[] = {{16000, 1000, 999, 1, "999 1000"},      {16000, 768000, 768001, 1, "768001 768000"},
                 {1000, 256000, 256001, 1, "256001"},    {768000, 3000, 2999, 1, "2999 256"},
                 {16000, 44101, INT32_MAX, 1, "768000"}, {16000, 16000, 16000, 1025, "1025 1024"}};
    for (int32_t resampler = 0; resampler <= LAST_RESAMPLER; resampler++)
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            REQUIRE_OK(reset(resampler, cases[i].plan_rate, cases[i].last_rate, 1024));
            REQUIRE_ERROR(reset(resampler, cases[i].plan_rate, cases[i].past_rate, cases[i].past_channels),
                          MELS_ERR_ARGUMENT, cases[i].words);
            require_prompt();
        }
}

static bool capped;

TEST(legal_settings_that_outgrow_memory_are_sized_first_and_refused_cleanly) {
    mels_config config = preset_config("clap");
    config.clip_samples = 1 << 26;
    config.channel = MELS_CHANNEL_ALL;
    config.max_channels = 1024;
    mels_memory memory = MELS_INIT(mels_memory);
    REQUIRE_OK(mels_config_check(&config, &memory, &last_error));
    REQUIRE(memory.workspace_bytes >= UINT64_C(1) << 38, "the size wrapped round to %zu", memory.workspace_bytes);
    if (!capped)
        return;
    mels_plan *plan;
    mels_workspace *workspace;
    started = clock();
    REQUIRE_OK(mels_plan_create(&config, &plan, &last_error));
    REQUIRE_ERROR(mels_workspace_create(plan, NULL, 0, &workspace, &last_error), MELS_ERR_MEMORY, "workspace");
    require_prompt();
    mels_plan_destroy(plan);
}

int main(void) {
#ifndef SANITIZED /* a sanitizer reserves terabytes */
    const struct rlimit cap = {256 << 20, 256 << 20};
    capped = setrlimit(RLIMIT_AS, &cap) == 0;
#endif
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_are_taken_up_to_each_limit_and_no_further),
        cmocka_unit_test(so_are_a_clips_rate_and_channels),
        cmocka_unit_test(legal_settings_that_outgrow_memory_are_sized_first_and_refused_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
