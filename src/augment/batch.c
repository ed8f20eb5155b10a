/* A batch's memory, and its items one after another. */
#include "augment/sheet.h"
#include "augment/work.h"

#include "base/error.h"
#include "base/sized.h"
#include "engine/engine.h"
#include "request/answer.h"

#include <math.h>

/* In floats. Sizes below it cannot overflow when they are added up. */
#define MOST_FLOATS (INT64_C(1) << 48)

enum { FEATURES, WAVEFORMS, CLEAN, SHEETS };

typedef struct filling {
    mels_batch_work work;
    mels_sheet sheets[SHEETS]; /* the last two have no lines unless waveforms are wanted */
} filling;

/* ---- Memory ---- */

static int64_t frames_of(const mels_batch_work *work, int64_t samples) {
    return mels_plan_frames(work->plan, samples, 0);
}

static mels_status start(filling *self, const mels_plan *plan, const mels_batch_spec *theirs, mels_error *error) {
    mels_batch_work *work = &self->work;
    const mels_batch_spec *spec = &work->spec;
    *self = (filling){.work = {.plan = plan, .spec = MELS_INIT(mels_batch_spec), .run = MELS_INIT(mels_run_spec)}};
    MELS_TRY(mels_sized_read(&work->spec, sizeof work->spec, theirs, "mels_batch_spec", error));
    if (!plan || spec->rows < 0 || spec->crop_samples < 0 || !(spec->seconds >= 0 && spec->response_seconds >= 0))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "a batch needs a plan or an engine, and sizes from 0");
    const mels_settings *settings = &plan->settings;
    const int64_t frame_floats = (int64_t)settings->width * settings->config.stack;
    const double samples =
        fmax(fmax(spec->seconds, spec->response_seconds) * settings->config.sample_rate, (double)spec->crop_samples);
    if ((samples + settings->config.sample_rate) * (double)(spec->rows + 1) * settings->channels *
            (double)frame_floats >
        MOST_FLOATS)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "a batch of %lld items of up to %g samples fits no memory",
                         (long long)spec->rows, samples);
    work->channels = settings->channels;
    work->stride = mels_item_samples(work, spec->seconds) + 1;
    work->most_frames = mels_max(frames_of(work, work->stride), 1);
    work->most_taps = spec->response_seconds ? mels_most_samples(plan, spec->response_seconds) : 0;
    const int64_t floats = settings->config.layout == MELS_LAYOUT_BINS_FRAMES ? settings->floats_per_bin : frame_floats;
    self->sheets[FEATURES] = (mels_sheet){.lines = work->channels * frame_floats / floats, .floats = floats};
    self->sheets[WAVEFORMS] = self->sheets[CLEAN] =
        (mels_sheet){.lines = spec->waveforms ? work->channels : 0, .floats = 1};
    return MELS_OK;
}

/* These two measure and carve alike. */

static void carve_block(filling *self, mels_arena *arena) {
    for (int i = 0; i < SHEETS; i++) {
        mels_sheet *sheet = &self->sheets[i];
        const int64_t width = i == FEATURES ? self->work.most_frames : self->work.stride;
        sheet->data = mels_arena_floats(arena, self->work.spec.rows * sheet->lines * width * sheet->floats);
    }
}

static void carve_scratch(filling *self, mels_arena *arena) {
    mels_batch_work *work = &self->work;
    const mels_sheet *features = &self->sheets[FEATURES];
    work->features = mels_arena_floats(arena, features->lines * work->most_frames * features->floats);
    work->signal = mels_arena_floats(arena, work->channels * work->stride);
    work->spare = mels_arena_floats(arena, work->channels * work->stride);
    work->clean = mels_arena_floats(arena, self->sheets[CLEAN].lines * work->stride);
    work->response = mels_arena_floats(arena, work->most_taps + 1);
    mels_convolver_carve(&work->convolver, work->most_taps, arena);
}

static uint64_t bytes_for(filling *self, void (*carve)(filling *, mels_arena *)) {
    mels_arena arena = {0};
    carve(self, &arena);
    return arena.used + MELS_ALIGNMENT;
}

