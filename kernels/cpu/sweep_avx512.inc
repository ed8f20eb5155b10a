/* Short resampling filters with AVX-512, whose time would go to loading their inputs. Four neighbouring outputs, two in
 * each wide, share `span` vecs of input: their weights are shifted to fit, and stay in registers through all the
 * periods. The shift turns each sum's lanes round and the final picks turn them back, so the bits are those of dot4. */

enum { SHORTEST_SPAN = 3, LONGEST_SPAN = 8 };

/* Lane i is p[i] if bit i of `lanes` is set. Otherwise it is 0, and p[i] is not read. */
static inline vec load_some(const float *p, uint64_t lanes) {
    return _mm256_maskz_loadu_ps((__mmask8)lanes, p);
}

/* Where the first terms of vec_sum4's first additions lie in the two wides; `further` 2 gives their second terms. */
static inline __m512i first_terms(const int32_t shifts[4], int32_t further) {
    const __m512i lanes = _mm512_setr_epi32(0, 0, 0, 0, 4, 4, 4, 4, 1, 1, 1, 1, 5, 5, 5, 5);
    const __m128i turns = _mm_add_epi32(_mm_loadu_epi32(shifts), _mm_set1_epi32(further));
    const __m512i turned = _mm512_add_epi32(lanes, _mm512_broadcast_i32x4(turns));
    return _mm512_or_si512(_mm512_and_si512(turned, _mm512_set1_epi32(7)),
                           _mm512_broadcast_i32x4(_mm_setr_epi32(0, 8, 16, 24)));
}

SPECIALIZED void sweep(const mels_polyphase *table, ptrdiff_t span, cursor at, ptrdiff_t periods, period apart,
                       float *out) {
    const uint64_t taps = UINT64_MAX >> (62 - 2 * table->behind);
    for (ptrdiff_t i = 0; i < apart.outputs; i += 4) {
        const float *x = at.x;
        int32_t shifts[4];
        vec halves[4][LONGEST_SPAN];
        wide weights[2][LONGEST_SPAN];
        for (ptrdiff_t j = 0; j < 4; j++, cursor_step(&at)) {
            shifts[j] = (int32_t)(at.x - x);
            const float *row = table->rows + (ptrdiff_t)at.phase * table->taps - shifts[j];
            for (ptrdiff_t k = 0; k < span; k++)
                halves[j][k] = load_some(row + k * 8, taps << shifts[j] >> (k * 8));
        }
        for (ptrdiff_t j = 0; j < 2; j++)
            for (ptrdiff_t k = 0; k < span; k++)
                weights[j][k] = wide_join(halves[2 * j][k], halves[2 * j + 1][k]);
        const __m512i near = first_terms(shifts, 0), far = first_terms(shifts, 2);
        for (ptrdiff_t p = 0; p < periods; p++, x += apart.inputs) {
            wide ab = wide_set(0), cd = wide_set(0);
            for (ptrdiff_t k = 0; k < span; k++) {
                const wide inputs = _mm512_broadcast_f32x8(vec_load(x + k * 8));
                ab = wide_fma(inputs, weights[0][k], ab);
                cd = wide_fma(inputs, weights[1][k], cd);
            }
            const wide pairs = wide_add(_mm512_permutex2var_ps(ab, near, cd), _mm512_permutex2var_ps(ab, far, cd));
            vec_store_folded(out + i + p * apart.outputs, wide_fold(pairs));
        }
    }
}

/* Returns the periods that it has made. It leaves enough outputs that their inputs cover its reading ahead. */
static ptrdiff_t sweep_periods(const mels_polyphase *table, cursor at, ptrdiff_t count, period apart, float *out) {
    const ptrdiff_t up = table->up, down = table->down, weights = 2 * ((ptrdiff_t)table->behind + 1);
    const ptrdiff_t span = (weights + (3 * down + up - 1) / up + 7) / 8;
    const ptrdiff_t periods = (count - 9 * up / down - 1) / apart.outputs;
    if (periods < 2 || span < SHORTEST_SPAN || span > LONGEST_SPAN)
        return 0;
#pragma GCC unroll 8 /* a copy of sweep for each span */
    for (ptrdiff_t each = SHORTEST_SPAN; each <= LONGEST_SPAN; each++)
        if (span == each)
            sweep(table, each, at, periods, apart, out);
    return periods;
}
