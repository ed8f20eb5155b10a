/* Where the decoders of one source say what went wrong. */
#ifndef MELS_DECODE_IO_REPORT_H
#define MELS_DECODE_IO_REPORT_H

#include "base/error.h"

#include <stdbool.h>

typedef struct mels_report {
    bool keep;        /* MELS_DAMAGE_KEEP */
    char damage[400]; /* the first damage that was passed over */
    mels_error error; /* without the source's name */
} mels_report;

/* Damage that decoding can go on from, if only by ending there. Returns MELS_OK when the caller keeps what can be read,
 * and otherwise fails with MELS_ERR_DAMAGED. */
mels_status mels_damage(mels_report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The damage of a rate or a channel count that changes after `seconds` of audio. */
mels_status mels_damage_changed(mels_report *report, double seconds, int64_t old_rate, int64_t old_channels,
                                int64_t new_rate, int64_t new_channels);

/* Damage that leaves nothing to keep. */
#define MELS_FAIL_CUT_HEADER(report, container)                                                                        \
    MELS_FAIL(&(report)->error, MELS_ERR_DAMAGED, "truncated: it ends within its %s header", container)
#define MELS_FAIL_BAD_HEADER(report, container, why)                                                                   \
    MELS_FAIL(&(report)->error, MELS_ERR_DAMAGED, "damaged %s header: %s", container, why)

#endif
