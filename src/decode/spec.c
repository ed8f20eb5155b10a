#include "decode/spec.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/sized.h"

#include <string.h>

enum { STRINGS = 3 };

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
    else if (spec->first_byte < 0 || spec->byte_count < 0)
        problem = "`first_byte` or `byte_count` is negative";
    else if ((spec->first_byte || spec->byte_count) && spec->from != MELS_FROM_PATH && spec->from != MELS_FROM_FD)
        problem = "a range of bytes needs a path or a descriptor";
    else if (!(spec->max_seconds >= 0))
        problem = "`max_seconds` is negative or NaN";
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

mels_status mels_spec_read(const mels_source_spec *theirs, mels_source_spec *spec, mels_error *error) {
    *spec = MELS_INIT(mels_source_spec);
    MELS_TRY(mels_sized_read(spec, sizeof *spec, theirs, "mels_source_spec", error));
    spec->path = spec->from == MELS_FROM_PATH ? spec->path : NULL;
    spec->name = name_of(spec);
    const mels_status status = check_spec(spec, error);
    if (status != MELS_OK)
        mels_error_prefix(error, spec->name);
    return status;
}

size_t mels_spec_string_bytes(const mels_source_spec *spec) {
    const char *texts[STRINGS] = {spec->name, spec->path, spec->temp_dir};
    size_t bytes = 0;
    for (int i = 0; i < STRINGS; i++)
        bytes += texts[i] ? strlen(texts[i]) + 1 : 0;
    return bytes;
}

void mels_spec_copy(mels_source_spec *copy, const mels_source_spec *spec, char *strings) {
    *copy = *spec;
    const char **texts[STRINGS] = {&copy->name, &copy->path, &copy->temp_dir};
    for (int i = 0; i < STRINGS; i++) {
        if (!*texts[i])
            continue;
        const size_t bytes = strlen(*texts[i]) + 1;
        *texts[i] = memcpy(strings, *texts[i], bytes);
        strings += bytes;
    }
}
