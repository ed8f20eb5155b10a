/* The FLAC kernels, and the CRC that goes with them, against RFC 9639's formulas in 64 bits. */
#include "cpu/flac/flac.h"
#include "decode/codecs/flac_syntax.h"
#include "shared/integers.h"
#include "support/rounds.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20 };

/* The first processors with AVX-512 are not given its kernels, but can test them. */
static const mels_flac_kernels *kernels_at(size_t index) {
    const mels_flac_kernels *sets[3] = {NULL};
    size_t count = 0;
#if defined(__x86_64__)
    for (size_t i = 0; mels_kernels_at(i); i++)
        if (mels_kernels_at(i) == &mels_kernels_avx2)
            sets[count++] = mels_flac_kernels_of(&mels_kernels_avx2);
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        sets[count++] = mels_flac_kernels_of(&mels_kernels_avx512);
#endif
    return index < count ? sets[index] : NULL;
}

static uint8_t written[MOST_BYTES];
static int32_t bits_written;

static void put(int64_t value, int64_t count) {
    REQUIRE(bits_written + count < INT64_C(8) * MOST_BYTES, "too many bits");
    for (; count--; bits_written++)
        if (count < 63 && (uint64_t)value >> count & 1)
            written[bits_written / 8] |= (uint8_t)(0x80 >> bits_written % 8);
}

static void start_writing(void) {
    memset(written, 0, (size_t)bits_written / 8 + 1);
    bits_written = 0;
}

/* Exactly as long as a kernel may read. */
static uint8_t *copy_of_written(void) {
    const size_t bytes = (size_t)bits_written / 8;
    return memcpy(must_allocate(bytes + MELS_FLAC_MARGIN, 1), written, bytes + 1);
}

static int64_t prediction(const mels_subframe *subframe, const int32_t *samples, int32_t i) {
    int64_t sum = 0;
    for (int32_t j = 0; j < subframe->order; j++)
        sum += (int64_t)subframe->weights[j] * samples[i - 1 - j];
    return sum >> subframe->shift;
}

/* The weights' magnitudes add up to at most 2^(shift + 2), so no sum comes near 32 bits. */
static mels_subframe random_subframe(rng *r, int32_t most_order, int32_t most_count) {
    mels_subframe subframe = {.order = random_int(r, 0, most_order), .shift = random_int(r, 0, 13)};
    const int32_t partitions = 1 << random_int(r, 0, 3), most_weight = (4 << subframe.shift) / (subframe.order + 2);
    subframe.partition = random_int(r, subframe.order + 1, mels_max(most_count / partitions, subframe.order + 1));
    subframe.count = subframe.partition * partitions;
    subframe.parameter_bits = random_one_in(r, 9) ? 0 : random_int(r, 4, 5);
    for (int32_t j = 0; j < subframe.order; j++)
        subframe.weights[j] = (int16_t)mels_min(random_int(r, -most_weight, most_weight), 16383);
    return subframe;
}

/* Rice codes, short and long, or plain numbers of `least_bits` or more. */
static void put_partition(rng *r, mels_subframe *subframe, const int32_t *samples, int32_t first, int32_t end,
                          int32_t least_bits) {
    const int32_t escape = (1 << subframe->parameter_bits) - 1;
    const int32_t k = (int32_t)mels_clamp(least_bits + random_int(r, -7, random_one_in(r, 9) ? 12 : -2), 0, escape);
    const bool is_plain = k == escape || random_one_in(r, 9);
    subframe->plain_bits = random_one_in(r, 3) ? random_int(r, least_bits, 31) : least_bits;
    put(is_plain ? escape : k, subframe->parameter_bits);
    if (is_plain && subframe->parameter_bits)
        put(subframe->plain_bits, 5);
    for (int32_t i = first; i < end; i++) {
        const int64_t residual = samples[i] - prediction(subframe, samples, i);
        const int64_t folded = residual < 0 ? -2 * residual - 1 : 2 * residual;
        if (is_plain) {
            put(residual, subframe->plain_bits);
        } else {
            put(1, (folded >> k) + 1);
            put(folded, k);
        }
    }
}

