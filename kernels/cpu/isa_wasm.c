#include "cpu/vec_wasm.h"

#define KERNELS_SYMBOL mels_kernels_wasm
#define KERNELS_NAME "simd128"
#include "cpu/table.inc"
