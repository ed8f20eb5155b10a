/* Going on through a change of rate, channels or encoding, for a caller who keeps what can be read. */
#ifndef MELS_DECODE_STEADY_H
#define MELS_DECODE_STEADY_H

#include "cpu/kernels.h"
#include "decode/decoder.h"

/* Wraps the opening's decoder in one that turns every later signal into the first. With another count of channels, each
 * channel gets their mean. */
mels_status mels_steady_wrap(mels_opening *opening, const mels_kernels *kernels);

#endif
