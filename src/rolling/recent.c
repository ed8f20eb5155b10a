#include "rolling/recent.h"

#include "base/bounds.h"

#include <assert.h>
#include <string.h>

void mels_recent_carve(mels_recent *recent, int64_t capacity, int32_t channels, mels_arena *arena) {
    *recent = (mels_recent){mels_arena_floats(arena, 2 * capacity * channels), capacity, channels, 0};
}

static float *place_of(const mels_recent *recent, int64_t position) {
    return recent->values + position % recent->capacity * recent->channels;
}

void mels_recent_add(mels_recent *recent, mels_samples samples, const mels_kernels *kernels) {
    const int64_t too_old = mels_max(samples.count - recent->capacity, 0);
    mels_samples_skip(&samples, too_old);
    recent->taken += too_old;
    while (samples.count > 0) {
        const int64_t count = mels_min(samples.count, recent->capacity - recent->taken % recent->capacity);
        const int64_t values = count * recent->channels;
        float *place = place_of(recent, recent->taken);
        const mels_samples as_one_channel = {samples.data, values, 1, samples.format};
        mels_samples_mix(&as_one_channel, kernels, 0, values, place);
        memcpy(place + recent->capacity * recent->channels, place, (size_t)values * sizeof(float));
        mels_samples_skip(&samples, count);
        recent->taken += count;
    }
}

mels_samples mels_recent_since(const mels_recent *recent, int64_t first) {
    assert(first <= recent->taken && recent->taken - first <= recent->capacity);
    return (mels_samples){place_of(recent, first), recent->taken - first, recent->channels, MELS_F32};
}
