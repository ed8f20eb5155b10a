/* The operations of wide.h on 16 floats, with AVX-512. */
#ifndef MELS_WIDE_AVX512_H
#define MELS_WIDE_AVX512_H

#include "cpu/vec_avx2.h"

#define WIDE_LANES 16

typedef __m512 wide;

#define wide_load _mm512_loadu_ps
#define wide_store _mm512_storeu_ps
#define wide_set _mm512_set1_ps
#define wide_add _mm512_add_ps
#define wide_sub _mm512_sub_ps
#define wide_mul _mm512_mul_ps
#define wide_fma _mm512_fmadd_ps
#define wide_fnma _mm512_fnmadd_ps
#define wide_max _mm512_max_ps
#define wide_min _mm512_min_ps
#define wide_sqrt _mm512_sqrt_ps

static inline wide wide_split(wide a, wide *exponent) {
    const __m512i bits = _mm512_castps_si512(a);
    const __m512i power = _mm512_srai_epi32(_mm512_sub_epi32(bits, _mm512_set1_epi32(0x3f3504f3)), 23);
    *exponent = _mm512_cvtepi32_ps(power);
    return _mm512_castsi512_ps(_mm512_sub_epi32(bits, _mm512_slli_epi32(power, 23)));
}

static inline wide wide_power_of_two(wide exponent) {
    return _mm512_scalef_ps(wide_set(1), exponent);
}

static inline wide wide_reverse(wide a) {
    return _mm512_permutexvar_ps(_mm512_set_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), a);
}

static inline void wide_load_complex(const float *p, wide *re, wide *im) {
    const __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    const wide low = wide_load(p), high = wide_load(p + 16);
    *re = _mm512_permutex2var_ps(low, even, high);
    *im = _mm512_permutex2var_ps(low, _mm512_add_epi32(even, _mm512_set1_epi32(1)), high);
}

static inline void wide_store_complex(float *p, wide re, wide im) {
    const __m512i first = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    wide_store(p, _mm512_permutex2var_ps(re, first, im));
    wide_store(p + 16, _mm512_permutex2var_ps(re, _mm512_add_epi32(first, _mm512_set1_epi32(8)), im));
}

static inline vec wide_fold(wide a) {
    return vec_add(_mm512_castps512_ps256(a), _mm512_extractf32x8_ps(a, 1));
}

/* Stores `count` lanes from `first` on at p. */
static inline void wide_store_some(float *p, wide a, ptrdiff_t first, ptrdiff_t count) {
    const wide moved = first ? _mm512_maskz_compress_ps((__mmask16)(0xffffu << first), a) : a;
    _mm512_mask_storeu_ps(p, (__mmask16)((1u << count) - 1), moved);
}

/* Each lane takes the next one's value, and the last takes `last`. */
static inline wide wide_shift_in(wide a, float last) {
    return _mm512_castsi512_ps(_mm512_alignr_epi32(_mm512_castps_si512(wide_set(last)), _mm512_castps_si512(a), 1));
}

static inline wide wide_join(vec low, vec high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
}

/* A 4 x 4 transposition in each quarter. */
static inline void wide_transpose_quarters(wide a[4]) {
    const wide low01 = _mm512_unpacklo_ps(a[0], a[1]), high01 = _mm512_unpackhi_ps(a[0], a[1]);
    const wide low23 = _mm512_unpacklo_ps(a[2], a[3]), high23 = _mm512_unpackhi_ps(a[2], a[3]);
    a[0] = _mm512_shuffle_ps(low01, low23, 0x44);
    a[1] = _mm512_shuffle_ps(low01, low23, 0xee);
    a[2] = _mm512_shuffle_ps(high01, high23, 0x44);
    a[3] = _mm512_shuffle_ps(high01, high23, 0xee);
}

static inline void wide_load_columns(const float *p, ptrdiff_t stride, wide columns[8]) {
    wide first[4], second[4];
    const float *p4 = p + 4 * stride, *p8 = p + 8 * stride, *p12 = p + 12 * stride;
#ifdef __GNUC__ /* Four pointers reach all 16 rows. Left to see through them, gcc keeps 16, and spills them. */
    __asm__("" : "+r"(p), "+r"(p4), "+r"(p8), "+r"(p12));
#endif
    for (ptrdiff_t i = 0; i < 4; i++) {
        first[i] = wide_join(vec_load(p + i * stride), vec_load(p4 + i * stride));
        second[i] = wide_join(vec_load(p8 + i * stride), vec_load(p12 + i * stride));
    }
    wide_transpose_quarters(first);
    wide_transpose_quarters(second);
    for (ptrdiff_t j = 0; j < 4; j++) {
        columns[j] = _mm512_shuffle_f32x4(first[j], second[j], 0x88);
        columns[j + 4] = _mm512_shuffle_f32x4(first[j], second[j], 0xdd);
    }
}

static inline void wide_store_columns(float *p, ptrdiff_t stride, const wide columns[8]) {
    const __m512i low = _mm512_setr_epi32(0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23);
    for (int half = 0; half < 2; half++, p += 4 * stride) {
        wide rows[4];
        for (ptrdiff_t j = 0; j < 4; j++)
            rows[j] =
                _mm512_permutex2var_ps(columns[j], _mm512_add_epi32(low, _mm512_set1_epi32(8 * half)), columns[j + 4]);
        wide_transpose_quarters(rows);
        for (ptrdiff_t i = 0; i < 4; i++, p += stride) {
            vec_store(p, _mm512_castps512_ps256(rows[i]));
            vec_store(p + 4 * stride, _mm512_extractf32x8_ps(rows[i], 1));
        }
    }
}

#endif
