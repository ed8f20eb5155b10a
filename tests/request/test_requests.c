/* mels_engine_run against mels_transform of the samples that a request stands for. */
#include "melstream_request.h"
#include "support/drive.h"
#include "support/files.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { RATE = 1000, LENGTH = 20000, MOST = 24 };

/* Sample n has the value n. */
static float ramp[LENGTH];
static const mels_source_spec tape = {.size = sizeof tape,
                                      .from = MELS_FROM_MEMORY,
                                      .data = ramp,
                                      .bytes = sizeof ramp,
                                      .name = "tape",
                                      .raw = MELS_RAW_F32LE,
                                      .raw_rate = RATE};

static int set_up(void **state) {
    for (int n = 0; n < LENGTH; n++)
        ramp[n] = (float)n;
    return enter_scratch_folder(state);
}

static mels_engine *engine_of(const mels_config *config) {
    mels_engine *engine = NULL;
    const mels_engine_spec spec = {.size = sizeof spec, .config = config};
    REQUIRE_OK(mels_engine_create(&spec, &engine, &last_error));
    return engine;
}

static mels_status run(mels_engine *engine, mels_request request, mels_outcome *outcome) {
    request.size = sizeof request;
    *outcome = MELS_INIT(mels_outcome);
    return mels_engine_run(engine, &request, outcome, 1, NULL, &last_error);
}

/* Frees the outcome's array. */
static features features_of(const mels_outcome *outcome, const mels_config *config) {
    const int32_t per_bin = config->power ? 1 : 2;
    features f = {.frames = outcome->frames,
                  .channels = outcome->channels,
                  .width = (int32_t)outcome->bins * per_bin,
                  .real_frames = outcome->real_frames,
                  .filled_frames = outcome->frames - outcome->real_frames,
                  .warnings = outcome->warnings};
    f.values = must_allocate((size_t)(f.frames * f.channels * f.width), sizeof(float));
    for (int64_t t = 0; t < f.frames; t++)
        for (int32_t c = 0; c < f.channels; c++)
            for (int32_t i = 0; i < f.width; i++)
                features_at(&f, t, c)[i] = outcome->features[c * outcome->channel_stride + t * outcome->frame_stride +
                                                             i / per_bin * outcome->bin_stride + i % per_bin];
    mels_free(outcome->features);
    return f;
}

static audio interleave(const mels_outcome *outcome) {
    audio a = silent_audio(outcome->sample_rate, outcome->channels, MELS_F32, outcome->samples);
    for (int64_t n = 0; n < a.count; n++)
        for (int32_t c = 0; c < outcome->channels; c++)
            ((float *)a.samples)[n * outcome->channels + c] = outcome->signal[c * outcome->samples + n];
    mels_free(outcome->signal);
    return a;
}

TEST(every_way_gives_the_features_of_the_samples) {
    FOR_ROUNDS(r, 300) {
        settings s = random_settings(r, WITHOUT_LIBSAMPLERATE);
        audio a = random_audio(r, &s.config);
        describe_case(&s.config, &a);
        const mels_source_spec spec = raw_spec(&a);
        mels_request request = {.dither_seed = a.clip.dither_seed,
                                .flags = (a.clip.flags & MELS_CLIP_SEED ? MELS_REQUEST_SEED : 0U) |
                                         (random_int(r, 0, 1) ? MELS_REQUEST_SIGNAL : 0U)};
        if (a.clip.flags & MELS_CLIP_DECODED || random_int(r, 0, 1)) {
            request.source = &spec;
            request.flags |= a.clip.flags & MELS_CLIP_DECODED ? 0 : MELS_REQUEST_UNROUNDED;
        } else {
            request.samples = a.samples;
            request.count = a.count;
            request.sample_rate = a.clip.sample_rate;
            request.channels = a.clip.channels;
            request.format = a.clip.format;
        }
        features wanted = run_fresh(&s.config, &a);
        mels_engine *engine = engine_of(&s.config);
        mels_outcome outcome;
        REQUIRE_OK(run(engine, request, &outcome));
        require_same(features_of(&outcome, &s.config), &wanted, "as a request");
        if (request.flags & MELS_REQUEST_SIGNAL) {
            audio signal = interleave(&outcome);
            signal.clip.flags = a.clip.flags & MELS_CLIP_SEED;
            signal.clip.dither_seed = a.clip.dither_seed;
            s.config.channel = s.config.channel < 0 ? s.config.channel : 0;
            require_same(run_fresh(&s.config, &signal), &wanted, "from the request's signal");
            audio_free(&signal);
        }
        mels_engine_destroy(engine);
        features_free(&wanted);
        audio_free(&a);
        settings_free(&s);
    }
}

