/* An even frame comes from a complex transform of half its size, whose real and imaginary parts are the even and odd
 * samples. An odd frame needs the full size. A size with a large prime factor is a convolution with a chirp, after
 * Bluestein, done by transforms of a power of two. */
#include "inverse/synthesis.h"

#include "base/bounds.h"
#include "base/memory.h"
#include "fft/complex.h"
#include "tables/cache.h"

#include <math.h>
#include <string.h>

typedef struct pair {
    float re, im;
} pair;

typedef struct mels_synthesis_table {
    int32_t size;
    int32_t points; /* of the complex transform */
    int32_t span;   /* of the FFT that computes it: `points`, or the convolution's */
    mels_fft *backward;
    pair *response;  /* the convolution's: `span` of them */
    pair *chirp;     /* exp(pi i k^2 / points) */
    pair *half_turn; /* exp(pi i k / points) */
} table;

_Static_assert(sizeof(table) <= MELS_ALIGNMENT, "the arrays follow at that offset");

static pair times(pair a, pair b) {
    return (pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static pair conjugate(pair a) {
    return (pair){a.re, -a.im};
}

static pair turned(double half_turns, double scale) {
    return (pair){(float)(scale * cos(M_PI * half_turns)), (float)(scale * sin(M_PI * half_turns))};
}

static table shape_of(int32_t size) {
    table shape = {.size = size, .points = size % 2 ? size : size / 2};
    shape.span = shape.points;
    if (!mels_is_smooth(shape.points, MELS_LARGEST_FACTOR))
        for (shape.span = 1; shape.span < 2 * shape.points - 1;)
            shape.span *= 2;
    return shape;
}

static size_t own_bytes(const table *shape) {
    return MELS_ALIGNMENT + ((size_t)shape->span + 2 * (size_t)shape->points) * sizeof(pair);
}

static bool fill_convolution(const table *t) {
    char *memory = mels_alloc_zeroed((size_t)t->span * sizeof(pair) + MELS_ALIGNMENT);
    if (!memory)
        return false;
    pair *kernel = (pair *)mels_align(memory);
    for (int64_t k = 0; k < t->points; k++) {
        const double half_turns = (double)(k * k % (2 * (int64_t)t->points)) / t->points;
        t->chirp[k] = turned(half_turns, 1);
        kernel[k] = kernel[(t->span - k) % t->span] = turned(-half_turns, 1.0 / t->span);
    }
    mels_fft_run(t->backward, &kernel->re, &t->response->re);
    mels_dealloc(memory);
    return true;
}

static void dispose(void *built) {
    mels_fft_destroy(((table *)built)->backward);
}

static void *build(const void *key) {
    const table shape = shape_of(*(const int32_t *)key);
    table *t = mels_table_alloc(own_bytes(&shape), mels_fft_bytes(shape.span));
    if (!t)
        return NULL;
    *t = shape;
    t->response = (pair *)((char *)t + MELS_ALIGNMENT);
    t->chirp = t->response + t->span;
    t->half_turn = t->chirp + t->points;
    for (int32_t k = 0; k < t->points; k++)
        t->half_turn[k] = turned((double)k / t->points, 1);
    t->backward = mels_fft_create(t->span, MELS_BACKWARD);
    if (t->backward && (t->span == t->points || fill_convolution(t)))
        return t;
    dispose(t);
    mels_table_release(t);
    return NULL;
}

mels_status mels_synthesis_open(mels_synthesis *synthesis, int32_t size, mels_error *error) {
    static const mels_table_kind kind = {"an inverse FFT plan", sizeof size, build, dispose};
    synthesis->table = mels_table_fetch(&kind, &size, error);
    return synthesis->table ? MELS_OK : MELS_ERR_MEMORY;
}

uint64_t mels_synthesis_table_bytes(int32_t size) {
    const table shape = shape_of(size);
    return own_bytes(&shape) + mels_fft_bytes(shape.span) + MELS_TABLE_OVERHEAD;
}

void mels_synthesis_carve(mels_synthesis *synthesis, int32_t size, mels_arena *arena) {
    const int64_t floats = 2 * (int64_t)shape_of(size).span;
    *synthesis = (mels_synthesis){.in = mels_arena_floats(arena, floats)};
    synthesis->out = mels_arena_floats(arena, floats);
}

static pair bin_at(const float *bins, int64_t stride, int32_t k) {
    return (pair){bins[k * stride], bins[k * stride + 1]};
}

static void spread_odd(const table *t, const float *bins, int64_t stride, pair *in) {
    in[0] = (pair){bins[0], 0};
    for (int32_t k = 1; k <= t->size / 2; k++) {
        in[k] = bin_at(bins, stride, k);
        in[t->size - k] = conjugate(in[k]);
    }
}

/* The spectrum of the even samples, plus i times that of the odd ones. */
static void fold_even(const table *t, const float *bins, int64_t stride, pair *in) {
    const float lowest = bins[0], highest = bins[t->points * stride];
    in[0] = (pair){lowest + highest, lowest - highest};
    for (int32_t k = 1; 2 * k <= t->points; k++) {
        const pair a = bin_at(bins, stride, k), b = conjugate(bin_at(bins, stride, t->points - k));
        const pair even = {a.re + b.re, a.im + b.im}, odd = times((pair){a.re - b.re, a.im - b.im}, t->half_turn[k]);
        in[k] = (pair){even.re - odd.im, even.im + odd.re};
        in[t->points - k] = (pair){even.re + odd.im, odd.re - even.im};
    }
}

/* The way back from the product is the same transform, between two conjugations. */
static void convolve(const table *t, pair *in, pair *out) {
    for (int32_t k = 0; k < t->points; k++)
        in[k] = times(in[k], t->chirp[k]);
    memset(in + t->points, 0, (size_t)(t->span - t->points) * sizeof *in);
    mels_fft_run(t->backward, &in->re, &out->re);
    for (int32_t k = 0; k < t->span; k++)
        in[k] = conjugate(times(out[k], t->response[k]));
    mels_fft_run(t->backward, &in->re, &out->re);
    for (int32_t k = 0; k < t->points; k++)
        out[k] = times(conjugate(out[k]), t->chirp[k]);
}

const float *mels_synthesis_run(const mels_synthesis *synthesis, const float *bins, int64_t stride) {
    const table *t = synthesis->table;
    (t->size % 2 ? spread_odd : fold_even)(t, bins, stride, (pair *)synthesis->in);
    if (t->span == t->points)
        mels_fft_run(t->backward, synthesis->in, synthesis->out);
    else
        convolve(t, (pair *)synthesis->in, (pair *)synthesis->out);
    for (ptrdiff_t n = 0; t->size % 2 && n < t->size; n++)
        synthesis->out[n] = synthesis->out[2 * n];
    return synthesis->out;
}
