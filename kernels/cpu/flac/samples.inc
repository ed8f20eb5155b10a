/* From residuals to samples. A row holds two successive samples of each lane, in the halves of its 32 bits, so that one
 * multiplication applies two weights. */

enum {
    HISTORY = MELS_FLAC_MOST_ORDER / 2, /* rows */
    CHUNK = 128,                        /* rows that are made before they are written out */
    SQUARE = 8                          /* rows that wide_store_columns takes */
};

typedef struct predictor {
    /* For the first and the second sample of a row: the weights of the rows before it, nearest first. */
    _Alignas(ints) int16_t weights[HISTORY][2][WIDE_LANES][2];
    int16_t nearest[WIDE_LANES][2]; /* the weight of a row's first sample in its second, and 0 */
    int32_t shift[WIDE_LANES], order[WIDE_LANES], count[WIDE_LANES];
    int32_t most_order, most_count, least_count; /* of the lanes in use */
} predictor;

/* What shows afterwards whether 16 and 32 bits were enough. */
typedef struct extremes {
    ints lowest, highest, largest_sum;
} extremes;

static void start_predictor(predictor *p, const mels_subframe *subframes) {
    *p = (predictor){.least_count = NEVER};
    for (int l = 0; l < WIDE_LANES; l++) {
        const mels_subframe *subframe = &subframes[l];
        for (int j = 0; j < subframe->order; j++) {
            p->weights[j / 2][0][l][1 - j % 2] = subframe->weights[j];
            *(j ? &p->weights[(j - 1) / 2][1][l][j % 2] : &p->nearest[l][0]) = subframe->weights[j];
        }
        p->shift[l] = subframe->shift;
        p->order[l] = subframe->order;
        p->count[l] = subframe->count;
        p->most_order = (int32_t)mels_max(p->most_order, subframe->order);
        p->most_count = (int32_t)mels_max(p->most_count, subframe->count);
        p->least_count = (int32_t)mels_min(p->least_count, subframe->count ? subframe->count : NEVER);
    }
}

/* Sample `i`. At an edge, some lanes predict nothing: they are before `order` or past `count`. */
INLINED ints make_sample(const predictor *p, ints sum, const int32_t *residuals, int32_t i, bool at_edge,
                         extremes *seen) {
    if (at_edge) {
        const ints begun = ints_sub(ints_load(p->order), ints_set(i + 1));
        const ints unfinished = ints_sub(ints_set(i), ints_load(p->count));
        sum = ints_and(sum, ints_right_signed(ints_and(begun, unfinished), 31));
    }
    const ints sample = ints_add(ints_right_signed_each(sum, ints_load(p->shift)), ints_load(residuals));
    seen->lowest = ints_min(seen->lowest, sample);
    seen->highest = ints_max(seen->highest, sample);
    seen->largest_sum = ints_max_unsigned(seen->largest_sum, ints_abs(sum));
    return sample;
}

/* Makes the rows of the samples from `i` on, each from the `depth` rows before it. */
INLINED void predict_step(const predictor *p, int depth, int32_t (*residuals)[WIDE_LANES], int32_t i, bool at_edge,
                          ints *row, extremes *seen) {
    UNROLLED
    for (int j = 0; j < STEP; j += 2, row++) {
        ints first = ints_set(0), second = first;
        UNROLLED
        for (int back = depth - 1; back >= 0; back--) {
            first = ints_add(first, ints_dot_halves(row[-1 - back], ints_load(p->weights[back][0])));
            second = ints_add(second, ints_dot_halves(row[-1 - back], ints_load(p->weights[back][1])));
        }
        first = make_sample(p, first, residuals[j], i + j, at_edge, seen);
        second = ints_add(second, ints_dot_halves(first, ints_load(p->nearest)));
        *row = ints_pair(first, make_sample(p, second, residuals[j + 1], i + j + 1, at_edge, seen));
    }
}

INLINED void make_rows(reader *r, const predictor *p, int depth, int32_t i, int32_t end, ints *rows, extremes *seen) {
    for (; i < end; i += STEP, rows += STEP / 2) {
        const step next = begin_step(r, i + STEP);
        if (i < p->most_order || i + STEP > p->least_count)
            predict_step(p, depth, r->residuals, i, true, rows, seen);
        else
            predict_step(p, depth, r->residuals, i, false, rows, seen);
        end_step(r, next);
    }
}

