/* The operations of ints_avx2.h on 16 lanes, with AVX-512. */
#ifndef MELS_INTS_AVX512_H
#define MELS_INTS_AVX512_H

#include "cpu/wide_avx512.h"

typedef __m512i ints;

#define ints_set _mm512_set1_epi32
#define ints_add _mm512_add_epi32
#define ints_sub _mm512_sub_epi32
#define ints_and _mm512_and_si512
#define ints_or _mm512_or_si512
#define ints_xor _mm512_xor_si512
#define ints_min _mm512_min_epi32
#define ints_max _mm512_max_epi32
#define ints_max_unsigned _mm512_max_epu32
#define ints_abs _mm512_abs_epi32
#define ints_as_wide _mm512_castsi512_ps
#define ints_left _mm512_slli_epi32
#define ints_right _mm512_srli_epi32
#define ints_right_signed _mm512_srai_epi32
#define ints_left_each _mm512_sllv_epi32
#define ints_right_each _mm512_srlv_epi32
#define ints_right_signed_each _mm512_srav_epi32
#define ints_dot_halves _mm512_madd_epi16
#define ints_load _mm512_loadu_si512
#define ints_store _mm512_storeu_si512
#define ints_negative _mm512_movepi32_mask
#define ints_leading_zeros _mm512_lzcnt_epi32

static inline ints ints_load_s16(const int16_t *p) {
    return _mm512_cvtepi16_epi32(_mm256_loadu_si256((const __m256i *)p));
}

static inline ints ints_pair(ints low, ints high) {
    return _mm512_mask_blend_epi16(0xaaaaaaaa, low, ints_left(high, 16));
}

static inline void ints_load_words(const uint8_t *bytes, const uint32_t *offsets, ints words[3]) {
    const ints swap = _mm512_set4_epi32(0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203);
    wide rows[4];
    for (int l = 0; l < 4; l++) {
        ints row = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(bytes + offsets[l])));
        row = _mm512_inserti32x4(row, _mm_loadu_si128((const void *)(bytes + offsets[l + 4])), 1);
        row = _mm512_inserti32x4(row, _mm_loadu_si128((const void *)(bytes + offsets[l + 8])), 2);
        rows[l] = ints_as_wide(_mm512_inserti32x4(row, _mm_loadu_si128((const void *)(bytes + offsets[l + 12])), 3));
    }
    wide_transpose_quarters(rows);
    for (int j = 0; j < 3; j++)
        words[j] = _mm512_shuffle_epi8(_mm512_castps_si512(rows[j]), swap);
}

#endif
