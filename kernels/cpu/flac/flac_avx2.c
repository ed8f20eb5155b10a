#include "cpu/flac/ints_avx2.h"

#define KERNELS_SYMBOL mels_flac_kernels_avx2
#include "cpu/flac/table.inc"
