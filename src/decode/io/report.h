/* Where the decoders of one source say what went wrong. */
#ifndef MELS_DECODE_IO_REPORT_H
#define MELS_DECODE_IO_REPORT_H

#include "base/error.h"
#include "os/compiler.h"

#include <stdbool.h>

typedef struct mels_report {
    bool keep;        /* MELS_DAMAGE_KEEP */
    char damage[400]; /* the first damage that was passed over */
    char doubt[200];  /* the first careless label that was passed over */
    mels_error error; /* without the source's name */
} mels_report;

/* Damage that decoding can go on from, if only by ending there. Returns MELS_OK when the caller keeps what can be read,
 * and otherwise fails with MELS_ERR_DAMAGED. */
mels_status mels_damage(mels_report *report, const char *format, ...) MELS_PRINTF(2, 3);

/* Audio that is read although the file's labels do not vouch for it. It is a warning, whatever the caller keeps. */
void mels_doubt(mels_report *report, const char *format, ...) MELS_PRINTF(2, 3);

/* Damage that leaves nothing to keep. */
#define MELS_FAIL_CUT_HEADER(report, container)                                                                        \
    MELS_FAIL(&(report)->error, MELS_ERR_DAMAGED, "truncated: it ends within its %s header", container)
#define MELS_FAIL_BAD_HEADER(report, container, why)                                                                   \
    MELS_FAIL(&(report)->error, MELS_ERR_DAMAGED, "damaged %s header: %s", container, why)

#endif
