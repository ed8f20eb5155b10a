/* The recording that a run has open, which the next request may want too. */
#ifndef MELS_REQUEST_CURSOR_H
#define MELS_REQUEST_CURSOR_H

#include "request/recording.h"

struct mels_cursor {
    mels_source_spec spec;    /* the caller's; its strings lie in `strings` */
    const mels_run_spec *run; /* of the call that is under way */
    int64_t first_offset;     /* where callbacks that can seek stood at the opening; or -1 */
    mels_source *source;      /* NULL if the opening failed, for the reason in `refusal` */
    mels_report refusal;
    mels_recording recording;
    mels_stretch watched; /* whose progress the run's poll is told */
    mels_source *part;    /* that is being given a block at a time, or NULL, */
    int64_t next_block;   /* and the number of its next block */
    char strings[];
};

/* -1, 0 or 1, for sorting. */
#define MELS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Orders specs by where their bytes are, and gives 0 for the same place. */
int mels_compare_places(const mels_source_spec *a, const mels_source_spec *b);

/* Leaves the spec's audio open at `*cursor`, which may be NULL or have other audio. Where the input is at fault, the
 * cursor keeps the refusal, since a pipe cannot be tried again. `will_jump` is as for mels_source_open_noting. */
mels_status mels_cursor_open(mels_cursor **cursor, const mels_source_spec *spec, const mels_run_spec *run,
                             bool will_jump, mels_error *error);

#endif
