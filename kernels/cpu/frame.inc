/* Kernels along frames. */

/* Four frames at a time, of which the last stands in for those missing. */
static void frame_means(const mels_frames *frames, int count, float out[MELS_MOST_LANES]) {
    const ptrdiff_t length = frames->length, body = length / WIDE * WIDE;
    for (int first = 0; first < count; first += 4) {
        const float *x[4];
        wide sums[4];
        UNROLLED for (int j = 0; j < 4; j++) {
            x[j] = frames->samples + (first + j < count ? first + j : count - 1) * frames->stride;
            sums[j] = wide_set(0);
        }
        for (ptrdiff_t i = 0; i < body; i += WIDE)
            UNROLLED for (int j = 0; j < 4; j++) sums[j] = wide_add(sums[j], wide_load(x[j] + i));
        const vec folded[4] = {wide_fold(sums[0]), wide_fold(sums[1]), wide_fold(sums[2]), wide_fold(sums[3])};
        vec_sum4(folded, out + first);
        for (ptrdiff_t i = body; i < length; i++)
            for (int j = 0; j < 4; j++)
                out[first + j] += x[j][i];
        for (int j = 0; j < 4; j++)
            out[first + j] /= (float)length;
    }
}

static float frame_energy(const float *x, ptrdiff_t count, float mean) {
    wide sums[2] = {wide_set(0), wide_set(0)};
    ptrdiff_t i = 0;
    for (; i + WIDE <= count; i += WIDE) {
        const wide centred = wide_add(wide_load(x + i), wide_set(-mean)), sum = wide_fma(centred, centred, sums[0]);
        sums[0] = sums[1];
        sums[1] = sum;
    }
    float sum = lane_sum(wide_add(sums[0], sums[1]));
    for (; i < count; i++)
        sum += (x[i] - mean) * (x[i] - mean);
    return sum;
}

/* From the end, so that each sample still finds its neighbour unchanged. */
static void emphasize(const float *x, ptrdiff_t count, float rest, float *out) {
    ptrdiff_t end = count;
    for (; end > WIDE; end -= WIDE) {
        const wide now = wide_load(x + end - WIDE), before = wide_load(x + end - WIDE - 1);
        wide_store(out + end - WIDE, wide_add(wide_sub(now, before), wide_mul(before, wide_set(rest))));
    }
    for (; end > 1; end--)
        out[end - 1] = (x[end - 1] - x[end - 2]) + x[end - 2] * rest;
}

static void frame_window(const mels_frames *frames, int lane, float *out) {
    const float *x = frames->samples + lane * frames->stride, *window = frames->window;
    const float level = frames->levels ? frames->levels[lane] : 0;
    const ptrdiff_t length = frames->length;
    out += frames->offset;
    ptrdiff_t i = 0;
    for (; i + WIDE <= length; i += WIDE)
        wide_store(out + i, wide_mul(wide_sub(wide_load(x + i), wide_set(level)), wide_load(window + i)));
    for (; i < length; i++)
        out[i] = (x[i] - level) * window[i];
    if (frames->levels)
        out[0] = (frames->firsts[lane] - level) * window[0];
}

static void add_complex_product(const float *a, const float *b, ptrdiff_t count, float *sums) {
    for (ptrdiff_t i = 0; i < 2 * count; i += 8)
        vec_store(sums + i, vec_add(vec_load(sums + i), vec_complex_mul(vec_load(a + i), vec_load(b + i))));
}

static void complex_product(const float *a, const float *b, ptrdiff_t count, float *out) {
    for (ptrdiff_t i = 0; i < 2 * count; i += 8)
        vec_store(out + i, vec_complex_mul(vec_load(a + i), vec_load(b + i)));
}
