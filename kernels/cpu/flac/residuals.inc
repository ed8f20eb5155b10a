/* Reading residuals, a step of four at a time in every lane.
 *
 * A Rice code with parameter k is a run of zeros, a one, and k more bits. The vectors read the usual step: four short
 * codes, or four plain numbers, of one partition. Any other step of a lane is read again by scalar code, which knows
 * every case. */

enum {
    STEP = 4,
    LONGEST_CODE = 24,     /* bits: as far as ints_leading_zeros is exact */
    LONGEST_STEP = 96 - 7, /* three words, less the bits of the first byte that were used before */
    RESIDUAL_BITS = 24,    /* no sample of 16 bits needs a longer residual */
    NEVER = 1 << 30        /* a sample's index */
};

/* The present partition of each lane. */
typedef struct reader {
    _Alignas(ints) int32_t at[WIDE_LANES], end[WIDE_LANES]; /* as in mels_bits */
    int32_t next[WIDE_LANES];                               /* the first sample after the partition */
    int32_t usual_until[WIDE_LANES];     /* the same, or 0 if the vectors cannot read the partition */
    int32_t is_rice[WIDE_LANES];         /* all ones or 0 */
    int32_t width[WIDE_LANES];           /* the Rice parameter, or the bits of a plain number */
    int32_t residuals[STEP][WIDE_LANES]; /* of the last step */
    bool has_plain;                      /* some lane has met plain numbers */
    const uint8_t *bytes;
    const mels_subframe *subframes;
} reader;

static void start_reader(reader *r, const uint8_t *bytes, const mels_subframe *subframes) {
    *r = (reader){.bytes = bytes, .subframes = subframes};
    for (int l = 0; l < WIDE_LANES; l++) {
        r->at[l] = subframes[l].bits.at;
        r->end[l] = subframes[l].bits.end;
        r->next[l] = subframes[l].order;
    }
}

static inline int32_t take_bits(reader *r, int l, int32_t count) {
    mels_bits bits = {r->at[l], r->end[l]};
    const uint32_t value = mels_bits_take(r->bytes, &bits, count);
    r->at[l] = bits.at;
    return (int32_t)value;
}

/* After its last sample, a lane has one endless partition of zeros. */
static inline void open_partition(reader *r, int l) {
    const mels_subframe *subframe = &r->subframes[l];
    const int32_t first = r->next[l];
    r->is_rice[l] = 0;
    if (first == subframe->count) {
        r->next[l] = NEVER;
        r->width[l] = 0;
    } else if (!subframe->parameter_bits) {
        r->next[l] = subframe->count;
        r->width[l] = subframe->plain_bits;
    } else {
        r->next[l] = (first == subframe->order ? 0 : first) + subframe->partition;
        r->width[l] = take_bits(r, l, subframe->parameter_bits);
        if (r->width[l] == (1 << subframe->parameter_bits) - 1)
            r->width[l] = take_bits(r, l, 5);
        else
            r->is_rice[l] = -1;
    }
    r->has_plain = r->has_plain || (!r->is_rice[l] && r->width[l]);
    r->usual_until[l] = r->is_rice[l] || STEP * r->width[l] <= LONGEST_STEP ? r->next[l] : 0;
}

static inline int64_t take_rice(const uint8_t *bytes, mels_bits *bits, int32_t k) {
    int64_t zeros = 0;
    for (; !mels_bits_peek(bytes, bits); zeros += 32) {
        if (bits->at == bits->end)
            return 0;
        mels_bits_take(bytes, bits, 32);
    }
    const int32_t more = __builtin_clz(mels_bits_peek(bytes, bits));
    mels_bits_take(bytes, bits, more + 1);
    const int64_t folded = (zeros + more) << k | mels_bits_take(bytes, bits, k);
    return (folded >> 1) ^ -(folded & 1);
}

/* The samples before `order` are given as their own residuals. One that is too long sends the lane to its end. */
static inline int32_t take_residual(reader *r, int l, int32_t i) {
    if (i < r->subframes[l].order)
        return r->subframes[l].first[i];
    if (i == r->next[l])
        open_partition(r, l);
    mels_bits bits = {r->at[l], r->end[l]};
    const int64_t residual =
        r->is_rice[l] ? take_rice(r->bytes, &bits, r->width[l]) : mels_bits_take_signed(r->bytes, &bits, r->width[l]);
    const bool fits = llabs(residual) < 1 << RESIDUAL_BITS;
    r->at[l] = fits ? bits.at : bits.end;
    return fits ? (int32_t)residual : 0;
}

