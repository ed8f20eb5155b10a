/* The public functions of a source: input -> decoder -> selection -> adapter. */
#include "decode/source.h"

#include "base/bounds.h"
#include "base/isa.h"
#include "base/memory.h"
#include "base/sized.h"
#include "decode/adapter.h"
#include "decode/spec.h"
#include "decode/steady.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct mels_source {
    mels_source_spec spec; /* its strings lie in `strings`, and `name` is never NULL */
    mels_input input;
    mels_report report;
    char damage[MELS_DAMAGE_TEXT]; /* the message of the first that was passed over */
    mels_status failure;           /* once set, every later read gives the report's error again */
    mels_tracks tracks;
    mels_selection selection;
    mels_adapter *adapter; /* NULL if the selection is delivered as it is */
    int32_t rate;          /* these three as delivered */
    int32_t channels;
    int32_t format;
    int64_t position;
    int64_t most; /* of the decoder's samples that max_seconds allows */
    bool ended;
    bool is_derived;
    bool will_jump;
    char strings[];
};

static mels_source *allocate(const mels_source_spec *spec) {
    mels_source *source = mels_alloc_zeroed(sizeof *source + mels_spec_string_bytes(spec));
    if (source)
        mels_spec_copy(&source->spec, spec, source->strings);
    return source;
}

/* Turns the outcome of a step into the caller's status and error. A failed read overrules what decoders made of it. */
static mels_status conclude(mels_source *source, mels_status status, mels_error *error) {
    if (source->report.damage_count)
        mels_damage_text(&source->report.damage, source->damage);
    if (source->input.failure.status == MELS_ERR_DAMAGED)
        mels_report_ruin(&source->report, MELS_CAUSE_SHRANK, NULL, NULL);
    else if (source->input.failure.status != MELS_OK)
        source->report.error = source->input.failure;
    else if (status == MELS_OK)
        return MELS_OK;
    return source->failure = mels_error_pass_on(error, &source->report.error, source->spec.name);
}

/* Decoding knows more of the chosen track than its label tells, and most formats have no label. */
static mels_status describe_track(mels_source *source, const mels_decoder *decoder) {
    mels_tracks *tracks = &source->tracks;
    if (!tracks->count) {
        snprintf(tracks->items->codec, sizeof tracks->items->codec, "%.31s", decoder->codec);
        tracks->count = 1;
        MELS_TRY(mels_tracks_choose(tracks, &source->spec, &source->report.error));
    }
    tracks->items[tracks->chosen].rate = decoder->rate;
    tracks->items[tracks->chosen].channels = decoder->channels;
    return MELS_OK;
}

/* It leaves a decoder in `*decoder` even if it fails. */
static mels_status open_decoder(mels_source *source, mels_decoder **decoder) {
    mels_opening opening = {
        .input = &source->input, .report = &source->report, .tracks = &source->tracks, .will_jump = source->will_jump};
    mels_status status = mels_open_by_content(&opening);
    if (status == MELS_OK)
        status = describe_track(source, opening.decoder);
    if (status == MELS_OK && source->report.keep)
        status = mels_steady_wrap(&opening, source->selection.kernels);
    if (status == MELS_OK)
        mels_input_commit(&source->input);
    *decoder = opening.decoder;
    return status;
}

static mels_report empty_report(const mels_source_spec *spec) {
    return (mels_report){.keep = spec->on_damage == MELS_DAMAGE_KEEP, .error = MELS_INIT(mels_error)};
}

/* `stored_rate` is that by which max_seconds counts. */
static mels_status start_delivery(mels_source *source, const mels_adaptation *how, int32_t stored_rate) {
    const mels_decoder *decoder = source->selection.decoder;
    const double limit = source->spec.max_seconds;
    source->selection.end = MELS_MAX_POSITION;
    source->most = limit > 0 && isfinite(limit) ? mels_seconds_to_samples(limit, stored_rate) : INT64_MAX;
    source->spec.resampler = how->resampler;
    source->rate = how->rate;
    source->channels = mels_adaptation_channels(how, decoder);
    MELS_TRY(mels_adapter_create(&source->selection, how, &source->adapter));
    source->format = source->adapter ? MELS_F32 : decoder->format;
    return MELS_OK;
}