TEST(max_frames_keeps_the_first_frames_in_any_output) {
    enum { BANDS = 80, ROOM = 50, KEPT = 20 };
    static float room[BANDS][ROOM];
    const mels_config config = preset_config("whisper");
    const mels_output output = {.size = sizeof output, .data = *room, .capacity = ROOM};
    mels_engine *engine = engine_of(&config);
    mels_outcome whole, cut, placed;
    mels_request request = {.source = &tape, .duration = 2};
    REQUIRE_OK(run(engine, request, &whole));
    request.max_frames = KEPT;
    REQUIRE_OK(run(engine, request, &cut));
    request.output = &output;
    REQUIRE_OK(run(engine, request, &placed));
    REQUIRE(cut.frames == KEPT && placed.frames == KEPT && placed.warnings == MELS_WARN_CUT && !placed.features, "cut");
    for (int64_t b = 0; b < BANDS; b++)
        for (int64_t t = 0; t < KEPT; t++)
            REQUIRE(room[b][t] == whole.features[b * whole.frames + t] && room[b][t] == cut.features[b * KEPT + t],
                    "bin %d of frame %d", (int)b, (int)t);
    request.max_frames = ROOM + 1;
    REQUIRE_ERROR(run(engine, request, &placed), MELS_ERR_ARGUMENT, "max_frames");
    request.max_frames = 0;
    REQUIRE_ERROR(run(engine, request, &placed), MELS_ERR_CAPACITY, "tape 50");
    mels_free(whole.features);
    mels_free(cut.features);
    mels_engine_destroy(engine);
}

/* ---- Which samples ---- */

/* Frees the outcome's signal. */
static void require_stretch(const mels_outcome *outcome, int64_t start, int64_t count) {
    REQUIRE(outcome->done && outcome->status == MELS_OK, "%s", outcome->message);
    REQUIRE_EQUAL(outcome->samples, count);
    REQUIRE(outcome->seconds == (double)count / RATE, "%g s", outcome->seconds);
    for (int64_t n = 0; n < count; n++)
        REQUIRE(outcome->signal[n] == (float)(start + n), "sample %d from %d", (int)n, (int)start);
    mels_free(outcome->signal);
}

TEST(each_step_narrows_the_one_before) {
    const struct {
        mels_request request;
        int64_t start, count;
        double shortfall;
    } cases[] = {
        {{.offset = 2, .duration = 3}, 2000, 3000, 0},
        {{.offset = 2, .duration = 3, .inner_offset = 1, .inner_duration = 9}, 3000, 2000, 0},
        {{.offset = 2, .inner_offset = 7, .inner_duration = 5, .flags = MELS_REQUEST_INNER_IN_SAMPLES}, 2007, 5, 0},
        {{.offset = 2, .duration = 1e-9}, 2000, 0, 0},
        {{.offset = 2, .duration = 3, .crop = 1, .crop_position = 0.5}, 3000, 1000, 0},
        {{.offset = 2, .duration = 3, .crop = 1, .crop_position = 0.99999}, 4000, 1000, 0},
        {{.offset = 18, .duration = 3, .crop = 1, .crop_position = 0.99999}, 19000, 1000, 1},
        {{.offset = 2, .duration = 3, .chunk = 2, .chunk_step = 1.5, .chunk_index = 1}, 3500, 1500, 0},
        {{.offset = 19, .duration = 3}, 19000, 1000, 2},
        {{.inner_offset = 19, .inner_duration = 3}, 19000, 1000, 0},
        {{.duration = 19.95, .flags = MELS_REQUEST_ROUNDED_DURATION}, 0, LENGTH, 0},
        {{.duration = 19.9, .flags = MELS_REQUEST_ROUNDED_DURATION}, 0, 19900, 0},
        {{.offset = 19, .duration = 1.25, .flags = MELS_REQUEST_STRICT}, 19000, 1000, 0.25},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        mels_request request = cases[i].request;
        mels_outcome outcome;
        request.source = &tape;
        request.flags |= MELS_REQUEST_SIGNAL;
        REQUIRE_OK(run(NULL, request, &outcome));
        REQUIRE(outcome.offset == (double)cases[i].start / RATE && outcome.shortfall == cases[i].shortfall &&
                    outcome.warnings == (cases[i].shortfall ? MELS_WARN_SHORT : 0U),
                "case %d starts at %g and is %g short", (int)i, outcome.offset, outcome.shortfall);
        require_stretch(&outcome, cases[i].start, cases[i].count);
    }
    mels_outcome outcome;
    REQUIRE_ERROR(
        run(NULL, (mels_request){.source = &tape, .offset = 19, .duration = 2, .flags = MELS_REQUEST_STRICT}, &outcome),
        MELS_ERR_ARGUMENT, "tape asked");
    REQUIRE_ERROR(run(NULL, (mels_request){.source = &tape, .offset = 21, .flags = MELS_REQUEST_STRICT}, &outcome),
                  MELS_ERR_ARGUMENT, "tape after");
    REQUIRE_EQUAL(outcome.fault, MELS_FAULT_INPUT);
}

