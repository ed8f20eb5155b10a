/* mels_batch_fill: its rows, its memory, and threads that share a plan. Python's tests hold the steps to their
 * formulas. */
#include "melstream_batch.h"
#include "support/drive.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { RATE = 16000, LENGTH = 24000, ROWS = 3, THREADS = 4 };

static float sound[LENGTH];
static const mels_source_spec tape = {.size = sizeof tape,
                                      .from = MELS_FROM_MEMORY,
                                      .data = sound,
                                      .bytes = sizeof sound,
                                      .name = "tape",
                                      .raw = MELS_RAW_F32LE,
                                      .raw_rate = RATE};
static const mels_request parts[ROWS] = {{.size = sizeof *parts, .source = &tape, .duration = 0.25},
                                         {.size = sizeof *parts, .source = &tape, .offset = 0.5},
                                         {.size = sizeof *parts, .source = &tape, .offset = 0.1, .duration = 0.6}};
static const mels_step recipe[] = {
    {.size = sizeof *recipe, .kind = MELS_STEP_REVERB, .audio = &parts[2]},
    {.size = sizeof *recipe, .kind = MELS_STEP_NOISE, .amount = 10, .position = 0.5, .audio = &parts[0]},
    {.size = sizeof *recipe, .kind = MELS_STEP_GAIN, .amount = -3},
    {.size = sizeof *recipe, .kind = MELS_STEP_CALL},
    {.size = sizeof *recipe, .kind = MELS_STEP_MASK_FRAMES, .amount = 9, .extent = 0.5, .fill = NAN},
    {.size = sizeof *recipe, .kind = MELS_STEP_MASK_BINS, .amount = 999, .position = 0.99, .extent = 0.1}};
static mels_config config;
static mels_plan *plan;

static int set_up(void **state) {
    (void)state;
    for (int n = 0; n < LENGTH; n++)
        sound[n] = 0.4F * sinf((float)n * (float)n * 1e-5F);
    config = preset_config("logmel");
    return mels_plan_create(&config, &plan, &last_error);
}

static int tear_down(void **state) {
    (void)state;
    mels_plan_destroy(plan);
    return 0;
}

typedef struct job {
    mels_engine *engine;
    mels_batch_spec spec;
    mels_batch_item items[ROWS];
    mels_outcome outcomes[ROWS];
    mels_batch batch;
    mels_run_spec run;
    mels_error error;
    mels_status status;
} job;

static int drop_a_sample(void *user, size_t item, size_t step, float *signal, int32_t channels, int64_t stride,
                         int64_t *count) {
    (void)item, (void)step, (void)channels, (void)stride;
    signal[--*count] = NAN;
    return user != NULL;
}

/* Its memory is exactly as large as measured, so that a sanitizer sees any overrun. */
static job make_job(size_t step_count, int64_t crop_samples) {
    job self = {.spec = {.size = sizeof self.spec,
                         .rows = ROWS,
                         .seconds = 1,
                         .response_seconds = 0.6,
                         .crop_samples = crop_samples,
                         .waveforms = step_count > 0,
                         .call = drop_a_sample},
                .batch = MELS_INIT(mels_batch),
                .run = MELS_INIT(mels_run_spec),
                .error = MELS_INIT(mels_error)};
    const mels_engine_spec engine = {.size = sizeof engine, .config = &config, .plan = plan};
    REQUIRE_OK(mels_engine_create(&engine, &self.engine, &last_error));
    REQUIRE_OK(mels_batch_measure(plan, &self.spec, &self.batch.block_bytes, &self.batch.scratch_bytes, &last_error));
    self.batch.block = must_allocate(self.batch.block_bytes, 1);
    self.batch.scratch = must_allocate(self.batch.scratch_bytes, 1);
    for (int i = 0; i < ROWS; i++) {
        self.items[i] = (mels_batch_item){sizeof *self.items, &parts[i], 1, recipe, step_count};
        self.outcomes[i] = MELS_INIT(mels_outcome);
    }
    return self;
}

static void free_job(const job *self) {
    mels_engine_destroy(self->engine);
    free(self->batch.block);
    free(self->batch.scratch);
}

static mels_status fill(job *self, mels_error *error) {
    return mels_batch_fill(self->engine, &self->spec, self->items, self->outcomes, &self->batch, &self->run, error);
}

