/* A list of requests. Those that read one recording are run together, in the order of time. */
#include "base/memory.h"
#include "base/sized.h"
#include "engine/engine.h"
#include "features/plan.h"
#include "request/answer.h"
#include "request/check.h"
#include "request/cursor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* To go back further, a recording jumps. */
#define MOST_OVERLAP_SECONDS 60.0

typedef struct entry {
    mels_request request;
    mels_source_spec spec;
    size_t index;
    size_t leader; /* the lowest index among the requests that are run together with this one */
} entry;

typedef struct list {
    mels_engine *engine;
    const mels_settings *settings;
    mels_run_spec run;
    entry *entries;
    size_t count;
    mels_outcome *outcomes;
} list;

/* ---- The order ---- */

static double inner_seconds(const mels_request *request, double value) {
    return request->flags & MELS_REQUEST_INNER_IN_SAMPLES ? 0 : value; /* the rate is not known yet */
}

static double start_of(const mels_request *request) {
    return request->offset + inner_seconds(request, request->inner_offset) +
           (double)request->chunk_index * request->chunk_step;
}

/* No earlier than it really ends. */
static double end_of(const mels_request *request) {
    const double inner = request->chunk ? request->chunk : inner_seconds(request, request->inner_duration);
    return fmin(request->duration ? request->offset + request->duration : INFINITY,
                inner ? start_of(request) + inner : INFINITY);
}

static int by_place(const void *first, const void *second) {
    const entry *a = first, *b = second;
    const int order = mels_compare_places(&a->spec, &b->spec);
    return order ? order : MELS_COMPARE(a->index, b->index);
}

static int by_turn(const void *first, const void *second) {
    const entry *a = first, *b = second;
    const int32_t track_a = a->spec.has_track ? a->spec.track : -1, track_b = b->spec.has_track ? b->spec.track : -1;
    if (a->leader != b->leader)
        return MELS_COMPARE(a->leader, b->leader);
    if (track_a != track_b)
        return MELS_COMPARE(track_a, track_b);
    const int order = MELS_COMPARE(start_of(&a->request), start_of(&b->request));
    return order ? order : MELS_COMPARE(a->index, b->index);
}

/* Repeats of a whole file have nothing to share, and so may go to different threads. An input with a position of its
 * own may not. */
static bool needs_company(const entry *one) {
    const bool has_position = one->spec.from == MELS_FROM_FD || one->spec.from == MELS_FROM_CALLBACKS;
    return one->request.source && (has_position || start_of(&one->request) > 0 || isfinite(end_of(&one->request)));
}

static void put_in_order(entry *entries, size_t count) {
    qsort(entries, count, sizeof *entries, by_place);
    for (size_t first = 0, end; first < count; first = end) {
        bool is_shared = false;
        for (end = first; end < count && !mels_compare_places(&entries[first].spec, &entries[end].spec); end++)
            is_shared |= needs_company(&entries[end]);
        for (size_t i = first; i < end; i++)
            entries[i].leader = entries[is_shared ? first : i].index;
    }
    qsort(entries, count, sizeof *entries, by_turn);
}

/* The furthest that one of them starts before the end of an earlier one. */
static double overlap_of(const entry *entries, size_t count) {
    double overlap = 0, end = 0;
    for (size_t i = 0; i < count; i++) {
        overlap = fmax(overlap, end - start_of(&entries[i].request));
        end = fmax(end, end_of(&entries[i].request));
    }
    return overlap;
}

/* ---- Running ---- */

static mels_status run_one(const list *self, const entry *one, mels_cursor **cursor, double overlap,
                           mels_error *error) {
    mels_outcome outcome = {.size = sizeof outcome, .done = 1, .damage_seconds = -1};
    mels_error cause = MELS_INIT(mels_error);
    mels_task task = {.engine = self->engine,
                      .plan = mels_engine_plan(self->engine),
                      .settings = self->settings,
                      .run = &self->run,
                      .index = one->index,
                      .request = &one->request,
                      .spec = &one->spec,
                      .outcome = &outcome};
    if (self->run.poll && self->run.poll(self->run.user, -1, -1))
        return MELS_FAIL_CANCELLED(error);
    const mels_status status = mels_answer(&task, cursor, overlap, &cause);
    return mels_outcome_give(&outcome, status, &cause, &self->run, mels_sized_at(self->outcomes, one->index), error);
}

static mels_status run_together(const list *self, const entry *entries, size_t count, mels_error *error) {
    mels_cursor *own = NULL, **cursor = self->run.cursor ? self->run.cursor : &own;
    const bool is_shared = count > 1 || self->run.cursor;
    const double overlap = fmin(fmax(overlap_of(entries, count), self->run.overlap), MOST_OVERLAP_SECONDS);
    mels_status status = MELS_OK;
    for (size_t i = 0; i < count && status == MELS_OK; i++)
        status = run_one(self, &entries[i], cursor, is_shared ? overlap : -1, error);
    mels_cursor_close(own);
    return status;
}

static mels_status run_all(const list *self, const mels_request *requests, mels_error *error) {
    entry *entries = self->entries;
    MELS_TRY(mels_sized_check(requests, "mels_request", error));
    MELS_TRY(mels_sized_check(self->outcomes, "mels_outcome", error));
    for (size_t i = 0; i < self->count; i++) {
        entries[i].index = i;
        MELS_TRY(mels_request_read(mels_sized_at(requests, i), self->settings, &entries[i].request, &entries[i].spec,
                                   error));
        MELS_TRY(mels_sized_check(mels_sized_at(self->outcomes, i), "mels_outcome", error));
    }
    put_in_order(entries, self->count);
    for (size_t first = 0, end; first < self->count; first = end) {
        for (end = first; end < self->count && entries[end].leader == entries[first].leader;)
            end++;
        if (!self->run.claim || self->run.claim(self->run.user, entries[first].leader))
            MELS_TRY(run_together(self, entries + first, end - first, error));
    }
    return MELS_OK;
}

mels_status mels_engine_run(mels_engine *engine, const mels_request *requests, mels_outcome *outcomes, size_t count,
                            const mels_run_spec *spec, mels_error *error) {
    list self = {.engine = engine,
                 .settings = engine ? &mels_engine_plan(engine)->settings : NULL,
                 .run = MELS_INIT(mels_run_spec),
                 .count = count,
                 .outcomes = outcomes};
    MELS_TRY(spec ? mels_sized_read(&self.run, sizeof self.run, spec, "mels_run_spec", error) : MELS_OK);
    if (!count)
        return MELS_OK;
    self.entries = count <= PTRDIFF_MAX / sizeof(entry) ? mels_alloc(count * sizeof(entry)) : NULL;
    if (!self.entries)
        return MELS_FAIL_MEMORY(error, "a list of requests");
    const mels_status status = run_all(&self, requests, error);
    mels_dealloc(self.entries);
    return status;
}
