#include "request/signal.h"

#include "base/bounds.h"
#include "base/error.h"

#include <string.h>

enum { BLOCK_FLOATS = 8192 };

/* ---- Where it ends ---- */

/* The fewest samples that give `frames` real frames, or -1 if `most` samples do not. */
static int64_t fewest_samples(const mels_settings *settings, int64_t frames, int64_t most) {
    if (mels_settings_extent(settings, most).real < frames)
        return -1;
    for (int64_t too_few = 0; most - too_few > 1;) {
        const int64_t middle = too_few + (most - too_few) / 2;
        if (mels_settings_extent(settings, middle).real >= frames)
            most = middle;
        else
            too_few = middle;
    }
    return most;
}

/* A clip that max_frames does not cut stays whole. A longer one keeps a hop for each frame, as a vocoder needs, or more
 * if the last frame's window does. */
static mels_signal_end end_of_frames(const mels_settings *settings, int64_t max_frames) {
    const mels_config *config = &settings->config;
    const int64_t hop = (int64_t)config->hop_length * config->stack_hop;
    const int64_t frames = mels_min(max_frames, MELS_MAX_POSITION / 2 / hop);
    const int64_t ample = (frames + 2) * hop + (int64_t)config->stack * config->hop_length + 2 * (int64_t)config->n_fft;
    const int64_t kept = mels_max(frames * hop, fewest_samples(settings, frames, ample));
    const int64_t too_many = fewest_samples(settings, frames + 1, ample);
    return too_many < 0 ? (mels_signal_end){kept + 1, kept, true}
                        : (mels_signal_end){mels_max(too_many, kept), kept, true};
}

/* Rounding a crop to the audio's samples and resampling it may give a few more or fewer than this. */
static int64_t crop_samples(const mels_task *task) {
    return task->request->crop ? mels_seconds_to_samples(task->request->crop, task->outcome->sample_rate) : INT64_MAX;
}

static mels_signal_end find_end(const mels_task *task) {
    const mels_signal_end of_crop = {crop_samples(task), crop_samples(task), false};
    if (task->room && task->most_samples < of_crop.taken)
        return (mels_signal_end){task->most_samples + 1, task->most_samples, true};
    if (!task->settings || !task->request->max_frames)
        return of_crop;
    const mels_signal_end of_frames = end_of_frames(task->settings, task->request->max_frames);
    return of_crop.taken < of_frames.taken ? of_crop : of_frames;
}

/* ---- Taking it ---- */

static void start_sink(mels_signal_sink *sink, mels_task *task) {
    *sink = (mels_signal_sink){.task = task, .end = find_end(task)};
    task->signal = (mels_collector){.run = task->run,
                                    .index = task->index,
                                    .array = MELS_ARRAY_SIGNAL,
                                    .channels = task->outcome->channels,
                                    .rows = task->outcome->channels,
                                    .width = 1,
                                    .is_lent = task->room != NULL,
                                    .data = task->room,
                                    .capacity = task->room_stride};
}

mels_status mels_signal_sink_open(mels_signal_sink *sink, mels_task *task, const mels_source *part, mels_error *error) {
    start_sink(sink, task);
    if (!mels_task_wants_signal(task))
        return MELS_OK;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(part, &info);
    const int64_t stored = (int64_t)((double)info.length * info.input_rate / info.sample_rate);
    return mels_collector_expect(&task->signal, mels_min(info.length, sink->end.taken), stored, task->input_bytes,
                                 error);
}

static inline void deinterleave(const mels_collector *signal, const float *restrict samples, int64_t count,
                                int64_t channels) {
    for (int64_t channel = 0; channel < channels; channel++) {
        float *restrict row = signal->data + channel * signal->capacity + signal->filled;
        for (int64_t i = 0; i < count; i++)
            row[i] = samples[i * channels + channel];
    }
}

mels_status mels_signal_sink_take(void *sink, const float *samples, int64_t count, mels_error *error) {
    mels_signal_sink *self = sink;
    mels_collector *signal = &self->task->signal;
    count = mels_min(count, self->end.taken - self->count);
    self->count += count;
    if (!mels_task_wants_signal(self->task))
        return MELS_OK;
    if (signal->rows == 1)
        return mels_collector_append(signal, samples, count, count, error);
    MELS_TRY(mels_collector_make_room(signal, count, error));
    if (count && signal->rows == 2) /* With a constant, the compiler takes whole vectors. */
        deinterleave(signal, samples, count, 2);
    else if (count)
        deinterleave(signal, samples, count, signal->rows);
    signal->filled += count;
    return MELS_OK;
}

mels_status mels_signal_sink_read(mels_signal_sink *sink, mels_source *part, bool is_listening, mels_error *error) {
    float block[BLOCK_FLOATS];
    mels_collector *signal = &sink->task->signal;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(part, &info);
    for (int64_t count = 1; count && sink->count < sink->end.taken;) {
        const int64_t wanted = sink->end.taken - sink->count, room = signal->capacity - signal->filled;
        /* With nothing to rearrange, samples are decoded straight into the result. */
        if (!is_listening && signal->rows == 1 && room > 0) {
            MELS_TRY(
                mels_source_read(part, MELS_F32, signal->data + signal->filled, mels_min(room, wanted), &count, error));
            sink->count = signal->filled += count;
            continue;
        }
        MELS_TRY(
            mels_source_read(part, MELS_F32, block, mels_min(BLOCK_FLOATS / info.channels, wanted), &count, error));
        if (!is_listening)
            MELS_TRY(mels_signal_sink_take(sink, block, count, error));
    }
    return MELS_OK;
}

static mels_status append_zeros(mels_collector *signal, int64_t count, mels_error *error) {
    MELS_TRY(mels_collector_reserve(signal, signal->filled + count, error));
    for (int64_t channel = 0; channel < signal->rows; channel++)
        memset(signal->data + channel * signal->capacity + signal->filled, 0, (size_t)count * sizeof(float));
    return MELS_OK;
}

mels_status mels_signal_sink_close(mels_signal_sink *sink, bool is_whole_crop, mels_error *error) {
    mels_outcome *outcome = sink->task->outcome;
    const bool has_reached_end = sink->count == sink->end.taken;
    const bool lacks_rounding = is_whole_crop && !sink->end.is_cut && !has_reached_end;
    outcome->samples = has_reached_end || lacks_rounding ? sink->end.kept : sink->count;
    outcome->warnings |= has_reached_end && sink->end.is_cut ? MELS_WARN_CUT : 0;
    if (!mels_task_wants_signal(sink->task))
        return MELS_OK;
    if (lacks_rounding)
        MELS_TRY(append_zeros(&sink->task->signal, outcome->samples - sink->count, error));
    sink->task->signal.filled = outcome->samples;
    return mels_collector_finish(&sink->task->signal, error);
}

mels_status mels_signal_read_block(mels_task *task, mels_source *part, mels_error *error) {
    float block[BLOCK_FLOATS];
    int64_t count = 0;
    mels_signal_sink sink;
    start_sink(&sink, task);
    MELS_TRY(mels_source_read(part, MELS_F32, block, BLOCK_FLOATS / task->outcome->channels, &count, error));
    MELS_TRY(mels_collector_reserve(&task->signal, count, error));
    MELS_TRY(mels_signal_sink_take(&sink, block, count, error));
    return mels_signal_sink_close(&sink, false, error);
}
