#include "request/check.h"

#include "base/sized.h"
#include "clip/samples.h"
#include "decode/spec.h"
#include "request/part.h"

#include <math.h>

enum { KNOWN_FLAGS = 2 * MELS_REQUEST_BLOCKS - 1 };

static mels_status check_times(const mels_request *request, mels_error *error) {
    const struct {
        const char *name;
        double value;
    } times[] = {{"offset", request->offset},
                 {"duration", request->duration},
                 {"inner_offset", request->inner_offset},
                 {"inner_duration", request->inner_duration},
                 {"crop", request->crop * request->speed},
                 {"chunk", request->chunk},
                 {"chunk_step", request->chunk_step}};
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        if (!(isfinite(times[i].value) && times[i].value >= 0))
            return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the request's %s is %g, but must be a finite number, from 0",
                             times[i].name, times[i].value);
    return MELS_OK;
}

/* NULL if there is none. */
static const char *find_contradiction(const mels_request *request, const mels_source_spec *spec, bool has_engine) {
    if (request->flags & ~(uint32_t)KNOWN_FLAGS)
        return "the flags are not all MELS_REQUEST_ bits";
    if (request->source && (request->samples || request->count))
        return "there are both a source and samples";
    if (request->format != MELS_F32 && request->format != MELS_S16)
        return "the format is neither MELS_F32 nor MELS_S16";
    if (request->channel < 0 || request->channels < 0 || request->output_channels < 0 || request->chunk_index < 0 ||
        request->max_frames < 0)
        return "a channel, a count of channels, chunk_index or max_frames is negative";
    if (request->channel && !(request->flags & MELS_REQUEST_CHANNEL))
        return "`channel` is set without MELS_REQUEST_CHANNEL";
    if (!(request->crop_position >= 0 && request->crop_position < 1))
        return "crop_position is not from 0 up to 1";
    const bool wants_blocks = request->flags & MELS_REQUEST_BLOCKS;
    if (wants_blocks && (has_engine || !(request->flags & MELS_REQUEST_SIGNAL) || request->crop || request->chunk))
        return "MELS_REQUEST_BLOCKS needs the signal, and cannot go with an engine, a crop or a chunk";
    if (request->chunk ? request->crop > 0 : request->chunk_index > 0 && !wants_blocks)
        return "a chunk needs a length, and cannot go with a crop";
    if (request->flags & MELS_REQUEST_SIGNAL && (request->first_frame || request->frame_count))
        return "a range of frames cannot go with the signal";
    if (request->flags & MELS_REQUEST_LENGTH_ONLY &&
        (has_engine || request->flags & MELS_REQUEST_SIGNAL || request->crop || request->chunk))
        return "MELS_REQUEST_LENGTH_ONLY cannot go with an engine, the signal, a crop or a chunk";
    if (has_engine && (spec->mono || spec->sample_rate || spec->resampler))
        return "the source sets mono, sample_rate or resampler, which are the engine's to choose";
    if (!has_engine && (request->output || request->max_frames || request->first_frame || request->frame_count))
        return "frames are asked for, but the engine is NULL";
    return NULL;
}

static mels_status describe_samples(mels_request *request, const mels_settings *settings, mels_source_spec *spec,
                                    mels_error *error) {
    MELS_TRY(mels_samples_given(request->samples, request->count, error));
    request->flags |= MELS_REQUEST_UNROUNDED;
    request->sample_rate = request->sample_rate || !settings ? request->sample_rate : settings->config.sample_rate;
    request->channels = request->channels ? request->channels : 1;
    spec->from = MELS_FROM_MEMORY;
    spec->data = request->samples;
    spec->bytes = (size_t)request->count * mels_sample_bytes(request->format, request->channels);
    spec->name = "an array of samples";
    spec->raw = request->format == MELS_S16 ? MELS_RAW_S16LE : MELS_RAW_F32LE;
    spec->raw_rate = request->sample_rate;
    spec->raw_channels = request->channels;
    return MELS_OK;
}

mels_status mels_request_read(const mels_request *theirs, const mels_settings *settings, mels_request *request,
                              mels_source_spec *spec, mels_error *error) {
    *request = MELS_INIT(mels_request);
    *spec = MELS_INIT(mels_source_spec);
    MELS_TRY(mels_sized_read(request, sizeof *request, theirs, "mels_request", error));
    MELS_TRY(request->source ? mels_spec_read(request->source, spec, error)
                             : describe_samples(request, settings, spec, error));
    MELS_TRY(request->output ? mels_sized_check(request->output, "mels_output", error) : MELS_OK);
    MELS_TRY(mels_part_check_speed(&request->speed, error));
    MELS_TRY(check_times(request, error));
    request->chunk_step = request->chunk_step ? request->chunk_step : request->chunk;
    const char *contradiction = find_contradiction(request, spec, settings != NULL);
    return contradiction ? MELS_FAIL(error, MELS_ERR_ARGUMENT, "in the mels_request, %s", contradiction) : MELS_OK;
}
