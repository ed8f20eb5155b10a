/* Selects a part of a source by its times in seconds. */
#include "base/error.h"

mels_status mels_source_select_seconds(mels_source *source, double offset, double duration, mels_error *error) {
    mels_source_info info = MELS_INIT(mels_source_info);
    mels_source_describe(source, &info);
    const int64_t start = mels_seconds_to_samples(offset, info.input_rate);
    const int64_t length = mels_seconds_to_samples(duration, info.input_rate);
    if (start < 0 || (length < 0 && !(duration < 0)))
        return MELS_FAIL(error, MELS_ERR_ARGUMENT, "the %s is %g, but must be a finite number of seconds, from 0",
                         start < 0 ? "offset" : "duration", start < 0 ? offset : duration);
    return start == 0 && length < 0 && source ? MELS_OK : mels_source_select(source, start, length, error);
}
