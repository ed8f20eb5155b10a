/* `endless`: live streams that are never reset, one at the plan's rate and one resampled, each with a rolling window
 * beside it. They play a loop of a whole number of frames, so every lap must give the frames of a lap in a fresh
 * workspace, and end with the same features in the window. One transform is one lap of both streams. */
#include "examples.h"
#include "melstream_rolling.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { CAPACITY = 32, SETTLING_LAPS = 2, STREAMS = 2 };

/* The resampler's blocks do not line up with the laps, so its rounding differs from one lap to the next. A slip of one
 * sample makes a hundred times this. */
static const double tolerance = 1e-5;

typedef struct loop {
    mels_clip clip;
    int64_t samples; /* in a lap */
    float *expected; /* its frames */
    float *windowed; /* the window's features at its end */
} loop;

typedef struct stream {
    const loop *loop;
    mels_workspace *workspace;
    mels_rolling *window;
    float *windowed;
    int64_t samples, frames;
    double difference, magnitude; /* in this lap */
} stream;

static mels_plan *plan, *window_plan; /* the second has the clip-wide steps */
static int64_t lap_frames, width, window_frames;
static double window_seconds;
static loop loops[STREAMS];
static stream streams[MOST_THREADS][STREAMS];

static void take_frames(stream *s, const float *data, int64_t frames, bool learning) {
    for (int64_t t = 0; t < frames; t++, s->frames++, data += width) {
        float *expected = s->loop->expected + s->frames % lap_frames * width, difference = 0, magnitude = 0;
        for (int64_t b = 0; learning && b < width; b++)
            expected[b] = data[b];
        for (int64_t b = 0; s->frames >= SETTLING_LAPS * lap_frames && b < width; b++) {
            difference += fabsf(data[b] - expected[b]);
            magnitude += fabsf(expected[b]);
        }
        s->difference += difference;
        s->magnitude += magnitude;
    }
}

/* Once the window is full, it has the same number of frames at the end of every lap. */
static mels_status take_window(stream *s, bool learning, mels_error *error) {
    const mels_output output = rows_output(learning ? s->loop->windowed : s->windowed, window_frames, width);
    mels_result result = MELS_INIT(mels_result);
    const mels_status status = mels_rolling_features(s->window, &output, &result, error);
    for (int64_t i = 0; !learning && s->samples > s->loop->samples && i < result.frames * width; i++) {
        s->difference += fabsf(s->windowed[i] - s->loop->windowed[i]);
        s->magnitude += fabsf(s->loop->windowed[i]);
    }
    return status;
}

static mels_status play_lap(stream *s, rng *r, float *data, bool learning, mels_error *error) {
    const mels_output output = rows_output(data, CAPACITY, width);
    mels_result result = MELS_INIT(mels_result);
    s->difference = s->magnitude = 0;
    for (int64_t at = 0; at < s->loop->samples; at += result.used, s->samples += result.used) {
        const int64_t chunk = random_int(r, 1, 8000), offset = at % SOUND_SAMPLES;
        int64_t count = chunk < s->loop->samples - at ? chunk : s->loop->samples - at;
        count = count < SOUND_SAMPLES - offset ? count : SOUND_SAMPLES - offset;
        mels_status status = mels_push(s->workspace, sound() + offset, count, &output, &result, error);
        if (status == MELS_OK)
            status = mels_rolling_push(s->window, MELS_F32, sound() + offset, result.used, error);
        if (status != MELS_OK)
            return status;
        take_frames(s, data, result.frames, learning);
    }
    return take_window(s, learning, error);
}

static stream open_stream(const loop *l) {
    mels_error error = MELS_INIT(mels_error);
    stream s = {.loop = l, .windowed = allocate((size_t)(window_frames * width), sizeof(float))};
    OR_GIVE_UP(mels_rolling_create(window_plan, &l->clip, window_seconds, &s.window, &error), error);
    OR_GIVE_UP(mels_workspace_create(plan, NULL, 0, &s.workspace, &error), error);
    OR_GIVE_UP(mels_reset(s.workspace, &l->clip, &error), error);
    return s;
}

static void close_stream(stream *s) {
    mels_workspace_destroy(s->workspace);
    mels_rolling_destroy(s->window);
    free(s->windowed);
}

