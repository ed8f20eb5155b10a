/* Each kernel of each instruction set at hand against plain C, on random input of exactly the size that it may touch.
 */
#include "cpu/kernels.h"
#include "support/rounds.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Arrays that live until the end of a case. */
static void *arrays[16];
static size_t array_count;

static void *array(ptrdiff_t count, size_t item_bytes) {
    REQUIRE(array_count < COUNT_OF(arrays), "too many arrays");
    return arrays[array_count++] = must_allocate((size_t)count, item_bytes);
}

static void free_arrays(void) {
    while (array_count)
        free(arrays[--array_count]);
}

static float *noise(rng *r, ptrdiff_t count, double low, double high) {
    float *values = array(count, sizeof(float));
    for (ptrdiff_t i = 0; i < count; i++)
        values[i] = (float)random_real(r, low, high);
    return values;
}

typedef struct outcome {
    const float *values;
    ptrdiff_t count;
} outcome;

/* A case draws its input, runs kernels on it, and returns what they made. */
typedef outcome (*kernel_case)(const mels_kernels *k, rng *r);

/* `roundings` bounds the difference, in roundings of the largest value (or of 1). */
static void compare_set(const mels_kernels *set, kernel_case run, double roundings) {
    FOR_ROUNDS(r, 300) {
        rng again = *r;
        const outcome plain = run(&mels_kernels_c, r), best = run(set, &again);
        double largest = 1;
        for (ptrdiff_t i = 0; i < plain.count; i++) /* with fmax, gcc 12 for Arm crashes on this loop */
            largest = fabsf(plain.values[i]) > largest ? fabsf(plain.values[i]) : largest;
        for (ptrdiff_t i = 0; i < plain.count; i++)
            REQUIRE(fabsf(best.values[i] - plain.values[i]) <= roundings * FLT_EPSILON * largest,
                    "value %td of %td is %.9g, but %.9g in plain C", i, plain.count, best.values[i], plain.values[i]);
        free_arrays();
    }
}

static void compare(kernel_case run, double roundings) {
    for (size_t set = 0; mels_kernels_at(set); set++)
        compare_set(mels_kernels_at(set), run, roundings);
}

static outcome mix(const mels_kernels *k, rng *r) {
    const ptrdiff_t count = random_int(r, 1, 50);
    int16_t *integers = array(2 * count, sizeof(int16_t));
    for (ptrdiff_t i = 0; i < 2 * count; i++)
        integers[i] = (int16_t)(random_one_in(r, 3) ? INT16_MIN : random_int(r, INT16_MIN, INT16_MAX));
    float *out = array(3 * count, sizeof(float));
    k->mono_s16(integers + count, count, out);
    k->stereo_s16(integers, count, out + count);
    k->stereo_f32(noise(r, 2 * count, -1, 1), count, out + 2 * count);
    return (outcome){out, 3 * count};
}

static outcome shape_signal(const mels_kernels *k, rng *r) {
    const ptrdiff_t count = random_int(r, 1, 50);
    float *x = noise(r, count, -1.5, 1.5);
    k->round_to_int16(x, count);
    k->amplify(x, count, 3.3f);
    k->preemphasize(x, count, 0.97f, 0.5f);
    return (outcome){x, count};
}

static mels_polyphase random_filter(rng *r) {
    mels_polyphase filter = {.up = random_int(r, 1, 9), .down = random_int(r, 1, 30)};
    filter.taps = MELS_TAP_MULTIPLE * random_int(r, 1, 8);
    filter.steps = random_one_in(r, 3) ? random_int(r, 1, 5) : 0;
    filter.behind = filter.taps / 2 - random_int(r, 1, MELS_TAP_MULTIPLE / 2);
    const ptrdiff_t count = (ptrdiff_t)(filter.steps ? filter.steps + 1 : filter.up) * filter.taps;
    float *rows = noise(r, count, -1, 1);
    for (ptrdiff_t i = 0; i < count; i++)
        rows[i] = i % filter.taps < 2 * ((ptrdiff_t)filter.behind + 1) ? rows[i] : 0;
    filter.rows = rows;
    return filter;
}

