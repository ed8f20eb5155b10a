#include "inputs.h"

#include "audio.h"
#include "cli/base/fail.h"
#include "cli/base/stop.h"
#include "cli/base/terminal.h"
#include "ids.h"

#include <stdlib.h>
#include <xxhash.h>

#define REFUSE(input, ...) mels_format((input)->problem, sizeof(input)->problem, __VA_ARGS__)

/* ---- From the library's items ---- */

static void read_item(const mels_item *item, cli_input *input) {
    const mels_request *request = item->request;
    input->part = (cli_part){request->flags & MELS_REQUEST_ROUNDED_DURATION ? -1 : request->offset,
                             request->duration ? request->duration : -1,
                             request->flags & MELS_REQUEST_CHANNEL ? request->channel : -1};
    input->fields = (cli_fields_place){0};
    input->fields_hash = 0;
    input->rows_left_out = 0;
    input->flags = item->flags;
    mels_copy(input->id, sizeof input->id, item->id);
    mels_copy(input->source, sizeof input->source, request->source->path);
    mels_copy(input->problem, sizeof input->problem, item->problem ? item->problem : "");
    *input->origin = '\0';
    if (item->listed_in)
        mels_format(input->origin, sizeof input->origin, "%.400s, line %lld: ", item->listed_in, (long long)item->line);
}

static void check_output_name(const cli_request *request, cli_input *input) {
    if (request->format == CLI_ARK)
        mels_cli_make_ark_key(input->id);
    if (!*input->problem && input->flags & MELS_ITEM_SHARD && request->format == CLI_ARK)
        REFUSE(input, "%s: a tar shard gives a tar of .npy files, so it cannot go with --format ark", input->source);
    if (!*input->problem && !mels_cli_is_safe_id(input->id))
        REFUSE(input, "%s%s: \"%s\" cannot name an output: it would lie outside the folder, or on its own files",
               input->origin, input->source, input->id);
}

/* Where nothing is written for it, an input is known by its audio alone. */
static void name_by_audio(cli_input *input) {
    const cli_part part = input->part;
    if (mels_cli_same_part(part, CLI_WHOLE))
        mels_copy(input->id, sizeof input->id, input->source);
    else
        mels_format(input->id, sizeof input->id, "%.4000s %a %a %d", input->source, part.start, part.duration,
                    (int)part.channel);
}

static void look_at_audio(cli_inputs *inputs, const cli_input *input) {
    if (!inputs->any_there) {
        const int is_missing = mels_cli_is_missing(input->source);
        inputs->any_missing |= is_missing;
        inputs->any_there = !is_missing && !*input->problem;
    }
    if (inputs->is_usable && !inputs->any_usable && !*input->problem)
        inputs->any_usable = inputs->is_usable(inputs->request, input);
}

/* Of several with one id, a good one comes first, and of those the first that was read with fields. */
static mels_status sort(cli_inputs *inputs, const cli_input *input, mels_error *error) {
    char packed[sizeof *input];
    cli_key key;
    key.length = 0;
    mels_cli_key_add_string(&key, input->id);
    mels_cli_key_add_integer(&key, *input->problem != '\0');
    mels_cli_key_add_integer(&key, input->fields.bytes ? input->fields.offset : INT64_MAX);
    mels_cli_key_add_audio(&key, input->source, input->part);
    const cli_payload payload = {packed, mels_cli_pack(mels_cli_input_packing, input, packed)};
    return mels_cli_sorter_add(inputs->sorter, &key, payload, error);
}

static mels_status take_item(void *user, const mels_item *item, mels_error *error) {
    cli_inputs *inputs = user;
    cli_input *input = &inputs->ahead;
    read_item(item, input);
    if (inputs->request->command == CLI_EXTRACT)
        check_output_name(inputs->request, input);
    else if (!*input->problem)
        name_by_audio(input);
    if (!*input->id)
        mels_copy(input->id, sizeof input->id, *input->source ? input->source : "\"\"");
    look_at_audio(inputs, input);
    if (!mels_cli_in_shard(&inputs->request->shard, input->id))
        return MELS_OK;
    if (inputs->fields && *item->fields) {
        const mels_json_span fields = {item->fields, strlen(item->fields)};
        input->fields_hash = XXH64(fields.start, fields.length, 0);
        CLI_TRY(mels_cli_fields_keep(inputs->fields, fields, &input->fields, error));
    }
    return sort(inputs, input, error);
}

static void warn(void *user, const char *message) {
    if (!((const cli_inputs *)user)->request->quiet)
        mels_cli_say("warning: %s", message);
}

static mels_dataset_input *add_named(mels_dataset_input *next, int64_t kind, const char *const *paths, size_t count) {
    for (size_t i = 0; i < count; i++)
        *next++ = (mels_dataset_input){.size = sizeof *next, .path = paths[i], .kind = kind};
    return next;
}

