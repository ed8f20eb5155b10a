#include "extractor.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Small enough to stay in cache between being made and being written. */
enum { BLOCK_FLOATS = 16384 };

/* In seconds. A duration this near to a file's length means that length. A segment that runs further past the end of
 * its audio is warned of, and beyond Kaldi's limit it is an error. */
#define ROUNDING 0.06
#define MOST_OVERSHOOT 0.5

static size_t frame_floats(const cli_recipe *recipe) {
    return (size_t)recipe->shape.bins * (size_t)recipe->shape.floats_per_bin;
}

mels_status mels_cli_extractor_open(cli_extractor *extractor, const cli_recipe *recipe, cli_progress *progress,
                                    mels_error *error) {
    const size_t channels = (size_t)recipe->shape.max_channels;
    const size_t widest = channels * frame_floats(recipe);
    const size_t floats = widest > BLOCK_FLOATS ? widest : BLOCK_FLOATS;
    mels_engine_spec spec;
    mels_cuda_memory memory;
    *extractor = (cli_extractor){
        .recipe = recipe, .progress = progress, .frames = malloc(floats * sizeof(float)), .floats = floats};
    if (!extractor->frames)
        return CLI_FAIL_MEMORY(error);
    CLI_TRY(mels_cli_size_engine(recipe, &spec, &memory, error));
    return mels_engine_create(&spec, &extractor->engine, error);
}

static void close_recording(cli_extractor *extractor) {
    mels_cuts_close(extractor->segments);
    mels_source_close(extractor->recording);
    extractor->segments = NULL;
    extractor->recording = NULL;
}

void mels_cli_extractor_close(cli_extractor *extractor) {
    close_recording(extractor);
    mels_engine_destroy(extractor->engine);
    free(extractor->frames);
}

static mels_source_info describe(const mels_source *source) {
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    return info;
}

/* ---- One clip ---- */

typedef struct delivery {
    const cli_sink *sink;
    cli_block block;
    int64_t frames;
    mels_status status;
    mels_error error; /* the sink's own, which the library would replace with "cancelled" */
} delivery;

static int drain(void *user, int64_t frames) {
    delivery *run = user;
    run->block.frames = frames;
    run->frames += frames;
    if (mels_cli_stopping())
        run->status = CLI_FAIL_STOPPED(&run->error);
    else if (frames)
        run->status = run->sink->take(run->sink->user, &run->block, &run->error);
    return run->status != MELS_OK;
}

static mels_output lay_out(const cli_extractor *extractor, delivery *run) {
    const int64_t per_bin = extractor->recipe->shape.floats_per_bin;
    const int64_t width = (int64_t)run->block.frame_floats, channels = run->block.channels;
    const int last = run->sink->channels_last && channels > 1;
    mels_output output = MELS_INIT(mels_output);
    output.data = extractor->frames;
    output.capacity = (int64_t)extractor->floats / (width * channels);
    assert(output.capacity > 0);
    output.frame_stride = last ? width * channels : width;
    output.bin_stride = last ? per_bin * channels : per_bin;
    output.channel_stride = last ? per_bin : width * output.capacity;
    output.drain = drain;
    output.user = run;
    run->block.channel_stride = (size_t)output.channel_stride;
    return output;
}

static mels_status stream_clip(cli_extractor *extractor, const mels_clip *clip, mels_source *source, delivery *run,
                               mels_result *result, mels_error *error) {
    const mels_output output = lay_out(extractor, run);
    const mels_status status = mels_engine_transform_source(extractor->engine, clip, source, &output, result, error);
    if (run->status == MELS_OK)
        return status;
    *error = run->error;
    return run->status;
}

static mels_status fill_chunk(cli_extractor *extractor, const mels_clip *clip, mels_source *source, delivery *run,
                              mels_result *result, mels_error *error) {
    const cli_recipe *recipe = extractor->recipe;
    const size_t per_frame = run->block.frame_floats * (size_t)run->block.channels, frames = (size_t)run->frames;
    if (frames > extractor->floats / per_frame) {
        float *larger =
            frames < SIZE_MAX / sizeof(float) / per_frame ? malloc(frames * per_frame * sizeof(float)) : NULL;
        if (!larger)
            return CLI_FAIL_MEMORY(error);
        free(extractor->frames);
        extractor->frames = larger;
        extractor->floats = frames * per_frame;
    }
    for (size_t i = 0; i < frames * per_frame; i++)
        extractor->frames[i] = recipe->shape.floats_per_bin == 2 && i % 2 ? 0 : (float)recipe->config.out_fill;
    const mels_output output = {.size = sizeof output, .data = extractor->frames, .capacity = run->frames};
    CLI_TRY(mels_engine_transform_source(extractor->engine, clip, source, &output, result, error));
    run->block.data = extractor->frames;
    run->block.frames = run->frames;
    return run->sink->take_chunk(run->sink->user, &run->block, error);
}

