/* The public functions of a source: input -> decoder -> selection -> adapter. */
#include "decode/source.h"

#include "base/bounds.h"
#include "base/isa.h"
#include "base/memory.h"
#include "base/sized.h"
#include "decode/adapter.h"
#include "decode/steady.h"

#include <inttypes.h>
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
    bool ended;
    char strings[];
};

static mels_status check_origin(const mels_source_spec *spec, mels_error *error) {
    const char *problem = NULL;
    if (spec->from < MELS_FROM_PATH || spec->from > MELS_FROM_CALLBACKS)
        problem = "`from` is none of MELS_FROM_";
    else if (spec->from == MELS_FROM_PATH && !spec->path)
        problem = "`path` is NULL";
    else if (spec->from == MELS_FROM_MEMORY &&
             ((!spec->data && spec->bytes) || spec->bytes > (uint64_t)MELS_MAX_POSITION))
        problem = "`data` is NULL, or `bytes` is absurd";
    else if (spec->from == MELS_FROM_FD && spec->fd < 0)
        problem = "`fd` is negative";
    else if (spec->from == MELS_FROM_CALLBACKS && !spec->read)
        problem = "`read` is NULL";
    return problem ? MELS_FAIL(error, MELS_ERR_ARGUMENT, "in the mels_source_spec, %s", problem) : MELS_OK;
}

static mels_status check_range(const char *name, int32_t value, int32_t low, int32_t high, mels_error *error) {
    if (value >= low && value <= high)
        return MELS_OK;
    return MELS_FAIL(error, MELS_ERR_ARGUMENT, "%s is %d, and must be from %d to %d", name, value, low, high);
}

static mels_status check_spec(const mels_source_spec *spec, mels_error *error) {
    MELS_TRY(check_origin(spec, error));
    MELS_TRY(check_range("raw", spec->raw, MELS_RAW_NONE, MELS_RAW_ALAW, error));
    if (spec->raw != MELS_RAW_NONE) {
        MELS_TRY(check_range("the rate of raw PCM", spec->raw_rate, MELS_MIN_RATE, MELS_MAX_RATE, error));
        MELS_TRY(check_range("the channel count of raw PCM", spec->raw_channels ? spec->raw_channels : 1, 1,
                             MELS_MAX_CHANNELS, error));
    }
    MELS_TRY(check_range("on_damage", spec->on_damage, MELS_DAMAGE_ERROR, MELS_DAMAGE_KEEP, error));
    MELS_TRY(check_range("ffmpeg_stall_ms", spec->ffmpeg_stall_ms, 0, INT32_MAX, error));
    MELS_TRY(check_range("track", spec->has_track ? spec->track : 0, 0, INT32_MAX, error));
    MELS_TRY(check_range("resampler", spec->resampler, MELS_RESAMPLER_HQ, MELS_RESAMPLER_SRC_FASTEST, error));
    return spec->sample_rate ? check_range("sample_rate", spec->sample_rate, MELS_MIN_RATE, MELS_MAX_RATE, error)
                             : MELS_OK;
}

static const char *name_of(const mels_source_spec *spec) {
    if (spec->name)
        return spec->name;
    if (spec->from == MELS_FROM_FD)
        return spec->fd == 0 ? "standard input" : "audio from a descriptor";
    if (spec->from == MELS_FROM_PATH && spec->path)
        return spec->path;
    return spec->from == MELS_FROM_MEMORY ? "audio in memory" : "audio input";
}

