#include "extractor.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"

#include <assert.h>
#include <stdlib.h>

/* Small enough to stay in cache between being made and being written. */
enum { BLOCK_FLOATS = 16384 };

static size_t frame_floats(const cli_recipe *recipe) {
    return (size_t)recipe->shape.bins * (size_t)recipe->shape.floats_per_bin;
}

mels_status mels_cli_extractor_open(cli_extractor *extractor, const cli_recipe *recipe, mels_error *error) {
    const size_t channels = (size_t)recipe->shape.max_channels;
    const size_t widest = channels * frame_floats(recipe);
    const size_t floats = widest > BLOCK_FLOATS ? widest : BLOCK_FLOATS;
    mels_engine_spec spec;
    mels_cuda_memory memory;
    *extractor = (cli_extractor){.recipe = recipe, .frames = malloc(floats * sizeof(float)), .floats = floats};
    if (!extractor->frames)
        return CLI_FAIL_MEMORY(error);
    CLI_TRY(mels_cli_size_engine(recipe, &spec, &memory, error));
    return mels_engine_create(&spec, &extractor->engine, error);
}

void mels_cli_extractor_close(cli_extractor *extractor) {
    mels_engine_destroy(extractor->engine);
    free(extractor->frames);
}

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

static void describe_warnings(const mels_source_info *info, cli_outcome *outcome) {
    cli_text text = CLI_TEXT(outcome->warning);
    if (outcome->warnings & MELS_WARN_DAMAGED)
        mels_cli_text_format(&text, "kept what could be read: %s", info->damage);
    if (outcome->warnings & MELS_WARN_NO_FRAMES)
        mels_cli_text_format(&text, "%sno frames: the audio is empty, too short, or ends before the part asked for",
                             text.length ? "; " : "");
    if (outcome->warnings & MELS_WARN_CUT)
        mels_cli_text_format(&text, "%sclip_samples or out_frames cut audio off", text.length ? "; " : "");
}

static mels_status transform(cli_extractor *extractor, mels_source *source, const cli_sink *sink, cli_outcome *outcome,
                             mels_error *error) {
    const cli_recipe *recipe = extractor->recipe;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    const int32_t axis = mels_cli_channel_axis(recipe, info.channels);
    mels_error cause = MELS_INIT(mels_error);
    const mels_clip clip = {.size = sizeof clip,
                            .sample_rate = info.sample_rate,
                            .channels = info.channels,
                            .first_frame = recipe->request->first_frame,
                            .frame_count = recipe->request->frame_count};
    if (mels_plan_check_clip(recipe->plan, &clip, &cause) != MELS_OK)
        return CLI_FAIL(error, MELS_ERR_ARGUMENT, "%.400s: %s%s", info.name, cause.message,
                        axis > recipe->shape.max_channels ? " with --max-channels" : "");

    delivery run = {.sink = sink, .error = MELS_INIT(mels_error)};
    run.block = (cli_block){.data = extractor->frames,
                            .channels = axis ? axis : 1,
                            .frame_floats = frame_floats(recipe),
                            .source = info.name};
    const mels_output output = lay_out(extractor, &run);
    mels_result result = MELS_INIT(mels_result);
    const mels_status status = mels_engine_transform_source(extractor->engine, &clip, source, &output, &result, error);
    if (run.status != MELS_OK) {
        *error = run.error;
        return run.status;
    }
    CLI_TRY(status);

    mels_source_describe(source, &info);
    outcome->frames = run.frames;
    outcome->real_frames = result.real_frames < run.frames ? result.real_frames : run.frames;
    outcome->channels = info.channels;
    outcome->seconds = (double)(info.length >= 0 ? info.length : info.position) / info.sample_rate;
    outcome->warnings = result.warnings | info.warnings;
    describe_warnings(&info, outcome);
    return MELS_OK;
}

mels_status mels_cli_extract_clip(cli_extractor *extractor, const char *path, const cli_sink *sink,
                                  cli_outcome *outcome, mels_error *error) {
    mels_source *source = NULL;
    CLI_TRY(mels_cli_open_source(extractor->recipe, path, &source, error));
    mels_status status = transform(extractor, source, sink, outcome, error);
    mels_source_close(source);
    /* Ctrl-C also ends the program that feeds a pipe, and what it cut short can look like a whole clip. */
    if (mels_cli_stopping())
        status = CLI_FAIL_STOPPED(error);
    /* Settings that do not suit this one input, such as a channel that it lacks, are not wrong usage. */
    return status == MELS_ERR_CONFIG ? MELS_ERR_ARGUMENT : status;
}

mels_status mels_cli_extract_only_input(const cli_recipe *recipe, const cli_sink *sink, cli_outcome *outcome,
                                        mels_error *error) {
    const char *path = mels_cli_input_path(recipe->request->inputs[0]);
    cli_extractor extractor;
    mels_status status = mels_cli_extractor_open(&extractor, recipe, error);
    if (status == MELS_OK)
        status = mels_cli_extract_clip(&extractor, path, sink, outcome, error);
    if (status == MELS_OK && *outcome->warning && !recipe->request->quiet)
        mels_cli_say("warning: %s: %s", path ? path : "standard input", outcome->warning);
    mels_cli_extractor_close(&extractor);
    return status;
}
