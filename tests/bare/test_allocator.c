/* The caller's allocator: it gets every block back, changes no result, and may fail at any point. */
#include "support/drive.h"

#include <stdlib.h>
#include <string.h>

typedef struct ledger {
    int64_t asked, out;
    int64_t refused; /* the number of the request that fails, from 1; or 0 */
} ledger;

/* Blocks come dirty and are offset, so that one which goes to the wrong heap does not pass unseen. */
static void *take(void *user, size_t bytes) {
    ledger *book = user;
    if (++book->asked == book->refused)
        return NULL;
    max_align_t *block = malloc(sizeof *block + bytes);
    book->out++;
    return memset(block + 1, 0xff, bytes);
}

static void give_back(void *user, void *memory) {
    ((ledger *)user)->out--;
    free((max_align_t *)memory - 1);
}

static mels_status use(ledger *book) {
    const mels_allocator allocator = {sizeof allocator, take, give_back, book};
    return mels_set_allocator(&allocator, &last_error);
}

TEST(it_changes_no_bit_and_gets_everything_back) {
    FOR_ROUNDS(r, 60) {
        settings s = random_settings(r, 0);
        const mels_config config = s.config;
        audio a = random_audio(r, &config);
        describe_case(&config, &a);
        features wanted = run_fresh(&config, &a);
        ledger book = {0};
        REQUIRE_OK(use(&book));
        require_same(run_fresh(&config, &a), &wanted, "with the caller's allocator");
        REQUIRE(book.asked >= 3, "the plan, its tables and the workspace took %d blocks", (int)book.asked);
        REQUIRE_OK(mels_set_allocator(NULL, &last_error));
        REQUIRE_EQUAL(book.out, 0);
        features_free(&wanted);
        audio_free(&a);
        settings_free(&s);
    }
}

static mels_status start_a_clip(const mels_config *config) {
    const mels_clip clip = {.size = sizeof clip, .sample_rate = 44100, .flags = MELS_CLIP_INTERMEDIATE};
    mels_plan *plan = NULL;
    mels_workspace *workspace = NULL;
    mels_status status = mels_plan_create(config, &plan, &last_error);
    if (status == MELS_OK)
        status = mels_workspace_create(plan, NULL, 0, &workspace, &last_error);
    if (status == MELS_OK)
        status = mels_reset(workspace, &clip, &last_error);
    mels_workspace_destroy(workspace);
    mels_plan_destroy(plan);
    return status;
}

TEST(any_request_may_be_refused) {
    static const int32_t sizes[] = {400, 401, 686};
    mels_config config = preset_config("logmel");
    config.n_mfcc = 13;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        config.n_fft = sizes[i];
        ledger book = {0};
        do {
            book = (ledger){.refused = book.refused + 1};
            REQUIRE_OK(use(&book));
            const mels_status status = start_a_clip(&config);
            REQUIRE_EQUAL(status, book.asked < book.refused ? MELS_OK : MELS_ERR_MEMORY);
            REQUIRE_OK(mels_set_allocator(NULL, &last_error));
            REQUIRE_EQUAL(book.out, 0);
        } while (book.asked >= book.refused);
    }
}

TEST(it_cannot_change_under_a_living_object) {
    const mels_config config = preset_config("logmel");
    ledger book = {0};
    rig g = rig_create(&config);
    REQUIRE_ERROR(use(&book), MELS_ERR_STATE, "allocator destroy");
    rig_free(&g);

    char *text;
    REQUIRE_OK(use(&book));
    REQUIRE_OK(mels_config_json(&config, NULL, NULL, &text, &last_error));
    REQUIRE_ERROR(mels_set_allocator(NULL, &last_error), MELS_ERR_STATE, "allocator");
    mels_free(text);
    REQUIRE_EQUAL(book.out, 0);
    REQUIRE_OK(mels_set_allocator(NULL, &last_error));
}

TEST(the_caches_limit_stays) {
    mels_cache_info info = MELS_INIT(mels_cache_info);
    mels_cache_set_limit(12345);
    REQUIRE_OK(mels_set_allocator(NULL, &last_error));
    mels_cache_describe(&info);
    REQUIRE_EQUAL(info.limit_bytes, 12345);
}

TEST(half_an_allocator_is_refused) {
    mels_allocator allocator = {.size = sizeof allocator, .allocate = take};
    REQUIRE_ERROR(mels_set_allocator(&allocator, &last_error), MELS_ERR_ARGUMENT, "release");
    allocator = (mels_allocator){.allocate = take, .release = give_back};
    REQUIRE_ERROR(mels_set_allocator(&allocator, &last_error), MELS_ERR_ARGUMENT, "MELS_INIT");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_changes_no_bit_and_gets_everything_back),
        cmocka_unit_test(any_request_may_be_refused),
        cmocka_unit_test(it_cannot_change_under_a_living_object),
        cmocka_unit_test(the_caches_limit_stays),
        cmocka_unit_test(half_an_allocator_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
