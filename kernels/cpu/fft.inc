/* The FFT of lane_fft.h: its passes, and a single transform. */

/* Floats in a slot. */
#define SLOT (2 * WIDE)

typedef void twiddled_pass(float *z, const mels_fft_pass *pass);
/* `count` butterflies, each of neighbouring slots. */
typedef void last_pass(float *z, ptrdiff_t count);
/* A butterfly in each lane, from an array's values that lie `span` apart, to neighbouring slots. */
typedef void across_pass(const float *in, ptrdiff_t span, ptrdiff_t ahead, const float *twiddles, float *z);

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

/* The processor does not foresee reads from so many places, so each also asks for the floats `ahead` of it. */
SPECIALIZED void load_across(const float *in, ptrdiff_t span, ptrdiff_t ahead, ptrdiff_t radix, cwide *values) {
    UNROLLED for (ptrdiff_t k = 0; k < radix; k++) {
        const float *pairs = in + 2 * k * span;
        PREFETCH(pairs + ahead + WIDE - 1);
        PREFETCH(pairs + ahead + SLOT - 1);
        wide_load_complex(pairs, &values[k].re, &values[k].im);
    }
}

#define ACROSS_PASS(radix)                                                                                             \
    static void across##radix(const float *in, ptrdiff_t span, ptrdiff_t ahead, const float *twiddles, float *z) {     \
        cwide values[radix], out[radix];                                                                               \
        load_across(in, span, ahead, radix, values);                                                                   \
        dft##radix(values, 1, out);                                                                                    \
        cwide_store(z, out[0]);                                                                                        \
        UNROLLED for (ptrdiff_t k = 1; k < (radix); k++, twiddles += SLOT)                                             \
            cwide_store(z + k * SLOT, cwide_mul(out[k], cwide_load(twiddles)));                                        \
    }

/* Larger butterflies would save passes, but run out of registers, and have proved no faster. */
#define RADICES(each) each(1) each(2) each(3) each(4) each(5) each(7) each(8)

RADICES(TWIDDLED_PASS)
RADICES(LAST_PASS)
RADICES(ACROSS_PASS)
#if WIDE_LANES == 16
ACROSS_PASS(16)
#endif

#define ENTRY(radix) [radix] = {twiddled##radix, last##radix, across##radix},
static const struct {
    twiddled_pass *twiddled;
    last_pass *last;
    across_pass *across;
} by_radix[] = {
#if WIDE_LANES == 16
    [16] = {NULL, NULL, across16}, /* to begin a single transform with */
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

/* A single transform's first pass has a butterfly in each lane. After a transposition, each lane has one part.
 * Returns the finished slots, which lie in the scratch. */
static const float *transform_into_slots(const mels_lane_fft *fft, const float *in, float *scratch) {
    const ptrdiff_t radix = fft->passes[0].radix, span = fft->passes[0].span;
    const float *twiddles = fft->twiddles_across;
    float *block = scratch, *z = scratch + WIDE * SLOT;
    for (ptrdiff_t j = 0; j < span; j += WIDE, twiddles += (radix - 1) * SLOT) {
        by_radix[radix].across(in + 2 * j, span, j + 2 * WIDE < span ? SLOT : 0, twiddles, block);
        for (ptrdiff_t first = 0; first < WIDE && j + first < span; first += 8)
            for (ptrdiff_t row = 0; row < SLOT; row += WIDE) {
                wide columns[8];
                wide_load_columns(block + row + first, SLOT, columns);
                UNROLLED for (ptrdiff_t i = 0; i < 8; i++) wide_store(z + (j + first + i) * SLOT + row, columns[i]);
            }
    }
    run_passes(fft, fft->pass_count, z);
    return z;
}

static void transform_one(const mels_lane_fft *fft, const float *in, float *scratch, float *out) {
    const ptrdiff_t radix = fft->passes[0].radix, points = fft->points, ahead = 8 * WIDE;
    const float *z = transform_into_slots(fft, in, scratch);
    /* Lanes past the last part are written too, and then written over. */
    const int32_t *places = fft->places;
    for (ptrdiff_t k = 0; k < points; k += radix) {
        const float *slot = z + places[k];
        if (k + ahead + WIDE < points) {
            PREFETCH(out + 2 * (k + ahead));
            PREFETCH(out + 2 * (k + ahead) + WIDE);
        }
        if (radix <= 8) /* NOLINT(bugprone-branch-clone): they differ where a wide is not a vec */
            vec_store_complex(out + 2 * k, vec_load(slot), vec_load(slot + WIDE));
        else
            wide_store_complex(out + 2 * k, wide_load(slot), wide_load(slot + WIDE));
    }
}
