/* Each kernel of each instruction set at hand against plain C, on random input of exactly the size that it may touch.
 */
#include "cpu/kernels.h"
#include "fft/lanes.h"
#include "resample/comb.h"
#include "support/rounds.h"
#include "tables/cache.h"
#include "tables/polyphase.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COMMON_LANES = 8 };

/* Arrays that live until the end of a case. */
static void *arrays[24];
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
    k->amplify(x, count, 3.3f, x);
    k->preemphasize(x, count, 0.97f, 0.5f);
    k->emphasize(x, count, 0.03f, x);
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

static void check_comb(const mels_kernels *k, rng *r, const mels_ratio *ratio) {
    const mels_polyphase *table = mels_polyphase_fetch(ratio, NULL);
    const mels_comb *comb = mels_comb_fetch(ratio, NULL);
    const ptrdiff_t first = random_int(r, 0, comb->outputs - 1), count = random_int(r, 1, (int64_t)23 * comb->outputs);
    const ptrdiff_t phase = first * ratio->down % ratio->up, weights = 2 * ((ptrdiff_t)table->behind + 1);
    const float *x = noise(r, (phase + (count - 1) * ratio->down) / ratio->up + weights, -1, 1);
    float *out = array(count, sizeof(float));
    k->comb(comb, x, first, count, out);
    for (ptrdiff_t j = 0; j < count; j++) {
        const ptrdiff_t place = phase + j * ratio->down;
        float sum = 0;
        /* A product of floats is exact in a double. This stands in for fmaf, which in mingw rounds the product. */
        for (ptrdiff_t i = 0; i < weights; i++)
            sum = (float)((double)table->rows[place % ratio->up * table->taps + i] * x[place / ratio->up + i] + sum);
        REQUIRE(out[j] == sum, "output %td of %td is %.9g, not %.9g", j, count, out[j], sum);
    }
    mels_table_release(table);
    mels_table_release(comb);
    free_arrays();
}

TEST(a_comb_sums_the_taps_of_each_output_in_order) {
    const mels_kernels *k = mels_kernels_at(0);
    assert_true((k->comb != NULL) == (k->lanes == 16));
    FOR_ROUNDS(r, 100) {
        mels_ratio ratio;
        const int32_t resampler = random_one_in(r, 2) ? MELS_RESAMPLER_SINC : MELS_RESAMPLER_FFMPEG;
        REQUIRE_OK(
            mels_ratio_make(resampler, 1000 * random_int(r, 4, 50), 1000 * random_int(r, 8, 50), &ratio, &last_error));
        if (k->comb && mels_comb_suits(&ratio))
            check_comb(k, r, &ratio);
    }
}

static outcome complex_values(const mels_kernels *k, rng *r) {
    const ptrdiff_t count = (ptrdiff_t)4 * random_int(r, 4, 12), n = count + random_int(r, 0, 9);
    const float *a = noise(r, 4 * count, -1, 1), *b = noise(r, 2 * count, -1, 1), *z = noise(r, 2 * n + 2, -1, 1);
    float *out = array(2 * count, sizeof(float));
    k->mirror_mix(z, n, a, count, -1, out);
    k->complex_product(out, b, count, out);
    k->add_complex_product(a, z, count, out);
    return (outcome){out, 2 * count};
}

TEST(a_transform_that_mixes_gives_the_bits_of_the_two_steps) {
    const mels_kernels *k = mels_kernels_at(0);
    assert_true((k->transform_and_mix != NULL) == (k->lanes == 16));
    if (!k->transform_and_mix)
        return;
    FOR_ROUNDS(r, 100) {
        static const int32_t slot_counts[] = {1, 2, 3, 7, 16, 20, 21, 48, 63};
        const ptrdiff_t slots = RANDOM_PICK(r, slot_counts), points = slots * k->lanes;
        const ptrdiff_t count = (ptrdiff_t)k->lanes * random_int(r, 1, slots);
        const float *in = noise(r, 2 * points + MELS_MARGIN, -1, 1), *factors = noise(r, 4 * count, -1, 1);
        mels_lane_fft *fft = mels_lane_fft_create((int32_t)points, k, MELS_SINGLES_ONLY);
        float *scratch = array(mels_lane_fft_one_scratch(fft->points, MELS_SINGLES_ONLY), sizeof(float));
        float *z = array(2 * points + MELS_MARGIN, sizeof(float));
        float *wanted = array(2 * count, sizeof(float)), *got = array(2 * count, sizeof(float));
        k->transform_and_mix(fft, in, scratch, factors, count, got);
        k->transform_one(fft, in, scratch, z);
        memcpy(z + 2 * points, z, 2 * sizeof(float));
        k->mirror_mix(z, points, factors, count, -1, wanted);
        mels_lane_fft_destroy(fft);
        for (ptrdiff_t i = 0; i < 2 * count; i++)
            REQUIRE(got[i] == wanted[i], "value %td of %td is %.9g, not %.9g", i, 2 * count, got[i], wanted[i]);
        free_arrays();
    }
}

