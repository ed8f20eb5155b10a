/* A `wide` is the processor's widest vector, of WIDE floats, and holds one row of a tile. This file defines what its
 * operations mean, for the instruction sets in which it is a `vec`; those not listed work lane by lane as a vec's do.
 */
#ifndef MELS_WIDE_H
#define MELS_WIDE_H

#define WIDE_LANES 8

typedef vec wide;

#define wide_load vec_load
#define wide_store vec_store
#define wide_set vec_set
#define wide_add vec_add
#define wide_sub vec_sub
#define wide_mul vec_mul
#define wide_fma vec_fma
#define wide_fnma vec_fnma
#define wide_max vec_max
#define wide_min vec_min
#define wide_sqrt vec_sqrt
#define wide_split vec_split
#define wide_power_of_two vec_power_of_two
#define wide_reverse vec_reverse
#define wide_load_complex vec_load_complex
#define wide_store_complex vec_store_complex

/* The sum of the vecs that it is made of. */
static inline vec wide_fold(wide a) {
    return a;
}

/* Transposes: lane i of columns[j] is p[i * stride + j]. */
static inline void wide_load_columns(const float *p, ptrdiff_t stride, wide columns[8]) {
    for (ptrdiff_t i = 0; i < 8; i++)
        columns[i] = vec_load(p + i * stride);
    vec_transpose(columns);
}

/* It may change `columns`. */
static inline void wide_store_columns(float *p, ptrdiff_t stride, wide columns[8]) {
    vec_transpose(columns);
    for (ptrdiff_t i = 0; i < 8; i++)
        vec_store(p + i * stride, columns[i]);
}

#endif
