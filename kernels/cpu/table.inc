/* Every kernel, over the vector header that was included before this file. */
#include "cpu/kernels.h"
#include "shared/integers.h"

#include <float.h>
#include <math.h>
#include <string.h>

#ifndef WIDE_LANES
#include "cpu/wide.h"
#endif

/* Floats in a wide. */
#define WIDE ((ptrdiff_t)WIDE_LANES)

/* SPECIALIZED is for a body that is compiled once for each value of a constant argument, and UNROLLED for a loop with
 * constant bounds over an array that must stay in registers. Neither changes a bit of the result, and under a sanitizer
 * they would take minutes to compile. Without optimisation they would only multiply branches that no call takes. */
#if !defined(__GNUC__)
#define SPECIALIZED static __forceinline
#define UNROLLED
#elif defined(SANITIZED) || !defined(__OPTIMIZE__)
#define SPECIALIZED static __attribute__((noinline, unused))
#define UNROLLED
#else
#define SPECIALIZED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Starts to fetch the cache line at p. Stores that miss the cache wait for one another, and these hints do not. */
#if defined(__GNUC__)
#define PREFETCH(p) __builtin_prefetch(p)
#else
#define PREFETCH(p) ((void)(p))
#endif

/* Floats in a cache line. */
enum { LINE = 16 };

/* In order of dependence. */
/* clang-format off */
#include "cpu/samples.inc"
#include "cpu/frame.inc"
#include "cpu/tile.inc"
#include "cpu/gather.inc"
#include "cpu/butterflies.inc"
#include "cpu/spectrum.inc"
#include "cpu/fft.inc"
#include "cpu/fft_tile.inc"
#include "cpu/resample.inc"
#include "cpu/bands.inc"
#if WIDE_LANES == 16
#include "cpu/comb.inc"
#endif
/* clang-format on */

const mels_kernels KERNELS_SYMBOL = {
    .name = KERNELS_NAME,
    .lanes = WIDE_LANES,
    .all_finite = all_finite,
    .mono_s16 = mono_s16,
    .stereo_s16 = stereo_s16,
    .stereo_f32 = stereo_f32,
    .round_to_int16 = round_to_int16,
    .amplify = amplify,
    .preemphasize = preemphasize,
    .polyphase = polyphase,
#if WIDE_LANES == 16
    .comb = comb_outputs,
#endif
    .mirror_mix = mirror_mix,
#if WIDE_LANES == 16
    .transform_and_mix = transform_and_mix,
#endif
    .means = frame_means,
    .energy = frame_energy,
    .window = frame_window,
    .emphasize = emphasize,
    .complex_product = complex_product,
    .add_complex_product = add_complex_product,
    .transform_one = transform_one,
    .bins_of_one = bins_of_one,
    .transform_tile = transform_tile,
    .apply_bank = apply_bank,
    .apply_matrix = apply_matrix,
    .logarithm = logarithm,
    .power_of = power_of,
    .smooth = smooth,
    .add_moments = add_moments,
    .weigh = weigh,
    .tile_finite = tile_finite,
    .tile_peak = tile_peak,
    .raise_to = raise_to,
    .standardize = standardize,
    .affine = affine,
    .store = tile_store,
    .load = tile_load,
    .store_complex = tile_store_complex,
};
