#include "cpu/kernels.h"

const mels_kernels *mels_kernels_at(size_t index) {
    const mels_kernels *sets[3];
    size_t count = 0;
#if defined(__x86_64__)
    /* The builtin checks XGETBV as well as CPUID, so the system saves these registers too. */
    __builtin_cpu_init();
    /* VBMI2 is not used. It leaves out the first processors with AVX-512, which slow their clock for it. */
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512vbmi2"))
        sets[count++] = &mels_kernels_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sets[count++] = &mels_kernels_avx2;
#elif defined(__aarch64__)
    sets[count++] = &mels_kernels_neon;
#elif defined(__wasm_simd128__)
    sets[count++] = &mels_kernels_wasm;
#endif
    sets[count++] = &mels_kernels_c;
    return index < count ? sets[index] : NULL;
}
