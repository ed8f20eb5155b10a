/* Vectors of 8 floats in plain C. This file defines what each operation means; the others do the same faster, and fuse
 * multiply-adds. */
#ifndef MELS_VEC_C_H
#define MELS_VEC_C_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct vec {
    float lane[8];
} vec;

/* A statement for each lane i. As loops, these would take gcc five times as long to compile. */
#define VEC_LANE(index, statement)                                                                                     \
    {                                                                                                                  \
        const ptrdiff_t i = index;                                                                                     \
        statement;                                                                                                     \
    }
#define VEC_EACH(s)                                                                                                    \
    VEC_LANE(0, s)                                                                                                     \
    VEC_LANE(1, s) VEC_LANE(2, s) VEC_LANE(3, s) VEC_LANE(4, s) VEC_LANE(5, s) VEC_LANE(6, s) VEC_LANE(7, s)

#define VEC_RETURN_EACH(expression)                                                                                    \
    vec result;                                                                                                        \
    VEC_EACH(result.lane[i] = (expression))                                                                            \
    return result

static inline vec vec_load(const float *p) {
    VEC_RETURN_EACH(p[i]);
}

static inline vec vec_load_s16(const int16_t *p) {
    VEC_RETURN_EACH((float)p[i]);
}

/* The sums of 8 neighbouring pairs. */
static inline vec vec_load_pairs(const float *p) {
    VEC_RETURN_EACH(p[2 * i] + p[2 * i + 1]);
}

static inline vec vec_load_pairs_s16(const int16_t *p) {
    VEC_RETURN_EACH((float)(p[2 * i] + p[2 * i + 1]));
}

static inline void vec_store(float *p, vec a) {
    VEC_EACH(p[i] = a.lane[i])
}

static inline vec vec_set(float value) {
    VEC_RETURN_EACH(value);
}

static inline vec vec_add(vec a, vec b) {
    VEC_RETURN_EACH(a.lane[i] + b.lane[i]);
}

static inline vec vec_sub(vec a, vec b) {
    VEC_RETURN_EACH(a.lane[i] - b.lane[i]);
}

static inline vec vec_mul(vec a, vec b) {
    VEC_RETURN_EACH(a.lane[i] * b.lane[i]);
}

/* c + a b */
static inline vec vec_fma(vec a, vec b, vec c) {
    VEC_RETURN_EACH(c.lane[i] + a.lane[i] * b.lane[i]);
}

/* c - a b */
static inline vec vec_fnma(vec a, vec b, vec c) {
    VEC_RETURN_EACH(c.lane[i] - a.lane[i] * b.lane[i]);
}

/* Both give NaN if b is NaN. */
static inline vec vec_max(vec a, vec b) {
    VEC_RETURN_EACH(a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i]);
}

static inline vec vec_min(vec a, vec b) {
    VEC_RETURN_EACH(a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i]);
}

static inline vec vec_sqrt(vec a) {
    VEC_RETURN_EACH(sqrtf(a.lane[i]));
}

/* Splits positive normal numbers into m 2^exponent, and returns m, from sqrt(1/2), whose bits these are, to sqrt(2). */
static inline vec vec_split(vec a, vec *exponent) {
    const uint32_t root_half = 0x3f3504f3;
    uint32_t bits[8];
    memcpy(bits, &a, sizeof bits);
    for (ptrdiff_t i = 0; i < 8; i++) {
        const uint32_t shifted = bits[i] + (0x3f800000 - root_half);
        exponent->lane[i] = (float)((int32_t)(shifted >> 23) - 127);
        bits[i] = (shifted & 0x7fffff) + root_half;
    }
    memcpy(&a, bits, sizeof bits);
    return a;
}

/* For integers from -126 to 127. Any other gives some value, and does no harm. */
static inline vec vec_power_of_two(vec exponent) {
    /* Floats near this constant are 1 apart, so the sum's lowest bits are the biased exponent. */
    vec a = vec_add(exponent, vec_set(0x1.8p23f + 127));
    uint32_t bits[8];
    memcpy(bits, &a, sizeof bits);
    for (ptrdiff_t i = 0; i < 8; i++)
        bits[i] <<= 23;
    memcpy(&a, bits, sizeof bits);
    return a;
}

static inline vec vec_reverse(vec a) {
    VEC_RETURN_EACH(a.lane[7 - i]);
}

/* Between 8 interleaved complex values and their parts. */
static inline void vec_load_complex(const float *p, vec *re, vec *im) {
    for (ptrdiff_t i = 0; i < 8; i++) {
        re->lane[i] = p[2 * i];
        im->lane[i] = p[2 * i + 1];
    }
}

static inline void vec_store_complex(float *p, vec re, vec im) {
    for (ptrdiff_t i = 0; i < 8; i++) {
        p[2 * i] = re.lane[i];
        p[2 * i + 1] = im.lane[i];
    }
}

/* Sums each of four vectors across its lanes, all in the same order. */
static inline void vec_sum4(const vec a[4], float *out) {
    for (ptrdiff_t i = 0; i < 4; i++) {
        const float *v = a[i].lane;
        out[i] = ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
    }
}

/* Lane i of a[j] changes places with lane j of a[i]. */
static inline void vec_transpose(vec a[8]) {
    for (ptrdiff_t i = 0; i < 8; i++)
        for (ptrdiff_t j = 0; j < i; j++) {
            const float kept = a[i].lane[j];
            a[i].lane[j] = a[j].lane[i];
            a[j].lane[i] = kept;
        }
}

/* Four complex products. */
static inline vec vec_complex_mul(vec a, vec b) {
    vec result;
    for (ptrdiff_t i = 0; i < 8; i += 2) {
        result.lane[i] = a.lane[i] * b.lane[i] - a.lane[i + 1] * b.lane[i + 1];
        result.lane[i + 1] = a.lane[i] * b.lane[i + 1] + a.lane[i + 1] * b.lane[i];
    }
    return result;
}

#endif
