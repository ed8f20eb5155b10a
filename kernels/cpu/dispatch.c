#include "cpu/kernels.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <stdatomic.h>

#if defined(_MSC_VER)
#include <intrin.h>
#else
#include <cpuid.h>
#endif

typedef enum level { UNKNOWN, BASELINE, AVX2, AVX512 } level;

typedef struct registers {
    uint32_t eax, ebx, ecx, edx;
} registers;

static registers cpuid(int leaf) {
#if defined(_MSC_VER)
    int r[4];
    __cpuidex(r, leaf, 0);
    return (registers){(uint32_t)r[0], (uint32_t)r[1], (uint32_t)r[2], (uint32_t)r[3]};
#else
    registers r;
    __cpuid_count(leaf, 0, r.eax, r.ebx, r.ecx, r.edx);
    return r;
#endif
}

/* XCR0 says which registers the system saves when it switches threads. It can be read only with OSXSAVE. */
static uint32_t saved_registers(void) {
#if defined(_MSC_VER)
    return (uint32_t)_xgetbv(0);
#else
    uint32_t low;
    __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
    return low;
#endif
}

static bool has_all(uint32_t bits, uint32_t wanted) {
    return (bits & wanted) == wanted;
}

static level ask_processor(void) {
    /* Bits of ECX in leaf 1, of EBX in leaf 7, and of ECX in leaf 7. */
    const uint32_t fma = 1u << 12, osxsave = 1u << 27, avx = 1u << 28;
    const uint32_t avx2 = 1u << 5, f = 1u << 16, dq = 1u << 17, cd = 1u << 28, bw = 1u << 30, vl = 1u << 31;
    const uint32_t vbmi2 = 1u << 6;
    const uint32_t ymm = 0x06, zmm = 0xe6; /* XCR0: each with the narrower registers, and the last with the masks */
    if (cpuid(0).eax < 7 || !has_all(cpuid(1).ecx, fma | osxsave | avx))
        return BASELINE;
    const registers features = cpuid(7);
    const uint32_t saved = saved_registers();
    if (!has_all(features.ebx, avx2) || !has_all(saved, ymm))
        return BASELINE;
    /* VBMI2 is not used. It leaves out the first processors with AVX-512, which slow their clock for it. */
    const bool is_wide = has_all(features.ebx, f | dq | cd | bw | vl) && has_all(features.ecx, vbmi2);
    return is_wide && has_all(saved, zmm) ? AVX512 : AVX2;
}

/* The answer is kept, since CPUID takes microseconds in a virtual machine. */
static level processor_level(void) {
    static atomic_int known;
    if (known == UNKNOWN)
        known = ask_processor();
    return (level)known;
}
#endif

const mels_kernels *mels_kernels_at(size_t index) {
    const mels_kernels *sets[3];
    size_t count = 0;
#if defined(__x86_64__) || defined(_M_X64)
    if (processor_level() >= AVX512)
        sets[count++] = &mels_kernels_avx512;
    if (processor_level() >= AVX2)
        sets[count++] = &mels_kernels_avx2;
#elif defined(__aarch64__)
    sets[count++] = &mels_kernels_neon;
#elif defined(__wasm_simd128__)
    sets[count++] = &mels_kernels_wasm;
#endif
    sets[count++] = &mels_kernels_c;
    return index < count ? sets[index] : NULL;
}
