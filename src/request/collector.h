/* A new array for a result whose length is known only at its end. */
#ifndef MELS_REQUEST_COLLECTOR_H
#define MELS_REQUEST_COLLECTOR_H

#include "melstream_request.h"

#include <stdbool.h>

/* The array is [rows][capacity][width], and time runs along the middle axis. A zeroed one may be discarded. */
typedef struct mels_collector {
    const mels_run_spec *run; /* with the next three, for the caller's `allocate` */
    size_t index;
    int32_t array;
    int32_t channels;
    int64_t rows, width;

    bool is_lent; /* the array is another's, and is long enough for all that can come */
    float *data;
    int64_t capacity, filled;
    int64_t expected; /* by a header, or -1 */
} mels_collector;

/* Makes room for exactly this length. */
mels_status mels_collector_reserve(mels_collector *collector, int64_t capacity, mels_error *error);

/* Takes note of the length that a header claims for `samples` in `input_bytes`, and makes room for it at once if it is
 * small or plausible. A claim of -1 is none. */
mels_status mels_collector_expect(mels_collector *collector, int64_t length, int64_t samples, int64_t input_bytes,
                                  mels_error *error);

/* Makes room for `count` more. The array is never over four times as long as what has really come, and if the claim is
 * true, the last enlargement makes it exactly long enough. */
mels_status mels_collector_make_room(mels_collector *collector, int64_t count, mels_error *error);

/* Appends the first `count` steps of a block with the same rows and width. */
mels_status mels_collector_append(mels_collector *collector, const float *block, int64_t block_capacity, int64_t count,
                                  mels_error *error);

/* Makes the array exactly as long as it is filled. */
mels_status mels_collector_finish(mels_collector *collector, mels_error *error);

void mels_collector_discard(mels_collector *collector);

#endif
