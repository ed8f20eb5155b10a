/* melstream info and melstream presets. */
#include "cli/base/cores.h"
#include "cli/base/fail.h"
#include "cli/base/terminal.h"
#include "cli/run/array.h"
#include "commands.h"
#include "text/json.h"

#include <stdio.h>

/* The same facts as indented "name value" lines, or as JSON. */
typedef struct report {
    int json;
    int depth;
    int first; /* nothing stands in the open object yet */
} report;

static void print_name(report *out, const char *name) {
    if (out->json)
        printf("%s\n%*s\"%s\": ", out->first ? "" : ",", 2 * out->depth + 2, "", name);
    else
        printf("%*s%-*s", 2 * out->depth, "", 24 - 2 * out->depth, name);
    out->first = 0;
}

static void print_bare(report *out, const char *name, const char *value) {
    print_name(out, name);
    printf(out->json ? "%s" : "%s\n", value);
}

static void print_string(report *out, const char *name, const char *value) {
    char buffer[6 * MELS_PATH_BYTES + 3];
    mels_text text = MELS_TEXT(buffer);
    if (out->json)
        mels_json_add_string(&text, value);
    else
        mels_cli_text_add_escaped(&text, value);
    print_bare(out, name, buffer);
}

static void print_number(report *out, const char *name, double value) {
    char buffer[32];
    mels_format(buffer, sizeof buffer, "%.15g", value);
    print_bare(out, name, buffer);
}

static void open_section(report *out, const char *name) {
    if (out->json)
        print_name(out, name);
    printf("%*s%s", out->json ? 0 : 2 * out->depth, "", out->json ? "{" : name);
    printf("%s", out->json ? "" : ":\n");
    out->depth++;
    out->first = 1;
}

static void close_section(report *out) {
    if (out->json)
        printf("\n%*s}", 2 * out->depth, "");
    out->depth--;
    out->first = 0;
}

typedef struct clip_facts {
    mels_source_info source;
    int64_t frames;
    const mels_source *opened;
} clip_facts;

/* A header's length is only a hint, so the audio is read: the shape is then the one that extract gives. */
static mels_status measure(const cli_recipe *recipe, mels_source *source, clip_facts *clip, mels_error *error) {
    float samples[16384];
    clip->opened = source;
    mels_source_describe(source, &clip->source);
    const int64_t capacity = (int64_t)MELS_COUNT(samples) / clip->source.channels;
    for (int64_t count = 1; count;)
        CLI_TRY(mels_source_read(source, clip->source.format, samples, capacity, &count, error));
    mels_source_describe(source, &clip->source);
    const int64_t frames = mels_plan_frames(recipe->plan, clip->source.position, clip->source.sample_rate);
    if (frames < 0)
        return CLI_FAIL(error, MELS_ERR_ARGUMENT, "%s: its rate of %d Hz cannot be resampled to %d Hz",
                        clip->source.name, clip->source.sample_rate, recipe->config.sample_rate);
    const cli_request *request = recipe->request;
    const int64_t rest = frames > request->first_frame ? frames - request->first_frame : 0;
    clip->frames = request->frame_count && request->frame_count < rest ? request->frame_count : rest;
    return MELS_OK;
}

static void print_tracks(report *out, const clip_facts *clip) {
    print_number(out, "track", clip->source.track);
    open_section(out, "tracks");
    mels_track_info track = MELS_INIT(mels_track_info);
    for (size_t i = 0; mels_source_track_at(clip->opened, i, &track); i++) {
        char name[24];
        mels_format(name, sizeof name, "%zu", i);
        open_section(out, name);
        print_string(out, "codec", track.codec);
        print_number(out, "sample_rate", track.sample_rate);
        print_number(out, "channels", track.channels);
        if (*track.language)
            print_string(out, "language", track.language);
        print_bare(out, "default", track.is_default ? "true" : "false");
        close_section(out);
    }
    close_section(out);
}

static void print_clip(report *out, const clip_facts *clip) {
    open_section(out, "file");
    print_string(out, "name", clip->source.name);
    print_string(out, "codec", clip->source.codec);
    print_number(out, "sample_rate", clip->source.input_rate);
    print_number(out, "channels", clip->source.input_channels);
    print_number(out, "samples", (double)clip->source.position);
    print_number(out, "seconds", (double)clip->source.position / clip->source.sample_rate);
    if (*clip->source.damage)
        print_string(out, "damage", clip->source.damage);
    if (*clip->source.doubt)
        print_string(out, "doubt", clip->source.doubt);
    if (clip->source.tracks > 1)
        print_tracks(out, clip);
    close_section(out);
}

static void print_shape(report *out, const cli_recipe *recipe, const clip_facts *clip) {
    const char *unknown_frames = out->json ? "null" : "frames", *unknown_channels = out->json ? "null" : "channels";
    char frames[24], shape[96];
    mels_text text = MELS_TEXT(shape);
    mels_format(frames, sizeof frames, "%lld", clip ? (long long)clip->frames : 0);
    mels_text_format(&text, "%s", out->json ? "[" : "(");
    if (!clip && recipe->config.channel == MELS_CHANNEL_ALL)
        mels_text_format(&text, "%s, ", unknown_channels);
    mels_cli_text_add_shape(&text, recipe, clip ? clip->source.channels : 0, clip ? frames : unknown_frames);
    mels_text_format(&text, "%s", out->json ? "]" : ")");
    print_bare(out, "shape", shape);
    print_string(out, "dtype", mels_cli_dtype_name(recipe));
    print_number(out, "bins", recipe->shape.bins);
    if (clip)
        print_bare(out, "frames", frames);
}

