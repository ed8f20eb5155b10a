/* What the rest of the library needs of a source, beyond its public functions. */
#ifndef MELS_DECODE_SOURCE_H
#define MELS_DECODE_SOURCE_H

#include "melstream.h"

#include <stdbool.h>

/* Whether a transform with these settings takes the channels of surround sound as ffmpeg mixes them, in place of their
 * mean. That goes with ffmpeg's resampler, as in the Whisper presets. */
static inline bool mels_mixes_as_ffmpeg(const mels_config *config) {
    return config->resampler == MELS_RESAMPLER_FFMPEG && config->channel == MELS_CHANNEL_MEAN;
}

/* If the source has surround sound, makes its clip one of a single channel, for mels_source_read_clip to mix. */
void mels_source_mix_clip(const mels_source *source, mels_clip *clip);

/* As mels_source_read, in the clip's format and channels. */
mels_status mels_source_read_clip(mels_source *source, const mels_clip *clip, void *samples, int64_t capacity,
                                  int64_t *count, mels_error *error);

/* The spec's temp_dir, or NULL. */
const char *mels_source_temp_dir(const mels_source *source);

/* MELS_ERR_CANCELLED if the spec's callback asks for it. */
mels_status mels_source_poll(mels_source *source, mels_error *error);

/* ---- For src/request, in builds that decode ---- */

struct mels_damage;
struct mels_decoder;
struct mels_report;

/* As mels_source_open, for a spec from mels_spec_read. If damage makes it fail, `*damage` is that damage.
 * `will_jump`: a pipe is spooled first, if its parts could otherwise differ from those of a file. */
mels_status mels_source_open_noting(const mels_source_spec *spec, bool will_jump, mels_source **source,
                                    struct mels_damage *damage, mels_error *error);

const char *mels_source_name(const mels_source *source);
const struct mels_report *mels_source_report(const mels_source *source);
const struct mels_decoder *mels_source_decoder(const mels_source *source);

/* Whether its input is used up by being read, so that no second source could open it. */
bool mels_source_is_piped(const mels_source *source);

/* The size of its input, or -1 for a pipe that has not ended. */
int64_t mels_source_bytes(const mels_source *source);

/* Positions count from the start of the selection, at the input's rate. */

/* Whether it can jump at any time. Before its first read a pipe can too, but a source that mixes or resamples never. */
bool mels_source_can_jump(const mels_source *source);

/* Leaves the source as a fresh opening would be that selects from `position`. An error is left in its report.
 * `may_restart`: it has met no damage and no error, so its decoder need not be replaced. */
mels_status mels_source_jump(mels_source *source, int64_t position, bool may_restart);

/* Jumps to two positions with the same origin give the same samples. */
int64_t mels_source_origin(const mels_source *source, int64_t position);

typedef struct mels_derivation {
    struct mels_decoder *decoder;             /* becomes the source's, and is destroyed if there is none */
    const struct mels_report *report;         /* to begin with */
    const struct mels_adaptation *adaptation; /* or NULL */
    double max_seconds;                       /* at the parent's rate, */
    int64_t spent;                            /* with this many samples counted already */
} mels_derivation;

/* A source with the name and the callbacks of `parent`, that reads the caller's decoder. */
mels_status mels_source_derive(const mels_source *parent, const mels_derivation *derivation, mels_source **source,
                               mels_error *error);

#endif
