/* The FLAC kernels, over the header of integer vectors that was included before this file. */
#include "cpu/flac/flac.h"
#include "shared/integers.h"

#include <stdlib.h>
#include <string.h>

#define OUT_OF_LINE static __attribute__((noinline))

/* Neither changes a result. Under a sanitizer, the copies would be slow to compile. clang unrolls these loops unasked,
 * and warns where it is asked and cannot. */
#if defined(SANITIZED)
#define INLINED static inline
#else
#define INLINED static inline __attribute__((always_inline))
#endif
#if defined(SANITIZED) || defined(__clang__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Makes the compiler load an array that it has just stored. Taking the lanes out of the register is slower. */
#define THROUGH_MEMORY(array) __asm__("" : "+m"(array))

#include "cpu/flac/residuals.inc"
#include "cpu/flac/samples.inc"

const mels_flac_kernels KERNELS_SYMBOL = {.lanes = WIDE_LANES, .decode = decode_subframes, .join = join_subframes};