mels_status mels_batch_measure(const mels_plan *plan, const mels_batch_spec *spec, size_t *block_bytes,
                               size_t *scratch_bytes, mels_error *error) {
    filling self;
    MELS_TRY(start(&self, plan, spec, error));
    const uint64_t block = bytes_for(&self, carve_block), scratch = bytes_for(&self, carve_scratch);
    if (!block_bytes || !scratch_bytes || block > SIZE_MAX || scratch > SIZE_MAX)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "there is no place for the sizes, or they fit no memory");
    *block_bytes = (size_t)block;
    *scratch_bytes = (size_t)scratch;
    return MELS_OK;
}

/* ---- Items ---- */

static bool is_fraction(double value) {
    return value >= 0 && value < 1;
}

static mels_status check_step(const mels_batch_spec *spec, const mels_step *theirs, mels_error *error) {
    mels_step step = {0};
    MELS_TRY(mels_sized_read(&step, sizeof step, theirs, "mels_step", error));
    const bool lacks_room =
        (step.kind == MELS_STEP_CALL && !spec->call) || (step.kind == MELS_STEP_REVERB && !spec->response_seconds);
    const bool is_amount = isfinite(step.amount) && (step.kind < MELS_STEP_MASK_FRAMES || step.amount >= 0);
    if (theirs->size < sizeof step || step.kind < MELS_STEP_NONE || step.kind > MELS_STEP_MASK_BINS || !is_amount ||
        !is_fraction(step.position) || !is_fraction(step.extent) || lacks_room)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT,
                         "a step needs a MELS_STEP_ kind, an amount, fractions from 0 up to 1, and in the batch's spec "
                         "its `call` or response_seconds");
    return MELS_OK;
}

static mels_status make_item(filling *self, const mels_batch_item *theirs, size_t index, mels_outcome *outcome,
                             mels_error *error) {
    mels_batch_work *work = &self->work;
    mels_batch_item item = MELS_INIT(mels_batch_item);
    MELS_TRY(mels_sized_read(&item, sizeof item, theirs, "mels_batch_item", error));
    if (item.seconds <= 0 || (item.seconds > work->spec.seconds && !work->spec.crop_samples) ||
        (item.step_count && !item.steps))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT,
                         "an item needs its steps, and seconds above 0 and up to the batch's");
    for (size_t i = 0; i < item.step_count; i++)
        MELS_TRY(check_step(&work->spec, mels_step_at(&item, i), error));
    if (work->run.poll && work->run.poll(work->run.user, -1, -1))
        return MELS_FAIL_CANCELLED(error);
    MELS_TRY(mels_make_item(work, &item, index, outcome, error));
    mels_sheet_append(&self->sheets[FEATURES], work->features, work->most_frames, outcome->frames);
    mels_sheet_append(&self->sheets[WAVEFORMS], work->signal, work->stride, outcome->samples);
    mels_sheet_append(&self->sheets[CLEAN], work->clean, work->stride, outcome->samples);
    return MELS_OK;
}

static mels_status make_items(filling *self, const mels_batch_item *items, mels_outcome *outcomes, mels_error *error) {
    for (size_t i = 0; i < (size_t)self->work.spec.rows; i++) {
        mels_outcome outcome = {.size = sizeof outcome, .done = 1, .damage_seconds = -1};
        mels_error cause = MELS_INIT(mels_error);
        MELS_TRY(mels_sized_check(items, "mels_batch_item", error));
        MELS_TRY(mels_sized_check(outcomes, "mels_outcome", error));
        MELS_TRY(mels_sized_check(mels_sized_at(outcomes, i), "mels_outcome", error));
        const mels_status status = make_item(self, mels_sized_at(items, i), i, &outcome, &cause);
        MELS_TRY(mels_outcome_give(&outcome, status, &cause, &self->work.run, mels_sized_at(outcomes, i), error));
    }
    return MELS_OK;
}

/* ---- The batch ---- */