static outcome prepare_frame(const mels_kernels *k, rng *r) {
    const int count = random_int(r, 1, 8);
    const ptrdiff_t length = random_int(r, 1, 100), stride = random_int(r, 1, 100);
    const mels_frames frames = {noise(r, (count - 1) * stride + length, -1, 1),
                                stride,
                                noise(r, length, 0, 1),
                                length,
                                0,
                                noise(r, count, -1, 1),
                                noise(r, count, -1, 1)};
    float *out = array(1 + length + MELS_MOST_LANES, sizeof(float));
    out[0] = k->energy(frames.samples, length, 0.25f) / (float)length;
    k->window(&frames, count - 1, out + 1);
    k->means(&frames, count, out + 1 + length);
    return (outcome){out, 1 + length + count};
}

/* Also requires that a tile gives each frame the bits that it gets alone. */
static outcome spectrum(const mels_kernels *k, rng *r) {
    static const int32_t sizes[] = {1, 2, 3, 4, 5, 7, 8, 9, 10, 12, 16, 20, 21, 25, 28, 40, 64, 75, 128, 200};
    const ptrdiff_t points = RANDOM_PICK(r, sizes), length = random_int(r, 1, 2 * points);
    const ptrdiff_t stride = random_int(r, 1, (int32_t)length + 2),
                    offset = random_int(r, 0, (int32_t)(2 * points - length));
    const mels_frames frames = {.samples = noise(r, (MELS_MOST_LANES - 1) * stride + length, -1, 1),
                                .stride = stride,
                                .window = noise(r, length, 0, 1),
                                .length = length,
                                .offset = offset};
    const float *twiddles = noise(r, 2 * (MELS_MARGIN + points / 2 + 1), -1, 1) + MELS_MARGIN;
    const mels_spectrum wanted = {points + 1, twiddles, twiddles + MELS_MARGIN + points / 2 + 1, random_int(r, 0, 2),
                                  0.5f};
    const ptrdiff_t rows = wanted.bins * (wanted.form == MELS_COMPLEX ? 2 : 1), lane = random_int(r, 0, 7);
    mels_lane_fft *fft = mels_lane_fft_create((int32_t)points, k, MELS_TILES_TOO);
    float *tile = array(rows * k->lanes, sizeof(float));
    k->transform_tile(fft, &frames, &wanted, array(mels_lane_fft_tile_scratch(fft->points), sizeof(float)), tile);

    float *z = noise(r, 2 * (points + 1 + MELS_MARGIN), 0, 0) + MELS_MARGIN;
    float *bins = noise(r, MELS_MARGIN + rows + MELS_MARGIN, 0, 0) + MELS_MARGIN;
    k->window(&frames, (int)lane, z);
    k->transform_one(fft, z, noise(r, mels_lane_fft_one_scratch(fft->points, MELS_TILES_TOO), 0, 0), z);
    memcpy(z + 2 * points, z, 2 * sizeof(float));
    k->bins_of_one(&wanted, z, bins);
    mels_lane_fft_destroy(fft);
    for (ptrdiff_t row = 0; row < rows; row++)
        REQUIRE(bins[row] == tile[row * k->lanes + lane], "row %td of %td differs in a tile", row, rows);
    return (outcome){bins, rows};
}

/* A tile in which the lanes that every set of kernels has are the same for all sets. */
static float *noisy_tile(const mels_kernels *k, rng *r, ptrdiff_t rows, double low, double high) {
    float *tile = noise(&(rng){1}, rows * k->lanes, 0, 0);
    k->load(tile, rows, COMMON_LANES, noise(r, rows * COMMON_LANES, low, high), rows, 1);
    return tile;
}

