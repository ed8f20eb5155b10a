/* Resampling kernels. Each output is one dot product, summed in the same order however outputs are grouped. */

/* Walks from output to output. */
typedef struct cursor {
    const float *x;
    int32_t phase;
    int32_t up, quotient, remainder;
} cursor;

static inline void cursor_step(cursor *at) {
    at->phase += at->remainder;
    const bool carry = at->phase >= at->up;
    at->phase -= carry ? at->up : 0;
    at->x += at->quotient + carry;
}

/* Outputs a whole period apart have the same phase. Making this many periods together shares each load of the filter,
 * and with four outputs of each just fills AVX2's registers. */
enum { PERIODS = 3 };

/* The distance between outputs with the same phase, in and out. */
typedef struct period {
    ptrdiff_t inputs, outputs;
} period;

/* Four dot products for each of `periods` periods. */
SPECIALIZED void dot4(const float *const x[4], const float *const rows[4], ptrdiff_t taps, ptrdiff_t periods,
                      period apart, float *out) {
    vec sums[PERIODS][4];
    for (ptrdiff_t j = 0; j < 4; j++)
        for (ptrdiff_t p = 0; p < periods; p++)
            sums[p][j] = vec_mul(vec_load(x[j] + p * apart.inputs), vec_load(rows[j]));
    for (ptrdiff_t i = 8; i < taps; i += 8)
        for (ptrdiff_t j = 0; j < 4; j++) {
            const vec weights = vec_load(rows[j] + i);
            for (ptrdiff_t p = 0; p < periods; p++)
                sums[p][j] = vec_fma(vec_load(x[j] + p * apart.inputs + i), weights, sums[p][j]);
        }
    for (ptrdiff_t p = 0; p < periods; p++)
        vec_sum4(sums[p], out + p * apart.outputs);
}

/* `count` outputs, at most 4; the last one stands in for those missing, and the cursor stays on it. */
SPECIALIZED void exact_group(const mels_polyphase *table, cursor *at, ptrdiff_t count, ptrdiff_t periods, period apart,
                             float *out) {
    const float *x[4], *rows[4];
    for (ptrdiff_t j = 0; j < 4; j++) {
        x[j] = at->x;
        rows[j] = table->rows + (ptrdiff_t)at->phase * table->taps;
        if (j + 1 < count)
            cursor_step(at);
    }
    dot4(x, rows, table->taps, periods, apart, out);
}

static void exact_outputs(const mels_polyphase *shared, cursor at, ptrdiff_t count, float *out) {
    const mels_polyphase table = *shared; /* so that stores cannot alias it */
    const ptrdiff_t cycles = table.up % 4 == 0 ? 1 : table.up % 2 == 0 ? 2 : 4;
    const period apart = {cycles * table.down, cycles * table.up};
    ptrdiff_t j = 0;
    for (; j + PERIODS * apart.outputs <= count; j += PERIODS * apart.outputs) {
        for (ptrdiff_t i = j; i < j + apart.outputs; i += 4) {
            exact_group(&table, &at, 4, PERIODS, apart, out + i);
            cursor_step(&at);
        }
        at.x += (PERIODS - 1) * apart.inputs;
    }
    for (; j + 4 <= count; j += 4) {
        exact_group(&table, &at, 4, 1, apart, out + j);
        cursor_step(&at);
    }
    if (j < count) {
        float last[4];
        exact_group(&table, &at, count - j, 1, apart, last);
        for (ptrdiff_t i = 0; j + i < count; i++)
            out[j + i] = last[i];
    }
}

/* Two outputs at a time, each from the two rows around its phase. */
static void blended_outputs(const mels_polyphase *table, cursor at, ptrdiff_t count, float *out) {
    for (ptrdiff_t j = 0; j < count; j += 2) {
        const float *x[4], *rows[4];
        float blend[2], sums[4];
        for (ptrdiff_t i = 0; i < 2; i++) {
            const int32_t place = at.phase * table->steps;
            x[2 * i] = x[2 * i + 1] = at.x;
            rows[2 * i] = table->rows + (ptrdiff_t)(place / at.up) * table->taps;
            rows[2 * i + 1] = rows[2 * i] + table->taps;
            blend[i] = (float)(place % at.up) / (float)at.up;
            if (j + i + 1 < count)
                cursor_step(&at);
        }
        dot4(x, rows, table->taps, 1, (period){0, 0}, sums);
        for (ptrdiff_t i = 0; i < 2 && j + i < count; i++)
            out[j + i] = sums[2 * i] + blend[i] * (sums[2 * i + 1] - sums[2 * i]);
    }
}

static void polyphase(const mels_polyphase *table, const float *x, int32_t phase, ptrdiff_t count, float *out) {
    const cursor at = {x, phase, table->up, table->down / table->up, table->down % table->up};
    if (table->steps)
        blended_outputs(table, at, count, out);
    else
        exact_outputs(table, at, count, out);
}

/* Values from k on of mirror_mix, whose mirrors are given in rising order. */
SPECIALIZED void mix_pair(cwide direct, cwide mirrored, const float *factors, ptrdiff_t k, ptrdiff_t count, float sign,
                          float *out) {
    const cwide a = {wide_load(factors + k), wide_load(factors + count + k)};
    const cwide b = {wide_load(factors + 2 * count + k), wide_load(factors + 3 * count + k)};
    direct = cwide_mul(direct, a);
    mirrored = cwide_reverse(mirrored);
    const wide re = wide_fma(b.im, mirrored.im, wide_fma(b.re, mirrored.re, direct.re));
    const wide im = wide_fnma(b.re, mirrored.im, wide_fma(b.im, mirrored.re, direct.im));
    wide_store_complex(out + 2 * k, re, wide_mul(im, wide_set(sign)));
}

static void mirror_mix(const float *z, ptrdiff_t n, const float *factors, ptrdiff_t count, float sign, float *out) {
    for (ptrdiff_t next = 0; next < count; next += WIDE) {
        const ptrdiff_t k = next + WIDE <= count ? next : count - WIDE;
        cwide direct, mirrored;
        wide_load_complex(z + 2 * k, &direct.re, &direct.im);
        wide_load_complex(z + 2 * (n - k - (WIDE - 1)), &mirrored.re, &mirrored.im);
        mix_pair(direct, mirrored, factors, k, count, sign, out);
    }
}

#if WIDE_LANES == 16

/* A slot holds WIDE neighbouring values. Their mirrors are those of another slot, but for a shift by one lane. */
static void transform_and_mix(const mels_lane_fft *fft, const float *in, float *scratch, const float *factors,
                              ptrdiff_t count, float *out) {
    const float *z = transform_into_slots(fft, in, scratch), *above = z;
    const int32_t *places = fft->places;
    for (ptrdiff_t k = 0, n = fft->points; k < count; k += WIDE) {
        const float *slot = z + places[n - k - WIDE];
        const cwide mirrored = {wide_shift_in(wide_load(slot), above[0]),
                                wide_shift_in(wide_load(slot + WIDE), above[WIDE])};
        mix_pair(cwide_load(z + places[k]), mirrored, factors, k, count, -1, out);
        above = slot;
    }
}

#endif