static void set_widths(filling *self, int64_t frames, int64_t samples) {
    for (int i = 0; i < SHEETS; i++)
        mels_sheet_set_width(&self->sheets[i], i == FEATURES ? frames : samples);
}

static void pad(filling *self, const mels_outcome *outcomes) {
    const mels_batch_work *work = &self->work;
    const mels_settings *settings = &work->plan->settings;
    const float fill = (float)settings->config.out_fill;
    const float padding[2] = {fill, settings->floats_per_bin == 2 ? 0 : fill}, zeros[2] = {0};
    int64_t samples = work->spec.crop_samples, frames = samples ? frames_of(work, samples) : 0;
    for (size_t i = 0; i < (size_t)work->spec.rows; i++) {
        const mels_outcome *outcome = mels_sized_at(outcomes, i);
        frames = mels_max(frames, outcome->frames);
        samples = mels_max(samples, outcome->samples);
    }
    set_widths(self, frames, samples);
    for (int64_t i = 0, row = 0; i < work->spec.rows; i++) {
        const mels_outcome *outcome = mels_sized_at(outcomes, (size_t)i);
        if (outcome->status != MELS_OK)
            continue;
        mels_sheet_pad(&self->sheets[FEATURES], row, outcome->frames, padding);
        mels_sheet_pad(&self->sheets[WAVEFORMS], row, outcome->samples, zeros);
        mels_sheet_pad(&self->sheets[CLEAN], row++, outcome->samples, zeros);
    }
}

static mels_status fill(filling *self, const mels_batch_item *items, mels_outcome *outcomes, mels_batch *batch,
                        mels_error *error) {
    const mels_batch_work *work = &self->work;
    const mels_sheet *sheets = self->sheets;
    const double likely = fmin(fmax(work->spec.likely_seconds, 0), work->spec.seconds);
    const int64_t samples = work->spec.crop_samples
                                ? work->spec.crop_samples
                                : mels_seconds_to_samples(likely, work->plan->settings.config.sample_rate);
    set_widths(self, frames_of(work, samples), samples);
    MELS_TRY(make_items(self, items, outcomes, error));
    pad(self, outcomes);
    batch->rows = sheets[FEATURES].rows;
    batch->frames = sheets[FEATURES].width;
    batch->samples = work->spec.waveforms ? sheets[WAVEFORMS].width : 0;
    batch->features = sheets[FEATURES].data;
    batch->waveforms = work->spec.waveforms ? sheets[WAVEFORMS].data : NULL;
    batch->clean = work->spec.waveforms ? sheets[CLEAN].data : NULL;
    return MELS_OK;
}

mels_status mels_batch_fill(mels_engine *engine, const mels_batch_spec *spec, const mels_batch_item *items,
                            mels_outcome *outcomes, mels_batch *batch, const mels_run_spec *run, mels_error *error) {
    filling self;
    mels_batch ours = MELS_INIT(mels_batch);
    MELS_TRY(start(&self, mels_engine_plan(engine), spec, error));
    MELS_TRY(mels_sized_read(&ours, sizeof ours, batch, "mels_batch", error));
    MELS_TRY(run ? mels_sized_read(&self.work.run, sizeof self.work.run, run, "mels_run_spec", error) : MELS_OK);
    self.work.engine = engine;
    self.work.run.opened = NULL;
    if (!ours.block || !ours.scratch || ours.block_bytes < bytes_for(&self, carve_block) ||
        ours.scratch_bytes < bytes_for(&self, carve_scratch))
        return MELS_FAIL(error, MELS_ERR_CAPACITY,
                         "the batch's block or scratch is smaller than mels_batch_measure says");
    mels_arena block = {.block = mels_align(ours.block)}, scratch = {.block = mels_align(ours.scratch)};
    carve_block(&self, &block);
    carve_scratch(&self, &scratch);
    const mels_status status = fill(&self, items, outcomes, &ours, error);
    mels_arena_release(&block);
    mels_arena_release(&scratch);
    if (status == MELS_OK)
        mels_sized_write(batch, &ours, sizeof ours);
    return status;
}