static mels_status open_stages(mels_source *source) {
    const mels_source_spec *spec = &source->spec;
    source->report = empty_report(spec);
    MELS_TRY(mels_input_open(&source->input, spec));
    MELS_TRY(mels_isa_choose(&source->selection.kernels, &source->report.error));
    MELS_TRY(open_decoder(source, &source->selection.decoder));
    const int32_t rate = source->selection.decoder->rate;
    const mels_adaptation how = {.channel = spec->mono ? MELS_CHANNEL_MEAN : MELS_CHANNEL_ALL,
                                 .rate = spec->sample_rate ? spec->sample_rate : rate,
                                 .resampler = spec->resampler};
    return start_delivery(source, &how, rate);
}

mels_status mels_source_open_noting(const mels_source_spec *spec, bool will_jump, mels_source **source,
                                    mels_damage *damage, mels_error *error) {
    mels_source *opened = allocate(spec);
    if (!opened) {
        (void)MELS_FAIL_MEMORY(error, "a source");
        mels_error_prefix(error, spec->name);
        return MELS_ERR_MEMORY;
    }
    opened->will_jump = will_jump;
    const mels_status status = conclude(opened, open_stages(opened), error);
    *damage = opened->report.latest;
    if (status == MELS_OK)
        *source = opened;
    else
        mels_source_close(opened);
    return status;
}

mels_status mels_source_open(const mels_source_spec *spec, mels_source **source, mels_error *error) {
    if (!source)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for the source is NULL");
    *source = NULL;
    mels_source_spec ours;
    mels_damage damage;
    MELS_TRY(mels_spec_read(spec, &ours, error));
    return mels_source_open_noting(&ours, false, source, &damage, error);
}

void mels_source_close(mels_source *source) {
    if (!source)
        return;
    mels_adapter_destroy(source->adapter);
    mels_selection_release(&source->selection);
    mels_input_close(&source->input);
    mels_dealloc(source);
}

static int64_t delivered_length(const mels_source *source) {
    if (source->ended)
        return source->position;
    const int32_t input_rate = source->selection.decoder->rate;
    const int64_t length = mels_selection_length(&source->selection);
    if (length < 0 || source->rate == input_rate)
        return length;
    return mels_resampled_length(source->spec.resampler, input_rate, source->rate, length);
}

void mels_source_describe(const mels_source *source, mels_source_info *info) {
    if (!source)
        return;
    const mels_decoder *decoder = source->selection.decoder;
    const bool is_fatal = source->failure == MELS_ERR_DAMAGED || source->failure == MELS_ERR_SAMPLE;
    const mels_damage *damage = is_fatal ? &source->report.latest : &source->report.damage;
    const mels_source_info ours = {.size = sizeof ours,
                                   .sample_rate = source->rate,
                                   .channels = source->channels,
                                   .input_rate = decoder->rate,
                                   .input_channels = decoder->channels,
                                   .length = delivered_length(source),
                                   .position = source->position,
                                   .format = source->format,
                                   .warnings = (source->report.damage_count ? MELS_WARN_DAMAGED : 0U) |
                                               (source->report.doubt[0] ? MELS_WARN_DOUBT : 0U),
                                   .name = source->spec.name,
                                   .codec = decoder->codec,
                                   .damage = source->damage,
                                   .doubt = source->report.doubt,
                                   .track = source->tracks.chosen,
                                   .tracks = source->tracks.count,
                                   .damage_kind = damage->kind,
                                   .damage_seconds = damage->kind ? damage->seconds : MELS_UNTIMED};
    mels_sized_write(info, &ours, sizeof ours);
}

int mels_source_track_at(const mels_source *source, size_t index, mels_track_info *info) {
    if (!source || index >= (size_t)source->tracks.count)
        return 0;
    const mels_track *track = &source->tracks.items[index];
    const mels_track_info ours = {sizeof ours,  track->rate,     track->channels,
                                  track->codec, track->language, track->is_default};
    mels_sized_write(info, &ours, sizeof ours);
    return 1;
}