/* `lanes` has a bit for each lane to visit, here and below. */
OUT_OF_LINE void open_partitions(reader *r, unsigned lanes, int32_t i) {
    for (; lanes; lanes &= lanes - 1)
        if (r->next[__builtin_ctz(lanes)] == i)
            open_partition(r, __builtin_ctz(lanes));
}

/* Those lanes are read from the reader's place, and the others move on to `after`. */
OUT_OF_LINE void read_unusual(reader *r, unsigned lanes, int32_t i, int32_t *after) {
    for (; lanes; lanes &= lanes - 1) {
        const int l = __builtin_ctz(lanes);
        for (int j = 0; j < STEP; j++)
            r->residuals[j][l] = take_residual(r, l, i + j);
        after[l] = r->at[l];
    }
}

/* Moves the words' bits up by `count`, of which `rest` is 32 minus that. */
static inline void shift_words(ints *words, int used, ints count, ints rest) {
    UNROLLED
    for (int j = 0; j < used; j++) {
        words[j] = ints_left_each(words[j], count);
        if (j < 2)
            words[j] = ints_or(words[j], ints_right_each(words[j + 1], rest));
    }
}

/* A step that is being read. It is begun and ended by separate calls, so that other work can be done while its bits are
 * on their way from memory. */
typedef struct step {
    int32_t first;    /* sample */
    unsigned unusual; /* lanes */
    ints words[3];
} step;

INLINED step begin_step(reader *r, int32_t first) {
    step s = {.first = first};
    const ints end = ints_set(first + STEP);
    if ((s.unusual = ints_negative(ints_sub(ints_load(r->usual_until), end)))) {
        open_partitions(r, s.unusual, first);
        s.unusual = ints_negative(ints_sub(ints_load(r->usual_until), end));
    }
    const ints at = ints_load(r->at), spent = ints_and(at, ints_set(7));
    uint32_t offsets[WIDE_LANES];
    ints_store(offsets, ints_right(at, 3));
    THROUGH_MEMORY(offsets);
    ints_load_words(r->bytes, offsets, s.words);
    shift_words(s.words, 3, spent, ints_sub(ints_set(32), spent));
    return s;
}

/* For the lanes in which `width` is not 0. Their residuals are 0 so far. */
INLINED void read_plain(reader *r, const ints *given, ints width) {
    const ints rest = ints_sub(ints_set(32), width), is_plain = ints_right_signed(ints_sub(ints_set(0), width), 31);
    ints words[3] = {given[0], given[1], given[2]};
    UNROLLED
    for (int j = 0; j < STEP; j++) {
        const ints residual = ints_and(ints_right_signed_each(words[0], rest), is_plain);
        ints_store(r->residuals[j], ints_or(ints_load(r->residuals[j]), residual));
        shift_words(words, STEP - 1 - j, width, rest);
    }
}

INLINED void end_step(reader *r, step s) {
    const ints one = ints_set(1), k = ints_load(r->width), is_rice = ints_load(r->is_rice), least = ints_add(k, one);
    ints words[3] = {s.words[0], s.words[1], s.words[2]}, total = ints_set(0), longest = total;
    UNROLLED
    for (int j = 0; j < STEP; j++) {
        const ints zeros = ints_leading_zeros(words[0]), length = ints_add(zeros, least);
        const ints rest = ints_sub(ints_sub(ints_set(32), least), zeros);
        /* As a number, the code is its last k bits plus 1 << k. */
        const ints code = ints_right_each(words[0], rest);
        const ints folded = ints_and(ints_add(code, ints_left_each(ints_sub(zeros, one), k)), is_rice);
        ints_store(r->residuals[j], ints_xor(ints_right(folded, 1), ints_right_signed(ints_left(folded, 31), 31)));
        shift_words(words, STEP - 1 - j, length, rest);
        total = ints_add(total, length);
        longest = ints_max(longest, length);
    }
    const ints excess = ints_or(ints_sub(ints_set(LONGEST_CODE), longest), ints_sub(ints_set(LONGEST_STEP), total));
    s.unusual |= ints_negative(ints_and(excess, is_rice));
    ints after = ints_add(ints_load(r->at), ints_and(total, is_rice));
    if (r->has_plain) {
        const ints width = ints_sub(k, ints_and(k, is_rice));
        read_plain(r, s.words, width);
        after = ints_add(after, ints_left(width, 2));
    }
    after = ints_min(after, ints_load(r->end));
    if (s.unusual) {
        int32_t places[WIDE_LANES];
        ints_store(places, after);
        read_unusual(r, s.unusual, s.first, places);
        after = ints_load(places);
    }
    ints_store(r->at, after);
}
