/* The source functions of a build with MELS_DECODE=OFF. No source can be opened, so none is ever passed in. */
#include "base/error.h"
#include "decode/source.h"

static mels_status refuse(mels_error *error) {
    return MELS_FAIL(error, MELS_ERR_UNSUPPORTED,
                     "this build of melstream decodes no audio: pass samples, or build it with MELS_DECODE=ON");
}

mels_status mels_source_open(const mels_source_spec *spec, mels_source **source, mels_error *error) {
    (void)spec;
    if (source)
        *source = NULL;
    return refuse(error);
}

void mels_source_close(mels_source *source) {
    (void)source;
}

void mels_source_describe(const mels_source *source, mels_source_info *info) {
    (void)source, (void)info;
}

mels_status mels_source_select(mels_source *source, int64_t start, int64_t length, mels_error *error) {
    (void)source, (void)start, (void)length;
    return refuse(error);
}

mels_status mels_source_read(mels_source *source, int32_t format, void *samples, int64_t capacity, int64_t *count,
                             mels_error *error) {
    (void)source, (void)format, (void)samples, (void)capacity, (void)count;
    return refuse(error);
}

int mels_source_track_at(const mels_source *source, size_t index, mels_track_info *info) {
    (void)source, (void)index, (void)info;
    return 0;
}

void mels_source_mix_clip(const mels_source *source, mels_clip *clip) {
    (void)source, (void)clip;
}

mels_status mels_source_read_clip(mels_source *source, const mels_clip *clip, void *samples, int64_t capacity,
                                  int64_t *count, mels_error *error) {
    return mels_source_read(source, clip->format, samples, capacity, count, error);
}

const char *mels_source_temp_dir(const mels_source *source) {
    (void)source;
    return NULL;
}

mels_status mels_source_poll(mels_source *source, mels_error *error) {
    (void)source;
    return refuse(error);
}