/* Also requires that one call gives the bits of a call for each output. */
static outcome resample(const mels_kernels *k, rng *r) {
    const mels_polyphase filter = random_filter(r);
    const int32_t count = random_int(r, 1, 300), phase = random_int(r, 0, filter.up - 1);
    const float *x = noise(r, (phase + (count - 1) * filter.down) / filter.up + filter.taps, -1, 1);
    float *out = array(count, sizeof(float));
    k->polyphase(&filter, x, phase, count, out);
    for (int32_t j = 0; j < count; j++) {
        const int32_t place = phase + j * filter.down;
        float alone = 0;
        k->polyphase(&filter, x + place / filter.up, place % filter.up, 1, &alone);
        REQUIRE(alone == out[j], "output %d of %d is %.9g, but %.9g by itself", j, count, out[j], alone);
    }
    return (outcome){out, count};
}

static outcome complex_values(const mels_kernels *k, rng *r) {
    const ptrdiff_t count = (ptrdiff_t)4 * random_int(r, 1, 9), n = count + random_int(r, 0, 9);
    const float *a = noise(r, 2 * count, -1, 1), *b = noise(r, 2 * count, -1, 1), *z = noise(r, 2 * n + 2, -1, 1);
    float *out = array(2 * count, sizeof(float));
    k->mirror_mix(z, n, a, b, count, out);
    k->complex_product(out, b, count, out);
    return (outcome){out, 2 * count};
}

static outcome prepare_frame(const mels_kernels *k, rng *r) {
    const ptrdiff_t count = random_int(r, 1, 100);
    const float *x = noise(r, count, -1, 1), *window = noise(r, count, 0, 1);
    float *out = array(2 * count + 2, sizeof(float));
    out[0] = k->sum(x, count) / (float)count;
    out[1] = k->energy(x, count, 0.25f) / (float)count;
    k->window(x, window, count, out + 2);
    k->condition(x, window, count, 0.25f, 0.97f, out + 2 + count);
    return (outcome){out, 2 * count + 2};
}

static outcome spectrum(const mels_kernels *k, rng *r) {
    mels_spectra spectra = {.bins = random_int(r, 2, 40)};
    spectra.complex_out = random_one_in(r, 2);
    spectra.stride = 2 * spectra.bins + 4;
    spectra.rows = noise(r, MELS_LANES * spectra.stride, -1, 1);
    /* The middle bins may come from either side, which agree only with the true twiddles. */
    const ptrdiff_t half = spectra.bins - 1;
    float *twiddles = array(2 * (half / 2 + 2), sizeof(float));
    for (ptrdiff_t i = 0; i < half / 2 + 2; i++) {
        twiddles[2 * i] = (float)cos(M_PI * (double)i / (double)half);
        twiddles[2 * i + 1] = (float)-sin(M_PI * (double)i / (double)half);
    }
    spectra.twiddles = random_one_in(r, 3) ? NULL : twiddles;
    const ptrdiff_t per_bin = spectra.complex_out ? 2 * MELS_LANES : MELS_LANES;
    float *tile = array((spectra.bins + 1) * per_bin, sizeof(float));
    k->power(&spectra, tile);
    if (!spectra.complex_out)
        k->magnitude(tile, spectra.bins, 0.5f);
    return (outcome){tile, spectra.bins * per_bin};
}

static outcome filter_tile(const mels_kernels *k, rng *r) {
    const int32_t inputs = random_int(r, 1, 20), count = random_int(r, 1, 4);
    mels_bank_group *groups = array(count, sizeof *groups);
    mels_bank bank = {.filters = count * MELS_BANK_GROUP - random_int(r, 0, 3), .groups = groups};
    for (int32_t g = 0; g < count; g++) {
        groups[g].length = random_int(r, 0, inputs);
        groups[g].offset = bank.weight_count;
        for (int f = 0; f < MELS_BANK_GROUP; f++)
            groups[g].start[f] = random_int(r, 0, inputs - groups[g].length);
        bank.weight_count += groups[g].length * MELS_BANK_GROUP;
    }
    bank.weights = noise(r, bank.weight_count, 0, 1);
    const ptrdiff_t floats = (ptrdiff_t)count * MELS_BANK_GROUP * MELS_LANES;
    float *out = array(floats, sizeof(float));
    k->apply_bank(&bank, noise(r, (ptrdiff_t)inputs * MELS_LANES, 0, 1), out);
    return (outcome){out, floats};
}

