/* What compilers spell differently. The rest of the library is ISO C, since MSVC takes little else. */
#ifndef MELS_OS_COMPILER_H
#define MELS_OS_COMPILER_H

#include "text/printf.h"

/* For a function that is to be compiled afresh for the constants of each call. */
#if defined(_MSC_VER)
#define MELS_SPECIALIZED static __forceinline
#else
#define MELS_SPECIALIZED static inline __attribute__((always_inline))
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define MELS_BIG_ENDIAN 1
#else
#define MELS_BIG_ENDIAN 0
#endif

#endif
