#include "features/stages/signal.h"

#include "base/bounds.h"

#include <string.h>

mels_resampler_needs mels_signal_needs(const mels_config *config) {
    return (mels_resampler_needs){config->resampler, mels_longest_reach(config->resampler, config->sample_rate),
                                  config->resampler == MELS_RESAMPLER_HQ && !config->low_latency};
}

void mels_signal_carve(mels_signal *signal, const mels_config *config, float *resampler_scratch, mels_arena *arena) {
    const mels_resampler_needs needs = mels_signal_needs(config);
    signal->config = config;
    mels_resampler_carve(&signal->resampler, &needs, resampler_scratch, arena);
    signal->kept = mels_arena_floats(arena, mels_settings_repeats(config) ? config->clip_samples : 0);
}

int64_t mels_signal_start(mels_signal *signal, const mels_method *method, int32_t channel, bool decoded,
                          int64_t wanted) {
    const mels_config *config = signal->config;
    if (config->clip_samples)
        wanted = mels_settings_repeats(config) ? 0 : mels_min(wanted, config->clip_samples);
    /* One early, for pre-emphasis. */
    mels_resampler_start(&signal->resampler, method, mels_max(wanted - 1 - config->extend_before, 0));
    signal->channel = channel;
    signal->rounds = decoded && config->round_to_int16;
    signal->at = signal->resampler.made > 0 ? config->extend_before + signal->resampler.made : 0;
    signal->made = mels_max(signal->at - (config->preemphasis_start == MELS_START_DROP), 0);
    signal->audio_end = signal->extended = INT64_MAX;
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

static int64_t read_rounded(mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    const int64_t count = resample(signal, input, out, mels_min(room, signal->audio_end - signal->at));
    /* One channel of 16-bit samples has nothing to round, unless it is resampled. */
    const bool is_round =
        input->format == MELS_S16 && input->channels == 1 && signal->resampler.method.by == MELS_BY_COPY;
    if (signal->rounds && !is_round)
        signal->resampler.kernels->round_to_int16(out, (ptrdiff_t)count);
    return count;
}

static int64_t read_audio(mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    const int64_t count = read_rounded(signal, input, out, room);
    if (signal->config->level != MELS_LEVEL_NONE)
        mels_level_apply(&signal->level, out, count);
    if (signal->config->gain != 1)
        signal->resampler.kernels->amplify(out, (ptrdiff_t)count, (float)signal->config->gain, out);
    return count;
}

static int64_t read_zeros(float *out, int64_t count) {
    memset(out, 0, (size_t)count * sizeof(float));
    return count;
}

static int64_t read_extended(mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    const int64_t at = signal->at, before = signal->config->extend_before;
    const int64_t count = at < before              ? read_zeros(out, mels_min(room, before - at))
                          : at < signal->audio_end ? read_audio(signal, input, out, room)
                                                   : read_zeros(out, mels_min(room, signal->extended - at));
    if (mels_settings_repeats(signal->config))
        memcpy(signal->kept + at, out, (size_t)count * sizeof(float));
    return count;
}

/* Up to clip_samples: as many full repeats as fit, then zeros. */
static int64_t read_filling(const mels_signal *signal, float *out, int64_t room) {
    const int64_t length = signal->extended;
    if (!mels_settings_repeats(signal->config) || length == 0 ||
        signal->at >= signal->config->clip_samples / length * length)
        return read_zeros(out, room);
    const int64_t place = signal->at % length, count = mels_min(room, length - place);
    memcpy(out, signal->kept + place, (size_t)count * sizeof(float));
    return count;
}

static int64_t fitted_length(const mels_signal *signal) {
    return mels_settings_fitted(signal->config, signal->extended);
}

/* The signal before pre-emphasis. */
static int64_t read_plain(mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    room = mels_min(room, fitted_length(signal) - signal->at);
    if (room <= 0)
        return 0;
    const int64_t count =
        signal->at < signal->extended ? read_extended(signal, input, out, room) : read_filling(signal, out, room);
    signal->at += count;
    return count;
}

/* The first two samples, once both are known, with the second as the one before the first. */
static int64_t read_reflected_head(mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    while (signal->at < 2 && read_plain(signal, input, signal->head + signal->at, 2 - signal->at) > 0)
        continue;
    const int64_t count = mels_min(room, signal->at - signal->made);
    if (count <= 0 || signal->at < mels_min(2, fitted_length(signal)))
        return 0;
    if (signal->made == 0)
        signal->previous = signal->head[signal->at - 1];
    memcpy(out, signal->head + signal->made, (size_t)count * sizeof(float));
    return count;
}

static bool preemphasizes(const mels_config *config) {
    return config->preemphasis != 0 && config->preemphasis_scope == MELS_SCOPE_SIGNAL;
}

int64_t mels_signal_read(mels_signal *signal, mels_samples *input, float *out, int64_t room) {
    const mels_config *config = signal->config;
    if (config->preemphasis_start == MELS_START_DROP && signal->at == 0 &&
        !read_plain(signal, input, &signal->previous, 1))
        return 0;
    const int64_t count = config->preemphasis_start == MELS_START_REFLECT && signal->made < 2
                              ? read_reflected_head(signal, input, out, room)
                              : read_plain(signal, input, out, room);
    if (count > 0 && preemphasizes(config)) {
        const float last = out[count - 1];
        signal->resampler.kernels->preemphasize(out, (ptrdiff_t)count, (float)config->preemphasis, signal->previous);
        signal->previous = last;
    }
    signal->made += count;
    return count;
}

bool mels_signal_is_input(const mels_signal *signal, const mels_samples *input) {
    const mels_config *config = signal->config;
    const bool copies =
        input->format == MELS_F32 && input->channels == 1 && signal->resampler.method.by == MELS_BY_COPY;
    const bool changes =
        signal->rounds || config->level != MELS_LEVEL_NONE || config->gain != 1 || preemphasizes(config);
    const bool moves =
        config->extend_before || config->preemphasis_start != MELS_START_ZERO || mels_settings_repeats(config);
    return copies && !changes && !moves;
}

int64_t mels_signal_skip(mels_signal *signal, mels_samples *input) {
    const int64_t count = mels_clamp(fitted_length(signal) - signal->at, 0, input->count);
    mels_samples_skip(input, count);
    signal->made = signal->at += count;
    return count;
}

bool mels_signal_measure(mels_signal *signal, mels_samples *input, float *scratch, int64_t room) {
    const mels_config *config = signal->config;
    const int64_t end = config->clip_samples ? mels_min(config->clip_samples, signal->audio_end) : signal->audio_end;
    signal->at = mels_max(signal->at, config->extend_before);
    for (int64_t count = 1; count > 0 && signal->at < end; signal->at += count) {
        count = read_rounded(signal, input, scratch, mels_min(room, end - signal->at));
        mels_level_add(&signal->level, scratch, count);
    }
    return signal->at >= end;
}

void mels_signal_end(mels_signal *signal, int64_t taken) {
    const int64_t length = mels_ratio_length(&signal->resampler.method.ratio, taken);
    signal->audio_end = signal->config->extend_before + length;
    signal->extended = mels_settings_extended(signal->config, length);
    mels_resampler_end(&signal->resampler);
}

bool mels_signal_silent_from(const mels_signal *signal, int64_t position) {
    /* Pre-emphasis carries the audio one sample further. */
    return position > signal->audio_end && !mels_settings_repeats(signal->config);
}

int64_t mels_signal_length(const mels_signal *signal) {
    return fitted_length(signal) - (signal->config->preemphasis_start == MELS_START_DROP);
}

bool mels_signal_complete(const mels_signal *signal) {
    return signal->made >= mels_signal_length(signal);
}
