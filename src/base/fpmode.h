/* The floating-point mode in which all our arithmetic runs, so that the caller's own changes no result: round to
 * nearest, no traps, and denormals as zero, since some processors take a hundred times as long over them. Leave it
 * before running the caller's callbacks or a decoder. */
#ifndef MELS_BASE_FPMODE_H
#define MELS_BASE_FPMODE_H

#include <stdint.h>

#if defined(__x86_64__) || defined(_M_X64)

typedef uint32_t mels_fpmode;

#if defined(__GNUC__)

/* Unlike the intrinsics, these keep the compiler from moving loads and stores across them. */
static inline void mels_fpmode_leave(mels_fpmode mode) {
    __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory");
}

static inline mels_fpmode mels_fpmode_read(void) {
    mels_fpmode mode = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(mode) : : "memory");
    return mode;
}

#else

#include <xmmintrin.h>
#define mels_fpmode_leave _mm_setcsr
#define mels_fpmode_read _mm_getcsr

#endif

static inline mels_fpmode mels_fpmode_enter(void) {
    enum { FLAGS = 0x3f, DENORMALS_ARE_ZERO = 0x40, ALL_MASKED = 0x1f80, FLUSH_TO_ZERO = 0x8000 };
    const mels_fpmode saved = mels_fpmode_read();
    mels_fpmode_leave((saved & FLAGS) | DENORMALS_ARE_ZERO | ALL_MASKED | FLUSH_TO_ZERO);
    return saved;
}

#elif defined(__aarch64__)

typedef struct mels_fpmode {
    uint64_t control, flags;
} mels_fpmode;

static inline void mels_fpmode_leave(mels_fpmode mode) {
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(mode.control), "r"(mode.flags) : "memory");
}

static inline mels_fpmode mels_fpmode_enter(void) {
    enum { FLUSH_TO_ZERO = 1 << 24 };
    mels_fpmode saved;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(saved.control), "=r"(saved.flags) : : "memory");
    mels_fpmode_leave((mels_fpmode){FLUSH_TO_ZERO, saved.flags});
    return saved;
}

#else

#include <fenv.h>

typedef fenv_t mels_fpmode;

static inline void mels_fpmode_leave(mels_fpmode mode) {
    fesetenv(&mode);
}

static inline mels_fpmode mels_fpmode_enter(void) {
    mels_fpmode saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

#endif

#endif
