/* The third stage: from a tile of frames to compressed bands, which are the intermediate frames. */
#ifndef MELS_FEATURES_STAGES_ANALYSIS_H
#define MELS_FEATURES_STAGES_ANALYSIS_H

#include "features/plan.h"
#include "features/stages/framer.h"

/* Scratch, which holds nothing from tile to tile, and so serves all channels. */
typedef struct mels_analysis {
    mels_fft_scratch fft;
    float *bins;             /* a tile of FFT bins, and before that the frames, if they cannot be read where they lie */
    float *bands;            /* the resulting tile: in the FFT's scratch, or `bins` itself without n_mels */
    float *smoothed, *gains; /* PCEN's: frames, and a tile */
} mels_analysis;

void mels_analysis_carve(mels_analysis *analysis, const mels_settings *settings, mels_arena *arena);

/* Whether all silent frames give the same bands, for which the framer is then not read. */
bool mels_analysis_repeats_silence(const mels_config *config);

/* Fills `bands` from the framer's next `count` frames; false if a value overflowed. `silent` says that they are all
 * zeros. `levels` is PCEN's state: one for each band, 1 at the start of a clip. */
bool mels_analysis_run(const mels_analysis *analysis, const mels_plan *plan, const mels_framer *framer, int count,
                       bool silent, uint64_t seed, double *levels);

#endif