static void print_costs(report *out, const cli_recipe *recipe, int32_t input_rate) {
    const mels_memory *memory = &recipe->memory;
    const double latency = (double)mels_plan_latency(recipe->plan, input_rate);
    print_number(out, "frames_per_second",
                 (double)recipe->config.sample_rate / recipe->shape.hop_length / recipe->shape.stack_hop);
    print_bare(out, "live", !recipe->shape.is_live || recipe->device != MELS_DEVICE_CPU ? "false" : "true");
    print_number(out, "latency_samples", latency);
    print_number(out, "latency_ms", (double)(int64_t)(1e6 * latency / input_rate + 0.5) / 1e3);
    print_number(
        out, "memory_bytes",
        (double)(memory->workspace_bytes + memory->converter_bytes + memory->table_bytes + memory->filter_bytes));
    print_number(out, "workspace_bytes", (double)memory->workspace_bytes);
    print_number(out, "converter_bytes", (double)memory->converter_bytes);
    print_number(out, "table_bytes", (double)memory->table_bytes);
    print_number(out, "filter_bytes", (double)memory->filter_bytes);
    print_number(out, "empty_filters", recipe->shape.empty_filters);
    print_string(out, "isa", recipe->shape.isa);
    print_string(out, "fft", recipe->shape.fft);
    print_number(out, "jobs", (double)mels_cli_usable_cores());
}

static mels_status print_settings(report *out, const cli_recipe *recipe, mels_error *error) {
    const cli_request *request = recipe->request;
    const mels_config config = mels_cli_settings_in_force(recipe);
    mels_option_info info = MELS_INIT(mels_option_info);
    open_section(out, "settings");
    for (size_t i = 0; mels_option_at(i, &info); i++) {
        char value[MELS_VALUE_BYTES], json[MELS_VALUE_BYTES + 2];
        CLI_TRY(mels_config_get(&config, info.name, value, sizeof value, error));
        mels_text text = MELS_TEXT(json);
        mels_json_add_value(&text, value);
        print_bare(out, info.name, out->json ? json : value);
    }
    if (request->settings_file)
        print_string(out, "settings_file", request->settings_file);
    if (request->window_file)
        print_string(out, "window_file", request->window_file);
    if (request->filterbank_file)
        print_string(out, "filterbank_file", request->filterbank_file);
    if (request->stats_file)
        print_string(out, "stats", request->stats_file);
    close_section(out);
    return MELS_OK;
}

static mels_status print_info(const cli_recipe *recipe, const clip_facts *clip, mels_error *error) {
    const cli_request *request = recipe->request;
    const int32_t assumed_rate = request->raw ? (int32_t)request->input_rate : recipe->config.sample_rate;
    report out = {.json = (int)request->json, .first = 1};
    mels_engine_spec spec;
    mels_cuda_memory gpu;
    CLI_TRY(mels_cli_size_engine(recipe, &spec, &gpu, error));
    printf("%s", out.json ? "{" : "");
    print_string(&out, "preset", request->preset);
    print_shape(&out, recipe, clip);
    print_costs(&out, recipe, clip ? clip->source.sample_rate : assumed_rate);
    if (gpu.device_bytes) {
        print_number(&out, "device_bytes", (double)gpu.device_bytes);
        print_number(&out, "pinned_bytes", (double)gpu.pinned_bytes);
    }
    if (clip)
        print_clip(&out, clip);
    CLI_TRY(print_settings(&out, recipe, error));
    printf("%s", out.json ? "\n}\n" : "");
    return MELS_OK;
}

mels_status mels_cli_info(const cli_recipe *recipe, mels_error *error) {
    if (!recipe->request->input_count)
        return print_info(recipe, NULL, error);
    mels_source *source = NULL;
    clip_facts clip = {.source = MELS_INIT(mels_source_info)};
    const cli_request *request = recipe->request;
    const cli_audio audio = mels_cli_audio_at(request->inputs[0], CLI_WHOLE);
    const mels_source_spec spec = mels_cli_source_spec(request, &audio);
    CLI_TRY(mels_cli_refuse_terminal(&spec, error));
    CLI_TRY(mels_source_open(&spec, &source, error));
    mels_status status = mels_source_select_seconds(source, request->offset, request->duration, error);
    if (status == MELS_OK)
        status = measure(recipe, source, &clip, error);
    if (status == MELS_OK)
        status = print_info(recipe, &clip, error);
    mels_source_close(source);
    return status;
}

static mels_status runs_live(const char *preset, int *live, mels_error *error) {
    mels_config config = MELS_INIT(mels_config);
    mels_plan_info shape = MELS_INIT(mels_plan_info);
    mels_plan *plan = NULL;
    CLI_TRY(mels_config_preset(&config, preset, error));
    CLI_TRY(mels_plan_create(&config, &plan, error));
    mels_plan_describe(plan, &shape);
    mels_plan_destroy(plan);
    *live = shape.is_live;
    return MELS_OK;
}

mels_status mels_cli_presets(const cli_request *request, mels_error *error) {
    mels_preset_info preset = MELS_INIT(mels_preset_info);
    if (request->json)
        printf("[");
    else
        printf("%-19s%-6s%s\n", "PRESET", "LIVE", "MATCHES");
    for (size_t i = 0; mels_preset_at(i, &preset); i++) {
        int live = 0;
        CLI_TRY(runs_live(preset.name, &live, error));
        char matches[1024];
        mels_text text = MELS_TEXT(matches);
        mels_json_add_string(&text, preset.matches);
        if (request->json)
            printf("%s\n  {\"name\": \"%s\", \"live\": %s, \"matches\": %s}", i ? "," : "", preset.name,
                   live ? "true" : "false", matches);
        else
            printf("%-19s%-6s%s\n", preset.name, live ? "yes" : "no", preset.matches);
    }
    printf("%s", request->json ? "\n]\n" : "");
    return MELS_OK;
}
