/* The first stage, for one channel: from the caller's samples to the signal that is framed. It mixes, resamples,
 * rounds, levels, amplifies, extends, cuts or fills to clip_samples, and pre-emphasizes. */
#ifndef MELS_FEATURES_STAGES_SIGNAL_H
#define MELS_FEATURES_STAGES_SIGNAL_H

#include "clip/samples.h"
#include "config/settings.h"
#include "features/stages/level.h"
#include "resample/resampler.h"

typedef struct mels_signal {
    const mels_config *config;
    mels_resampler resampler;
    float *kept; /* the clip, for MELS_FILL_REPEAT */

    int32_t channel; /* an index, or MELS_CHANNEL_MEAN */
    bool rounds;
    mels_level level;
    /* Positions and lengths count from the first zero of extend_before. The lengths are INT64_MAX until the input ends.
     */
    int64_t at;        /* of the next sample before pre-emphasis */
    int64_t made;      /* and after it, which may lag, or drop one */
    int64_t audio_end; /* of the resampled audio */
    int64_t extended;  /* with the zeros after it */
    float previous;    /* for pre-emphasis */
    float head[2];     /* the first samples, which wait for each other under MELS_START_REFLECT */
} mels_signal;

mels_resampler_needs mels_signal_needs(const mels_config *config);
void mels_signal_carve(mels_signal *signal, const mels_config *config, float *resampler_scratch, mels_arena *arena);

/* Starts a clip, of which samples before `wanted` are of no use. Returns the first input sample that it needs. */
int64_t mels_signal_start(mels_signal *signal, const mels_method *method, int32_t channel, bool decoded,
                          int64_t wanted);

/* Makes up to `room` samples, taking from `input` what it needs. Returns 0 only if the input is used up, or the signal
 * is complete. */
int64_t mels_signal_read(mels_signal *signal, mels_samples *input, float *out, int64_t room);

/* Whether the signal begins with this input's floats, unchanged. */
bool mels_signal_is_input(const mels_signal *signal, const mels_samples *input);

/* In place of reading such input: counts as much of it as the signal holds as made, and returns that count. */
int64_t mels_signal_skip(mels_signal *signal, mels_samples *input);

/* In place of reading: adds the audio to `level`, through `room` floats of scratch. True once it has had it all. */
bool mels_signal_measure(mels_signal *signal, mels_samples *input, float *scratch, int64_t room);

/* No more input will come; the clip had `taken` samples of it. */
void mels_signal_end(mels_signal *signal, int64_t taken);

/* Whether it is known to be all zeros from this position on. */
bool mels_signal_silent_from(const mels_signal *signal, int64_t position);

/* Its length, once that is known. A range that starts past the end leaves `made` beyond it. */
int64_t mels_signal_length(const mels_signal *signal);

/* Whether its last sample has been made. */
bool mels_signal_complete(const mels_signal *signal);

#endif
