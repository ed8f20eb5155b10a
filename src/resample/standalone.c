#include "resample/standalone.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/fpmode.h"
#include "base/isa.h"
#include "base/memory.h"
#include "clip/samples.h"
#include "resample/resampler.h"

#include <inttypes.h>
#include <string.h>

/* Its buffers follow it in the same allocation. */
struct mels_standalone {
    mels_resampler resampler;
    mels_method method;
    mels_arena arena;
};

static void carve(mels_standalone *standalone, const mels_ratio *ratio) {
    const mels_resampler_needs needs = {ratio->resampler, mels_ratio_lowpass(ratio).reach,
                                        mels_block_shape_of(ratio).size_in > 0};
    float *scratch = mels_resampler_carve_scratch(&needs, &standalone->arena);
    mels_resampler_carve(&standalone->resampler, &needs, scratch, &standalone->arena);
}

mels_status mels_standalone_create(int32_t resampler, int32_t source_rate, int32_t target_rate,
                                   mels_standalone **standalone, mels_error *error) {
    return mels_standalone_create_as(resampler, false, source_rate, target_rate, standalone, error);
}

mels_status mels_standalone_create_as(int32_t resampler, bool low_latency, int32_t source_rate, int32_t target_rate,
                                      mels_standalone **standalone, mels_error *error) {
    mels_ratio ratio;
    const mels_kernels *kernels = NULL;
    *standalone = NULL;
    MELS_TRY(mels_ratio_make(resampler, source_rate, target_rate, &ratio, error));
    MELS_TRY(mels_isa_choose(&kernels, error));
    mels_fft_router router;
    MELS_TRY(mels_fft_router_make(kernels, &router, error));
    mels_standalone measured = {0};
    carve(&measured, &ratio);
    mels_standalone *made = mels_alloc(sizeof *made + MELS_ALIGNMENT + (size_t)measured.arena.used);
    if (!made)
        return MELS_FAIL_MEMORY(error, "a resampler");
    *made = (mels_standalone){.arena.block = mels_align(made + 1)};
    carve(made, &ratio);
    mels_status status = mels_resampler_open(&made->resampler, resampler, kernels, error);
    if (status == MELS_OK)
        status = mels_method_fetch(&ratio, low_latency, &router, &made->method, error);
    if (status != MELS_OK) {
        mels_standalone_destroy(made);
        return status;
    }
    mels_resampler_start(&made->resampler, &made->method, 0);
    *standalone = made;
    return MELS_OK;
}

void mels_standalone_destroy(mels_standalone *standalone) {
    if (!standalone)
        return;
    mels_resampler_close(&standalone->resampler);
    mels_method_release(&standalone->method);
    mels_arena_release(&standalone->arena);
    mels_dealloc(standalone);
}

int64_t mels_standalone_write(mels_standalone *standalone, const float *samples, int64_t count) {
    int64_t room = 0;
    float *space = mels_resampler_space(&standalone->resampler, &room);
    count = mels_min(count, room);
    if (count > 0)
        memcpy(space, samples, (size_t)count * sizeof(float));
    mels_resampler_commit(&standalone->resampler, count);
    return count;
}

void mels_standalone_end(mels_standalone *standalone) {
    mels_resampler_end(&standalone->resampler);
}

int64_t mels_standalone_read(mels_standalone *standalone, float *output, int64_t capacity) {
    const mels_fpmode mode = mels_fpmode_enter();
    const int64_t count = mels_resampler_read(&standalone->resampler, output, capacity);
    mels_fpmode_leave(mode);
    return count;
}

/* Outputs made at a time straight from the caller's samples: enough for a block, and few enough to stay in the cache
 * until they are checked. */
enum { PIECE = MELS_BLOCK_LIMIT + MELS_MARGIN };

/* Checks the samples from `first` to before `end`. */
static mels_status check(const mels_kernels *kernels, const float *samples, int64_t first, int64_t end,
                         mels_error *error) {
    if (end <= first)
        return MELS_OK;
    return mels_samples_check(&(mels_samples){samples + first, end - first, 1, MELS_F32}, kernels, first, error);
}

/* Copies the next samples in and checks them, or else ends the clip. */
static mels_status take(mels_standalone *standalone, const float *samples, int64_t count, mels_error *error) {
    const int64_t first = standalone->resampler.taken;
    if (first < count)
        mels_standalone_write(standalone, samples + first, count - first);
    else
        mels_standalone_end(standalone);
    return check(standalone->resampler.kernels, samples, first, standalone->resampler.taken, error);
}

static bool overlap(const float *a, int64_t a_count, const float *b, int64_t b_count) {
    return (uintptr_t)a < (uintptr_t)b + (size_t)b_count * sizeof *b &&
           (uintptr_t)b < (uintptr_t)a + (size_t)a_count * sizeof *a;
}

/* Only the clip's ends are copied, unless the output overwrites it. Between them every sample enters an output, which
 * is finite only if that sample is, so there the samples need no check of their own. */
static mels_status run(mels_standalone *standalone, const float *samples, int64_t count, float *output, int64_t length,
                       mels_error *error) {
    mels_resampler *resampler = &standalone->resampler;
    const int64_t most_direct = overlap(samples, count, output, length) ? 0 : PIECE;
    for (int64_t made = 0; made < length || resampler->taken < count;) {
        const int64_t first = mels_max(resampler->needed, 0);
        int64_t fresh =
            mels_resampler_read_from(resampler, samples, count, output + made, mels_min(length - made, most_direct));
        const bool direct = fresh > 0;
        if (!direct) {
            MELS_TRY(take(standalone, samples, count, error));
            fresh = mels_resampler_read(resampler, output + made, length - made);
        }
        if (!resampler->kernels->all_finite(output + made, (ptrdiff_t)fresh)) {
            MELS_TRY(check(resampler->kernels, samples, first, direct ? count : first, error));
            return MELS_FAIL(error, MELS_ERR_SAMPLE, "the samples from %" PRId64 " on are so large that they overflow",
                             first);
        }
        made += fresh;
    }
    return MELS_OK;
}

mels_status mels_resample(int32_t resampler, int32_t source_rate, int32_t target_rate, const float *samples,
                          int64_t count, float *output, int64_t capacity, mels_error *error) {
    mels_ratio ratio;
    MELS_TRY(mels_ratio_make(resampler, source_rate, target_rate, &ratio, error));
    MELS_TRY(mels_samples_given(samples, count, error));
    const int64_t length = mels_ratio_length(&ratio, count);
    if (capacity < length)
        return MELS_FAIL(error, MELS_ERR_CAPACITY, "the output holds %" PRId64 " samples, but %" PRId64 " are needed",
                         capacity, length);
    if (length > 0 && !output)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the output is NULL");
    mels_standalone *standalone = NULL;
    MELS_TRY(mels_standalone_create(resampler, source_rate, target_rate, &standalone, error));
    const mels_fpmode mode = mels_fpmode_enter();
    const mels_status status = run(standalone, samples, count, output, length, error);
    mels_fpmode_leave(mode);
    mels_standalone_destroy(standalone);
    return status;
}
