/* From a tile of bins to compressed bands. Each lane is a frame, so that nothing shuffles. */

static void apply_bank(const mels_bank *bank, const float *tile, float *out) {
    const float *weights = bank->weights;
    const ptrdiff_t filters = bank->filters;
    const mels_bank_group *group = bank->groups;
    for (ptrdiff_t first = 0; first < filters; first += MELS_BANK_GROUP, group++) {
        const float *inputs[MELS_BANK_GROUP];
        wide sums[MELS_BANK_GROUP];
        UNROLLED for (ptrdiff_t f = 0; f < MELS_BANK_GROUP; f++) {
            inputs[f] = tile + group->start[f] * WIDE;
            sums[f] = wide_set(0);
        }
        for (ptrdiff_t i = 0; i < group->length; i++, weights += MELS_BANK_GROUP)
            UNROLLED for (ptrdiff_t f = 0; f < MELS_BANK_GROUP; f++) sums[f] =
                wide_fma(wide_set(weights[f]), wide_load(inputs[f] + i * WIDE), sums[f]);
        UNROLLED for (ptrdiff_t f = 0; f < MELS_BANK_GROUP; f++) wide_store(out + (first + f) * WIDE, sums[f]);
    }
}

/* Even and odd inputs are summed apart, which keeps twice the sums in flight. */
static void apply_matrix(const mels_bank *bank, const float *tile, float *out) {
    const float *weights = bank->weights;
    const ptrdiff_t filters = bank->filters, inputs = bank->groups->length;
    for (ptrdiff_t first = 0; first < filters; first += MELS_BANK_GROUP, weights += inputs * MELS_BANK_GROUP) {
        wide sums[2][MELS_BANK_GROUP];
        UNROLLED for (ptrdiff_t f = 0; f < MELS_BANK_GROUP; f++) {
            sums[0][f] = inputs % 2 ? wide_mul(wide_set(weights[f]), wide_load(tile)) : wide_set(0);
            sums[1][f] = wide_set(0);
        }
        for (ptrdiff_t i = inputs % 2; i < inputs; i += 2)
            UNROLLED for (ptrdiff_t j = 0; j < 2; j++) {
                const wide input = wide_load(tile + (i + j) * WIDE);
                UNROLLED for (ptrdiff_t f = 0; f < MELS_BANK_GROUP; f++) sums[j][f] =
                    wide_fma(wide_set(weights[(i + j) * MELS_BANK_GROUP + f]), input, sums[j][f]);
            }
        UNROLLED for (ptrdiff_t f = 0; f < MELS_BANK_GROUP; f++)
            wide_store(out + (first + f) * WIDE, wide_add(sums[0][f], sums[1][f]));
    }
}

/* ln(1 + x) = x + x^2 P(x) for 1 + x from sqrt(1/2) to sqrt(2). P is a minimax fit, good to 7e-9. */
SPECIALIZED wide log_near_one(wide x) {
    static const float p[] = {0.0873362119f, -0.144418708f, 0.149792872f, -0.165523354f,
                              0.199536134f,  -0.25002491f,  0.333342254f, -0.49999982f};
    const wide x2 = wide_mul(x, x);
    wide odd = wide_set(p[0]), even = wide_set(p[1]);
    UNROLLED for (ptrdiff_t i = 2; i < 8; i += 2) {
        odd = wide_fma(odd, x2, wide_set(p[i]));
        even = wide_fma(even, x2, wide_set(p[i + 1]));
    }
    return wide_fma(wide_fma(odd, x, even), x2, x);
}

static void log_of_rows(float *tile, ptrdiff_t rows, float offset, float floor, double unit) {
    const wide add = wide_set(offset), least = wide_set(floor);
    const wide per_neper = wide_set((float)unit), per_octave = wide_set((float)(unit * M_LN2));
    for (ptrdiff_t i = 0; i < rows * WIDE; i += WIDE) {
        wide exponent;
        const wide mantissa = wide_split(wide_max(least, wide_add(wide_load(tile + i), add)), &exponent);
        const wide nepers = log_near_one(wide_sub(mantissa, wide_set(1)));
        wide_store(tile + i, wide_fma(exponent, per_octave, wide_mul(nepers, per_neper)));
    }
}

