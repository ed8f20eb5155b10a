/* The library as calls on numbers and addresses, so that melstream.js need not know the layout of any struct.
 * WebAssembly's memory never shrinks, so audio and frames pass through small buffers. Only the option
 * `level`, which reads a clip twice, needs all of it inside. */
#include <melstream.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What emscripten takes for an export. */
#define EXPORT __attribute__((used, visibility("default")))

enum { TEXT_BYTES = 256, INPUT_VALUES = 16384, BLOCK_FLOATS = 65536, MOST_FRAMES = 512 };

/* One clip at a time, with its own workspace. */
typedef struct job {
    const mels_plan *plan; /* which the workspace keeps alive */
    mels_workspace *workspace;
    mels_clip clip;
    mels_plan_info info;
    mels_result result;
    bool keeps_channels, holds_clips, is_finalizing;
    int32_t channels; /* that come out */
    int32_t capacity; /* frames in each block */
    float *written;   /* a block of frames from the last step */
    float *given;     /* a block of intermediate frames for the next */
    float input[INPUT_VALUES];
    float blocks[];
} job;

static mels_error error = {.size = sizeof error};
static mels_config config;

EXPORT char *text(int slot) {
    static char slots[2][TEXT_BYTES];
    return slots[slot];
}

EXPORT const char *message(void) {
    return error.message;
}

EXPORT int status(void) {
    return error.status;
}

EXPORT const char *version(void) {
    return mels_version();
}

/* These two give NULL past the last entry. */
EXPORT const char *preset_text(size_t index, int field) {
    mels_preset_info info = MELS_INIT(mels_preset_info);
    return !mels_preset_at(index, &info) ? NULL : field ? info.matches : info.name;
}

EXPORT const char *option_text(size_t index, int field) {
    static const char *const types[] = {"switch", "integer", "real", "choice"};
    mels_option_info info = MELS_INIT(mels_option_info);
    if (!mels_option_at(index, &info))
        return NULL;
    const char *const fields[] = {info.name, info.help, types[info.type], info.choices};
    return fields[field];
}

EXPORT mels_status use_preset(const char *name) {
    config = MELS_INIT(mels_config);
    return mels_config_preset(&config, name, &error);
}

EXPORT mels_status set_option(const char *name, const char *value) {
    return mels_config_set(&config, name, value, &error);
}

/* Zeroed. */
static void *allocate(uint64_t bytes, const char *what) {
    void *memory = bytes <= SIZE_MAX ? calloc(1, (size_t)bytes) : NULL;
    if (!memory) {
        error.status = MELS_ERR_MEMORY;
        snprintf(error.message, sizeof error.message, "out of memory for %s", what);
    }
    return memory;
}

static job *job_of(const mels_plan *plan) {
    mels_plan_info info = MELS_INIT(mels_plan_info);
    mels_plan_describe(plan, &info);
    const int32_t bins = info.bins > info.intermediate_bins ? info.bins : info.intermediate_bins;
    const uint64_t width = (uint64_t)bins * info.floats_per_bin * info.max_channels;
    int32_t capacity = MOST_FRAMES;
    while (capacity > 1 && capacity * width > BLOCK_FLOATS)
        capacity /= 2;
    const uint64_t floats = capacity * width;
    job *self = allocate(sizeof(job) + 2 * floats * sizeof(float), "the blocks of frames");
    if (!self)
        return NULL;
    self->plan = plan;
    self->info = info;
    self->holds_clips = config.level != MELS_LEVEL_NONE;
    self->keeps_channels = config.channel == MELS_CHANNEL_ALL;
    self->capacity = capacity;
    self->written = self->blocks;
    self->given = self->blocks + floats;
    if (mels_workspace_create(plan, NULL, 0, &self->workspace, &error) == MELS_OK)
        return self;
    free(self);
    return NULL;
}

/* For the settings made by use_preset and set_option. NULL on failure. */
EXPORT job *create(void) {
    mels_plan *plan;
    if (mels_plan_create(&config, &plan, &error) != MELS_OK)
        return NULL;
    job *self = job_of(plan);
    mels_plan_destroy(plan);
    return self;
}

EXPORT void destroy(job *self) {
    mels_workspace_destroy(self->workspace);
    free(self);
}