static void put_subframe(rng *r, mels_subframe *subframe, const int32_t *samples) {
    memcpy(subframe->first, samples, (size_t)subframe->order * sizeof *samples);
    put(-1, random_int(r, 0, 7));
    subframe->bits.at = bits_written;
    for (int32_t first = subframe->order, end = 0; end < subframe->count; first = end) {
        end += subframe->parameter_bits ? subframe->partition : subframe->count;
        int32_t bits = 0;
        for (int32_t i = first; i < end; i++)
            for (int64_t residual = samples[i] - prediction(subframe, samples, i); 2 * llabs(residual) >> bits;)
                bits++;
        put_partition(r, subframe, samples, first, end, bits);
    }
    subframe->bits.end = bits_written + 1;
    put(-1, 1);
}

static void decode_written(const mels_flac_kernels *k, mels_subframe *subframes, int32_t (*wanted)[MELS_FLAC_PLANE]) {
    uint8_t *bytes = copy_of_written();
    int16_t *planes = must_allocate((size_t)k->lanes * MELS_FLAC_PLANE, sizeof *planes);
    k->decode(bytes, subframes, planes);
    for (ptrdiff_t l = 0; wanted && l < k->lanes; l++)
        for (int32_t i = 0; subframes[l].is_exact && i < subframes[l].count; i++)
            REQUIRE_EQUAL(planes[l * MELS_FLAC_PLANE + i], wanted[l][i]);
    free(planes);
    free(bytes);
}

TEST(subframes_are_decoded_exactly_unless_a_sample_exceeds_16_bits) {
    static const int32_t most_orders[] = {4, 8, 12, MELS_FLAC_MOST_ORDER};
    static int32_t samples[MELS_MOST_LANES][MELS_FLAC_PLANE];
    const mels_flac_kernels *k = NULL;
    for (size_t set = 0; (k = kernels_at(set)) != NULL; set++)
        FOR_ROUNDS(r, 300) {
            const int32_t most_order = RANDOM_PICK(r, most_orders), used = random_int(r, 1, k->lanes);
            const int32_t most_count = random_one_in(r, 30) ? MELS_FLAC_MOST_BLOCK : 300;
            mels_subframe subframes[MELS_MOST_LANES] = {0};
            int32_t lowest[MELS_MOST_LANES] = {0}, highest[MELS_MOST_LANES] = {0};
            start_writing();
            for (int l = 0; l < used; l++) {
                subframes[l] = random_subframe(r, most_order, most_count);
                const int32_t peak = (1 << random_int(r, 0, 15)) - 1;
                const int32_t outlier = random_one_in(r, 4) ? random_int(r, 0, subframes[l].count - 1) : -1;
                for (int32_t i = 0; i < subframes[l].count; i++) {
                    samples[l][i] = i == outlier ? random_int(r, 0, 1) * 65534 - 32768 + random_int(r, -1, 2)
                                                 : random_int(r, -peak, peak);
                    lowest[l] = (int32_t)mels_min(lowest[l], samples[l][i]);
                    highest[l] = (int32_t)mels_max(highest[l], samples[l][i]);
                }
                put_subframe(r, &subframes[l], samples[l]);
            }
            decode_written(k, subframes, samples);
            for (int l = 0; l < used; l++) {
                REQUIRE_EQUAL(subframes[l].is_exact, lowest[l] >= INT16_MIN && highest[l] <= INT16_MAX);
                REQUIRE_EQUAL(subframes[l].bits.at, subframes[l].bits.end - 1);
                assert_true(!subframes[l].is_exact ||
                            (subframes[l].lowest == lowest[l] && subframes[l].highest == highest[l]));
            }
        }
}

/* Eight products of 2^29 make 2^32, which is 0 in 32 bits. The true sample is 2^17. */
TEST(a_sum_that_wraps_around_to_a_small_one_is_not_called_exact) {
    const mels_flac_kernels *k = NULL;
    for (size_t set = 0; (k = kernels_at(set)) != NULL; set++) {
        mels_subframe subframes[MELS_MOST_LANES] = {{.bits = {0, 8}, .count = 9, .order = 8, .shift = 15}};
        for (int j = 0; j < 8; j++) {
            subframes[0].first[j] = INT16_MIN;
            subframes[0].weights[j] = -16384;
        }
        start_writing();
        put(0, 8);
        decode_written(k, subframes, NULL);
        assert_true(subframes[0].highest == 0 && !subframes[0].is_exact);
    }
}