static mels_source *allocate(const mels_source_spec *spec) {
    const char *texts[] = {name_of(spec), spec->from == MELS_FROM_PATH ? spec->path : NULL, spec->temp_dir};
    size_t bytes = sizeof(mels_source);
    for (int i = 0; i < 3; i++)
        bytes += texts[i] ? strlen(texts[i]) + 1 : 0;
    mels_source *source = mels_alloc_zeroed(bytes);
    if (!source)
        return NULL;
    source->spec = *spec;
    const char **copies[] = {&source->spec.name, &source->spec.path, &source->spec.temp_dir};
    char *next = source->strings;
    for (int i = 0; i < 3; i++) {
        *copies[i] = texts[i] ? next : NULL;
        if (texts[i])
            next = (char *)memcpy(next, texts[i], strlen(texts[i]) + 1) + strlen(texts[i]) + 1;
    }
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
    const mels_error *cause = &source->report.error;
    source->failure = cause->status;
    if (error) {
        mels_error_set(error, cause->status, 0, "%s", cause->message);
        error->os_error = cause->os_error;
        mels_error_blame(error, (int)cause->fault);
        mels_error_prefix(error, source->spec.name);
    }
    return cause->status;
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

static mels_status open_decoder(mels_source *source, mels_opening *opening) {
    MELS_TRY(mels_open_by_content(opening));
    MELS_TRY(describe_track(source, opening->decoder));
    MELS_TRY(mels_isa_choose(&source->selection.kernels, &source->report.error));
    return source->report.keep ? mels_steady_wrap(opening, source->selection.kernels) : MELS_OK;
}

static mels_status open_stages(mels_source *source) {
    const mels_source_spec *spec = &source->spec;
    source->report = (mels_report){.keep = spec->on_damage == MELS_DAMAGE_KEEP, .error = MELS_INIT(mels_error)};
    MELS_TRY(mels_input_open(&source->input, spec));
    mels_opening opening = {.input = &source->input, .report = &source->report, .tracks = &source->tracks};
    const mels_status status = open_decoder(source, &opening);
    source->selection.decoder = opening.decoder;
    source->selection.end = MELS_MAX_POSITION;
    MELS_TRY(status);
    mels_input_commit(&source->input);
    const mels_decoder *decoder = opening.decoder;
    source->rate = spec->sample_rate ? spec->sample_rate : decoder->rate;
    source->channels = spec->mono ? 1 : decoder->channels;
    const bool adapts = source->rate != decoder->rate || source->channels != decoder->channels;
    source->format = adapts ? MELS_F32 : decoder->format;
    return adapts ? mels_adapter_create(&source->selection, source->channels, source->rate, spec->resampler,
                                        &source->adapter)
                  : MELS_OK;
}

mels_status mels_source_open(const mels_source_spec *spec, mels_source **source, mels_error *error) {
    if (!source)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the place for the source is NULL");
    *source = NULL;
    mels_source_spec ours = MELS_INIT(mels_source_spec);
    MELS_TRY(mels_sized_read(&ours, sizeof ours, spec, "mels_source_spec", error));
    mels_status status = check_spec(&ours, error);
    mels_source *opened = status == MELS_OK ? allocate(&ours) : NULL;
    if (!opened) {
        status = status == MELS_OK ? MELS_FAIL_MEMORY(error, "a source") : status;
        mels_error_prefix(error, name_of(&ours));
        return status;
    }
    status = conclude(opened, open_stages(opened), error);
    if (status == MELS_OK)
        *source = opened;
    else
        mels_source_close(opened);
    return status;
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

const mels_source_spec *mels_source_spec_to_reopen(const mels_source *source) {
    const bool is_all = source->selection.start == 0 && source->selection.end == MELS_MAX_POSITION && !source->adapter;
    const int32_t from = source->spec.from;
    return is_all && !source->input.is_pipe && source->input.spool < 0 &&
                   (from == MELS_FROM_PATH || (from == MELS_FROM_MEMORY && source->spec.data))
               ? &source->spec
               : NULL;
}

mels_report *mels_source_report(mels_source *source) {
    return &source->report;
}

mels_status mels_source_derive(const mels_source *parent, mels_decoder *decoder, mels_source **source,
                               mels_error *error) {
    mels_source_spec spec = parent->spec;
    spec.from = MELS_FROM_MEMORY; /* of no bytes: its input serves only to notice a cancellation */
    spec.data = NULL;
    spec.bytes = 0;
    mels_source *made = *source = allocate(&spec);
    if (!made)
        return MELS_FAIL_MEMORY(error, "a source");
    made->report.error = MELS_INIT(mels_error);
    made->selection =
        (mels_selection){.decoder = decoder, .kernels = parent->selection.kernels, .end = MELS_MAX_POSITION};
    made->tracks = parent->tracks;
    made->rate = decoder->rate;
    made->channels = decoder->channels;
    made->format = decoder->format;
    decoder->input = &made->input;
    decoder->report = &made->report;
    return mels_input_open(&made->input, &made->spec);
}

const mels_decoder *mels_source_decoder(const mels_source *source) {
    return source->selection.decoder;
}
