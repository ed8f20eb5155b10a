/* What a caller says of a clip, and what that makes of its frames. */
#ifndef MELS_CLIP_CLIP_H
#define MELS_CLIP_CLIP_H

#include "config/rates.h"
#include "config/settings.h"

/* Copies the caller's struct, which may be NULL. */
mels_status mels_clip_read(const mels_clip *theirs, mels_clip *clip, mels_error *error);

/* The same, with the rate, channels and format that a source delivers. */
mels_status mels_clip_of_source(const mels_clip *theirs, const mels_source_info *source, mels_clip *clip,
                                mels_error *error);

/* Checks a clip against settings, fills in its rate, channels and seed, and gives its ratio. */
mels_status mels_clip_settle(mels_clip *clip, const mels_settings *settings, mels_ratio *ratio, mels_error *error);

/* The frames of the clip's range among the first `frames`. */
int64_t mels_clip_in_range(const mels_clip *clip, int64_t frames);

/* Whether more audio than made `extent` could change neither the warnings nor the frames before `end_frame`, given
 * that those are complete. */
bool mels_clip_settled(const mels_clip *clip, const mels_extent *extent, int64_t end_frame);

/* The real and filled frames among `written` final ones, and the warnings. `ended`: the extent is the whole clip's. */
mels_result mels_clip_result(const mels_clip *clip, const mels_extent *extent, int64_t written, bool ended);

/* If the settings have clip-wide steps, fails with "REQUEST cannot go with ...: set ..., or OTHERWISE". */
mels_status mels_clip_refuse_wide_steps(const mels_config *config, const char *request, const char *otherwise,
                                        mels_error *error);

/* Refuses the settings that a stream of this clip cannot have. */
mels_status mels_clip_check_live(const mels_clip *clip, const mels_config *config, mels_error *error);

#endif
