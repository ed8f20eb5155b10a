/* Every kernel, over the vector header that was included before this file. */
#include "cpu/kernels.h"

#include <math.h>

#ifndef WIDE_ROWS
#include "cpu/wide.h"
#endif

/* Floats in a wide. */
#define WIDE ((ptrdiff_t)8 * WIDE_ROWS)

/* For a body that is compiled once for each value of a constant argument. */
#define SPECIALIZED static inline __attribute__((always_inline))

#include "cpu/samples.inc"

#include "cpu/frame.inc"
#include "cpu/resample.inc"
#include "cpu/spectrum.inc"
#include "cpu/tile.inc"

const mels_kernels KERNELS_SYMBOL = {
    .name = KERNELS_NAME,
    .all_finite = all_finite,
    .mono_s16 = mono_s16,
    .stereo_s16 = stereo_s16,
    .stereo_f32 = stereo_f32,
    .round_to_int16 = round_to_int16,
    .amplify = amplify,
    .preemphasize = preemphasize,
    .polyphase = polyphase,
    .mirror_mix = mirror_mix,
    .sum = frame_sum,
    .energy = frame_energy,
    .window = frame_window,
    .condition = frame_condition,
    .complex_product = complex_product,
    .power = power,
    .magnitude = magnitude,
    .apply_bank = apply_bank,
    .logarithm = logarithm,
    .tile_finite = tile_finite,
    .tile_peak = tile_peak,
    .raise_to = raise_to,
    .standardize = standardize,
    .affine = affine,
    .store = tile_store,
    .load = tile_load,
};
