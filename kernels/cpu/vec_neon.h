/* The operations of vec_c.h with 64-bit Arm's NEON, on two registers. */
#ifndef MELS_VEC_NEON_H
#define MELS_VEC_NEON_H

#include <arm_neon.h>
#include <stddef.h>
#include <stdint.h>

typedef struct vec {
    float32x4_t low, high;
} vec;

static inline vec vec_load(const float *p) {
    return (vec){vld1q_f32(p), vld1q_f32(p + 4)};
}

static inline vec vec_load_s16(const int16_t *p) {
    const int16x8_t a = vld1q_s16(p);
    return (vec){vcvtq_f32_s32(vmovl_s16(vget_low_s16(a))), vcvtq_f32_s32(vmovl_high_s16(a))};
}

static inline vec vec_load_pairs(const float *p) {
    const vec a = vec_load(p), b = vec_load(p + 8);
    return (vec){vpaddq_f32(a.low, a.high), vpaddq_f32(b.low, b.high)};
}

static inline vec vec_load_pairs_s16(const int16_t *p) {
    return (vec){vcvtq_f32_s32(vpaddlq_s16(vld1q_s16(p))), vcvtq_f32_s32(vpaddlq_s16(vld1q_s16(p + 8)))};
}

static inline void vec_store(float *p, vec a) {
    vst1q_f32(p, a.low);
    vst1q_f32(p + 4, a.high);
}

static inline vec vec_set(float value) {
    return (vec){vdupq_n_f32(value), vdupq_n_f32(value)};
}

static inline vec vec_add(vec a, vec b) {
    return (vec){vaddq_f32(a.low, b.low), vaddq_f32(a.high, b.high)};
}

static inline vec vec_sub(vec a, vec b) {
    return (vec){vsubq_f32(a.low, b.low), vsubq_f32(a.high, b.high)};
}

static inline vec vec_mul(vec a, vec b) {
    return (vec){vmulq_f32(a.low, b.low), vmulq_f32(a.high, b.high)};
}

static inline vec vec_fma(vec a, vec b, vec c) {
    return (vec){vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}

static inline vec vec_fnma(vec a, vec b, vec c) {
    return (vec){vfmsq_f32(c.low, a.low, b.low), vfmsq_f32(c.high, a.high, b.high)};
}

static inline vec vec_max(vec a, vec b) {
    return (vec){vmaxq_f32(a.low, b.low), vmaxq_f32(a.high, b.high)};
}

static inline vec vec_min(vec a, vec b) {
    return (vec){vminq_f32(a.low, b.low), vminq_f32(a.high, b.high)};
}

static inline vec vec_sqrt(vec a) {
    return (vec){vsqrtq_f32(a.low), vsqrtq_f32(a.high)};
}

static inline float32x4_t half_split(float32x4_t a, float32x4_t *exponent) {
    const int32x4_t bits = vreinterpretq_s32_f32(a);
    const uint32x4_t shifted = vsubq_u32(vreinterpretq_u32_f32(a), vdupq_n_u32(0x3f3504f3));
    const int32x4_t power = vshrq_n_s32(vreinterpretq_s32_u32(shifted), 23);
    *exponent = vcvtq_f32_s32(power);
    return vreinterpretq_f32_s32(vsubq_s32(bits, vshlq_n_s32(power, 23)));
}

static inline vec vec_split(vec a, vec *exponent) {
    return (vec){half_split(a.low, &exponent->low), half_split(a.high, &exponent->high)};
}

static inline vec vec_power_of_two(vec exponent) {
    const vec a = vec_add(exponent, vec_set(0x1.8p23f + 127));
    return (vec){vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(a.low), 23)),
                 vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(a.high), 23))};
}

static inline vec vec_reverse(vec a) {
    return (vec){vrev64q_f32(vextq_f32(a.high, a.high, 2)), vrev64q_f32(vextq_f32(a.low, a.low, 2))};
}

static inline void vec_load_complex(const float *p, vec *re, vec *im) {
    const float32x4x2_t low = vld2q_f32(p), high = vld2q_f32(p + 8);
    *re = (vec){low.val[0], high.val[0]};
    *im = (vec){low.val[1], high.val[1]};
}

static inline void vec_store_complex(float *p, vec re, vec im) {
    vec_store(p, (vec){vzip1q_f32(re.low, im.low), vzip2q_f32(re.low, im.low)});
    vec_store(p + 8, (vec){vzip1q_f32(re.high, im.high), vzip2q_f32(re.high, im.high)});
}

static inline void vec_sum4(const vec a[4], float *out) {
    float32x4_t halves[4];
    for (ptrdiff_t i = 0; i < 4; i++)
        halves[i] = vaddq_f32(a[i].low, a[i].high);
    vst1q_f32(out, vpaddq_f32(vpaddq_f32(halves[0], halves[1]), vpaddq_f32(halves[2], halves[3])));
}

static inline float32x4x4_t half_transpose(float32x4_t a, float32x4_t b, float32x4_t c, float32x4_t d) {
    const float32x4x2_t ac = vzipq_f32(a, c), bd = vzipq_f32(b, d);
    const float32x4x2_t first = vzipq_f32(ac.val[0], bd.val[0]), second = vzipq_f32(ac.val[1], bd.val[1]);
    return (float32x4x4_t){{first.val[0], first.val[1], second.val[0], second.val[1]}};
}

static inline void vec_transpose(vec a[8]) {
    float32x4x4_t low[2], high[2];
    for (ptrdiff_t i = 0; i < 2; i++) {
        low[i] = half_transpose(a[4 * i].low, a[4 * i + 1].low, a[4 * i + 2].low, a[4 * i + 3].low);
        high[i] = half_transpose(a[4 * i].high, a[4 * i + 1].high, a[4 * i + 2].high, a[4 * i + 3].high);
    }
    for (ptrdiff_t j = 0; j < 4; j++) {
        a[j] = (vec){low[0].val[j], low[1].val[j]};
        a[j + 4] = (vec){high[0].val[j], high[1].val[j]};
    }
}

static inline float32x4_t half_conjugate(float32x4_t a) {
    return vmulq_f32(a, (float32x4_t){1, -1, 1, -1});
}

static inline float32x4_t half_complex_mul(float32x4_t a, float32x4_t b) {
    const float32x4_t crossed = vmulq_f32(vtrn2q_f32(a, a), vrev64q_f32(half_conjugate(b)));
    return vfmaq_f32(crossed, vtrn1q_f32(a, a), b);
}

static inline vec vec_complex_mul(vec a, vec b) {
    return (vec){half_complex_mul(a.low, b.low), half_complex_mul(a.high, b.high)};
}

#endif