static outcome common_lanes(const mels_kernels *k, const float *tile, ptrdiff_t rows, int frames) {
    float *out = array(rows * frames, sizeof(float));
    k->store(tile, rows, frames, out, rows, 1);
    return (outcome){out, rows * frames};
}

static outcome filter_tile(const mels_kernels *k, rng *r) {
    const int32_t inputs = random_int(r, 1, 20), count = random_int(r, 1, 4);
    const bool dense = random_one_in(r, 2);
    mels_bank_group *groups = array(count, sizeof *groups);
    mels_bank bank = {.filters = count * MELS_BANK_GROUP - random_int(r, 0, 3), .groups = groups};
    for (int32_t g = 0; g < count; g++) {
        groups[g].length = dense ? inputs : random_int(r, 0, inputs);
        groups[g].offset = bank.weight_count;
        for (int f = 0; f < MELS_BANK_GROUP; f++)
            groups[g].start[f] = random_int(r, 0, inputs - groups[g].length);
        bank.weight_count += groups[g].length * MELS_BANK_GROUP;
    }
    bank.weights = noise(r, bank.weight_count, 0, 1);
    float *out = array((ptrdiff_t)count * MELS_BANK_GROUP * k->lanes, sizeof(float));
    (dense ? k->apply_matrix : k->apply_bank)(&bank, noisy_tile(k, r, inputs, 0, 1), out);
    return common_lanes(k, out, bank.filters, COMMON_LANES);
}

static outcome scale_tile(const mels_kernels *k, rng *r) {
    const ptrdiff_t rows = random_int(r, 1, 300);
    const int frames = random_int(r, 1, COMMON_LANES);
    float *tile = noisy_tile(k, r, rows, -1, 1);
    const float *means = noise(r, rows, -1, 1), *scales = noise(r, rows, 0, 2);
    k->raise_to(tile, rows, k->tile_peak(tile, rows, frames) - 1);
    k->standardize(tile, rows, means, scales);
    k->affine(tile, rows, 0.3f, 1);
    k->weigh(tile, rows, noisy_tile(k, r, rows, 0, 1), 0.1f);
    k->logarithm(tile, rows, frames, 2, 2.5f, 2);
    return common_lanes(k, tile, rows, frames);
}

TEST(a_tile_is_loaded_and_stored_in_either_order) {
    const mels_kernels *k = NULL;
    for (size_t set = 0; (k = mels_kernels_at(set)) != NULL; set++)
        FOR_ROUNDS(r, 300) {
            const ptrdiff_t floats = random_int(r, 1, 2), bins = random_int(r, 1, 20), rows = bins * floats;
            const int frames = random_one_in(r, 2) ? k->lanes : random_int(r, 1, k->lanes);
            const bool in_by_frame = random_one_in(r, 2), out_by_frame = random_one_in(r, 2);
            const ptrdiff_t in_frame = in_by_frame ? rows : 1, in_row = in_by_frame ? 1 : frames;
            const ptrdiff_t out_frame = out_by_frame ? rows : floats, out_bin = out_by_frame ? floats : floats * frames;
            const float *in = noise(r, rows * frames, -1, 1);
            float *tile = array(rows * k->lanes, sizeof(float)), *out = array(rows * frames, sizeof(float));
            k->load(tile, rows, frames, in, in_frame, in_row);
            if (floats == 1)
                k->store(tile, bins, frames, out, out_frame, out_bin);
            else
                k->store_complex(tile, bins, frames, out, out_frame, out_bin);
            for (ptrdiff_t i = 0; i < rows * frames; i++) {
                const ptrdiff_t frame = i / rows, row = i % rows;
                REQUIRE(out[frame * out_frame + row / floats * out_bin + row % floats] ==
                            in[frame * in_frame + row * in_row],
                        "value %td went astray", i);
            }
            free_arrays();
        }
}

TEST(a_tile_of_one_frame_is_stored_any_number_of_times) {
    const mels_kernels *k = NULL;
    for (size_t set = 0; (k = mels_kernels_at(set)) != NULL; set++)
        FOR_ROUNDS(r, 300) {
            const ptrdiff_t rows = random_int(r, 1, 20), frames = random_int(r, 1, 70);
            const bool by_frame = random_one_in(r, 2);
            const float *in = noise(r, rows, -1, 1);
            float *tile = array(rows * k->lanes, sizeof(float)), *out = array(rows * frames, sizeof(float));
            k->load(tile, rows, k->lanes, in, 0, 1);
            k->store(tile, rows, frames, out, by_frame ? rows : 1, by_frame ? 1 : frames);
            for (ptrdiff_t i = 0; i < rows * frames; i++)
                REQUIRE(out[i] == in[by_frame ? i % rows : i / frames], "value %td went astray", i);
            free_arrays();
        }
}

