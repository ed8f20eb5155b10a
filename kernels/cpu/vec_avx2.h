/* The operations of vec_c.h with AVX2 and FMA. */
#ifndef MELS_VEC_AVX2_H
#define MELS_VEC_AVX2_H

#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

typedef __m256 vec;

static inline vec vec_load(const float *p) {
    return _mm256_loadu_ps(p);
}

static inline vec vec_load_s16(const int16_t *p) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)p)));
}

static inline vec vec_load_pairs(const float *p) {
    const vec a = vec_load(p), b = vec_load(p + 8);
    const vec sums = _mm256_add_ps(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xdd));
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(sums), 0xd8));
}

static inline vec vec_load_pairs_s16(const int16_t *p) {
    return _mm256_cvtepi32_ps(_mm256_madd_epi16(_mm256_loadu_si256((const __m256i *)p), _mm256_set1_epi16(1)));
}

static inline void vec_store(float *p, vec a) {
    _mm256_storeu_ps(p, a);
}

static inline vec vec_set(float value) {
    return _mm256_set1_ps(value);
}

static inline vec vec_add(vec a, vec b) {
    return _mm256_add_ps(a, b);
}

static inline vec vec_sub(vec a, vec b) {
    return _mm256_sub_ps(a, b);
}

static inline vec vec_mul(vec a, vec b) {
    return _mm256_mul_ps(a, b);
}

static inline vec vec_fma(vec a, vec b, vec c) {
    return _mm256_fmadd_ps(a, b, c);
}

static inline vec vec_fnma(vec a, vec b, vec c) {
    return _mm256_fnmadd_ps(a, b, c);
}

static inline vec vec_max(vec a, vec b) {
    return _mm256_max_ps(a, b);
}

static inline vec vec_min(vec a, vec b) {
    return _mm256_min_ps(a, b);
}

static inline vec vec_sqrt(vec a) {
    return _mm256_sqrt_ps(a);
}

static inline vec vec_split(vec a, vec *exponent) {
    const __m256i bits = _mm256_castps_si256(a);
    const __m256i power = _mm256_srai_epi32(_mm256_sub_epi32(bits, _mm256_set1_epi32(0x3f3504f3)), 23);
    *exponent = _mm256_cvtepi32_ps(power);
    return _mm256_castsi256_ps(_mm256_sub_epi32(bits, _mm256_slli_epi32(power, 23)));
}

static inline vec vec_power_of_two(vec exponent) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(vec_add(exponent, vec_set(0x1.8p23f + 127))), 23));
}

static inline vec vec_reverse(vec a) {
    return _mm256_permutevar8x32_ps(a, _mm256_set_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

static inline void vec_load_complex(const float *p, vec *re, vec *im) {
    const vec a = _mm256_loadu2_m128(p + 8, p), b = _mm256_loadu2_m128(p + 12, p + 4);
    *re = _mm256_shuffle_ps(a, b, 0x88);
    *im = _mm256_shuffle_ps(a, b, 0xdd);
}

static inline void vec_store_complex(float *p, vec re, vec im) {
    const vec low = _mm256_unpacklo_ps(re, im), high = _mm256_unpackhi_ps(re, im);
    vec_store(p, _mm256_permute2f128_ps(low, high, 0x20));
    vec_store(p + 8, _mm256_permute2f128_ps(low, high, 0x31));
}

static inline void vec_sum4(const vec a[4], float *out) {
    const vec ab = vec_add(_mm256_unpacklo_ps(a[0], a[1]), _mm256_unpackhi_ps(a[0], a[1]));
    const vec cd = vec_add(_mm256_unpacklo_ps(a[2], a[3]), _mm256_unpackhi_ps(a[2], a[3]));
    const vec all = vec_add(_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee));
    _mm_storeu_ps(out, _mm_add_ps(_mm256_castps256_ps128(all), _mm256_extractf128_ps(all, 1)));
}

/* A 4 x 4 transposition in each half. */
static inline void vec_transpose_halves(const vec in[4], vec out[4]) {
    const vec low01 = _mm256_unpacklo_ps(in[0], in[1]), high01 = _mm256_unpackhi_ps(in[0], in[1]);
    const vec low23 = _mm256_unpacklo_ps(in[2], in[3]), high23 = _mm256_unpackhi_ps(in[2], in[3]);
    out[0] = _mm256_shuffle_ps(low01, low23, 0x44);
    out[1] = _mm256_shuffle_ps(low01, low23, 0xee);
    out[2] = _mm256_shuffle_ps(high01, high23, 0x44);
    out[3] = _mm256_shuffle_ps(high01, high23, 0xee);
}

static inline void vec_transpose(vec a[8]) {
    vec first[4], second[4];
    vec_transpose_halves(a, first);
    vec_transpose_halves(a + 4, second);
    for (ptrdiff_t j = 0; j < 4; j++) {
        a[j] = _mm256_insertf128_ps(first[j], _mm256_castps256_ps128(second[j]), 1);
        a[j + 4] = _mm256_permute2f128_ps(first[j], second[j], 0x31);
    }
}

static inline vec vec_complex_mul(vec a, vec b) {
    const vec crossed = vec_mul(_mm256_movehdup_ps(a), _mm256_permute_ps(b, 0xb1));
    return _mm256_fmaddsub_ps(_mm256_moveldup_ps(a), b, crossed);
}

#endif
