/* An array of frames, with a position in it. */
#ifndef MELS_CLIP_VIEW_H
#define MELS_CLIP_VIEW_H

#include "config/settings.h"

typedef struct mels_view {
    float *data;
    int64_t capacity;
    int64_t frame_stride, bin_stride, channel_stride;
    int64_t position; /* frames written or read so far */
} mels_view;

/* Validates a caller's output for frames of `floats` floats, and works out dense strides. */
mels_status mels_view_make(const mels_output *output, const mels_settings *settings, int32_t floats, int32_t channels,
                           mels_view *view, mels_error *error);

/* The frame at the position. */
static inline float *mels_view_frame(const mels_view *view) {
    return view->data + view->position * view->frame_stride;
}

static inline int64_t mels_view_room(const mels_view *view) {
    return view->capacity - view->position;
}

/* The same view of one channel. */
static inline mels_view mels_view_channel(const mels_view *view, int32_t channel) {
    mels_view one = *view;
    if (one.data)
        one.data += channel * view->channel_stride;
    return one;
}

#endif