/* The lone frame of a live stream is quicker taken out of its lane. */
static void logarithm(float *tile, ptrdiff_t rows, int frames, float offset, float floor, double unit) {
    enum { BATCH = 128 };
    if (frames > 1)
        log_of_rows(tile, rows, offset, floor, unit);
    for (; frames == 1 && rows > 0; rows -= BATCH) {
        const ptrdiff_t count = rows < BATCH ? rows : BATCH;
        float values[BATCH];
        wide_store(values + (count - 1) / WIDE * WIDE, wide_set(1));
        for (ptrdiff_t i = 0; i < count; i++)
            values[i] = tile[i * WIDE];
        log_of_rows(values, (count + WIDE - 1) / WIDE, offset, floor, unit);
        for (ptrdiff_t i = 0; i < count; i++, tile += WIDE)
            *tile = values[i];
    }
}

/* To the nearest integer, for values under 2^22: floats near this constant are 1 apart. */
SPECIALIZED wide nearest(wide a) {
    return wide_sub(wide_add(a, wide_set(0x1.8p23f)), wide_set(0x1.8p23f));
}

/* 2^x for x from -1/2 to 1/2, by Taylor's series, which is good to 8e-9 there. */
SPECIALIZED wide exp2_near_zero(wide x) {
    static const float p[] = {1.52527338e-5f, 1.54035304e-4f, 1.33335581e-3f, 9.61812911e-3f,
                              5.55041087e-2f, 0.240226507f,   0.693147181f,   1};
    wide sum = wide_set(p[0]);
    UNROLLED for (ptrdiff_t i = 1; i < 8; i++) sum = wide_fma(sum, x, wide_set(p[i]));
    return sum;
}

static void raise_to_power(float *tile, ptrdiff_t rows, double power) {
    /* The high part has few enough bits that its product with an exponent is exact. */
    const float high = (float)(int32_t)(power * 256) / 256;
    const wide low = wide_set((float)(power - high)), per_neper = wide_set((float)(power * M_LOG2E));
    for (ptrdiff_t i = 0; i < rows * WIDE; i += WIDE) {
        const wide x = wide_load(tile + i);
        wide exponent;
        const wide mantissa = wide_split(wide_max(wide_set(FLT_MIN), x), &exponent);
        const wide coarse = wide_mul(exponent, wide_set(high));
        const wide fine = wide_fma(log_near_one(wide_sub(mantissa, wide_set(1))), per_neper, wide_mul(exponent, low));
        const wide octaves = nearest(wide_add(coarse, fine));
        /* In two steps, so that the result overflows or vanishes as it should. */
        const wide bounded = wide_min(wide_set(252), wide_max(wide_set(-252), octaves));
        const wide first = nearest(wide_mul(bounded, wide_set(0.5f)));
        const wide scaled =
            wide_mul(exp2_near_zero(wide_add(wide_sub(coarse, octaves), fine)), wide_power_of_two(first));
        /* 1 for a positive number, 0 for 0, and NaN for any other. */
        const wide sign = wide_fma(x, wide_set(0), wide_sqrt(wide_min(wide_set(1), wide_mul(x, wide_set(0x1p126f)))));
        wide_store(tile + i, wide_mul(wide_mul(scaled, sign), wide_power_of_two(wide_sub(bounded, first))));
    }
}

static void power_of(float *tile, ptrdiff_t rows, double power) {
    if (power != 0.5)
        raise_to_power(tile, rows, power);
    for (ptrdiff_t i = 0; power == 0.5 && i < rows * WIDE; i += WIDE)
        wide_store(tile + i, wide_sqrt(wide_load(tile + i)));
}

static void smooth(float *frames, ptrdiff_t bands, int count, double weight, double eps, double *levels) {
    for (int frame = 0; frame < count; frame++, frames += bands)
        for (ptrdiff_t band = 0; band < bands; band++) {
            levels[band] += weight * (frames[band] - levels[band]);
            frames[band] = (float)(eps + levels[band]);
        }
}

static void add_moments(const float *frames, ptrdiff_t bins, int count, const float *origins, double *restrict sums,
                        double *restrict squares) {
    for (int frame = 0; frame < count; frame++, frames += bins)
        for (ptrdiff_t bin = 0; bin < bins; bin++) {
            const double distance = (double)frames[bin] - origins[bin];
            sums[bin] += distance;
            squares[bin] += distance * distance;
        }
}

static void weigh(float *tile, ptrdiff_t rows, const float *weights, float offset) {
    for (ptrdiff_t i = 0; i < rows * WIDE; i += WIDE)
        wide_store(tile + i, wide_fma(wide_load(tile + i), wide_load(weights + i), wide_set(offset)));
}
