/* complex.h without FFTW: a mixed-radix FFT by decimation in time. The usual sizes go to the lane FFT instead, so this
 * one is written to be short. */
#include "base/memory.h"
#include "fft/complex.h"

#include <assert.h>
#include <math.h>

typedef struct value {
    float re, im;
} value;

struct mels_fft {
    ptrdiff_t size;
    value turns[]; /* exp(direction 2 pi i k / size) */
};

const char *mels_fft_name(void) {
    return "plain";
}

size_t mels_fft_bytes(int32_t size) {
    return sizeof(mels_fft) + (size_t)size * sizeof(value);
}

mels_fft *mels_fft_create(int32_t size, int direction) {
    mels_fft *fft = mels_alloc(mels_fft_bytes(size));
    if (!fft)
        return NULL;
    fft->size = size;
    for (int32_t k = 0; k < size; k++)
        fft->turns[k] = (value){(float)cos(2 * M_PI * k / size), (float)(direction * sin(2 * M_PI * k / size))};
    return fft;
}

void mels_fft_destroy(mels_fft *fft) {
    mels_dealloc(fft);
}

static value add(value a, value b) {
    return (value){a.re + b.re, a.im + b.im};
}

static value subtract(value a, value b) {
    return (value){a.re - b.re, a.im - b.im};
}

static value multiply(value a, value b) {
    return (value){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* The joins below make one transform from several of size `span` that lie one after the other. */
static void join_two(const value *turns, ptrdiff_t step, ptrdiff_t span, value *x) {
    for (ptrdiff_t j = 0; j < span; j++) {
        const value even = x[j], odd = multiply(x[j + span], turns[j * step]);
        x[j] = add(even, odd);
        x[j + span] = subtract(even, odd);
    }
}

static void join_four(const value *turns, ptrdiff_t step, ptrdiff_t span, value *x) {
    const float direction = turns[span * step].im;
    for (ptrdiff_t j = 0; j < span; j++, x++) {
        const value b = multiply(x[span], turns[j * step]), c = multiply(x[2 * span], turns[2 * j * step]);
        const value d = multiply(x[3 * span], turns[3 * j * step]);
        const value even_sum = add(x[0], c), even_difference = subtract(x[0], c), odd_sum = add(b, d);
        const value turned = {direction * (d.im - b.im), direction * (b.re - d.re)};
        x[0] = add(even_sum, odd_sum);
        x[span] = add(even_difference, turned);
        x[2 * span] = subtract(even_sum, odd_sum);
        x[3 * span] = subtract(even_difference, turned);
    }
}

/* Outputs k and radix - k share a sum over cosines and, but for its sign, one over sines. */
static void join_odd(const value *turns, ptrdiff_t step, ptrdiff_t span, ptrdiff_t radix, value *x) {
    assert(radix <= MELS_LARGEST_FACTOR);
    value sums[MELS_LARGEST_FACTOR / 2 + 1], differences[MELS_LARGEST_FACTOR / 2 + 1];
    for (ptrdiff_t j = 0; j < span; j++, x++) {
        const value first = x[0];
        for (ptrdiff_t i = 1; i <= radix / 2; i++) {
            const value low = multiply(x[i * span], turns[i * j * step]);
            const value high = multiply(x[(radix - i) * span], turns[(radix - i) * j * step]);
            sums[i] = add(low, high);
            differences[i] = subtract(low, high);
            x[0] = add(x[0], sums[i]);
        }
        for (ptrdiff_t k = 1; k <= radix / 2; k++) {
            value cosines = first, sines = {0, 0};
            for (ptrdiff_t i = 1, place = k; i <= radix / 2; i++, place += place + k < radix ? k : k - radix) {
                const value turn = turns[place * span * step];
                cosines = add(cosines, (value){turn.re * sums[i].re, turn.re * sums[i].im});
                sines = add(sines, (value){-turn.im * differences[i].im, turn.im * differences[i].re});
            }
            x[k * span] = add(cosines, sines);
            x[(radix - k) * span] = subtract(cosines, sines);
        }
    }
}

static ptrdiff_t radix_of(ptrdiff_t size) {
    ptrdiff_t radix = size % 4 ? 2 : 4;
    while (size % radix)
        radix++;
    return radix;
}

/* Transforms in[0], in[step] and so on. */
/* NOLINTNEXTLINE(misc-no-recursion): each level at least halves the size */
static void transform(const value *turns, const value *in, ptrdiff_t step, ptrdiff_t size, value *out) {
    const ptrdiff_t radix = radix_of(size), span = size / radix;
    for (ptrdiff_t i = 0; i < radix; i++)
        if (span > 1)
            transform(turns, in + i * step, step * radix, span, out + i * span);
        else
            out[i] = in[i * step];
    if (radix == 4)
        join_four(turns, step, span, out);
    else if (radix == 2)
        join_two(turns, step, span, out);
    else
        join_odd(turns, step, span, radix, out);
}

void mels_fft_run(const mels_fft *fft, const float *in, float *out) {
    if (fft->size == 1)
        *(value *)out = *(const value *)in;
    else
        transform(fft->turns, (const value *)in, 1, fft->size, (value *)out);
}
