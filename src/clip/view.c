#include "clip/view.h"

#include "base/bounds.h"
#include "base/error.h"

#include <inttypes.h>

/* Whether the offsets along one axis, in bytes, can be added to those of the other two without overflow. */
static bool fits_memory(int64_t stride, int64_t count) {
    const int64_t most = PTRDIFF_MAX / (int64_t)sizeof(float) / 4 / mels_max(count, 1);
    return stride >= -most && stride <= most;
}

mels_status mels_view_make(const mels_output *output, const mels_settings *settings, int32_t floats, int32_t channels,
                           mels_view *view, mels_error *error) {
    const int64_t capacity = output->capacity, per_bin = settings->floats_per_bin;
    if (capacity < 0 || capacity > PTRDIFF_MAX / (int64_t)sizeof(float) / ((int64_t)floats * channels))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "no array has a capacity of %" PRId64 " frames", capacity);
    if (capacity > 0 && !output->data)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the array's data is NULL, but its capacity is %" PRId64, capacity);
    *view = (mels_view){output->data, capacity, output->frame_stride, output->bin_stride, output->channel_stride, 0};
    if (!view->frame_stride && !view->bin_stride && !view->channel_stride) {
        const bool by_frame = settings->config.layout == MELS_LAYOUT_FRAMES_BINS;
        view->frame_stride = by_frame ? floats : per_bin;
        view->bin_stride = by_frame ? per_bin : capacity * per_bin;
        view->channel_stride = capacity * floats;
    }
    const char *missing = capacity > 1 && !view->frame_stride     ? "frame_stride"
                          : floats > per_bin && !view->bin_stride ? "bin_stride"
                          : channels > 1 && !view->channel_stride ? "channel_stride"
                                                                  : NULL;
    if (missing && capacity > 0)
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the array's %s is 0: set all the strides, or none", missing);
    if (!fits_memory(view->frame_stride, capacity) ||
        !fits_memory(view->bin_stride, per_bin == 2 ? floats / 2 : floats) ||
        !fits_memory(view->channel_stride, channels))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the array's strides, which count floats, reach beyond any memory");
    return MELS_OK;
}
