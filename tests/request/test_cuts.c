/* Clips against the samples that they were cut from. Sample n of the recording has the value n. */
#include "melstream_cuts.h"
#include "support/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RATE = 1000, CHANNELS = 2, LENGTH = 60000 };

static float recorded[LENGTH][CHANNELS], clip_samples[LENGTH + 1][CHANNELS];
static size_t piped_bytes;

static int64_t read_pipe(void *user, void *buffer, size_t bytes) {
    (void)user;
    bytes = bytes < sizeof recorded - piped_bytes ? bytes : sizeof recorded - piped_bytes;
    memcpy(buffer, (char *)recorded + piped_bytes, bytes);
    piped_bytes += bytes;
    return (int64_t)bytes;
}

static mels_source *open_recording(int32_t from, int32_t on_damage) {
    const mels_source_spec spec = {.size = sizeof spec,
                                   .from = from,
                                   .data = recorded,
                                   .bytes = sizeof recorded,
                                   .read = read_pipe,
                                   .name = "tape",
                                   .raw = MELS_RAW_F32LE,
                                   .raw_rate = RATE,
                                   .raw_channels = CHANNELS,
                                   .on_damage = on_damage};
    mels_source *source = NULL;
    for (int n = 0; n < LENGTH; n++)
        recorded[n][0] = recorded[n][1] = (float)n;
    piped_bytes = 0;
    REQUIRE_EQUAL(mels_source_open(&spec, &source, &last_error), MELS_OK);
    return source;
}

static mels_cuts *open_cuts(mels_cuts_spec spec) {
    mels_cuts *cuts = NULL;
    spec.size = sizeof spec;
    REQUIRE(mels_cuts_open(&spec, &cuts, &last_error) == MELS_OK, "%s", last_error.message);
    return cuts;
}

/* Reads the clip in pieces, and closes it. */
static mels_status read_clip(mels_source *clip, int64_t piece, int64_t *total, uint32_t *warnings) {
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_status status = MELS_OK;
    *total = 0;
    for (int64_t count = 1; count && status == MELS_OK; *total += count)
        status = mels_source_read(clip, MELS_F32, clip_samples[*total],
                                  piece < LENGTH + 1 - *total ? piece : LENGTH + 1 - *total, &count, &last_error);
    mels_source_describe(clip, &info);
    *warnings = info.warnings;
    mels_source_close(clip);
    return status;
}

static void expect_stretch(mels_source *clip, int64_t start, int64_t length, int64_t piece) {
    const int64_t rest = start < LENGTH ? LENGTH - start : 0;
    int64_t total = 0;
    uint32_t warnings = 0;
    REQUIRE(read_clip(clip, piece, &total, &warnings) == MELS_OK, "%s", last_error.message);
    REQUIRE_EQUAL(total, length < rest ? length : rest);
    REQUIRE_EQUAL(warnings, 0);
    for (int64_t n = 0; n < total; n++)
        REQUIRE(clip_samples[n][1] == (float)(start + n), "sample %d of the clip at %d", (int)n, (int)start);
}

static mels_source *take(mels_cuts *cuts, int64_t start, int64_t length) {
    mels_source *clip = NULL;
    REQUIRE_EQUAL(mels_cuts_take(cuts, (double)start / RATE, (double)length / RATE, &clip, &last_error), MELS_OK);
    return clip;
}

TEST(any_stretches_in_any_order) {
    FOR_ROUNDS(r, 40) {
        mels_source *recording = open_recording(MELS_FROM_MEMORY, MELS_DAMAGE_ERROR);
        mels_cuts *cuts = open_cuts((mels_cuts_spec){.recording = recording, .overlap = (double)random_int(r, 0, 11)});
        for (int64_t i = 0, start = 0; i < 30; i++) {
            const int64_t length = random_int(r, 0, 8999);
            start = random_int(r, 0, 4) ? start + random_int(r, 0, 4999) : random_int(r, 0, LENGTH + 5000 - 1);
            expect_stretch(take(cuts, start, length), start, length, 1 + random_int(r, 0, 8999));
        }
        mels_cuts_close(cuts);
        mels_source_close(recording);
    }
}

TEST(chunks_of_a_pipe_cover_it_once) {
    FOR_ROUNDS(r, 60) {
        const int64_t length = INT64_C(1000) * random_int(r, 1, 20), step = INT64_C(500) * random_int(r, 1, 40);
        mels_source *recording = open_recording(MELS_FROM_CALLBACKS, MELS_DAMAGE_ERROR), *clip = NULL;
        mels_cuts *cuts = open_cuts((mels_cuts_spec){
            .recording = recording, .chunk = (double)length / RATE, .chunk_step = (double)step / RATE});
        double offset = 0;
        for (int64_t start = 0, end = 0; start < LENGTH && end < LENGTH; end = start + length, start += step) {
            REQUIRE(mels_cuts_next_chunk(cuts, &offset, &clip, &last_error) == MELS_OK && clip, "no chunk at %d",
                    (int)start);
            REQUIRE(offset == (double)start / RATE, "the offset is %g", offset);
            if (random_int(r, 0, 3))
                expect_stretch(clip, start, length, 1 + random_int(r, 0, 8999));
            else
                mels_source_close(clip);
        }
        REQUIRE(mels_cuts_next_chunk(cuts, &offset, &clip, &last_error) == MELS_OK && !clip, "a chunk too many");
        mels_cuts_close(cuts);
        mels_source_close(recording);
    }
}