TEST(a_range_of_bytes_is_a_file_of_its_own) {
    write_file("tape", ramp, sizeof ramp);
    mels_source_spec spec = tape;
    spec.from = MELS_FROM_PATH;
    spec.path = "tape";
    spec.first_byte = 4000;
    spec.byte_count = 8000;
    const mels_request request = {.source = &spec, .offset = 0.5, .flags = MELS_REQUEST_SIGNAL};
    mels_outcome outcome;
    REQUIRE_OK(run(NULL, request, &outcome));
    require_stretch(&outcome, 1500, 1500);
    spec.byte_count = sizeof ramp;
    REQUIRE_ERROR(run(NULL, request, &outcome), MELS_ERR_ARGUMENT, "tape shorter");
    spec.from = MELS_FROM_MEMORY;
    REQUIRE_ERROR(run(NULL, request, &outcome), MELS_ERR_ARGUMENT, "range path");
}

TEST(damage_has_a_kind_and_a_place) {
    mels_source_spec spec = tape;
    mels_outcome outcome;
    ramp[2500] = NAN;
    for (spec.on_damage = MELS_DAMAGE_ERROR; spec.on_damage <= MELS_DAMAGE_KEEP; spec.on_damage++) {
        const mels_status status = run(NULL, (mels_request){.source = &spec, .offset = 2}, &outcome);
        REQUIRE_EQUAL(status, spec.on_damage ? MELS_OK : MELS_ERR_SAMPLE);
        REQUIRE(outcome.damage_kind == MELS_DAMAGED_SAMPLE && outcome.damage_seconds == 2.5, "%s", outcome.message);
        REQUIRE(strstr(spec.on_damage ? outcome.damage : outcome.message, "NaN"), "no text");
    }
    ramp[2500] = 2500;
    spec = tape;
    spec.bytes--;
    REQUIRE_ERROR(run(NULL, (mels_request){.source = &spec}, &outcome), MELS_ERR_DAMAGED, "tape truncated");
    REQUIRE_EQUAL(outcome.damage_kind, MELS_DAMAGED_TRUNCATED);
}

/* ---- Lists ---- */

typedef struct shared_list {
    mels_request requests[MOST];
    mels_outcome outcomes[MOST];
    atomic_bool is_claimed[MOST];
} shared_list;

static int claim(void *list, size_t index) {
    return !atomic_exchange(&((shared_list *)list)->is_claimed[index], true);
}

static void *work(void *user) {
    shared_list *list = user;
    const mels_run_spec spec = {.size = sizeof spec, .skip_bad = 1, .user = list, .claim = claim};
    return mels_engine_run(NULL, list->requests, list->outcomes, MOST, &spec, NULL) == MELS_OK ? list : NULL;
}

TEST(threads_divide_a_list_and_pass_over_bad_requests) {
    static shared_list list;
    mels_source_spec specs[4] = {tape, tape, tape, {.size = sizeof *specs, .path = "absent"}};
    for (int i = 0; i < 3; i++) {
        specs[i].data = ramp + i;
        specs[i].bytes -= 2 * sizeof(float);
    }
    FOR_ROUNDS(r, 20) {
        for (int i = 0; i < MOST; i++) {
            list.requests[i] = (mels_request){.size = sizeof(mels_request),
                                              .source = &specs[random_int(r, 0, 3)],
                                              .flags = MELS_REQUEST_SIGNAL,
                                              .offset = (double)random_int(r, 0, 15000) / RATE,
                                              .duration = (double)random_int(r, 1, 4000) / RATE};
            list.outcomes[i] = MELS_INIT(mels_outcome);
            list.is_claimed[i] = false;
        }
        pthread_t other;
        void *theirs = NULL;
        REQUIRE_EQUAL(pthread_create(&other, NULL, work, &list), 0);
        const void *ours = work(&list);
        REQUIRE(pthread_join(other, &theirs) == 0 && ours && theirs, "a thread failed");
        for (int i = 0; i < MOST; i++) {
            const mels_request *request = &list.requests[i];
            if (request->source == &specs[3])
                REQUIRE(list.outcomes[i].status == MELS_ERR_IO && strstr(list.outcomes[i].message, "absent"),
                        "not told");
            else
                require_stretch(&list.outcomes[i], llround(request->offset * RATE) + (request->source - specs),
                                llround(request->duration * RATE));
        }
    }
}