TEST(kernels_with_no_multiply_add_give_the_same_bits) {
    compare(mix, 0);
    compare(shape_signal, 0);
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
            float in[MELS_MOST_LANES], out[MELS_MOST_LANES];
            for (int i = 0; i < k->lanes; i++)
                out[i] = in[i] = (float)exp2(i % 2 ? random_real(r, -126, 127.9) : random_real(r, -1, 1));
            k->logarithm(out, 1, k->lanes, 0, FLT_MIN, 1);
            for (int i = 0; i < k->lanes; i++) {
                const double wanted = log((double)in[i]);
                REQUIRE(fabs(out[i] - wanted) <= 2 * FLT_EPSILON * fmax(fabs(wanted), 0.1), "%s: ln %.9g gives %.9g",
                        k->name, in[i], out[i]);
            }
        }
}

TEST(a_power_is_within_a_few_roundings_and_overflows_or_vanishes_as_it_should) {
    const mels_kernels *k = NULL;
    for (size_t set = 0; (k = mels_kernels_at(set)) != NULL; set++)
        FOR_ROUNDS(r, 5000) {
            const double power = random_one_in(r, 9) ? 0.5 : random_real(r, -1, 1) * (random_one_in(r, 3) ? 100 : 1);
            float in[MELS_MOST_LANES] = {0, -1, INFINITY, NAN}, out[MELS_MOST_LANES];
            for (int i = 4; i < k->lanes; i++)
                in[i] = (float)exp2(i % 2 ? random_real(r, -126, 127.9) : random_real(r, -1, 1));
            memcpy(out, in, sizeof out);
            k->power_of(out, 1, power);
            assert_true((out[0] == 0 || power < 0) && !isfinite(out[1]) && !isfinite(out[2]) && !isfinite(out[3]));
            for (int i = 4; i < k->lanes; i++) {
                const double wanted = pow(in[i], power), slack = (2 + fabs(power)) * FLT_EPSILON * wanted + FLT_MIN;
                REQUIRE(isinf(out[i]) ? wanted + slack > FLT_MAX : fabs(out[i] - wanted) <= slack,
                        "%s: %.9g to the power %.9g gives %.9g", k->name, in[i], power, out[i]);
            }
        }
}

TEST(a_value_that_is_not_finite_is_found_wherever_it_lies) {
    static const float bad[] = {NAN, INFINITY, -INFINITY};
    const mels_kernels *k = NULL;
    for (size_t set = 0; (k = mels_kernels_at(set)) != NULL; set++)
        FOR_ROUNDS(r, 1000) {
            const ptrdiff_t count = random_int(r, 1, 200), place = random_int(r, 0, count - 1);
            const int frames = random_int(r, 1, k->lanes);
            float *x = noise(r, count, -FLT_MAX, FLT_MAX);
            assert_true(k->all_finite(x, count));
            x[place] = RANDOM_PICK(r, bad);
            assert_false(k->all_finite(x, count));
            const bool in_use = place < count / k->lanes * k->lanes && place % k->lanes < frames;
            REQUIRE_EQUAL(k->tile_finite(x, count / k->lanes, frames), !in_use);
            free_arrays();
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_with_no_multiply_add_give_the_same_bits),
        cmocka_unit_test(the_other_kernels_differ_by_rounding_alone),
        cmocka_unit_test(the_logarithm_is_within_two_roundings_for_every_normal_number),
        cmocka_unit_test(a_comb_sums_the_taps_of_each_output_in_order),
        cmocka_unit_test(a_transform_that_mixes_gives_the_bits_of_the_two_steps),
        cmocka_unit_test(a_tile_is_loaded_and_stored_in_either_order),
        cmocka_unit_test(a_tile_of_one_frame_is_stored_any_number_of_times),
        cmocka_unit_test(a_power_is_within_a_few_roundings_and_overflows_or_vanishes_as_it_should),
        cmocka_unit_test(a_value_that_is_not_finite_is_found_wherever_it_lies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