static void rows_are_their_requests_whatever_length_was_guessed(void **state) {
    (void)state;
    job self = make_job(0, 0);
    for (int guess = 0; guess < 3; guess++) {
        self.spec.likely_seconds = 0.5 * guess;
        REQUIRE_OK(fill(&self, &last_error));
        REQUIRE(self.batch.rows == ROWS && self.batch.frames == 101 && !self.batch.waveforms, "its shape");
        for (int i = 0; i < ROWS; i++) {
            mels_outcome alone = MELS_INIT(mels_outcome);
            REQUIRE_OK(mels_engine_run(self.engine, &parts[i], &alone, 1, NULL, &last_error));
            const float *row = self.batch.features + i * self.batch.frames * alone.bins;
            assert_int_equal(self.outcomes[i].real_frames, alone.frames);
            assert_memory_equal(row, alone.features, (size_t)(alone.frames * alone.bins) * sizeof(float));
            REQUIRE(i == 1 || row[self.batch.frames * alone.bins - 1] == 0, "its padding");
            mels_free(alone.features);
        }
    }
    free_job(&self);
}

static void bad_items_have_no_row_and_long_ones_are_cut(void **state) {
    (void)state;
    job self = make_job(3, 0);
    self.items[0].seconds = NAN;
    self.items[1].seconds = 0.5;
    REQUIRE_ERROR(fill(&self, &last_error), MELS_ERR_ARGUMENT, "no duration");
    self.run.skip_bad = 1;
    REQUIRE_OK(fill(&self, &last_error));
    REQUIRE(self.batch.rows == 2 && self.outcomes[0].status != MELS_OK && self.batch.samples == 9600, "its shape");
    REQUIRE(self.outcomes[1].samples == 8000 && self.outcomes[1].warnings & MELS_WARN_CUT, "the cut");
    REQUIRE(!(self.outcomes[2].warnings & MELS_WARN_CUT), "a segment is no cut");
    assert_memory_equal(self.batch.clean, sound + 8000, 8000 * sizeof(float));
    free_job(&self);
}

static void *fill_often(void *user) {
    job *self = user;
    for (int i = 0; i < 5 && self->status == MELS_OK; i++)
        self->status = fill(self, &self->error);
    return NULL;
}

static void threads_that_share_a_plan_give_the_same_bytes(void **state) {
    (void)state;
    job jobs[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        jobs[i] = make_job(COUNT_OF(recipe), 9001);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, fill_often, &jobs[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        const mels_batch *batch = &jobs[i].batch;
        REQUIRE(jobs[i].status == MELS_OK, "%s", jobs[i].error.message);
        REQUIRE(batch->samples == 9001 && jobs[i].outcomes[1].samples == 9000, "the crop");
        assert_memory_equal(batch->features, jobs[0].batch.features,
                            (size_t)(ROWS * batch->frames * 80) * sizeof(float));
        assert_memory_equal(batch->waveforms, jobs[0].batch.waveforms, sizeof(float) * ROWS * 9001);
    }
    for (int i = 0; i < THREADS; i++)
        free_job(&jobs[i]);
}

static void misuse_is_refused(void **state) {
    (void)state;
    const job good = make_job(4, 0);
    job self = good;
    self.batch.scratch_bytes--;
    REQUIRE_ERROR(fill(&self, &last_error), MELS_ERR_CAPACITY, "mels_batch_measure");
    self = good;
    self.items[2].seconds = 1.1;
    REQUIRE_ERROR(fill(&self, &last_error), MELS_ERR_ARGUMENT, "up to the batch's");
    self = good;
    self.spec.call = NULL;
    REQUIRE_ERROR(fill(&self, &last_error), MELS_ERR_ARGUMENT, "`call`");
    self = good;
    self.items[0].request = &(mels_request){.size = sizeof(mels_request), .source = &tape, .max_frames = 9};
    REQUIRE_ERROR(fill(&self, &last_error), MELS_ERR_ARGUMENT, "leaves the rest");
    self = good;
    self.run.user = &self;
    self.run.skip_bad = 1;
    REQUIRE_ERROR(fill(&self, &last_error), MELS_ERR_CANCELLED, "cancelled");
    self = good;
    self.spec.seconds = 1e300;
    REQUIRE_ERROR(fill(&self, &last_error), MELS_ERR_ARGUMENT, "fits no memory");
    self.engine = NULL;
    REQUIRE_ERROR(fill(&self, &last_error), MELS_ERR_ARGUMENT, "engine");
    REQUIRE_ERROR(mels_batch_measure(plan, &good.spec, NULL, NULL, &last_error), MELS_ERR_ARGUMENT, "no place");
    free_job(&good);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_their_requests_whatever_length_was_guessed),
        cmocka_unit_test(bad_items_have_no_row_and_long_ones_are_cut),
        cmocka_unit_test(threads_that_share_a_plan_give_the_same_bytes),
        cmocka_unit_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
