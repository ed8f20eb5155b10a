/* What compilers spell differently. The rest of the library is ISO C, since MSVC takes little else. */
#ifndef MELS_OS_COMPILER_H
#define MELS_OS_COMPILER_H

/* Checks the arguments from place `first` on against the format at place `text`. */
#if defined(__MINGW32__) && !defined(__clang__)
#define MELS_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define MELS_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define MELS_PRINTF(text, first)
#endif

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
