/* Where the decoders of one source say what went wrong. */
#ifndef MELS_DECODE_IO_REPORT_H
#define MELS_DECODE_IO_REPORT_H

#include "base/error.h"
#include "decode/io/damage.h"
#include "os/compiler.h"

#include <stdbool.h>

typedef struct mels_report {
    bool keep;            /* MELS_DAMAGE_KEEP */
    mels_damage damage;   /* the first that was met, whether it was passed over or was an error */
    mels_damage latest;   /* after an error that damage caused, this is that damage */
    int64_t damage_count; /* of the times that damage was passed over; one stretch of it may count many times */
    char doubt[200];      /* the first careless label that was passed over */
    mels_error error;     /* without the source's name */
} mels_report;

/* Damage that decoding can go on from, if only by ending there. Returns MELS_OK when the caller keeps what can be read,
 * and otherwise fails with MELS_ERR_DAMAGED, or MELS_ERR_SAMPLE for that kind. */
mels_status mels_report_damage(mels_report *report, const mels_damage *damage);

/* The same, for damage of which only the place in the input is known. `format` may be NULL. */
mels_status mels_report_at_byte(mels_report *report, mels_cause cause, int64_t byte, const char *format);

/* Notes on the latest damage, and on the first, that a hole of `seconds` at the time `at` was not filled. */
void mels_report_unfilled(mels_report *report, double seconds, double at);

/* Audio that is read although the file's labels do not vouch for it. It is a warning, whatever the caller keeps. */
void mels_doubt(mels_report *report, const char *format, ...) MELS_PRINTF(2, 3);

/* Damage that leaves nothing to keep, and so is always an error. Use the macros, so that analysers see the status. */
void mels_report_ruin(mels_report *report, mels_cause cause, const char *format, const char *words);

#define MELS_FAIL_RUINED(report, cause, format, words)                                                                 \
    (mels_report_ruin(report, cause, format, words), MELS_ERR_DAMAGED)
#define MELS_FAIL_CUT_HEADER(report, container) MELS_FAIL_RUINED(report, MELS_CAUSE_CUT_NAMED_HEADER, container, NULL)
#define MELS_FAIL_BAD_HEADER(report, container, why) MELS_FAIL_RUINED(report, MELS_CAUSE_BAD_HEADER, container, why)

#endif
