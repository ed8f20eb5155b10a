/* Which samples a request asks for, and whether the audio has them. It is all arithmetic, and reads nothing. */
#ifndef MELS_REQUEST_STRETCH_H
#define MELS_REQUEST_STRETCH_H

#include "base/bounds.h"
#include "melstream_request.h"

/* Longer than any audio, and short enough that a start and a length add up to a position. */
#define MELS_TO_THE_END (MELS_MAX_POSITION / 2)

/* In samples at the audio's own rate. */
typedef struct mels_stretch {
    int64_t start, length;
} mels_stretch;

#define MELS_EVERYTHING ((mels_stretch){0, MELS_TO_THE_END})

static inline int64_t mels_stretch_end(mels_stretch stretch) {
    return stretch.start + stretch.length;
}

/* How much of the stretch lies within audio of `length` samples; -1 if that is -1. */
static inline int64_t mels_stretch_within(mels_stretch stretch, int64_t length) {
    return length < 0 ? -1 : mels_clamp(length - stretch.start, 0, stretch.length);
}

/* The part of `outer` that starts `offset` seconds into it. A negative `duration` means to its end. */
mels_stretch mels_stretch_narrow(mels_stretch outer, double offset, double duration, int32_t rate);

/* The request's segment, narrowed to its inner stretch. `length` is the audio's by its header, or -1. */
mels_stretch mels_stretch_of(const mels_request *request, int32_t rate, int64_t length);

/* The request's crop of a stretch, of which the audio has `there` samples. */
mels_stretch mels_stretch_crop(mels_stretch stretch, const mels_request *request, int32_t rate, int64_t there);

/* Gives the outcome its shortfall and the warning of it, if the audio has `there` samples of the stretch that
 * mels_stretch_of gave; -1 means unknown. It fails for a strict request that the audio does not fit. */
mels_status mels_stretch_judge(mels_stretch stretch, const mels_request *request, int64_t there, mels_outcome *outcome,
                               mels_error *error);

#endif
