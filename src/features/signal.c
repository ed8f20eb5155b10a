#include "features/signal.h"

#include "base/bounds.h"

#include <string.h>

static bool repeats(const mels_config *config) {
    return config->clip_samples && config->clip_fill == MELS_FILL_REPEAT;
}

mels_resampler_needs mels_signal_needs(const mels_config *config) {
    return (mels_resampler_needs){config->resampler, mels_longest_reach(config->resampler, config->sample_rate),
                                  config->resampler == MELS_RESAMPLER_HQ && !config->low_latency};
}

void mels_signal_carve(mels_signal *signal, const mels_config *config, float *resampler_scratch, mels_arena *arena) {
    const mels_resampler_needs needs = mels_signal_needs(config);
    signal->config = config;
    mels_resampler_carve(&signal->resampler, &needs, resampler_scratch, arena);
    signal->kept = mels_arena_floats(arena, repeats(config) ? config->clip_samples : 0);
}

int64_t mels_signal_start(mels_signal *signal, const mels_method *method, int32_t channel, bool decoded,
                          int64_t wanted) {
    const mels_config *config = signal->config;
    if (config->clip_samples)
        wanted = repeats(config) ? 0 : mels_min(wanted, config->clip_samples);
    /* One early, for pre-emphasis. */
    mels_resampler_start(&signal->resampler, method, mels_max(wanted - 1, 0));
    signal->channel = channel;
    signal->rounds = decoded && config->round_to_int16;
    signal->made = signal->resampler.made;
    signal->length = INT64_MAX;
    signal->previous = 0;
    return signal->resampler.taken;
}

static int64_t take(const mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    const int64_t count = mels_min(room, input->count);
    mels_samples_mix(input, signal->resampler.kernels, signal->channel, count, out);
    mels_samples_skip(input, count);
    return count;
}

static int64_t resample(mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    mels_resampler *resampler = &signal->resampler;
    if (resampler->method.by == MELS_BY_COPY)
        return take(signal, input, out, room);
    int64_t count = mels_resampler_read(resampler, out, room);
    while (count == 0 && input->count > 0) {
        int64_t space = 0;
        float *place = mels_resampler_space(resampler, &space);
        mels_resampler_commit(resampler, take(signal, input, place, space));
        count = mels_resampler_read(resampler, out, room);
    }
    return count;
}

static int64_t read_audio(mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    const mels_kernels *kernels = signal->resampler.kernels;
    const int64_t count = resample(signal, input, out, room);
    if (signal->rounds)
        kernels->round_to_int16(out, (ptrdiff_t)count);
    if (signal->config->gain != 1)
        kernels->amplify(out, (ptrdiff_t)count, (float)signal->config->gain, out);
    if (repeats(signal->config))
        memcpy(signal->kept + signal->made, out, (size_t)count * sizeof(float));
    return count;
}

/* Past the audio: as many full repeats as fit, then zeros. */
static int64_t read_filling(const mels_signal *signal, float *out, int64_t room) {
    const int64_t length = signal->length;
    if (repeats(signal->config) && length > 0 && signal->made < signal->config->clip_samples / length * length) {
        const int64_t place = signal->made % length, count = mels_min(room, length - place);
        memcpy(out, signal->kept + place, (size_t)count * sizeof(float));
        return count;
    }
    memset(out, 0, (size_t)room * sizeof(float));
    return room;
}

static int64_t final_length(const mels_signal *signal) {
    return signal->config->clip_samples ? signal->config->clip_samples : signal->length;
}

int64_t mels_signal_read(mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    const mels_config *config = signal->config;
    room = mels_min(room, final_length(signal) - signal->made);
    if (room <= 0)
        return 0;
    const int64_t count =
        signal->made < signal->length ? read_audio(signal, input, out, room) : read_filling(signal, out, room);
    if (count > 0 && config->preemphasis != 0 && config->preemphasis_scope == MELS_SCOPE_SIGNAL) {
        const float last = out[count - 1];
        signal->resampler.kernels->preemphasize(out, (ptrdiff_t)count, (float)config->preemphasis, signal->previous);
        signal->previous = last;
    }
    signal->made += count;
    return count;
}

void mels_signal_end(mels_signal *signal, int64_t taken) {
    signal->length = mels_ratio_length(&signal->resampler.method.ratio, taken);
    mels_resampler_end(&signal->resampler);
}

bool mels_signal_silent_from(const mels_signal *signal, int64_t position) {
    /* Pre-emphasis carries the audio one sample further. */
    return position > signal->length && !repeats(signal->config);
}

bool mels_signal_complete(const mels_signal *signal) {
    return signal->made >= final_length(signal);
}
