#include "clip/clip.h"

#include "base/bounds.h"
#include "base/error.h"
#include "base/sized.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    KNOWN_FLAGS =
        MELS_CLIP_INTERMEDIATE | MELS_CLIP_SEED | MELS_CLIP_DECODED | MELS_CLIP_CUT_TO_FIT | MELS_CLIP_UNROUNDED
};

mels_status mels_clip_read(const mels_clip *theirs, mels_clip *clip, mels_error *error) {
    *clip = MELS_INIT(mels_clip);
    return theirs ? mels_sized_read(clip, sizeof *clip, theirs, "mels_clip", error) : MELS_OK;
}

mels_status mels_clip_of_source(const mels_clip *theirs, const mels_source_info *source, mels_clip *clip,
                                mels_error *error) {
    MELS_TRY(mels_clip_read(theirs, clip, error));
    clip->sample_rate = source->sample_rate;
    clip->channels = source->channels;
    clip->format = source->format;
    clip->flags |= clip->flags & MELS_CLIP_UNROUNDED ? 0 : MELS_CLIP_DECODED;
    return MELS_OK;
}

typedef struct wide_steps {
    char names[128];  /* such as "dynamic_range and normalize", or "" */
    char remedy[128]; /* the values that switch them off */
} wide_steps;

static wide_steps find_wide_steps(const mels_config *config) {
    const struct {
        bool on;
        const char *name, *off;
    } steps[] = {{config->level != MELS_LEVEL_NONE, "level", "none"},
                 {config->dynamic_range != 0, "dynamic_range", "0"},
                 {config->subtract_max != 0, "subtract_max", "false"},
                 {config->normalize != MELS_NORMALIZE_NONE, "normalize", "none"}};
    wide_steps found = {"", ""};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        if (!steps[i].on)
            continue;
        const char *and = *found.names ? " and " : "";
        const size_t named = strlen(found.names), remedied = strlen(found.remedy);
        snprintf(found.names + named, sizeof found.names - named, "%s%s", and, steps[i].name);
        snprintf(found.remedy + remedied, sizeof found.remedy - remedied, "%s%s=%s", and, steps[i].name, steps[i].off);
    }
    return found;
}

mels_status mels_clip_refuse_wide_steps(const mels_config *config, const char *request, const char *otherwise,
                                        mels_error *error) {
    const wide_steps steps = find_wide_steps(config);
    if (!*steps.names)
        return MELS_OK;
    return MELS_FAIL(error, MELS_ERR_CONFIG, "%s cannot go with %s, for which the whole clip is needed: set %s, or %s",
                     request, steps.names, steps.remedy, otherwise);
}

mels_status mels_clip_check_live(const mels_clip *clip, const mels_config *config, mels_error *error) {
    if (config->level != MELS_LEVEL_NONE)
        return mels_clip_refuse_wide_steps(config, "a live stream", "transform whole clips", error);
    const wide_steps steps = find_wide_steps(config);
    if (!*steps.names || clip->flags & MELS_CLIP_INTERMEDIATE)
        return MELS_OK;
    /* Switching the steps off would give other features than the model was trained on, so that is not advised. */
    return MELS_FAIL(error, MELS_ERR_CONFIG,
                     "a live stream cannot go with %s, for which the whole clip is needed: transform whole clips, or "
                     "use a rolling window, such as Python's extractor.rolling(30); in C, call mels_rolling_create, or "
                     "ask for intermediate frames",
                     steps.names);
}

static mels_status check_channels(const mels_clip *clip, const mels_config *config, mels_error *error) {
    if (clip->channels < 1 || clip->channels > MELS_MAX_CHANNELS)
        return MELS_FAIL_INPUT(error, MELS_ERR_ARGUMENT, "the clip has %d channels, but may have 1 to %d",
                               clip->channels, MELS_MAX_CHANNELS);
    if (config->channel >= clip->channels)
        return MELS_FAIL_INPUT(error, MELS_ERR_CONFIG, "channel is %d, but the clip's channels go from 0 to %d",
                               config->channel, clip->channels - 1);
    if (config->channel == MELS_CHANNEL_ALL && clip->channels > config->max_channels)
        return MELS_FAIL_INPUT(error, MELS_ERR_CONFIG, "the clip has %d channels, but max_channels is %d: raise it",
                               clip->channels, config->max_channels);
    return MELS_OK;
}

static mels_status check_range(const mels_clip *clip, const mels_config *config, mels_error *error) {
    const int64_t last = MELS_MAX_POSITION / ((int64_t)config->hop_length * config->stack_hop);
    if (clip->first_frame < 0 || clip->first_frame > last || clip->frame_count < 0)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT,
                         "the range is %" PRId64 " frames from frame %" PRId64 ", but neither may be negative, nor the "
                         "start past %" PRId64,
                         clip->frame_count, clip->first_frame, last);
    if (!clip->first_frame && !clip->frame_count)
        return MELS_OK;
    MELS_TRY(
        mels_clip_refuse_wide_steps(config, "a range of frames", "cut the audio by an offset and a duration", error));
    if (config->compress == MELS_COMPRESS_PCEN)
        return MELS_FAIL(error, MELS_ERR_CONFIG,
                         "a range of frames cannot be had with compress=pcen, which depends on the whole past: cut the "
                         "audio by an offset and a duration");
    return MELS_OK;
}

mels_status mels_clip_settle(mels_clip *clip, const mels_settings *settings, mels_ratio *ratio, mels_error *error) {
    const mels_config *config = &settings->config;
    if (!clip->sample_rate)
        clip->sample_rate = config->sample_rate;
    if (!clip->channels)
        clip->channels = 1;
    if (!(clip->flags & MELS_CLIP_SEED))
        clip->dither_seed = config->dither_seed;
    if (clip->format != MELS_F32 && clip->format != MELS_S16)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the clip's format is %d, but must be MELS_F32 or MELS_S16",
                         clip->format);
    if (clip->flags & ~(uint32_t)KNOWN_FLAGS)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the clip's flags, %#x, are not all MELS_CLIP_ bits", clip->flags);
    MELS_TRY(check_channels(clip, config, error));
    MELS_TRY(check_range(clip, config, error));
    return mels_ratio_make(config->resampler, clip->sample_rate, config->sample_rate, ratio, error);
}

int64_t mels_clip_in_range(const mels_clip *clip, int64_t frames) {
    return mels_clamp(frames - clip->first_frame, 0, clip->frame_count ? clip->frame_count : INT64_MAX);
}

bool mels_clip_settled(const mels_clip *clip, const mels_extent *extent, int64_t end_frame) {
    return extent->cut || extent->real > end_frame ||
           (clip->frame_count && extent->real - clip->first_frame >= clip->frame_count);
}

mels_result mels_clip_result(const mels_clip *clip, const mels_extent *extent, int64_t written, bool ended) {
    mels_result result = MELS_INIT(mels_result);
    result.real_frames = mels_clamp(extent->real - clip->first_frame, 0, written);
    result.filled_frames = written - result.real_frames;
    if (extent->cut && !clip->frame_count)
        result.warnings |= MELS_WARN_CUT;
    if (ended && extent->real <= clip->first_frame)
        result.warnings |= MELS_WARN_NO_FRAMES;
    return result;
}