typedef struct pipe_state {
    size_t given;
    int64_t length; /* of the last array that was asked for */
    float *arrays[32];
    int count;
} pipe_state;

static int64_t read_pipe(void *user, void *buffer, size_t bytes) {
    pipe_state *pipe = user;
    bytes = (size_t)fmin(fmin((double)bytes, 400), (double)(sizeof ramp - pipe->given));
    memcpy(buffer, (const char *)ramp + pipe->given, bytes);
    pipe->given += bytes;
    return (int64_t)bytes;
}

static mels_source_spec pipe_spec(pipe_state *pipe) {
    mels_source_spec spec = tape;
    spec.from = MELS_FROM_CALLBACKS;
    spec.read = read_pipe;
    spec.user = pipe;
    return spec;
}

TEST(a_cursor_keeps_a_pipe_open_between_calls) {
    pipe_state pipe = {0};
    const mels_source_spec spec = pipe_spec(&pipe);
    mels_cursor *cursor = NULL;
    const mels_run_spec how = {.size = sizeof how, .cursor = &cursor, .overlap = 1};
    mels_request request = {.size = sizeof request, .source = &spec, .flags = MELS_REQUEST_SIGNAL, .duration = 3};
    mels_outcome outcome = MELS_INIT(mels_outcome);
    for (int second = 1; second < 16; second += 2) {
        request.offset = second;
        REQUIRE_OK(mels_engine_run(NULL, &request, &outcome, 1, &how, &last_error));
        require_stretch(&outcome, (int64_t)second * RATE, (int64_t)3 * RATE);
    }
    request.offset = 0;
    REQUIRE_ERROR(mels_engine_run(NULL, &request, &outcome, 1, &how, &last_error), MELS_ERR_STATE, "tape once");
    mels_cursor_close(cursor);
}

static float *allocate(void *user, size_t index, int32_t array, int32_t channels, int64_t length) {
    pipe_state *pipe = user;
    REQUIRE(index == 0 && array == MELS_ARRAY_SIGNAL && channels == 1 && pipe->count < 12, "array %d", pipe->count);
    REQUIRE(length <= 4 * (int64_t)(pipe->given / sizeof(float)), "%d samples are too many", (int)length);
    pipe->length = length;
    return pipe->arrays[pipe->count++] = must_allocate((size_t)length, sizeof(float));
}

TEST(the_callers_array_grows_with_what_has_come) {
    pipe_state pipe = {0};
    const mels_source_spec spec = pipe_spec(&pipe);
    const mels_run_spec how = {.size = sizeof how, .user = &pipe, .allocate = allocate};
    const mels_request request = {.size = sizeof request, .source = &spec, .flags = MELS_REQUEST_SIGNAL};
    mels_outcome outcome = MELS_INIT(mels_outcome);
    REQUIRE_OK(mels_engine_run(NULL, &request, &outcome, 1, &how, &last_error));
    REQUIRE(pipe.length == LENGTH && outcome.signal == pipe.arrays[pipe.count - 1], "the last is not the result");
    for (int n = 0; n < LENGTH; n++)
        REQUIRE(outcome.signal[n] == ramp[n], "sample %d", n);
    while (pipe.count)
        free(pipe.arrays[--pipe.count]);
}

static int stop_midway(void *user, double seconds, double total) {
    (void)user;
    return total == 10 && seconds > 0;
}

TEST(limits_and_cancelling) {
    mels_source_spec spec = tape;
    mels_outcome outcome;
    spec.max_seconds = 10;
    REQUIRE_OK(run(NULL, (mels_request){.source = &spec, .offset = 10}, &outcome));
    REQUIRE_ERROR(run(NULL, (mels_request){.source = &spec, .offset = 9.999}, &outcome), MELS_ERR_TOO_LONG, "tape 10");
    REQUIRE_EQUAL(outcome.fault, MELS_FAULT_INPUT);
    const mels_run_spec how = {.size = sizeof how, .skip_bad = 1, .poll = stop_midway};
    const mels_request requests[] = {{.size = sizeof *requests, .source = &tape, .offset = 10},
                                     {.size = sizeof *requests, .source = &tape, .offset = 11}};
    mels_outcome outcomes[] = {MELS_INIT(mels_outcome), MELS_INIT(mels_outcome)};
    REQUIRE_ERROR(mels_engine_run(NULL, requests, outcomes, 2, &how, &last_error), MELS_ERR_CANCELLED, "tape");
    REQUIRE(outcomes[0].status == MELS_ERR_CANCELLED && !outcomes[1].done, "it went on");
}