TEST(a_lane_stops_at_its_end_whatever_its_bits) {
    const mels_flac_kernels *k = NULL;
    for (size_t set = 0; (k = kernels_at(set)) != NULL; set++)
        FOR_ROUNDS(r, 300) {
            const int32_t sparseness = 1 << random_int(r, 0, 10);
            start_writing();
            for (int32_t i = random_int(r, 1, 4000); i; i--)
                put(random_one_in(r, sparseness + 1), 1);
            mels_subframe subframes[MELS_MOST_LANES];
            for (int l = 0; l < k->lanes; l++) {
                subframes[l] = random_subframe(r, MELS_FLAC_MOST_ORDER, 300);
                subframes[l].plain_bits = random_int(r, 0, 31);
                subframes[l].bits = (mels_bits){random_int(r, 0, bits_written), bits_written};
            }
            decode_written(k, subframes, NULL);
            for (int l = 0; l < k->lanes; l++)
                assert_true(subframes[l].bits.at <= bits_written - subframes[l].is_exact);
        }
}

TEST(channels_are_joined_from_each_kind_of_stereo) {
    static int16_t planes[2][MELS_FLAC_PLANE], wanted[2 * MELS_FLAC_PLANE], got[2 * MELS_FLAC_PLANE];
    const mels_flac_kernels *k = NULL;
    for (size_t set = 0; (k = kernels_at(set)) != NULL; set++)
        FOR_ROUNDS(r, 2000) {
            const mels_subframe_pair pair = {.samples = {planes[0], planes[1]},
                                             .wasted = {random_int(r, 0, 2), random_int(r, 0, 2)},
                                             .stereo = (mels_stereo)random_int(r, MELS_LEFT_RIGHT, MELS_MID_SIDE),
                                             .count = random_int(r, 1, 40),
                                             .depth = random_int(r, 8, 16)};
            const int32_t half = 1 << (pair.depth - 1), peak = half >> random_int(r, 1, 4);
            bool fits = true;
            memset(planes, 0, sizeof planes);
            for (int32_t i = 0; i < pair.count; i++) {
                const int32_t a = (planes[0][i] = (int16_t)random_int(r, -peak, peak)) * (1 << pair.wasted[0]);
                const int32_t b = (planes[1][i] = (int16_t)random_int(r, -peak, peak)) * (1 << pair.wasted[1]);
                const int32_t sum = 2 * a + (b & 1);
                const int32_t kinds[4][2] = {{a, b}, {a, a - b}, {a + b, b}, {(sum + b) / 2, (sum - b) / 2}};
                for (int c = 0; c < 2; c++) {
                    fits = fits && kinds[pair.stereo][c] >= -half && kinds[pair.stereo][c] < half;
                    wanted[2 * i + c] = (int16_t)(kinds[pair.stereo][c] * (32768 / half));
                }
            }
            REQUIRE_EQUAL(k->join(&pair, got), fits);
            assert_true(!fits || memcmp(got, wanted, 2 * (size_t)pair.count * sizeof *got) == 0);
        }
}

/* Of the two changes that are tried, each is a multiple of one factor of the polynomial, and so fools a check of that
 * factor alone. */
TEST(a_frame_is_intact_only_with_its_own_crc) {
    FOR_ROUNDS(r, 1000) {
        const size_t bytes = (size_t)random_int(r, 3, random_one_in(r, 9) ? 20000 : 400);
        uint8_t *frame = must_allocate(bytes, 1);
        uint32_t crc = 0;
        for (size_t i = 0; i < bytes - 2; i++) {
            crc ^= (uint32_t)(frame[i] = (uint8_t)random_bits(r)) << 8;
            for (int bit = 0; bit < 8; bit++)
                crc = crc << 1 ^ (crc >> 15) * 0x18005;
        }
        frame[bytes - 2] = (uint8_t)(crc >> 8);
        frame[bytes - 1] = (uint8_t)crc;
        assert_true(mels_flac_is_intact(frame, bytes));
        uint8_t *place = frame + random_int(r, 0, (int64_t)bytes - 2);
        place[0] ^= random_one_in(r, 2) ? 0x80 : 0;
        place[1] ^= 3;
        assert_false(mels_flac_is_intact(frame, bytes));
        free(frame);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subframes_are_decoded_exactly_unless_a_sample_exceeds_16_bits),
        cmocka_unit_test(a_sum_that_wraps_around_to_a_small_one_is_not_called_exact),
        cmocka_unit_test(a_lane_stops_at_its_end_whatever_its_bits),
        cmocka_unit_test(channels_are_joined_from_each_kind_of_stereo),
        cmocka_unit_test(a_frame_is_intact_only_with_its_own_crc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
