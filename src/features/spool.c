#include "features/spool.h"

#include "base/bounds.h"
#include "base/error.h"
#include "os/tempfile.h"

#include <assert.h>
#include <string.h>

mels_status mels_spool_write(mels_spool *spool, const void *data, int64_t bytes, mels_error *error) {
    const int64_t start = spool->written, near = mels_clamp(spool->capacity - start, 0, bytes);
    if (near > 0)
        memcpy(spool->memory + start, data, (size_t)near);
    spool->written += bytes;
    if (near == bytes)
        return MELS_OK;
    if (spool->file < 0)
        MELS_TRY(mels_temp_open(spool->temp_dir, &spool->file, error));
    return mels_temp_write(spool->file, start + near - spool->capacity, (const char *)data + near,
                           (size_t)(bytes - near), error);
}

mels_status mels_spool_read(mels_spool *spool, void *data, int64_t bytes, mels_error *error) {
    assert(spool->read + bytes <= spool->written);
    const int64_t start = spool->read, near = mels_clamp(spool->capacity - start, 0, bytes);
    if (near > 0)
        memcpy(data, spool->memory + start, (size_t)near);
    spool->read += bytes;
    return mels_temp_read(spool->file, start + near - spool->capacity, (char *)data + near, (size_t)(bytes - near),
                          error);
}