static outcome scale_tile(const mels_kernels *k, rng *r) {
    const ptrdiff_t rows = random_int(r, 1, 20);
    float *tile = noise(r, rows * MELS_LANES, -1, 1);
    const float *means = noise(r, rows, -1, 1), *scales = noise(r, rows, 0, 2);
    k->raise_to(tile, rows, k->tile_peak(tile, rows, random_int(r, 1, MELS_LANES)) - 1);
    k->standardize(tile, rows, means, scales);
    k->affine(tile, rows, 0.3f, 1);
    k->logarithm(tile, rows, 2, 2.5f, 2);
    return (outcome){tile, rows * MELS_LANES};
}

/* From an array in one order, through a tile, to an array in either. */
static outcome move_tile(const mels_kernels *k, rng *r) {
    const ptrdiff_t rows = random_int(r, 1, 20), frames = random_one_in(r, 2) ? MELS_LANES : random_int(r, 1, 7);
    const bool in_by_frame = random_one_in(r, 2), out_by_frame = random_one_in(r, 2);
    const float *in = noise(r, rows * frames, -1, 1);
    float *tile = array(rows * MELS_LANES, sizeof(float)), *out = array(rows * frames, sizeof(float));
    k->load(tile, rows, (int)frames, in, in_by_frame ? rows : 1, in_by_frame ? 1 : frames);
    k->store(tile, rows, (int)frames, out, out_by_frame ? rows : 1, out_by_frame ? 1 : frames);
    for (ptrdiff_t i = 0; i < rows * frames; i++) {
        const ptrdiff_t by_bin = i % rows * frames + i / rows;
        REQUIRE(out[out_by_frame ? i : by_bin] == in[in_by_frame ? i : by_bin], "value %td went astray", i);
    }
    return (outcome){out, rows * frames};
}

TEST(kernels_with_no_multiply_add_give_the_same_bits) {
    compare(mix, 0);
    compare(shape_signal, 0);
    compare(move_tile, 0);
}

TEST(the_other_kernels_differ_by_rounding_alone) {
    compare(resample, 8);
    compare(complex_values, 4);
    compare(prepare_frame, 4);
    compare(spectrum, 4);
    compare(filter_tile, 4);
    compare(scale_tile, 2);
}

TEST(the_logarithm_is_within_two_roundings_for_every_normal_number) {
    const mels_kernels *k = NULL;
    for (size_t set = 0; (k = mels_kernels_at(set)) != NULL; set++)
        FOR_ROUNDS(r, 20000) {
            float in[MELS_LANES], out[MELS_LANES];
            for (int i = 0; i < MELS_LANES; i++)
                out[i] = in[i] = (float)exp2(i % 2 ? random_real(r, -126, 127.9) : random_real(r, -1, 1));
            k->logarithm(out, 1, 0, FLT_MIN, 1);
            for (int i = 0; i < MELS_LANES; i++) {
                const double wanted = log((double)in[i]);
                REQUIRE(fabs(out[i] - wanted) <= 2 * FLT_EPSILON * fmax(fabs(wanted), 0.1), "%s: ln %.9g gives %.9g",
                        k->name, in[i], out[i]);
            }
        }
}

TEST(a_value_that_is_not_finite_is_found_wherever_it_lies) {
    static const float bad[] = {NAN, INFINITY, -INFINITY};
    const mels_kernels *k = NULL;
    for (size_t set = 0; (k = mels_kernels_at(set)) != NULL; set++)
        FOR_ROUNDS(r, 1000) {
            const ptrdiff_t count = random_int(r, 1, 200), place = random_int(r, 0, count - 1);
            const int frames = random_int(r, 1, MELS_LANES);
            float *x = noise(r, count, -FLT_MAX, FLT_MAX);
            assert_true(k->all_finite(x, count));
            x[place] = RANDOM_PICK(r, bad);
            assert_false(k->all_finite(x, count));
            const bool in_use = place < count / MELS_LANES * MELS_LANES && place % MELS_LANES < frames;
            REQUIRE_EQUAL(k->tile_finite(x, count / MELS_LANES, frames), !in_use);
            free_arrays();
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_with_no_multiply_add_give_the_same_bits),
        cmocka_unit_test(the_other_kernels_differ_by_rounding_alone),
        cmocka_unit_test(the_logarithm_is_within_two_roundings_for_every_normal_number),
        cmocka_unit_test(a_value_that_is_not_finite_is_found_wherever_it_lies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