TEST(blocks_come_in_order_from_one_cursor) {
    mels_cursor *cursor = NULL;
    const mels_run_spec spec = {.size = sizeof spec, .cursor = &cursor};
    mels_request request = {.size = sizeof request,
                            .source = &tape,
                            .offset = 2,
                            .duration = 30,
                            .flags = MELS_REQUEST_SIGNAL | MELS_REQUEST_BLOCKS};
    mels_outcome outcome = MELS_INIT(mels_outcome);
    int64_t next = 2 * (int64_t)RATE;
    for (; !outcome.past_end; request.chunk_index++) {
        REQUIRE_OK(mels_engine_run(NULL, &request, &outcome, 1, &spec, &last_error));
        for (int64_t n = 0; n < outcome.samples; n++)
            REQUIRE_EQUAL(outcome.signal[n], next++);
        mels_free(outcome.signal);
    }
    REQUIRE(next == LENGTH && request.chunk_index > 2, "the blocks do not make up the tape");
    REQUIRE(outcome.seconds == 18 && outcome.shortfall == 12, "the last outcome does not tell of the whole");
    request.chunk_index = 1;
    REQUIRE_ERROR(mels_engine_run(NULL, &request, &outcome, 1, &spec, &last_error), MELS_ERR_STATE, "in order");
    REQUIRE_ERROR(run(NULL, request, &outcome), MELS_ERR_STATE, "cursor");
    request.flags = MELS_REQUEST_BLOCKS;
    REQUIRE_ERROR(run(NULL, request, &outcome), MELS_ERR_ARGUMENT, "needs the signal");
    mels_cursor_close(cursor);
}

TEST(misuse_is_refused) {
    const mels_config config = preset_config(NULL);
    const mels_source_spec mixing = {.size = sizeof mixing, .path = "a", .mono = 1};
    const mels_request wrong[] = {{.source = &tape, .offset = -1},
                                  {.source = &tape, .duration = NAN},
                                  {.source = &tape, .speed = 11},
                                  {.source = &tape, .flags = 1U << 20},
                                  {.source = &tape, .samples = ramp},
                                  {.source = &tape, .channel = 1},
                                  {.source = &tape, .max_frames = -1},
                                  {.source = &tape, .crop = 1, .crop_position = 1},
                                  {.source = &tape, .crop = 1, .chunk = 1},
                                  {.source = &tape, .chunk_index = 1},
                                  {.source = &tape, .first_frame = 1, .flags = MELS_REQUEST_SIGNAL},
                                  {.source = &mixing},
                                  {.count = 1},
                                  {.samples = ramp, .format = 7}};
    mels_engine *engine = engine_of(&config);
    mels_outcome outcome;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        REQUIRE(run(engine, wrong[i], &outcome) == MELS_ERR_ARGUMENT && last_error.fault == MELS_FAULT_CALLER,
                "case %d: %s", (int)i, last_error.message);
    REQUIRE_ERROR(run(NULL, (mels_request){.source = &tape, .max_frames = 1}, &outcome), MELS_ERR_ARGUMENT, "engine");
    REQUIRE_ERROR(mels_engine_run(engine, NULL, &outcome, 1, NULL, &last_error), MELS_ERR_ARGUMENT, "mels_request");
    REQUIRE_OK(mels_engine_run(engine, NULL, NULL, 0, NULL, &last_error));
    mels_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_gives_the_features_of_the_samples),
        cmocka_unit_test(max_frames_keeps_the_first_frames_in_any_output),
        cmocka_unit_test(each_step_narrows_the_one_before),
        cmocka_unit_test(a_range_of_bytes_is_a_file_of_its_own),
        cmocka_unit_test(damage_has_a_kind_and_a_place),
        cmocka_unit_test(threads_divide_a_list_and_pass_over_bad_requests),
        cmocka_unit_test(a_cursor_keeps_a_pipe_open_between_calls),
        cmocka_unit_test(the_callers_array_grows_with_what_has_come),
        cmocka_unit_test(limits_and_cancelling),
        cmocka_unit_test(blocks_come_in_order_from_one_cursor),
        cmocka_unit_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch_folder);
}
