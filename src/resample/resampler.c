#include "resample/resampler.h"

#include "base/bounds.h"
#include "base/error.h"
#include "config/settings.h"

#include <assert.h>
#include <string.h>

/* Inputs taken at a time, beyond those under the filter: many periods, but few enough for the first-level cache. */
enum { INTAKE = 8192 };

float *mels_resampler_carve_scratch(const mels_resampler_needs *needs, mels_arena *arena) {
    return mels_arena_floats(arena, needs->blocks ? mels_blocks_scratch() : 0);
}

void mels_resampler_carve(mels_resampler *resampler, const mels_resampler_needs *needs, float *scratch,
                          mels_arena *arena) {
    const int64_t taps = mels_uses_libsamplerate(needs->resampler) ? 0 : mels_polyphase_taps(needs->reach);
    const int64_t block = needs->blocks ? MELS_BLOCK_LIMIT + MELS_MARGIN : 0;
    *resampler = (mels_resampler){.scratch = scratch};
    resampler->input = mels_arena_floats(arena, mels_max(taps + INTAKE, block));
    resampler->block = mels_arena_floats(arena, block);
}

mels_status mels_resampler_open(mels_resampler *resampler, int32_t kind, const mels_kernels *kernels,
                                mels_error *error) {
    resampler->kernels = kernels;
    if (!mels_uses_libsamplerate(kind))
        return MELS_OK;
    resampler->converter = mels_libsrc_create(kind);
    return resampler->converter ? MELS_OK : MELS_FAIL_MEMORY(error, "libsamplerate's state");
}

void mels_resampler_close(mels_resampler *resampler) {
    mels_libsrc_destroy(resampler->converter);
    resampler->converter = NULL;
}

static int64_t first_tap(const mels_polyphase *taps, int64_t output) {
    return mels_scale_down(output, taps->down, taps->up) - taps->behind;
}

/* Sets `made` and `base` for a start at or before `wanted`. libsamplerate accumulates its position in floating point,
 * so it gives the same bits only from the very start. */
static void find_start(mels_resampler *resampler, int64_t wanted) {
    const mels_method *method = &resampler->method;
    resampler->made = resampler->base = method->by == MELS_BY_COPY ? wanted : 0;
    if (method->by == MELS_BY_TAPS) {
        /* A filter's length early, in case the clip ends there and is mirrored. */
        const int64_t output = wanted - mels_scale_up(method->taps->taps, method->ratio.up, method->ratio.down);
        resampler->made = first_tap(method->taps, output) > 0 ? output : 0;
        resampler->base = first_tap(method->taps, resampler->made);
    } else if (method->by == MELS_BY_BLOCKS) {
        const mels_block_shape *shape = &method->blocks->shape;
        resampler->made = wanted / shape->step_out * shape->step_out;
        resampler->base = wanted / shape->step_out * shape->step_in - shape->reach;
    }
}

void mels_resampler_start(mels_resampler *resampler, const mels_method *method, int64_t wanted) {
    resampler->method = *method;
    find_start(resampler, wanted);
    resampler->needed = resampler->base;
    resampler->filled = resampler->taken = mels_max(resampler->base, 0);
    resampler->block_end = resampler->made;
    resampler->total = INT64_MAX;
    resampler->mirror_pending = resampler->base < 0 && method->ratio.resampler == MELS_RESAMPLER_FFMPEG;
    memset(resampler->input, 0, (size_t)(resampler->filled - resampler->base) * sizeof(float));
    if (method->by == MELS_BY_CONVERTER)
        mels_libsrc_reset(resampler->converter);
}

static float *input_at(const mels_resampler *resampler, int64_t position) {
    assert(position >= resampler->base);
    return resampler->input + (position - resampler->base);
}

static void discard(mels_resampler *resampler) {
    memmove(resampler->input, input_at(resampler, resampler->needed),
            (size_t)(resampler->filled - resampler->needed) * sizeof(float));
    resampler->base = resampler->needed;
}

float *mels_resampler_space(mels_resampler *resampler, int64_t *room) {
    const mels_method *method = &resampler->method;
    /* A block must start where `input` does, for the alignment. */
    const int64_t span =
        method->blocks ? method->blocks->shape.size_in : (method->taps ? method->taps->taps : 0) + INTAKE;
    if (resampler->needed > resampler->base &&
        (method->blocks || resampler->base + span - resampler->filled < INTAKE / 2))
        discard(resampler);
    *room = resampler->base + span - resampler->filled;
    return input_at(resampler, resampler->filled);
}

/* ffmpeg's padding for the positions from `first` to `end`. An index is kept inside the buffer for the sake of taps
 * whose weight is zero. */
static void mirror(mels_resampler *resampler, int64_t first, int64_t end, int32_t pad_mode) {
    for (int64_t position = first; position < end; position++)
        *input_at(resampler, position) =
            *input_at(resampler, mels_max(mels_fold(position, resampler->taken, pad_mode), resampler->base));
}

static void mirror_left(mels_resampler *resampler) {
    mirror(resampler, resampler->base, 0, MELS_PAD_REFLECT);
    resampler->mirror_pending = false;
}

void mels_resampler_commit(mels_resampler *resampler, int64_t count) {
    assert(count >= 0 && resampler->total == INT64_MAX);
    resampler->filled = resampler->taken += count;
    if (resampler->mirror_pending && resampler->taken > -resampler->base)
        mirror_left(resampler);
}

