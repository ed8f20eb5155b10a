/* The selected stretch of a decoder's samples, all finite, at the input's own rate and channels. */
#ifndef MELS_DECODE_SELECTION_H
#define MELS_DECODE_SELECTION_H

#include "cpu/kernels.h"
#include "decode/decoder.h"

enum { MELS_SELECTION_SCRATCH = 8192 /* floats: some samples of the most channels */ };

typedef struct mels_selection {
    mels_decoder *decoder;
    const mels_kernels *kernels;
    int64_t start;
    int64_t end;   /* MELS_MAX_POSITION: all */
    int64_t first; /* that is delivered: `start`, unless the source has jumped */
    bool started;
    bool ended;
    void *scratch; /* allocated when first needed */
} mels_selection;

/* Delivers up to `capacity` samples, and none only at the end. `format` is MELS_F32 or the decoder's own. */
mels_status mels_selection_read(mels_selection *selection, int32_t format, void *samples, int64_t capacity,
                                int64_t *count);

/* The samples that the header promises for the selection, or -1. */
int64_t mels_selection_length(const mels_selection *selection);

void mels_selection_release(mels_selection *selection);

#endif
