/* Discrete Fourier transforms of a few points, in registers, with one transform in each lane. Every size is a constant
 * once these are inlined, so the loops unroll and the tables fold away. */

typedef struct cwide {
    wide re, im;
} cwide;

SPECIALIZED cwide cwide_load(const float *p) {
    return (cwide){wide_load(p), wide_load(p + WIDE)};
}

SPECIALIZED void cwide_store(float *p, cwide a) {
    wide_store(p, a.re);
    wide_store(p + WIDE, a.im);
}

SPECIALIZED cwide cwide_add(cwide a, cwide b) {
    return (cwide){wide_add(a.re, b.re), wide_add(a.im, b.im)};
}

SPECIALIZED cwide cwide_sub(cwide a, cwide b) {
    return (cwide){wide_sub(a.re, b.re), wide_sub(a.im, b.im)};
}

SPECIALIZED cwide cwide_mul(cwide a, cwide b) {
    return (cwide){wide_fnma(a.im, b.im, wide_mul(a.re, b.re)), wide_fma(a.re, b.im, wide_mul(a.im, b.re))};
}

/* a + factor b, a - factor b, a + i factor b and a - i factor b. */
SPECIALIZED cwide plus(cwide a, double factor, cwide b) {
    const wide f = wide_set((float)factor);
    return (cwide){wide_fma(f, b.re, a.re), wide_fma(f, b.im, a.im)};
}

SPECIALIZED cwide minus(cwide a, double factor, cwide b) {
    const wide f = wide_set((float)factor);
    return (cwide){wide_fnma(f, b.re, a.re), wide_fnma(f, b.im, a.im)};
}

SPECIALIZED cwide plus_i(cwide a, double factor, cwide b) {
    const wide f = wide_set((float)factor);
    return (cwide){wide_fnma(f, b.im, a.re), wide_fma(f, b.re, a.im)};
}

SPECIALIZED cwide minus_i(cwide a, double factor, cwide b) {
    const wide f = wide_set((float)factor);
    return (cwide){wide_fma(f, b.im, a.re), wide_fnma(f, b.re, a.im)};
}

/* cos(2 pi k / n) and sin(2 pi k / n), for the sizes below. Not every compiler would work out calls of cos and sin. */
SPECIALIZED double cosine(ptrdiff_t k, ptrdiff_t n) {
    static const double values[17][9] = {[3] = {1, -0.5},
                                         [5] = {1, 0.30901699437494742, -0.80901699437494742},
                                         [7] = {1, 0.62348980185873353, -0.22252093395631440, -0.90096886790241913},
                                         [8] = {1, M_SQRT1_2, 0, -M_SQRT1_2},
                                         [16] = {1, 0.92387953251128676, M_SQRT1_2, 0.38268343236508977, 0,
                                                 -0.38268343236508977, -M_SQRT1_2, -0.92387953251128676}};
    return values[n][2 * (k % n) < n ? k % n : n - k % n];
}

SPECIALIZED double sine(ptrdiff_t k, ptrdiff_t n) {
    static const double values[17][9] = {[3] = {0, 0.86602540378443865},
                                         [5] = {0, 0.95105651629515357, 0.58778525229247313},
                                         [7] = {0, 0.78183148246802981, 0.97492791218182361, 0.43388373911755812},
                                         [8] = {0, M_SQRT1_2, 1, M_SQRT1_2},
                                         [16] = {0, 0.38268343236508977, M_SQRT1_2, 0.92387953251128676, 1,
                                                 0.92387953251128676, M_SQRT1_2, 0.38268343236508977}};
    return 2 * (k % n) < n ? values[n][k % n] : -values[n][n - k % n];
}

/* Outputs k and k + n / 2 of a transform, from output k of those of its even and its odd inputs. With the twiddle's
 * cosine taken out as a factor, that is six multiply-adds. */
SPECIALIZED void join_halves(cwide *x, ptrdiff_t k, ptrdiff_t n, cwide even, cwide odd) {
    if (k == 0) {
        x[0] = cwide_add(even, odd);
        x[n / 2] = cwide_sub(even, odd);
    } else if (4 * k == n) {
        x[k] = (cwide){wide_add(even.re, odd.im), wide_sub(even.im, odd.re)};
        x[k + n / 2] = (cwide){wide_sub(even.re, odd.im), wide_add(even.im, odd.re)};
    } else {
        const cwide turned = minus_i(odd, sine(k, n) / cosine(k, n), odd);
        x[k] = plus(even, cosine(k, n), turned);
        x[k + n / 2] = minus(even, cosine(k, n), turned);
    }
}

/* The transforms below read in[0], in[step] and so on, and write out[0], out[1] and so on. */
SPECIALIZED void dft2(const cwide *in, ptrdiff_t step, cwide *out) {
    join_halves(out, 0, 2, in[0], in[step]);
}

#define DFT_BY_HALVES(n, half)                                                                                         \
    SPECIALIZED void dft##n(const cwide *in, ptrdiff_t step, cwide *out) {                                             \
        dft##half(in, 2 * step, out);                                                                                  \
        dft##half(in + step, 2 * step, out + (half));                                                                  \
        UNROLLED for (ptrdiff_t k = 0; k < (half); k++) join_halves(out, k, n, out[k], out[k + (half)]);               \
    }

DFT_BY_HALVES(4, 2)
DFT_BY_HALVES(8, 4)
DFT_BY_HALVES(16, 8)

/* For an odd n. Outputs k and n - k share a sum over cosines and, but for its sign, one over sines. */
SPECIALIZED void dft_odd(const cwide *in, ptrdiff_t step, cwide *out, ptrdiff_t n) {
    cwide sums[4], differences[4];
    out[0] = in[0];
    UNROLLED for (ptrdiff_t j = 1; j <= n / 2; j++) {
        sums[j] = cwide_add(in[j * step], in[(n - j) * step]);
        differences[j] = cwide_sub(in[j * step], in[(n - j) * step]);
        out[0] = cwide_add(out[0], sums[j]);
    }
    UNROLLED for (ptrdiff_t k = 1; k <= n / 2; k++) {
        cwide cosines = plus(in[0], cosine(k, n), sums[1]), sines = differences[1];
        UNROLLED for (ptrdiff_t j = 2; j <= n / 2; j++) {
            cosines = plus(cosines, cosine(j * k, n), sums[j]);
            sines = plus(sines, sine(j * k, n) / sine(k, n), differences[j]);
        }
        out[k] = minus_i(cosines, sine(k, n), sines);
        out[n - k] = plus_i(cosines, sine(k, n), sines);
    }
}

#define DFT_ODD(n)                                                                                                     \
    SPECIALIZED void dft##n(const cwide *in, ptrdiff_t step, cwide *out) {                                             \
        dft_odd(in, step, out, n);                                                                                     \
    }

DFT_ODD(1)
DFT_ODD(3)
DFT_ODD(5)
DFT_ODD(7)