void mels_resampler_end(mels_resampler *resampler) {
    resampler->total = mels_ratio_length(&resampler->method.ratio, resampler->taken);
    if (resampler->mirror_pending && resampler->taken > 0)
        mirror_left(resampler);
}

/* Adds padding past the end: as much as the last output needs, if there is room. */
static void pad_right(mels_resampler *resampler) {
    const mels_method *method = &resampler->method;
    int64_t room = 0;
    float *space = mels_resampler_space(resampler, &room);
    if (method->taps)
        room = mels_min(room, first_tap(method->taps, resampler->total - 1) + method->taps->taps - resampler->filled);
    if (method->ratio.resampler == MELS_RESAMPLER_FFMPEG)
        mirror(resampler, resampler->filled, resampler->filled + room, MELS_PAD_SYMMETRIC);
    else
        memset(space, 0, (size_t)room * sizeof(float));
    resampler->filled += room;
}

static int64_t read_copy(mels_resampler *resampler, float *out, int64_t capacity) {
    const int64_t count = mels_min(capacity, resampler->filled - resampler->needed);
    memcpy(out, input_at(resampler, resampler->needed), (size_t)count * sizeof(float));
    resampler->needed += count;
    return count;
}

/* `x` is the first input that is needed, and is followed by those before position `end`. */
static int64_t run_taps(mels_resampler *resampler, const float *x, int64_t end, float *out, int64_t capacity) {
    const mels_polyphase *taps = resampler->method.taps;
    const int64_t covered = mels_scale_up(end - taps->taps + taps->behind + 1, taps->up, taps->down);
    const int64_t count = mels_clamp(covered - resampler->made, 0, capacity);
    const mels_comb *comb = resampler->method.comb;
    if (comb)
        resampler->kernels->comb(comb, x, (ptrdiff_t)(resampler->made % comb->outputs), (ptrdiff_t)count, out);
    else
        resampler->kernels->polyphase(taps, x, (int32_t)(resampler->made % taps->up * taps->down % taps->up),
                                      (ptrdiff_t)count, out);
    resampler->needed = first_tap(taps, resampler->made + count);
    return count;
}

static int64_t read_taps(mels_resampler *resampler, float *out, int64_t capacity) {
    return run_taps(resampler, input_at(resampler, resampler->needed), resampler->filled, out, capacity);
}

/* One block, if it lies within `end` and its whole result within `capacity`. Only the lane FFT needs no alignment. */
static int64_t run_block(mels_resampler *resampler, const float *x, int64_t end, float *out, int64_t capacity) {
    const mels_blocks *blocks = resampler->method.blocks;
    const mels_block_shape *shape = &blocks->shape;
    assert(resampler->made == resampler->block_end);
    if (!blocks->there.lanes || end - resampler->needed < shape->size_in + MELS_MARGIN ||
        capacity < shape->size_out + MELS_MARGIN)
        return 0;
    mels_blocks_run(blocks, x, resampler->scratch, out);
    resampler->needed += shape->step_in;
    resampler->block_end += shape->step_out;
    return shape->step_out;
}

int64_t mels_resampler_read_from(mels_resampler *resampler, const float *clip, int64_t length, float *out,
                                 int64_t capacity) {
    const mels_method *method = &resampler->method;
    if (resampler->needed < 0 || resampler->total != INT64_MAX || !(method->taps || method->blocks))
        return 0;
    const int64_t count =
        (method->taps ? run_taps : run_block)(resampler, clip + resampler->needed, length, out, capacity);
    resampler->made += count;
    if (count > 0)
        resampler->base = resampler->filled = resampler->taken = resampler->needed;
    return count;
}

static int64_t read_blocks(mels_resampler *resampler, float *out, int64_t capacity) {
    const mels_block_shape *shape = &resampler->method.blocks->shape;
    if (resampler->made == resampler->block_end && resampler->filled - resampler->needed == shape->size_in) {
        assert(resampler->needed == resampler->base);
        mels_blocks_run(resampler->method.blocks, resampler->input, resampler->scratch, resampler->block);
        resampler->needed += shape->step_in;
        resampler->block_end += shape->step_out;
    }
    const int64_t waiting = resampler->block_end - resampler->made, count = mels_min(waiting, capacity);
    memcpy(out, resampler->block + shape->step_out - waiting, (size_t)count * sizeof(float));
    return count;
}

static int64_t read_converter(mels_resampler *resampler, float *out, int64_t capacity) {
    int64_t used = 0;
    const int64_t count =
        mels_libsrc_run(resampler->converter, &resampler->method.ratio, input_at(resampler, resampler->needed),
                        resampler->filled - resampler->needed, &used, out, capacity);
    resampler->needed += used;
    return count;
}

int64_t mels_resampler_read(mels_resampler *resampler, float *out, int64_t capacity) {
    static int64_t (*const readers[])(mels_resampler *, float *, int64_t) = {[MELS_BY_COPY] = read_copy,
                                                                             [MELS_BY_TAPS] = read_taps,
                                                                             [MELS_BY_BLOCKS] = read_blocks,
                                                                             [MELS_BY_CONVERTER] = read_converter};
    const int64_t first = resampler->made, end = first + mels_min(capacity, resampler->total - first);
    while (resampler->made < end) {
        const int64_t count =
            readers[resampler->method.by](resampler, out + (resampler->made - first), end - resampler->made);
        resampler->made += count;
        if (count == 0 && resampler->total == INT64_MAX)
            break;
        if (count == 0)
            pad_right(resampler);
    }
    return resampler->made - first;
}
