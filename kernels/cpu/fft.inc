/* The FFT of lane_fft.h: its passes, and a single transform. */

/* Floats in a slot. */
#define SLOT (2 * WIDE)

typedef void twiddled_pass(float *z, const mels_fft_pass *pass);
/* `count` butterflies, each of neighbouring slots. */
typedef void last_pass(float *z, ptrdiff_t count);

SPECIALIZED void load_slots(const float *z, ptrdiff_t stride, ptrdiff_t radix, cwide *values) {
    UNROLLED for (ptrdiff_t k = 0; k < radix; k++) values[k] = cwide_load(z + k * stride);
}

SPECIALIZED void store_twiddled(float *z, ptrdiff_t stride, ptrdiff_t radix, const cwide *values,
                                const float *twiddles) {
    cwide_store(z, values[0]);
    UNROLLED for (ptrdiff_t k = 1; k < radix; k++, twiddles += 2)
        cwide_store(z + k * stride, cwide_mul(values[k], (cwide){wide_set(twiddles[0]), wide_set(twiddles[1])}));
}

#define TWIDDLED_PASS(radix)                                                                                           \
    static void twiddled##radix(float *z, const mels_fft_pass *shared) {                                               \
        const mels_fft_pass pass = *shared;                                                                            \
        const ptrdiff_t stride = pass.span * SLOT;                                                                     \
        for (int32_t block = 0; block < pass.blocks; block++, z += ((radix)-1) * stride)                               \
            for (ptrdiff_t j = 0; j < pass.span; j++, z += SLOT) {                                                     \
                cwide in[radix], out[radix];                                                                           \
                load_slots(z, stride, radix, in);                                                                      \
                dft##radix(in, 1, out);                                                                                \
                store_twiddled(z, stride, radix, out, pass.twiddles + j * 2 * ((radix)-1));                            \
            }                                                                                                          \
    }

#define LAST_PASS(radix)                                                                                               \
    static void last##radix(float *z, ptrdiff_t count) {                                                               \
        for (; count > 0; count--, z += SLOT * (radix)) {                                                              \
            cwide in[radix], out[radix];                                                                               \
            load_slots(z, SLOT, radix, in);                                                                            \
            dft##radix(in, 1, out);                                                                                    \
            UNROLLED for (ptrdiff_t k = 0; k < (radix); k++) cwide_store(z + k * SLOT, out[k]);                        \
        }                                                                                                              \
    }

/* Larger butterflies would save passes, but run out of registers, and have proved no faster. */
#define RADICES(each) each(1) each(2) each(3) each(4) each(5) each(7) each(8)

RADICES(TWIDDLED_PASS)
RADICES(LAST_PASS)
#if WIDE_LANES == 16
LAST_PASS(16)
#endif

#define ENTRY(radix) [radix] = {twiddled##radix, last##radix},
static const struct {
    twiddled_pass *twiddled;
    last_pass *last;
} by_radix[] = {
#if WIDE_LANES == 16
    [16] = {NULL, last16}, /* to begin a single transform with */
#endif
    RADICES(ENTRY)};

/* Takes one part through the passes after the first and before number `end`. */
static void run_passes(const mels_lane_fft *fft, int32_t end, float *z) {
    for (const mels_fft_pass *pass = fft->passes + 1; pass < fft->passes + end; pass++)
        if (pass->span > 1)
            by_radix[pass->radix].twiddled(z, pass);
        else
            by_radix[pass->radix].last(z, pass->blocks);
}

/* A single transform's first pass has a butterfly in each lane. After a transposition, each lane has one part. */
static void transform_one(const mels_lane_fft *fft, const float *in, float *scratch, float *out) {
    const ptrdiff_t radix = fft->passes[0].radix, span = fft->passes[0].span;
    const float *twiddles = fft->twiddles_across;
    float *block = scratch, *z = scratch + WIDE * SLOT;
    for (ptrdiff_t j = 0; j < span; j += WIDE) {
        for (ptrdiff_t k = 0; k < radix; k++) {
            cwide value;
            wide_load_complex(in + 2 * (k * span + j), &value.re, &value.im);
            cwide_store(block + k * SLOT, value);
        }
        by_radix[radix].last(block, 1);
        for (ptrdiff_t k = 1; k < radix; k++, twiddles += SLOT)
            cwide_store(block + k * SLOT, cwide_mul(cwide_load(block + k * SLOT), cwide_load(twiddles)));
        for (ptrdiff_t first = 0; first < WIDE && j + first < span; first += 8)
            for (ptrdiff_t row = 0; row < SLOT; row += WIDE) {
                wide columns[8];
                wide_load_columns(block + row + first, SLOT, columns);
                UNROLLED for (ptrdiff_t i = 0; i < 8; i++) wide_store(z + (j + first + i) * SLOT + row, columns[i]);
            }
    }
    run_passes(fft, fft->pass_count, z);
    /* Lanes past the last part are written too, and then written over. */
    const int32_t *places = fft->places;
    for (ptrdiff_t k = 0; k < radix * span; k += radix) {
        const float *slot = z + places[k];
        if (radix <= 8) /* NOLINT(bugprone-branch-clone): they differ where a wide is not a vec */
            vec_store_complex(out + 2 * k, vec_load(slot), vec_load(slot + WIDE));
        else
            wide_store_complex(out + 2 * k, wide_load(slot), wide_load(slot + WIDE));
    }
}