/* For a caller's mistake, which leaves the source as it was. */
#define REFUSE(source, error, status, ...)                                                                             \
    (mels_error_set(error, status, 0, __VA_ARGS__), mels_error_prefix(error, (source)->spec.name), status)

mels_status mels_source_select(mels_source *source, int64_t start, int64_t length, mels_error *error) {
    if (!source)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the source is NULL");
    mels_selection *selection = &source->selection;
    if (start < 0 || length < -1)
        return REFUSE(source, error, MELS_ERR_ARGUMENT,
                      "cannot select %" PRId64 " samples from %" PRId64
                      ": the start must be 0 or more, and so must the length, or -1 for all",
                      length, start);
    if (selection->started)
        return REFUSE(source, error, MELS_ERR_STATE, "a selection must be made before the first read");
    selection->start += mels_min(start, selection->end - selection->start);
    selection->first = selection->start;
    if (length >= 0)
        selection->end = selection->start + mels_min(length, selection->end - selection->start);
    return MELS_OK;
}

/* Fills the caller's buffer, but hands over what a pipe has given rather than wait for more. */
static mels_status read_steps(mels_source *source, int32_t format, char *samples, int64_t capacity, int64_t *count) {
    MELS_TRY(source->failure);
    while (*count < capacity && !source->ended && !(*count && source->input.is_pipe)) {
        void *next = samples + (size_t)*count * mels_sample_bytes(format, source->channels);
        int64_t step;
        MELS_TRY(source->adapter ? mels_adapter_read(source->adapter, next, capacity - *count, &step)
                                 : mels_selection_read(&source->selection, format, next, capacity - *count, &step));
        if (source->selection.decoder->position - source->selection.first > source->most)
            return MELS_FAIL(&source->report.error, MELS_ERR_TOO_LONG, "it is longer than the limit of %g s",
                             source->spec.max_seconds);
        source->ended = step == 0;
        *count += step;
    }
    return MELS_OK;
}

mels_status mels_source_read(mels_source *source, int32_t format, void *samples, int64_t capacity, int64_t *count,
                             mels_error *error) {
    if (count)
        *count = 0;
    if (!source)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the source is NULL");
    if (!samples || !count || capacity < 1)
        return REFUSE(source, error, MELS_ERR_ARGUMENT,
                      "a read needs room for a sample or more, and a place for the count");
    if (format != MELS_F32 && format != source->format)
        return REFUSE(source, error, MELS_ERR_ARGUMENT, "format %d cannot hold its samples: read them as MELS_F32",
                      format);
    int64_t delivered = 0;
    MELS_TRY(conclude(source, read_steps(source, format, samples, capacity, &delivered), error));
    source->position += *count = delivered;
    return MELS_OK;
}

void mels_source_mix_clip(const mels_source *source, mels_clip *clip) {
    if (source->channels > 1 && source->selection.decoder->speakers.places[0]) {
        clip->channels = 1;
        clip->format = MELS_F32;
    }
}

mels_status mels_source_read_clip(mels_source *source, const mels_clip *clip, void *samples, int64_t capacity,
                                  int64_t *count, mels_error *error) {
    enum { BLOCK = 4096 };
    if (clip->channels == source->channels)
        return mels_source_read(source, clip->format, samples, capacity, count, error);
    float block[BLOCK];
    MELS_TRY(mels_source_read(source, MELS_F32, block, mels_min(capacity, BLOCK / source->channels), count, error));
    mels_speakers_mix(&source->selection.decoder->speakers, block, *count, samples);
    return MELS_OK;
}

const char *mels_source_temp_dir(const mels_source *source) {
    return source->spec.temp_dir;
}

mels_status mels_source_poll(mels_source *source, mels_error *error) {
    return mels_input_cancelled(&source->input) ? conclude(source, MELS_ERR_CANCELLED, error) : MELS_OK;
}

/* ---- For requests ---- */

const char *mels_source_name(const mels_source *source) {
    return source->spec.name;
}