static void write_rows(const ints *rows, int32_t count, int16_t *planes) {
    for (ptrdiff_t row = 0; row < count; row += SQUARE) {
        wide columns[SQUARE];
        for (int j = 0; j < SQUARE; j++)
            columns[j] = ints_as_wide(rows[row + j]);
        wide_store_columns((float *)(void *)(planes + 2 * row), MELS_FLAC_PLANE / 2, columns);
    }
}

/* A sum that has wrapped around lies 2^32 or more from the true one. The weights and the samples bound the true one. */
static void judge(mels_subframe *subframes, const reader *r, extremes seen) {
    int32_t lowest[WIDE_LANES], highest[WIDE_LANES];
    uint32_t largest_sum[WIDE_LANES];
    ints_store(lowest, seen.lowest);
    ints_store(highest, seen.highest);
    ints_store(largest_sum, seen.largest_sum);
    for (int l = 0; l < WIDE_LANES; l++) {
        mels_subframe *subframe = &subframes[l];
        int64_t weight = 0;
        for (int j = 0; j < subframe->order; j++)
            weight += abs(subframe->weights[j]);
        const int64_t largest_true_sum = weight * mels_max(-(int64_t)lowest[l], highest[l]);
        subframe->bits.at = r->at[l];
        subframe->lowest = lowest[l];
        subframe->highest = highest[l];
        subframe->is_exact = r->at[l] < r->end[l] && lowest[l] >= INT16_MIN && highest[l] <= INT16_MAX &&
                             largest_true_sum + largest_sum[l] < INT64_C(1) << 32;
    }
}

static void decode_subframes(const uint8_t *bytes, mels_subframe *subframes, int16_t *planes) {
    reader r;
    predictor p;
    start_reader(&r, bytes, subframes);
    start_predictor(&p, subframes);
    end_step(&r, begin_step(&r, 0));
    extremes seen = {ints_set(0), ints_set(0), ints_set(0)};
    ints rows[HISTORY + CHUNK];
    memset(rows, 0, HISTORY * sizeof *rows);
    const int32_t count = (int32_t)mels_round_up(p.most_count, INT64_C(2) * SQUARE);
    for (int32_t i = 0; i < count; i += 2 * CHUNK) {
        if (i)
            memcpy(rows, rows + CHUNK, HISTORY * sizeof *rows);
        const int32_t end = (int32_t)mels_min(i + 2 * CHUNK, count);
        /* Encoders stop at order 8 by default, and at 12 within the streamable subset. */
        if (p.most_order <= 8)
            make_rows(&r, &p, 4, i, end, rows + HISTORY, &seen);
        else if (p.most_order <= 12)
            make_rows(&r, &p, 6, i, end, rows + HISTORY, &seen);
        else
            make_rows(&r, &p, HISTORY, i, end, rows + HISTORY, &seen);
        write_rows(rows + HISTORY, (end - i) / 2, planes + i);
    }
    judge(subframes, &r, seen);
}

/* `decode_subframes` has written zeros after the last sample, up to a whole vector. */
static bool join_subframes(const mels_subframe_pair *pair, int16_t *out) {
    const mels_subframe_pair given = *pair; /* which no store can change */
    const ints scale = ints_set(16 - given.depth), half = ints_set(1 << (given.depth - 1));
    ints bits_used = ints_set(0);
    for (ptrdiff_t i = 0; i < given.count; i += WIDE_LANES) {
        ints left = ints_left_each(ints_load_s16(given.samples[0] + i), ints_set(given.wasted[0]));
        ints right = ints_left_each(ints_load_s16(given.samples[1] + i), ints_set(given.wasted[1]));
        if (given.stereo == MELS_MID_SIDE)
            left = ints_add(left, ints_right_signed(ints_add(right, ints_set(1)), 1));
        if (given.stereo == MELS_SIDE_RIGHT)
            left = ints_add(left, right);
        else if (given.stereo != MELS_LEFT_RIGHT)
            right = ints_sub(left, right);
        bits_used = ints_or(bits_used, ints_or(ints_add(left, half), ints_add(right, half)));
        ints_store(out + 2 * i, ints_pair(ints_left_each(left, scale), ints_left_each(right, scale)));
    }
    return !ints_negative(ints_sub(ints_set(0), ints_right_each(bits_used, ints_set(given.depth))));
}
