/* The tables of our own resamplers: sinc, hq and ffmpeg. */
#ifndef MELS_TABLES_POLYPHASE_H
#define MELS_TABLES_POLYPHASE_H

#include "config/rates.h"
#include "shared/layouts.h"

/* No table is larger: where one row for each phase would be, fewer rows are blended. */
enum { MELS_POLYPHASE_BYTES = 2 << 20 };

/* From the cache; NULL if memory ran out. */
const mels_polyphase *mels_polyphase_fetch(const mels_ratio *ratio, mels_error *error);

/* The taps of a filter with this reach. */
int32_t mels_polyphase_taps(int32_t reach);

/* cutoff * sinc(cutoff * t) * window(t / half_width). It goes on smoothly past the half width. */
double mels_lowpass_at(const mels_lowpass *lowpass, double t);

#endif
