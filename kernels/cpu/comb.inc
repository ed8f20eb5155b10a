/* Resampling with one output in each lane: every input is multiplied by its weights for a group of neighbouring
 * outputs. Half of those may be zeros, but nothing is shuffled or summed across lanes. That pays with 16 lanes and a
 * multiply-add that spreads its own operand, as in AVX-512.
 *
 * An output is summed input by input, so the zeros around its own weights, and its place in a group, change no bit. */

/* Enough sums in flight, with a register left for each one's address. */
enum { MOST_PERIODS = 10 };

/* Lanes `first` to before `end` of one group, in each of `periods` periods. `x` is the first tap of lane `first`. */
SPECIALIZED void comb_group_of(const mels_comb *comb, ptrdiff_t first, ptrdiff_t end, const float *x, ptrdiff_t periods,
                               float *out) {
    const ptrdiff_t lane = first % WIDE, apart = comb->inputs, start = comb->starts[first];
    const ptrdiff_t steps = comb->starts[end - 1] - start + 2 * ((ptrdiff_t)comb->table.behind + 1);
    const float *weights = comb->weights + (first / WIDE * comb->span + start - comb->starts[first - lane]) * WIDE;
    wide sums[MOST_PERIODS];
    UNROLLED for (ptrdiff_t p = 0; p < periods; p++) sums[p] = wide_set(0);
    for (ptrdiff_t i = 0; i < steps; i++) {
        const wide row = wide_load(weights + i * WIDE);
        UNROLLED for (ptrdiff_t p = 0; p < periods; p++) sums[p] = wide_fma(row, wide_set(x[p * apart + i]), sums[p]);
    }
    /* Adding 0 makes -0 into 0, as a term with a weight of 0 might have done. */
    UNROLLED for (ptrdiff_t p = 0; p < periods; p++)
        wide_store_some(out + p * comb->outputs, wide_add(sums[p], wide_set(0)), lane, end - first);
}

static void comb_group(const mels_comb *comb, ptrdiff_t first, ptrdiff_t end, const float *x, ptrdiff_t periods,
                       float *out) {
    UNROLLED for (ptrdiff_t each = 1; each <= MOST_PERIODS; each++) if (periods == each)
        comb_group_of(comb, first, end, x, each, out);
}

/* The outputs from `first` to the end of its group. */
static ptrdiff_t rest_of_group(const mels_comb *comb, ptrdiff_t first) {
    return mels_min(WIDE - first % WIDE, comb->outputs - first);
}

/* Goes through the groups of one period from `first` on, and makes each together with its repeats. */
static void comb_groups(const mels_comb *comb, const float *x, ptrdiff_t first, ptrdiff_t count, float *out) {
    const ptrdiff_t size = comb->outputs, periods = count / size, extra = count % size;
    const ptrdiff_t batches = periods / MOST_PERIODS + 1, most = periods / batches + 1;
    for (ptrdiff_t done = 0; done < count && done < size;) {
        const ptrdiff_t length = rest_of_group(comb, first), repeats = periods + (done + length <= extra);
        for (ptrdiff_t p = 0; p < repeats; p += most)
            comb_group(comb, first, first + length, x + p * comb->inputs, mels_min(most, repeats - p),
                       out + p * size + done);
        if (done < extra && done + length > extra)
            comb_group(comb, first, first + extra - done, x + periods * comb->inputs, 1, out + periods * size + done);
        x += comb->starts[first + length] - comb->starts[first];
        first = first + length < size ? first + length : 0;
        done += length;
    }
}

static void comb_outputs(const mels_comb *comb, const float *x, ptrdiff_t first, ptrdiff_t count, float *out) {
    const ptrdiff_t head = first % WIDE ? mels_min(rest_of_group(comb, first), count) : 0;
    if (head)
        comb_group(comb, first, first + head, x, 1, out);
    if (count > head)
        comb_groups(comb, x + comb->starts[first + head] - comb->starts[first], (first + head) % comb->outputs,
                    count - head, out + head);
}
