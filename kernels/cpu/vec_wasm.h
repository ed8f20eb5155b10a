/* The operations of vec_c.h with WebAssembly's SIMD128, on two registers. It has no fused multiply-add. */
#ifndef MELS_VEC_WASM_H
#define MELS_VEC_WASM_H

#include <stddef.h>
#include <stdint.h>
#include <wasm_simd128.h>

typedef struct vec {
    v128_t low, high;
} vec;

/* Lanes 0 to 3 are those of a, and 4 to 7 those of b. */
#define PICK wasm_i32x4_shuffle

static inline vec vec_load(const float *p) {
    return (vec){wasm_v128_load(p), wasm_v128_load(p + 4)};
}

static inline vec vec_load_s16(const int16_t *p) {
    return (vec){wasm_f32x4_convert_i32x4(wasm_i32x4_load16x4(p)),
                 wasm_f32x4_convert_i32x4(wasm_i32x4_load16x4(p + 4))};
}

static inline v128_t half_pairs_s16(const int16_t *p) {
    return wasm_f32x4_convert_i32x4(wasm_i32x4_extadd_pairwise_i16x8(wasm_v128_load(p)));
}

static inline vec vec_load_pairs_s16(const int16_t *p) {
    return (vec){half_pairs_s16(p), half_pairs_s16(p + 8)};
}

static inline void vec_store(float *p, vec a) {
    wasm_v128_store(p, a.low);
    wasm_v128_store(p + 4, a.high);
}

static inline vec vec_set(float value) {
    return (vec){wasm_f32x4_splat(value), wasm_f32x4_splat(value)};
}

static inline vec vec_add(vec a, vec b) {
    return (vec){wasm_f32x4_add(a.low, b.low), wasm_f32x4_add(a.high, b.high)};
}

static inline vec vec_sub(vec a, vec b) {
    return (vec){wasm_f32x4_sub(a.low, b.low), wasm_f32x4_sub(a.high, b.high)};
}

static inline vec vec_mul(vec a, vec b) {
    return (vec){wasm_f32x4_mul(a.low, b.low), wasm_f32x4_mul(a.high, b.high)};
}

static inline vec vec_fma(vec a, vec b, vec c) {
    return vec_add(c, vec_mul(a, b));
}

static inline vec vec_fnma(vec a, vec b, vec c) {
    return vec_sub(c, vec_mul(a, b));
}

/* The pseudo-maximum is one instruction on most processors, and gives its first operand if either is NaN. */
static inline vec vec_max(vec a, vec b) {
    return (vec){wasm_f32x4_pmax(b.low, a.low), wasm_f32x4_pmax(b.high, a.high)};
}

static inline vec vec_min(vec a, vec b) {
    return (vec){wasm_f32x4_pmin(b.low, a.low), wasm_f32x4_pmin(b.high, a.high)};
}

static inline vec vec_sqrt(vec a) {
    return (vec){wasm_f32x4_sqrt(a.low), wasm_f32x4_sqrt(a.high)};
}

static inline v128_t half_split(v128_t a, v128_t *exponent) {
    const v128_t power = wasm_i32x4_shr(wasm_i32x4_sub(a, wasm_i32x4_splat(0x3f3504f3)), 23);
    *exponent = wasm_f32x4_convert_i32x4(power);
    return wasm_i32x4_sub(a, wasm_i32x4_shl(power, 23));
}

static inline vec vec_split(vec a, vec *exponent) {
    return (vec){half_split(a.low, &exponent->low), half_split(a.high, &exponent->high)};
}

static inline vec vec_power_of_two(vec exponent) {
    const vec a = vec_add(exponent, vec_set(0x1.8p23f + 127));
    return (vec){wasm_i32x4_shl(a.low, 23), wasm_i32x4_shl(a.high, 23)};
}

static inline vec vec_reverse(vec a) {
    return (vec){PICK(a.high, a.high, 3, 2, 1, 0), PICK(a.low, a.low, 3, 2, 1, 0)};
}

static inline void vec_load_complex(const float *p, vec *re, vec *im) {
    const vec a = vec_load(p), b = vec_load(p + 8);
    *re = (vec){PICK(a.low, a.high, 0, 2, 4, 6), PICK(b.low, b.high, 0, 2, 4, 6)};
    *im = (vec){PICK(a.low, a.high, 1, 3, 5, 7), PICK(b.low, b.high, 1, 3, 5, 7)};
}

static inline vec vec_load_pairs(const float *p) {
    vec first, second;
    vec_load_complex(p, &first, &second);
    return vec_add(first, second);
}

static inline vec interleave(v128_t a, v128_t b) {
    return (vec){PICK(a, b, 0, 4, 1, 5), PICK(a, b, 2, 6, 3, 7)};
}

static inline void vec_store_complex(float *p, vec re, vec im) {
    vec_store(p, interleave(re.low, im.low));
    vec_store(p + 8, interleave(re.high, im.high));
}

static inline void half_transpose(v128_t a, v128_t b, v128_t c, v128_t d, v128_t out[4]) {
    const vec ac = interleave(a, c), bd = interleave(b, d);
    const vec first = interleave(ac.low, bd.low), second = interleave(ac.high, bd.high);
    out[0] = first.low, out[1] = first.high, out[2] = second.low, out[3] = second.high;
}

static inline void vec_sum4(const vec a[4], float *out) {
    v128_t sums[4], lanes[4];
    for (ptrdiff_t i = 0; i < 4; i++)
        sums[i] = wasm_f32x4_add(a[i].low, a[i].high);
    half_transpose(sums[0], sums[1], sums[2], sums[3], lanes);
    wasm_v128_store(out, wasm_f32x4_add(wasm_f32x4_add(lanes[0], lanes[2]), wasm_f32x4_add(lanes[1], lanes[3])));
}

static inline void vec_transpose(vec a[8]) {
    v128_t low[8], high[8];
    for (ptrdiff_t i = 0; i < 8; i += 4) {
        half_transpose(a[i].low, a[i + 1].low, a[i + 2].low, a[i + 3].low, low + i);
        half_transpose(a[i].high, a[i + 1].high, a[i + 2].high, a[i + 3].high, high + i);
    }
    for (ptrdiff_t j = 0; j < 4; j++) {
        a[j] = (vec){low[j], low[j + 4]};
        a[j + 4] = (vec){high[j], high[j + 4]};
    }
}

static inline v128_t half_conjugate(v128_t a) {
    return wasm_f32x4_mul(a, wasm_f32x4_make(1, -1, 1, -1));
}

static inline v128_t half_complex_mul(v128_t a, v128_t b) {
    const v128_t conjugate = half_conjugate(b);
    return wasm_f32x4_add(wasm_f32x4_mul(PICK(a, a, 0, 0, 2, 2), b),
                          wasm_f32x4_mul(PICK(a, a, 1, 1, 3, 3), PICK(conjugate, conjugate, 1, 0, 3, 2)));
}

static inline vec vec_complex_mul(vec a, vec b) {
    return (vec){half_complex_mul(a.low, b.low), half_complex_mul(a.high, b.high)};
}

#endif
