/* The FLAC kernels, over the header of integer vectors that was included before this file. */
#include "cpu/flac/flac.h"
#include "shared/integers.h"

#include <stdlib.h>
#include <string.h>

#if defined(_MSC_VER)
#define OUT_OF_LINE static __declspec(noinline)
#else
#define OUT_OF_LINE static __attribute__((noinline))
#endif

/* Neither changes a result. Under a sanitizer, the copies would be slow to compile. clang unrolls these loops unasked,
 * and warns where it is asked and cannot. */
#if defined(SANITIZED)
#define INLINED static inline
#elif defined(_MSC_VER)
#define INLINED static __forceinline
#else
#define INLINED static inline __attribute__((always_inline))
#endif
#if defined(SANITIZED) || defined(__clang__) || defined(_MSC_VER)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* Makes the compiler load an array that it has just stored. Taking the lanes out of the register is slower. */
#if defined(__GNUC__)
#define THROUGH_MEMORY(array) __asm__("" : "+m"(array))
#else
#define THROUGH_MEMORY(array) (void)(array)
#endif

/* MSVC's names for the counts of zero bits. Every processor with AVX2 has these instructions. */
#if defined(_MSC_VER) && !defined(__clang__)
#define __builtin_clz(bits) ((int)_lzcnt_u32(bits))
#define __builtin_ctz(bits) ((int)_tzcnt_u32(bits))
#endif

#include "cpu/flac/residuals.inc"
#include "cpu/flac/samples.inc"

const mels_flac_kernels KERNELS_SYMBOL = {.lanes = WIDE_LANES, .decode = decode_subframes, .join = join_subframes};
