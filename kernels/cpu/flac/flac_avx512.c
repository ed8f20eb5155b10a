#include "cpu/flac/ints_avx512.h"

#define KERNELS_SYMBOL mels_flac_kernels_avx512
#include "cpu/flac/table.inc"
