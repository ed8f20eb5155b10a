/* Kernels over runs of samples. Their scalar tails do the very operations of their vector bodies. */

/* Each lane is 0 if all its values in `rows` wides are finite, and else NaN. */
static inline wide probe_rows(const float *x, ptrdiff_t rows) {
    const wide zero = wide_set(0);
    wide probes[8] = {zero, zero, zero, zero, zero, zero, zero, zero};
    ptrdiff_t row = 0;
    for (; row + 8 <= rows; row += 8)
        for (ptrdiff_t j = 0; j < 8; j++)
            probes[j] = wide_fma(wide_load(x + (row + j) * WIDE), zero, probes[j]);
    for (; row < rows; row++)
        probes[0] = wide_fma(wide_load(x + row * WIDE), zero, probes[0]);
    for (ptrdiff_t j = 0; j < 4; j++)
        probes[j] = wide_add(probes[j], probes[j + 4]);
    return wide_add(wide_add(probes[0], probes[1]), wide_add(probes[2], probes[3]));
}

static inline float lane_sum(wide a) {
    const vec folded = wide_fold(a), copies[4] = {folded, folded, folded, folded};
    float sums[4];
    vec_sum4(copies, sums);
    return sums[0];
}

static bool all_finite(const float *x, ptrdiff_t count) {
    float probe = lane_sum(probe_rows(x, count / WIDE));
    for (ptrdiff_t i = count / WIDE * WIDE; i < count; i++)
        probe += x[i] * 0;
    return probe == 0;
}

static void mono_s16(const int16_t *x, ptrdiff_t count, float *out) {
    ptrdiff_t i = 0;
    for (; i + 8 <= count; i += 8)
        vec_store(out + i, vec_mul(vec_load_s16(x + i), vec_set(0x1p-15f)));
    for (; i < count; i++)
        out[i] = (float)x[i] * 0x1p-15f;
}

static void stereo_s16(const int16_t *x, ptrdiff_t count, float *out) {
    ptrdiff_t i = 0;
    for (; i + 8 <= count; i += 8)
        vec_store(out + i, vec_mul(vec_load_pairs_s16(x + 2 * i), vec_set(0x1p-16f)));
    for (; i < count; i++)
        out[i] = (float)(x[2 * i] + x[2 * i + 1]) * 0x1p-16f;
}

static void stereo_f32(const float *x, ptrdiff_t count, float *out) {
    ptrdiff_t i = 0;
    for (; i + 8 <= count; i += 8)
        vec_store(out + i, vec_mul(vec_load_pairs(x + 2 * i), vec_set(0.5f)));
    for (; i < count; i++)
        out[i] = (x[2 * i] + x[2 * i + 1]) * 0.5f;
}

/* Floats near 384 are 2^-15 apart, so adding it rounds to that step, ties to even. NaN stays NaN. */
static inline vec round_vector(vec a) {
    const vec clipped = vec_min(vec_set(1 - 0x1p-15f), vec_max(vec_set(-1), a));
    return vec_sub(vec_add(clipped, vec_set(384)), vec_set(384));
}

static void round_to_int16(float *x, ptrdiff_t count) {
    ptrdiff_t i = 0;
    for (; i + 8 <= count; i += 8)
        vec_store(x + i, round_vector(vec_load(x + i)));
    for (; i < count; i++) {
        float lanes[8];
        vec_store(lanes, round_vector(vec_set(x[i])));
        x[i] = lanes[0];
    }
}

static void amplify(const float *x, ptrdiff_t count, float gain, float *out) {
    ptrdiff_t i = 0;
    for (; i + WIDE <= count; i += WIDE)
        wide_store(out + i, wide_mul(wide_load(x + i), wide_set(gain)));
    for (; i < count; i++)
        out[i] = x[i] * gain;
}

/* From the end, so that each sample still finds its neighbour unchanged. */
static void preemphasize(float *x, ptrdiff_t count, float coefficient, float previous) {
    ptrdiff_t end = count;
    for (; end > 8; end -= 8)
        vec_store(x + end - 8, vec_sub(vec_load(x + end - 8), vec_mul(vec_load(x + end - 9), vec_set(coefficient))));
    for (; end > 0; end--)
        x[end - 1] -= (end > 1 ? x[end - 2] : previous) * coefficient;
}