TEST(damage_belongs_to_the_clips_that_it_touches) {
    for (int32_t on_damage = MELS_DAMAGE_ERROR; on_damage <= MELS_DAMAGE_KEEP; on_damage++) {
        mels_source *recording = open_recording(MELS_FROM_MEMORY, on_damage);
        mels_cuts *cuts = open_cuts((mels_cuts_spec){.recording = recording, .overlap = 1});
        recorded[2500][0] = recorded[3500][0] = recorded[6500][0] = NAN;
        for (int64_t start = 0; start < 9000; start += start == 2000 ? 2000 : 1000) {
            int64_t total = 0;
            uint32_t warnings = 0;
            if (start != 2000 && start != 6000)
                expect_stretch(take(cuts, start, 1000), start, 1000, 300);
            else if (read_clip(take(cuts, start, 1000), 300, &total, &warnings) == MELS_OK)
                REQUIRE(on_damage == MELS_DAMAGE_KEEP && warnings == MELS_WARN_DAMAGED, "no word of damage");
            else
                REQUIRE(!strncmp(last_error.message, "tape: sample", 12) && last_error.fault == MELS_FAULT_INPUT, "%s",
                        last_error.message);
        }
        mels_cuts_close(cuts);
        mels_source_close(recording);
    }
}

TEST(misuse_is_refused) {
    mels_source *recording = open_recording(MELS_FROM_CALLBACKS, MELS_DAMAGE_ERROR), *second = NULL;
    mels_cuts *cuts = NULL;
    const mels_cuts_spec wrong[] = {{.size = sizeof *wrong},
                                    {.size = sizeof *wrong, .recording = recording, .speed = 11},
                                    {.size = sizeof *wrong, .recording = recording, .overlap = NAN},
                                    {.size = sizeof *wrong, .recording = recording, .chunk = 1, .chunk_step = 1e-9}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        REQUIRE_EQUAL(mels_cuts_open(&wrong[i], &cuts, NULL), MELS_ERR_ARGUMENT);
    cuts = open_cuts((mels_cuts_spec){.recording = recording});
    REQUIRE_EQUAL(mels_cuts_take(cuts, -1, 1, &second, NULL), MELS_ERR_ARGUMENT);
    REQUIRE_EQUAL(mels_cuts_next_chunk(cuts, NULL, &second, NULL), MELS_ERR_STATE);
    mels_source *clip = take(cuts, 30000, 10);
    REQUIRE_EQUAL(mels_cuts_take(cuts, 0, 1, &second, NULL), MELS_ERR_STATE);
    expect_stretch(clip, 30000, 10, 10);
    int64_t total = 0;
    uint32_t warnings = 0;
    REQUIRE_EQUAL(read_clip(take(cuts, 0, 10), 10, &total, &warnings), MELS_ERR_STATE);
    mels_cuts_close(cuts);
    mels_source_close(recording);
}

TEST(cuts_may_be_closed_before_their_clip) {
    mels_source *recording = open_recording(MELS_FROM_MEMORY, MELS_DAMAGE_ERROR);
    mels_cuts *cuts = open_cuts((mels_cuts_spec){.recording = recording});
    mels_source *clip = take(cuts, 0, 10);
    mels_cuts_close(cuts);
    mels_source_close(recording);
    int64_t total = 0;
    uint32_t warnings = 0;
    REQUIRE_ERROR(read_clip(clip, 10, &total, &warnings), MELS_ERR_STATE, "tape closed");
}

TEST(cuts_count_from_a_selection_and_may_cut_a_clip) {
    mels_source *recording = open_recording(MELS_FROM_MEMORY, MELS_DAMAGE_ERROR);
    REQUIRE_OK(mels_source_select(recording, 1000, -1, &last_error));
    mels_cuts *cuts = open_cuts((mels_cuts_spec){.recording = recording});
    expect_stretch(take(cuts, 30000, 10), 31000, 10, 10);
    expect_stretch(take(cuts, 5, 10), 1005, 10, 10);
    mels_source *clip = take(cuts, 100, 50000);
    mels_cuts *inner = open_cuts((mels_cuts_spec){.recording = clip});
    expect_stretch(take(inner, 7, 10), 1107, 10, 10);
    expect_stretch(take(inner, 40000, 10), 41100, 10, 10);
    mels_cuts_close(inner);
    mels_source_close(clip);
    mels_cuts_close(cuts);
    mels_source_close(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_stretches_in_any_order),
        cmocka_unit_test(chunks_of_a_pipe_cover_it_once),
        cmocka_unit_test(damage_belongs_to_the_clips_that_it_touches),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(cuts_may_be_closed_before_their_clip),
        cmocka_unit_test(cuts_count_from_a_selection_and_may_cut_a_clip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
