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

/* ---- For src/cuts, in builds that decode ---- */

/* A spec that opens the same audio again, or NULL if there is none. */
const mels_source_spec *mels_source_spec_to_reopen(const mels_source *source);

struct mels_report *mels_source_report(mels_source *source);
const struct mels_decoder *mels_source_decoder(const mels_source *source);

/* A source with the name and the callbacks of `parent`, that reads the caller's decoder. On success it owns that. */
mels_status mels_source_derive(const mels_source *parent, struct mels_decoder *decoder, mels_source **source,
                               mels_error *error);

#endif
