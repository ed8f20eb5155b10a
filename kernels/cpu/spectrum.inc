/* From a complex transform to the bins of a real one. */

/* Turns values k and half - k of the half-size transform into bins k and half - k. */
SPECIALIZED void untangle(cwide values[2], cwide twiddle) {
    const cwide a = values[0], b = values[1];
    const cwide even = {wide_add(a.re, b.re), wide_sub(a.im, b.im)};
    const cwide odd = cwide_mul((cwide){wide_add(a.im, b.im), wide_sub(b.re, a.re)}, twiddle);
    values[0] = cwide_add(even, odd);
    values[1] = (cwide){wide_sub(even.re, odd.re), wide_sub(odd.im, even.im)};
}

SPECIALIZED wide bin_size(cwide bin, wide eps, mels_bin_form form) {
    const wide power = wide_fma(bin.re, bin.re, wide_mul(bin.im, bin.im));
    return form == MELS_MAGNITUDE ? wide_sqrt(wide_add(power, eps)) : power;
}

static inline void put_bins(const mels_spectrum *spectrum, cwide bins, float *row, ptrdiff_t first) {
    if (spectrum->form == MELS_COMPLEX)
        wide_store_complex(row + 2 * first, bins.re, bins.im);
    else
        wide_store(row + first, bin_size(bins, wide_set(spectrum->eps), spectrum->form));
}

SPECIALIZED cwide cwide_reverse(cwide a) {
    return (cwide){wide_reverse(a.re), wide_reverse(a.im)};
}

/* From the middle outwards, so that the excess falls into the margins. */
static void bins_of_one(const mels_spectrum *shared, const float *z, float *row) {
    const mels_spectrum spectrum = *shared; /* so that stores cannot alias it */
    const ptrdiff_t half = spectrum.bins - 1;
    cwide values[2];
    for (ptrdiff_t k = 0; !spectrum.cosines && k <= half; k += WIDE) {
        wide_load_complex(z + 2 * k, &values[0].re, &values[0].im);
        put_bins(&spectrum, values[0], row, k);
    }
    for (ptrdiff_t k = half / 2 + 1 - WIDE; spectrum.cosines && k > -WIDE; k -= WIDE) {
        const ptrdiff_t mirror = half - k - (WIDE - 1);
        wide_load_complex(z + 2 * k, &values[0].re, &values[0].im);
        wide_load_complex(z + 2 * mirror, &values[1].re, &values[1].im);
        values[1] = cwide_reverse(values[1]);
        untangle(values, (cwide){wide_load(spectrum.cosines + k), wide_load(spectrum.sines + k)});
        put_bins(&spectrum, values[0], row, k);
        put_bins(&spectrum, cwide_reverse(values[1]), row, mirror);
    }
}
