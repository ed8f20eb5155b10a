#include "converter.h"

#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"

#include <stdlib.h>

/* Small enough to stay in cache between being made and being written. */
enum { BLOCK_FLOATS = 16384 };

static size_t frame_floats(const cli_recipe *recipe) {
    return (size_t)recipe->shape.bins * (size_t)recipe->shape.floats_per_bin;
}

mels_status mels_cli_converter_open(cli_converter *converter, const cli_recipe *recipe, cli_engine *engine, size_t lane,
                                    mels_error *error) {
    const size_t channels = recipe->config.channel == MELS_CHANNEL_ALL ? (size_t)recipe->config.max_channels : 1;
    const size_t widest = channels * frame_floats(recipe);
    const size_t floats = widest > BLOCK_FLOATS ? widest : BLOCK_FLOATS;
    *converter = (cli_converter){recipe, engine, lane, malloc(floats * sizeof(float)), floats};
    return converter->frames ? MELS_OK : CLI_FAIL_MEMORY(error);
}

void mels_cli_converter_close(cli_converter *converter) {
    free(converter->frames);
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

static mels_output lay_out(const cli_converter *converter, delivery *run) {
    const int64_t per_bin = converter->recipe->shape.floats_per_bin;
    const int64_t width = (int64_t)run->block.frame_floats, channels = run->block.channels;
    const int last = run->sink->channels_last && channels > 1;
    mels_output output = MELS_INIT(mels_output);
    output.data = converter->frames;
    output.capacity = (int64_t)converter->floats / (width * channels);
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

static mels_status transform(cli_converter *converter, mels_source *source, const cli_sink *sink, cli_outcome *outcome,
                             mels_error *error) {
    const cli_recipe *recipe = converter->recipe;
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    const int32_t axis = mels_cli_channel_axis(recipe, info.channels);
    if (axis > recipe->config.max_channels)
        return CLI_FAIL(error, MELS_ERR_ARGUMENT, "%s: it has %d channels; raise --max-channels from %d", info.name,
                        axis, recipe->config.max_channels);

    delivery run = {.sink = sink, .error = MELS_INIT(mels_error)};
    run.block = (cli_block){.data = converter->frames,
                            .channels = axis ? axis : 1,
                            .frame_floats = frame_floats(recipe),
                            .source = info.name};
    const mels_output output = lay_out(converter, &run);
    mels_clip clip = MELS_INIT(mels_clip);
    clip.first_frame = recipe->request->first_frame;
    clip.frame_count = recipe->request->frame_count;
    mels_result result = MELS_INIT(mels_result);
    const mels_status status =
        mels_cli_engine_run(converter->engine, converter->lane, &clip, source, &output, &result, error);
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

mels_status mels_cli_convert(cli_converter *converter, const char *path, const cli_sink *sink, cli_outcome *outcome,
                             mels_error *error) {
    mels_source *source = NULL;
    CLI_TRY(mels_cli_open_source(converter->recipe, path, &source, error));
    mels_status status = transform(converter, source, sink, outcome, error);
    mels_source_close(source);
    /* Ctrl-C also ends the program that feeds a pipe, and what it cut short can look like a whole clip. */
    if (mels_cli_stopping())
        status = CLI_FAIL_STOPPED(error);
    /* Settings that do not suit this one input, such as a channel that it lacks, are not wrong usage. */
    return status == MELS_ERR_CONFIG ? MELS_ERR_ARGUMENT : status;
}

mels_status mels_cli_convert_only_input(const cli_recipe *recipe, const cli_sink *sink, cli_outcome *outcome,
                                        mels_error *error) {
    const char *path = mels_cli_input_path(recipe->request->inputs[0]);
    cli_engine *engine = NULL;
    cli_converter converter;
    CLI_TRY(mels_cli_engine_open(recipe, 1, &engine, error));
    mels_status status = mels_cli_converter_open(&converter, recipe, engine, 0, error);
    if (status == MELS_OK)
        status = mels_cli_convert(&converter, path, sink, outcome, error);
    if (status == MELS_OK && *outcome->warning && !recipe->request->quiet)
        mels_cli_say("warning: %s: %s", path ? path : "standard input", outcome->warning);
    mels_cli_converter_close(&converter);
    mels_cli_engine_close(engine);
    return status;
}