/* Adds the clip's frames and warnings to the outcome. */
static mels_status transform(cli_extractor *extractor, mels_source *source, const cli_sink *sink, cli_outcome *outcome,
                             mels_error *error) {
    const cli_recipe *recipe = extractor->recipe;
    const mels_source_info info = describe(source);
    const int32_t axis = mels_cli_channel_axis(recipe, info.channels);
    const mels_clip clip = {.size = sizeof clip,
                            .sample_rate = info.sample_rate,
                            .channels = info.channels,
                            .first_frame = recipe->request->first_frame,
                            .frame_count = recipe->request->frame_count};
    mels_error cause = MELS_INIT(mels_error);
    if (mels_plan_check_clip(recipe->plan, &clip, &cause) != MELS_OK)
        return CLI_FAIL(error, MELS_ERR_ARGUMENT, "%.400s: %s%s", info.name, cause.message,
                        axis > recipe->shape.max_channels ? " with --max-channels" : "");

    const int is_chunk = recipe->request->chunk && sink->take_chunk;
    mels_result result = MELS_INIT(mels_result);
    delivery run = {.sink = sink, .frames = is_chunk ? outcome->chunk_frames : 0, .error = MELS_INIT(mels_error)};
    run.block = (cli_block){.data = extractor->frames,
                            .channels = axis ? axis : 1,
                            .frame_floats = frame_floats(recipe),
                            .source = info.name};
    CLI_TRY((is_chunk ? fill_chunk : stream_clip)(extractor, &clip, source, &run, &result, error));
    outcome->frames += run.frames;
    outcome->real_frames += result.real_frames < run.frames ? result.real_frames : run.frames;
    outcome->warnings |= result.warnings;
    return MELS_OK;
}

/* ---- Chunks and speed ---- */

static mels_status transform_cuts(cli_extractor *extractor, mels_cuts *cuts, int32_t rate, const cli_sink *sink,
                                  cli_outcome *outcome, mels_error *error) {
    const cli_recipe *recipe = extractor->recipe;
    mels_status status = MELS_OK;
    do {
        mels_source *clip = NULL;
        CLI_TRY(recipe->request->chunk ? mels_cuts_next_chunk(cuts, NULL, &clip, error)
                                       : mels_cuts_take(cuts, 0, -1, &clip, error));
        if (!clip)
            break;
        outcome->chunks += recipe->request->chunk > 0;
        outcome->chunk_frames = mels_cli_chunk_frames(recipe, rate, describe(clip).sample_rate);
        status = transform(extractor, clip, sink, outcome, error);
        mels_source_close(clip);
    } while (status == MELS_OK && recipe->request->chunk);
    return status;
}

static mels_status transform_as_asked(cli_extractor *extractor, mels_source *source, const cli_sink *sink,
                                      cli_outcome *outcome, mels_error *error) {
    const cli_request *request = extractor->recipe->request;
    CLI_TRY(mels_source_select_seconds(source, request->offset, request->duration, error));
    if (!request->chunk && request->speed == 1)
        return transform(extractor, source, sink, outcome, error);
    const mels_cuts_spec spec = {.size = sizeof spec,
                                 .recording = source,
                                 .speed = request->speed,
                                 .chunk = request->chunk,
                                 .chunk_step = request->chunk_step};
    const int32_t rate = describe(source).sample_rate;
    mels_cuts *cuts = NULL;
    outcome->chunk_frames = mels_cli_chunk_frames(extractor->recipe, rate, rate);
    CLI_TRY(mels_cuts_open(&spec, &cuts, error));
    const mels_status status = transform_cuts(extractor, cuts, rate, sink, outcome, error);
    mels_cuts_close(cuts);
    return status;
}

/* ---- Files and segments ---- */

static int poll_and_show_progress(void *user) {
    const cli_extractor *extractor = user;
    if (extractor->watched && extractor->progress->shows_one_file) {
        const mels_source_info info = describe(extractor->watched);
        mels_cli_progress_reading(extractor->progress, (double)info.position / info.sample_rate,
                                  (double)info.length / info.sample_rate);
    }
    return mels_cli_stopping();
}

/* The caller closes `*source`, even if this fails. */
static mels_status open_audio(cli_extractor *extractor, const cli_audio *audio, mels_source **source,
                              mels_error *error) {
    mels_source_spec spec = mels_cli_source_spec(extractor->recipe->request, audio);
    spec.cancelled = poll_and_show_progress;
    spec.user = extractor;
    const cli_segment segment = audio->segment;
    if (segment.start < 0 || !extractor->segments || strcmp(describe(extractor->recording).name, audio->name) != 0)
        close_recording(extractor);
    if (segment.start < 0) {
        CLI_TRY(mels_cli_open_source(&spec, source, error));
        const mels_source_info info = describe(*source);
        const int means_all = info.length >= 0 && segment.duration > (double)info.length / info.sample_rate - ROUNDING;
        return mels_source_select_seconds(*source, 0, means_all ? -1 : segment.duration, error);
    }
    if (!extractor->segments) {
        CLI_TRY(mels_cli_open_source(&spec, &extractor->recording, error));
        const mels_cuts_spec cuts = {
            .size = sizeof cuts, .recording = extractor->recording, .overlap = extractor->overlap};
        CLI_TRY(mels_cuts_open(&cuts, &extractor->segments, error));
    }
    return mels_cuts_take(extractor->segments, segment.start, segment.duration, source, error);
}