bool mels_source_is_piped(const mels_source *source) {
    return source->input.is_pipe || (source->input.spool >= 0 && !source->spec.seek);
}

int64_t mels_source_bytes(const mels_source *source) {
    return source->input.size;
}

const mels_report *mels_source_report(const mels_source *source) {
    return &source->report;
}

const mels_decoder *mels_source_decoder(const mels_source *source) {
    return source->selection.decoder;
}

bool mels_source_can_jump(const mels_source *source) {
    return !source->input.is_pipe && !source->adapter && !source->is_derived;
}

static int64_t in_decoder(const mels_selection *selection, int64_t position) {
    return mels_min(selection->start + position, selection->end);
}

int64_t mels_source_origin(const mels_source *source, int64_t position) {
    const mels_decoder *decoder = source->selection.decoder;
    return decoder->calls->origin ? decoder->calls->origin(decoder, in_decoder(&source->selection, position)) : 0;
}

/* The old decoder stays if this fails, so that the source can still be described. */
static mels_status replace_decoder(mels_source *source) {
    mels_decoder *old = source->selection.decoder, *fresh = NULL;
    source->report = empty_report(&source->spec);
    source->input.failure = MELS_INIT(mels_error);
    source->failure = MELS_OK;
    *source->damage = '\0';
    source->tracks.count = 0;
    mels_input_hold(&source->input);
    mels_status status = open_decoder(source, &fresh);
    if (status == MELS_OK &&
        (fresh->rate != old->rate || fresh->channels != old->channels || fresh->format != old->format))
        status = MELS_FAIL_RUINED(&source->report, MELS_CAUSE_REWRITTEN, NULL, NULL);
    mels_decoder_destroy(status == MELS_OK ? old : fresh);
    MELS_TRY(status);
    source->selection.decoder = fresh;
    source->selection.started = false;
    return MELS_OK;
}

mels_status mels_source_jump(mels_source *source, int64_t position, bool may_restart) {
    mels_selection *selection = &source->selection;
    mels_decoder *decoder = selection->decoder;
    assert(!source->adapter && (!selection->started || mels_source_can_jump(source)));
    selection->first = in_decoder(selection, position);
    selection->ended = source->ended = false;
    source->position = position;
    if (!selection->started && source->failure == MELS_OK)
        return MELS_OK;
    const mels_status status = may_restart && decoder->calls->restart
                                   ? decoder->calls->restart(decoder, mels_min(selection->first, decoder->limit))
                                   : MELS_DECLINED;
    return conclude(source, status == MELS_DECLINED ? replace_decoder(source) : status, NULL);
}

mels_status mels_source_derive(const mels_source *parent, const mels_derivation *derivation, mels_source **source,
                               mels_error *error) {
    mels_decoder *decoder = derivation->decoder;
    mels_source_spec spec = parent->spec;
    spec.from = MELS_FROM_MEMORY; /* of no bytes: its input serves only to notice a cancellation */
    spec.data = NULL;
    spec.bytes = 0;
    spec.max_seconds = derivation->max_seconds;
    mels_source *made = allocate(&spec);
    if (!made) {
        mels_decoder_destroy(decoder);
        return MELS_FAIL_MEMORY(error, "a source");
    }
    mels_input_open(&made->input, &made->spec);
    made->input.is_pipe = parent->input.is_pipe; /* so that a read hands over what has come */
    made->is_derived = true;
    made->report = *derivation->report;
    made->selection = (mels_selection){.decoder = decoder, .kernels = parent->selection.kernels};
    made->tracks = parent->tracks;
    decoder->input = &made->input;
    decoder->report = &made->report;
    const mels_adaptation as_it_is = {.channel = MELS_CHANNEL_ALL, .rate = decoder->rate};
    if (start_delivery(made, derivation->adaptation ? derivation->adaptation : &as_it_is, parent->rate) != MELS_OK) {
        const mels_status status = mels_error_pass_on(error, &made->report.error, NULL);
        mels_source_close(made);
        return status;
    }
    made->most -= derivation->spent;
    *source = made;
    return conclude(made, MELS_OK, error);
}
