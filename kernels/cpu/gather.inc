/* Windows a tile's frames into rows, so that each lane holds one frame. */

#if WIDE_LANES == 16

/* Samples `first` to first + 7. Where frames overlap, the columns a hop further on are the same but for a shift by one
 * lane, which takes a quarter of a transposition's work; so they are made too. */
SPECIALIZED void gather_columns(const mels_frames *frames, ptrdiff_t first, ptrdiff_t hop, const float *levels,
                                float *rows) {
    wide columns[8];
    wide_load_columns(frames->samples + first, frames->stride, columns);
    for (const float *last = frames->samples + (WIDE - 1) * frames->stride;;) {
        if (first + 16 <= frames->length)
            UNROLLED for (ptrdiff_t i = 8; i < 16; i++) PREFETCH(rows + (first + i) * WIDE);
        UNROLLED for (ptrdiff_t i = 0; i < 8; i++) {
            const wide column = levels ? wide_sub(columns[i], wide_load(levels)) : columns[i];
            wide_store(rows + (first + i) * WIDE, wide_mul(column, wide_set(frames->window[first + i])));
        }
        first += hop;
        if (first + 8 > frames->length)
            return;
        UNROLLED for (ptrdiff_t i = 0; i < 8; i++) columns[i] = wide_shift_in(columns[i], last[first + i]);
    }
}

SPECIALIZED ptrdiff_t columns_to_transpose(const mels_frames *frames) {
    return frames->stride >= 8 && frames->stride < frames->length ? frames->stride : frames->length;
}

#else

SPECIALIZED void gather_columns(const mels_frames *frames, ptrdiff_t first, ptrdiff_t hop, const float *levels,
                                float *rows) {
    (void)hop;
    const vec weights = vec_load(frames->window + first);
    vec values[8];
    UNROLLED for (ptrdiff_t i = 0; i < 8; i++) {
        const vec samples = vec_load(frames->samples + i * frames->stride + first);
        values[i] = vec_mul(levels ? vec_sub(samples, vec_set(levels[i])) : samples, weights);
    }
    vec_transpose(values);
    UNROLLED for (ptrdiff_t i = 0; i < 8; i++) vec_store(rows + (first + i) * WIDE, values[i]);
}

SPECIALIZED ptrdiff_t columns_to_transpose(const mels_frames *frames) {
    return frames->length;
}

#endif

SPECIALIZED void gather_window(const mels_frames *frames, const float *levels, float *rows) {
    const ptrdiff_t length = frames->length, hop = columns_to_transpose(frames);
    for (ptrdiff_t next = 0; length >= 8 && next < hop; next += 8)
        gather_columns(frames, within(next, hop), hop, levels, rows);
    /* The shifts may stop short of the end. */
    if (hop < length)
        gather_columns(frames, length - 8, hop, levels, rows);
    for (ptrdiff_t i = 0; length < 8 && i < length * WIDE; i++)
        rows[i] = (frames->samples[i % WIDE * frames->stride + i / WIDE] - (levels ? levels[i % WIDE] : 0)) *
                  frames->window[i / WIDE];
}

/* Fills `size` rows. Even and odd ones are then the real and imaginary parts of slots. */
static void gather(mels_frames frames, ptrdiff_t size, float *rows) {
    memset(rows, 0, (size_t)(frames.offset * WIDE) * sizeof(float));
    rows += frames.offset * WIDE;
    if (frames.levels) {
        float levels[WIDE]; /* so that stores cannot alias them */
        memcpy(levels, frames.levels, sizeof levels);
        gather_window(&frames, levels, rows);
        wide_store(rows, wide_mul(wide_sub(wide_load(frames.firsts), wide_load(levels)), wide_set(frames.window[0])));
    } else {
        gather_window(&frames, NULL, rows);
    }
    memset(rows + frames.length * WIDE, 0, (size_t)((size - frames.offset - frames.length) * WIDE) * sizeof(float));
}