static void add_warning(cli_text *text, const char *words, const char *detail) {
    mels_cli_text_format(text, "%s%s%s", text->length ? "; " : "", words, detail);
}

static const char *why_no_real_frames(const cli_request *request, const cli_outcome *outcome) {
    if (!outcome->frames)
        return "no frames: the audio is empty, too short, or ends before the part asked for";
    return request->first_frame ? "every frame is padding: the audio ends before --first-frame"
                                : "every frame is padding: the audio is too short, or ends before the part asked for";
}

static mels_status conclude(const cli_request *request, cli_segment segment, const mels_source_info *info,
                            cli_outcome *outcome, mels_error *error) {
    outcome->channels = info->channels;
    outcome->seconds = (double)(info->length > info->position ? info->length : info->position) / info->sample_rate;
    outcome->warnings = (outcome->warnings & ~(uint32_t)MELS_WARN_NO_FRAMES) | info->warnings |
                        (outcome->real_frames ? 0U : MELS_WARN_NO_FRAMES);

    const double asked = fmin(segment.duration - request->offset, request->duration < 0 ? INFINITY : request->duration);
    const double overshoot = info->length < 0 ? 0 : asked - outcome->seconds;
    if (segment.start > 0 && !info->length && !request->offset && request->duration)
        return CLI_FAIL(error, MELS_ERR_ARGUMENT, "%.700s: the segment starts at %g s, after the audio has ended",
                        info->name, segment.start);
    if (overshoot > MOST_OVERSHOOT && !(outcome->warnings & MELS_WARN_DAMAGED))
        return CLI_FAIL(error, MELS_ERR_ARGUMENT, "%.700s: %g s are asked for, but the audio ends after %g s of them",
                        info->name, asked, outcome->seconds);

    cli_text text = CLI_TEXT(outcome->warning);
    if (outcome->warnings & MELS_WARN_DAMAGED)
        add_warning(&text, "kept what could be read: ", info->damage);
    if (outcome->warnings & MELS_WARN_DOUBT)
        add_warning(&text, "", info->doubt ? info->doubt : "");
    if (overshoot > ROUNDING)
        add_warning(&text, "the audio ends before the segment does", "");
    if (outcome->warnings & MELS_WARN_NO_FRAMES)
        add_warning(&text, why_no_real_frames(request, outcome), "");
    if (outcome->warnings & MELS_WARN_CUT)
        add_warning(&text, "clip_samples or out_frames cut audio off", "");
    return MELS_OK;
}

mels_status mels_cli_extract_audio(cli_extractor *extractor, const cli_audio *audio, const cli_sink *sink,
                                   cli_outcome *outcome, mels_error *error) {
    const cli_request *request = extractor->recipe->request;
    mels_source *source = NULL;
    *outcome = (cli_outcome){.chunks = request->chunk ? 0 : -1};
    mels_status status = open_audio(extractor, audio, &source, error);
    extractor->watched = audio->from == MELS_FROM_MEMORY ? NULL : source;
    if (status == MELS_OK)
        status = transform_as_asked(extractor, source, sink, outcome, error);
    extractor->watched = NULL;
    const mels_source_info info = describe(source);
    if (status == MELS_OK)
        status = conclude(request, audio->segment, &info, outcome, error);
    mels_source_close(source);
    /* Ctrl-C also ends the program that feeds a pipe, and what it cut short can look like a whole clip. */
    if (mels_cli_stopping())
        status = CLI_FAIL_STOPPED(error);
    /* Settings that do not suit this one input, such as a channel that it lacks, are not wrong usage. */
    return status == MELS_ERR_CONFIG && source ? MELS_ERR_ARGUMENT : status;
}

mels_status mels_cli_extract_only_input(const cli_recipe *recipe, const cli_sink *sink, cli_outcome *outcome,
                                        mels_error *error) {
    const cli_audio audio = mels_cli_audio_at(recipe->request->inputs[0], CLI_NO_SEGMENT);
    cli_extractor extractor;
    cli_progress progress;
    mels_cli_progress_start(&progress, (int)recipe->request->quiet);
    mels_cli_progress_expect(&progress, 1);
    mels_status status = mels_cli_extractor_open(&extractor, recipe, &progress, error);
    if (status == MELS_OK)
        status = mels_cli_extract_audio(&extractor, &audio, sink, outcome, error);
    mels_cli_show_status("");
    if (status == MELS_OK && *outcome->warning && !recipe->request->quiet)
        mels_cli_say("warning: %s: %s", audio.name, outcome->warning);
    mels_cli_extractor_close(&extractor);
    return status;
}
