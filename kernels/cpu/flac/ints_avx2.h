/* An `ints` holds a 32-bit integer in each lane of a wide. This file says what its operations mean, and gives them with
 * AVX2. Sums wrap around. */
#ifndef MELS_INTS_AVX2_H
#define MELS_INTS_AVX2_H

#include "cpu/vec_avx2.h"
#include "cpu/wide.h"

typedef __m256i ints;

#define ints_set _mm256_set1_epi32
#define ints_add _mm256_add_epi32
#define ints_sub _mm256_sub_epi32
#define ints_and _mm256_and_si256
#define ints_or _mm256_or_si256
#define ints_xor _mm256_xor_si256
#define ints_min _mm256_min_epi32
#define ints_max _mm256_max_epi32
#define ints_max_unsigned _mm256_max_epu32
#define ints_abs _mm256_abs_epi32
#define ints_as_wide _mm256_castsi256_ps

/* Shifts by a constant, and by a count for each lane. A count beyond 31 shifts every bit out. */
#define ints_left _mm256_slli_epi32
#define ints_right _mm256_srli_epi32
#define ints_right_signed _mm256_srai_epi32
#define ints_left_each _mm256_sllv_epi32
#define ints_right_each _mm256_srlv_epi32
#define ints_right_signed_each _mm256_srav_epi32

/* Takes each lane as two signed halves: low times low, plus high times high. */
#define ints_dot_halves _mm256_madd_epi16

static inline ints ints_load(const void *p) {
    return _mm256_loadu_si256(p);
}

static inline ints ints_load_s16(const int16_t *p) {
    return _mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)p));
}

static inline void ints_store(void *p, ints a) {
    _mm256_storeu_si256(p, a);
}

/* The low halves of both, side by side. */
static inline ints ints_pair(ints low, ints high) {
    return _mm256_blend_epi16(low, ints_left(high, 16), 0xaa);
}

/* A bit for each lane that is negative. */
static inline unsigned ints_negative(ints a) {
    return (unsigned)_mm256_movemask_ps(ints_as_wide(a));
}

/* Exact up to 23, and otherwise from 24 to 150. The exponent of a float tells where its first 1 is. */
static inline ints ints_leading_zeros(ints a) {
    return ints_sub(ints_set(127 + 23), ints_right(_mm256_castps_si256(_mm256_cvtepi32_ps(ints_right(a, 8))), 23));
}

/* Lane l of words[j] is big-endian word j from bytes + offsets[l]. It loads 16 bytes there. Plain loads and a
 * transposition stand in for gathers, which many processors run slowly. */
static inline void ints_load_words(const uint8_t *bytes, const uint32_t *offsets, ints words[3]) {
    const ints swap = _mm256_broadcastsi128_si256(_mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3));
    vec rows[4], columns[4];
    for (int l = 0; l < 4; l++)
        rows[l] = ints_as_wide(
            _mm256_loadu2_m128i((const void *)(bytes + offsets[l + 4]), (const void *)(bytes + offsets[l])));
    vec_transpose_halves(rows, columns);
    for (int j = 0; j < 3; j++)
        words[j] = _mm256_shuffle_epi8(_mm256_castps_si256(columns[j]), swap);
}

#endif
