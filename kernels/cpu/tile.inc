/* Kernels that check, scale and move tiles. */

static bool tile_finite(const float *tile, ptrdiff_t rows, int frames) {
    float lanes[WIDE];
    wide_store(lanes, probe_rows(tile, rows));
    bool finite = true;
    for (int i = 0; i < frames; i++)
        finite &= lanes[i] == 0;
    return finite;
}

static float tile_peak(const float *tile, ptrdiff_t rows, int frames) {
    wide peaks[2] = {wide_load(tile), wide_load(tile)};
    for (ptrdiff_t row = rows % 2; row < rows; row += 2)
        for (ptrdiff_t j = 0; j < 2; j++)
            peaks[j] = wide_max(peaks[j], wide_load(tile + (row + j) * WIDE));
    float lanes[WIDE];
    wide_store(lanes, wide_max(peaks[0], peaks[1]));
    float peak = lanes[0];
    for (int i = 1; i < frames; i++)
        peak = lanes[i] > peak ? lanes[i] : peak;
    return peak;
}

static void raise_to(float *tile, ptrdiff_t rows, float floor) {
    for (ptrdiff_t i = 0; i < rows * WIDE; i += WIDE)
        wide_store(tile + i, wide_max(wide_set(floor), wide_load(tile + i)));
}

static void standardize(float *tile, ptrdiff_t rows, const float *mean, const float *scale) {
    for (ptrdiff_t row = 0; row < rows; row++, tile += WIDE)
        wide_store(tile, wide_mul(wide_sub(wide_load(tile), wide_set(mean[row])), wide_set(scale[row])));
}

static void affine(float *tile, ptrdiff_t rows, float scale, float offset) {
    for (ptrdiff_t i = 0; i < rows * WIDE; i += WIDE)
        wide_store(tile + i, wide_fma(wide_load(tile + i), wide_set(scale), wide_set(offset)));
}

/* Transpositions take 8 rows at a time. The last one goes over some again rather than past the end. */
SPECIALIZED ptrdiff_t within(ptrdiff_t row, ptrdiff_t rows) {
    return row + 8 <= rows ? row : rows - 8;
}

/* For at least WIDE floats. All stores but the first and the last are aligned. */
static void fill_floats(float *out, ptrdiff_t count, wide value) {
    wide_store(out, value);
    for (ptrdiff_t i = WIDE - (ptrdiff_t)((uintptr_t)out / sizeof *out % WIDE); i + WIDE < count; i += WIDE)
        wide_store(out + i, value);
    wide_store(out + count - WIDE, value);
}

static void store_lanes(const float *tile, ptrdiff_t rows, ptrdiff_t frames, float *out, ptrdiff_t frame_stride,
                        ptrdiff_t bin_stride) {
    if (frames == WIDE && frame_stride == 1) {
        for (ptrdiff_t row = 0; row < rows; row++) {
            PREFETCH(out + row * bin_stride);
            PREFETCH(out + row * bin_stride + WIDE - 1);
        }
        for (ptrdiff_t row = 0; row < rows; row++)
            wide_store(out + row * bin_stride, wide_load(tile + row * WIDE));
    } else if (frames == WIDE && bin_stride == 1 && rows >= 8) {
        for (ptrdiff_t i = 0; frame_stride == rows && i < rows * WIDE; i += LINE)
            PREFETCH(out + i);
        for (ptrdiff_t next = 0; next < rows; next += 8) {
            const ptrdiff_t row = within(next, rows);
            wide columns[8];
            UNROLLED for (ptrdiff_t j = 0; j < 8; j++) columns[j] = wide_load(tile + (row + j) * WIDE);
            wide_store_columns(out + row, frame_stride, columns);
        }
    } else {
        for (ptrdiff_t frame = 0; frame < frames; frame++)
            for (ptrdiff_t row = 0; row < rows; row++)
                out[frame * frame_stride + row * bin_stride] = tile[row * WIDE + frame];
    }
}

static void tile_store(const float *tile, ptrdiff_t rows, ptrdiff_t frames, float *out, ptrdiff_t frame_stride,
                       ptrdiff_t bin_stride) {
    if (frames > WIDE && frame_stride == 1) {
        for (ptrdiff_t row = 0; row < rows; row++)
            fill_floats(out + row * bin_stride, frames, wide_load(tile + row * WIDE));
    } else {
        for (ptrdiff_t first = 0; first < frames; first += WIDE)
            store_lanes(tile, rows, (ptrdiff_t)mels_min(frames - first, WIDE), out + first * frame_stride, frame_stride,
                        bin_stride);
    }
}

static void tile_load(float *tile, ptrdiff_t rows, int frames, const float *in, ptrdiff_t frame_stride,
                      ptrdiff_t bin_stride) {
    if (frames == WIDE && frame_stride == 1) {
        for (ptrdiff_t row = 0; row < rows; row++)
            wide_store(tile + row * WIDE, wide_load(in + row * bin_stride));
    } else if (frames == WIDE && bin_stride == 1 && rows >= 8) {
        for (ptrdiff_t next = 0; next < rows; next += 8) {
            const ptrdiff_t row = within(next, rows);
            wide columns[8];
            wide_load_columns(in + row, frame_stride, columns);
            UNROLLED for (ptrdiff_t j = 0; j < 8; j++) wide_store(tile + (row + j) * WIDE, columns[j]);
        }
    } else {
        for (ptrdiff_t frame = 0; frame < frames; frame++)
            for (ptrdiff_t row = 0; row < rows; row++)
                tile[row * WIDE + frame] = in[frame * frame_stride + row * bin_stride];
    }
}

static void tile_store_complex(const float *tile, ptrdiff_t bins, int frames, float *out, ptrdiff_t frame_stride,
                               ptrdiff_t bin_stride) {
    if (bin_stride == 2) {
        tile_store(tile, 2 * bins, frames, out, frame_stride, 1);
    } else if (frames == WIDE && frame_stride == 2) {
        for (ptrdiff_t bin = 0; bin < bins; bin++, tile += 2 * WIDE)
            wide_store_complex(out + bin * bin_stride, wide_load(tile), wide_load(tile + WIDE));
    } else {
        for (ptrdiff_t bin = 0; bin < bins; bin++)
            tile_store(tile + 2 * bin * WIDE, 2, frames, out + bin * bin_stride, frame_stride, 1);
    }
}