static void learn(loop *l, int32_t rate, int64_t samples) {
    *l = (loop){MELS_INIT(mels_clip), samples, allocate((size_t)(lap_frames * width), sizeof(float)),
                allocate((size_t)(window_frames * width), sizeof(float))};
    l->clip.sample_rate = rate;
    stream s = open_stream(l);
    rng r = {0};
    mels_error error = MELS_INIT(mels_error);
    float *data = allocate(CAPACITY * (size_t)width, sizeof *data);
    for (int lap = 0; lap < SETTLING_LAPS + 2; lap++)
        OR_GIVE_UP(play_lap(&s, &r, data, true, &error), error);
    free(data);
    close_stream(&s);
}

static void plan_windows(const mels_config *given, int64_t samples) {
    mels_config config = live_config(*given);
    mels_error error = MELS_INIT(mels_error);
    config.dynamic_range = given->dynamic_range;
    config.subtract_max = given->subtract_max;
    config.normalize = given->normalize;
    OR_GIVE_UP(mels_plan_create(&config, &window_plan, &error), error);
    window_seconds = (double)samples / config.sample_rate;
    window_frames = mels_plan_frames(window_plan, samples, 0);
}

static void prepare(options *o) {
    const mels_config config = live_config(o->config);
    const int32_t rate = config.sample_rate, other = o->input_rate != rate ? o->input_rate : 44100;
    mels_error error = MELS_INIT(mels_error);
    mels_plan_info info = MELS_INIT(mels_plan_info);
    OR_GIVE_UP(mels_plan_create(&config, &plan, &error), error);
    mels_plan_describe(plan, &info);
    width = info.bins;
    /* A lap is a whole number of samples at both rates. With 7 as a factor it cannot divide 2^32, so a counter that
     * wrapped round would show as a slip. */
    const int64_t stride = (int64_t)info.hop_length * info.stack_hop;
    for (lap_frames = 7; lap_frames * stride < 100000 || lap_frames * stride * other % rate;)
        lap_frames += 7;
    plan_windows(&o->config, lap_frames * stride / 2);
    learn(&loops[0], rate, lap_frames * stride);
    learn(&loops[1], other, lap_frames * stride * other / rate);
    const int64_t shorter = loops[0].samples < loops[1].samples ? loops[0].samples : loops[1].samples;
    if (!o->transforms)
        o->transforms = o->threads * ((INT64_C(1) << 32) / shorter + 100);
}

static void enter(worker *w) {
    w->output = allocate(CAPACITY * (size_t)width, sizeof(float));
    for (int i = 0; i < STREAMS; i++)
        streams[w->index][i] = open_stream(&loops[i]);
}

static void step(worker *w) {
    for (stream *s = streams[w->index]; s < streams[w->index] + STREAMS; s++) {
        mels_error error = MELS_INIT(mels_error);
        if (play_lap(s, &w->random, w->output, false, &error) != MELS_OK)
            note_drift(w, "%s", error.message);
        else if (!(s->difference <= tolerance * s->magnitude))
            note_drift(w, "after %" PRId64 " samples at %d Hz the features are off by %.2g of their size", s->samples,
                       s->loop->clip.sample_rate, s->difference / s->magnitude);
    }
}

static void leave(worker *w) {
    const mels_output output = rows_output(w->output, CAPACITY, width);
    for (stream *s = streams[w->index]; s < streams[w->index] + STREAMS; s++) {
        mels_result result = MELS_INIT(mels_result);
        while (!result.done && mels_finish(s->workspace, &output, &result, NULL) == MELS_OK)
            s->frames += result.frames;
        if (s->frames != mels_plan_frames(plan, s->samples, s->loop->clip.sample_rate) ||
            result.real_frames != s->frames)
            note_drift(w, "%" PRId64 " frames are wrong for %" PRId64 " samples", s->frames, s->samples);
        close_stream(s);
    }
}

static void release(void) {
    for (int i = 0; i < STREAMS; i++) {
        free(loops[i].expected);
        free(loops[i].windowed);
    }
    mels_plan_destroy(window_plan);
    mels_plan_destroy(plan);
}

const scenario endless_scenario = {.name = "endless",
                                   .summary = "live streams and rolling windows that pass 2^32 samples",
                                   .cpu_only = true,
                                   .prepare = prepare,
                                   .enter = enter,
                                   .step = step,
                                   .leave = leave,
                                   .release = release};
