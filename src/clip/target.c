#include "clip/target.h"

#include "base/error.h"
#include "base/sized.h"
#include "clip/clip.h"

#include <inttypes.h>

mels_status mels_target_read(const mels_output *output, const mels_settings *settings, int32_t channels,
                             mels_target *target, mels_error *error) {
    mels_output ours = MELS_INIT(mels_output);
    MELS_TRY(mels_sized_read(&ours, sizeof ours, output, "mels_output", error));
    *target = (mels_target){.drain = ours.drain, .user = ours.user};
    MELS_TRY(mels_view_make(&ours, settings, settings->width * settings->config.stack, channels, &target->view, error));
    if (ours.drain && ours.capacity == 0)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "an output with a drain needs a capacity of at least 1 frame");
    return MELS_OK;
}

int64_t mels_target_limit(const mels_target *target) {
    return target->drain ? INT64_MAX : target->view.capacity;
}

mels_status mels_target_check_fit(const mels_target *target, const mels_clip *clip, int64_t frames, mels_error *error) {
    frames = mels_clip_in_range(clip, frames);
    if (clip->flags & MELS_CLIP_CUT_TO_FIT || frames <= mels_target_limit(target))
        return MELS_OK;
    return MELS_FAIL(error, MELS_ERR_CAPACITY,
                     "the output holds %" PRId64 " frames, but the clip gives at least %" PRId64, target->view.capacity,
                     frames);
}

mels_status mels_target_drain(const mels_target *target, int64_t frames, mels_error *error) {
    if (target->drain && frames > 0 && target->drain(target->user, frames) != 0)
        return MELS_FAIL(error, MELS_ERR_CANCELLED, "cancelled by the output's drain");
    return MELS_OK;
}