/* In the order of FACT in melstream.js. */
EXPORT double fact(const job *self, int which) {
    const mels_plan_info *info = &self->info;
    const mels_result *result = &self->result;
    const int64_t facts[] = {info->sample_rate,
                             info->hop_length,
                             info->bins,
                             info->floats_per_bin,
                             info->layout,
                             info->finishing_passes,
                             self->keeps_channels,
                             self->channels,
                             self->capacity,
                             INPUT_VALUES,
                             (intptr_t)self->input,
                             (intptr_t)self->written,
                             (intptr_t)self->given,
                             result->used,
                             result->frames,
                             result->real_frames,
                             result->done,
                             result->warnings,
                             info->intermediate_bins,
                             self->holds_clips};
    return (double)facts[which];
}

EXPORT mels_status reset(job *self, int32_t sample_rate, int32_t channels, bool is_whole) {
    self->clip = (mels_clip){.size = sizeof(mels_clip),
                             .sample_rate = sample_rate,
                             .channels = channels,
                             .flags = is_whole ? MELS_CLIP_INTERMEDIATE : 0};
    self->channels = self->keeps_channels ? channels : 1;
    self->result = MELS_INIT(mels_result);
    self->is_finalizing = false;
    if (is_whole && self->holds_clips)
        return mels_plan_check_clip(self->plan, &self->clip, &error);
    return mels_reset(self->workspace, &self->clip, &error);
}

static mels_output dense(float *data, int32_t capacity) {
    return (mels_output){.size = sizeof(mels_output), .data = data, .capacity = capacity};
}

/* Closes the gaps in what a step wrote, so that it is a dense array of result.frames frames. */
static mels_status packed(job *self, mels_status outcome) {
    const mels_plan_info *info = &self->info;
    const size_t bins = info->finishing_passes && !self->is_finalizing ? info->intermediate_bins : info->bins;
    const bool by_bins = info->layout == MELS_LAYOUT_BINS_FRAMES;
    const size_t rows = self->channels * (by_bins ? bins : 1), step = info->floats_per_bin * (by_bins ? 1 : bins);
    const size_t kept = (size_t)self->result.frames * step;
    if (outcome == MELS_OK && kept && self->result.frames < self->capacity)
        for (size_t row = 1; row < rows; row++)
            memmove(self->written + row * kept, self->written + row * self->capacity * step, kept * sizeof(float));
    return outcome;
}

/* For 16-bit samples, which JavaScript has stored as floats of the same value. */
EXPORT void scale(float *values, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        values[i] *= 0x1p-15f;
}

/* Takes the samples of `input` from `first` to `end`. */
EXPORT mels_status push(job *self, int32_t first, int32_t end) {
    const mels_output output = dense(self->written, self->capacity);
    const float *samples = self->input + (ptrdiff_t)first * self->clip.channels;
    return packed(self, mels_push(self->workspace, samples, end - first, &output, &self->result, &error));
}

EXPORT mels_status finish(job *self) {
    const mels_output output = dense(self->written, self->capacity);
    return packed(self, mels_finish(self->workspace, &output, &self->result, &error));
}

/* Takes the frames of `given`, which holds `end`, from `first` on. An `end` of 0 ends the pass. */
EXPORT mels_status finalize(job *self, int32_t first, int32_t end) {
    const int64_t bins = self->info.intermediate_bins;
    const bool by_bins = self->info.layout == MELS_LAYOUT_BINS_FRAMES;
    const mels_output output = dense(self->written, self->capacity);
    mels_output block = dense(self->given + first * (by_bins ? 1 : bins), end - first);
    block.frame_stride = by_bins ? 1 : bins;
    block.bin_stride = by_bins ? end : 1;
    block.channel_stride = bins * end;
    self->is_finalizing = true;
    return packed(self,
                  mels_finalize(self->workspace, end ? &block : NULL, end - first, &output, &self->result, &error));
}

/* Room for a whole clip of `count` samples, and behind it for its frames. NULL on failure. */
EXPORT float *hold(const job *self, int32_t count) {
    const int64_t frames = mels_plan_frames(self->plan, count, self->clip.sample_rate);
    const int64_t floats = frames * self->info.bins * self->info.floats_per_bin * self->channels;
    return allocate(((int64_t)count * self->clip.channels + floats + 1) * sizeof(float), "the clip");
}

EXPORT mels_status transform(job *self, float *held, int32_t count) {
    const int64_t frames = mels_plan_frames(self->plan, count, self->clip.sample_rate);
    const mels_output output = dense(held + (ptrdiff_t)count * self->clip.channels, (int32_t)frames);
    return mels_transform(self->workspace, &self->clip, held, count, &output, &self->result, &error);
}

EXPORT void release(float *held) {
    free(held);
}
