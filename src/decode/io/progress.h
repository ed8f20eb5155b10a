/* Noticing a cancellation in a loop that steps through the input. */
#ifndef MELS_DECODE_IO_PROGRESS_H
#define MELS_DECODE_IO_PROGRESS_H

#include "decode/io/input.h"

/* For a step between these offsets, either way. It asks the caller only now and then, however small the steps are. */
static inline bool mels_step_is_cancelled(mels_input *input, int64_t from, int64_t to) {
    enum { BYTES_BETWEEN_POLLS = 1 << 16 };
    return from / BYTES_BETWEEN_POLLS != to / BYTES_BETWEEN_POLLS && mels_input_cancelled(input);
}

#endif