static mels_status collect(cli_inputs *inputs, mels_error *error) {
    const cli_request *request = inputs->request;
    const cli_audio any = mels_cli_audio_at("", CLI_WHOLE);
    const mels_source_spec source = mels_cli_source_spec(request, &any);
    mels_dataset_spec spec = request->dataset;
    spec.input_count = request->input_count + request->lists.count + request->manifests.count;
    mels_dataset_input *named = calloc(spec.input_count, sizeof *named), *next = named;
    if (!named)
        return CLI_FAIL_MEMORY(error);
    next = add_named(next, MELS_INPUT_AUDIO, (const char *const *)request->inputs, request->input_count);
    next = add_named(next, MELS_INPUT_LIST, request->lists.paths, request->lists.count);
    add_named(next, MELS_INPUT_MANIFEST, request->manifests.paths, request->manifests.count);
    spec.size = sizeof spec;
    spec.inputs = named;
    spec.time_unit = MELS_TIME_SECONDS + request->time_unit;
    spec.source = &source;
    spec.user = inputs;
    spec.take = take_item;
    spec.warn = warn;
    spec.cancelled = mels_cli_is_stopping;
    inputs->summary = MELS_INIT(mels_dataset_summary);
    const mels_status status = mels_dataset_visit(&spec, &inputs->summary, error);
    free(named);
    return status == MELS_ERR_CANCELLED ? CLI_FAIL_STOPPED(error) : status;
}

/* ---- In the order of their ids ---- */

static mels_status advance(cli_inputs *inputs, mels_error *error) {
    cli_payload payload;
    CLI_TRY(mels_cli_sorter_next(inputs->sorter, &payload, error));
    inputs->has_ahead = payload.data != NULL;
    if (payload.data)
        mels_cli_unpack(mels_cli_input_packing, payload.data, &inputs->ahead);
    return MELS_OK;
}

mels_status mels_cli_inputs_open(cli_inputs *inputs, mels_error *error) {
    const cli_request *request = inputs->request;
    for (size_t i = 0; i < request->input_count; i++)
        if (request->command == CLI_EXTRACT && strcmp(request->inputs[i], "-") == 0)
            return CLI_FAIL_USAGE(error, "standard input has no name to give an output in a folder; use -o NAME.npy");
    CLI_TRY(mels_cli_sorter_open(request->temp_dir, &inputs->sorter, error));
    CLI_TRY(collect(inputs, error));
    CLI_TRY(mels_cli_sorter_rewind(inputs->sorter, error));
    return advance(inputs, error);
}

void mels_cli_inputs_close(cli_inputs *inputs) {
    mels_cli_sorter_close(inputs->sorter);
    inputs->sorter = NULL;
}

static int ahead_is_rival(const cli_inputs *inputs, const cli_input *input) {
    return inputs->has_ahead && strcmp(inputs->ahead.id, input->id) == 0;
}

static void count_repeat(cli_inputs *inputs, cli_input *input, const cli_input *repeat) {
    if (!repeat->fields.bytes || repeat->fields_hash == input->fields_hash) {
        inputs->repeats++;
        return;
    }
    inputs->conflicts++;
    input->rows_left_out++;
    mels_cli_say(
        "%sit has the same audio and id as %.*s, but other fields, which are left out; to keep both rows, give "
        "each an id of its own",
        repeat->origin, (int)strlen(input->origin) - 2, input->origin);
}

mels_status mels_cli_inputs_next(cli_inputs *inputs, cli_input *input, mels_error *error) {
    const cli_input *ahead = &inputs->ahead;
    mels_cli_copy_packable(mels_cli_input_packing, ahead, input);
    CLI_TRY(advance(inputs, error));
    while (ahead_is_rival(inputs, input) && mels_cli_same_part(input->part, ahead->part) &&
           mels_cli_same_source(input->source, ahead->source)) {
        count_repeat(inputs, input, ahead);
        CLI_TRY(advance(inputs, error));
    }
    /* Inputs that share an id all fail: to pick one would leave it to chance which audio the name stands for. */
    const cli_input *rival = ahead_is_rival(inputs, input) ? ahead : &inputs->previous;
    if (!*input->problem && strcmp(rival->id, input->id) == 0)
        REFUSE(input, "%.150s%.300s: it would share the output \"%.100s\" with %.150s%.200s; %s", input->origin,
               input->source, input->id, rival->origin, rival->source,
               input->flags & MELS_ITEM_NAMED ? "give each an id of its own"
               : *input->origin && inputs->request->manifests.count
                   ? "give each row an id of its own, in a column called id"
                   : "rename one, give them ids in a --list, or keep their folders with --root");
    mels_cli_copy_packable(mels_cli_input_packing, input, &inputs->previous);
    return MELS_OK;
}
