/* FLAC's arithmetic (RFC 9639), with one frame in each vector lane.
 *
 * These kernels have a table of their own, so that only a build that decodes carries them, and only for the instruction
 * sets on which they beat libFLAC. They work in 16 bits, and say when that was not enough.
 */
#ifndef MELS_KERNELS_FLAC_H
#define MELS_KERNELS_FLAC_H

#include "cpu/kernels.h"

enum {
    MELS_FLAC_MOST_ORDER = 32,
    MELS_FLAC_MOST_BLOCK = 4608, /* samples: the most that the streamable subset allows up to 48 kHz */
    /* Samples from one lane's output to the next. Kernels work in whole vectors, and may run up to its end. */
    MELS_FLAC_PLANE = MELS_FLAC_MOST_BLOCK + 32,
    MELS_FLAC_MARGIN = 16 /* bytes after a reader's end that may be loaded */
};

/* A place in an array of bytes, counted in bits. A reader stops at its end, and what it gives there means nothing. */
typedef struct mels_bits {
    int32_t at, end;
} mels_bits;

/* The next 32 bits. */
static inline uint32_t mels_bits_peek(const uint8_t *bytes, const mels_bits *bits) {
    const uint8_t *p = bytes + (bits->at >> 3);
    const uint32_t word = (uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | (uint32_t)p[2] << 8 | p[3];
    return (uint32_t)(((uint64_t)word << 8 | p[4]) >> (8 - (bits->at & 7)));
}

/* `count` is from 0 to 32. */
static inline uint32_t mels_bits_take(const uint8_t *bytes, mels_bits *bits, int32_t count) {
    const uint64_t word = mels_bits_peek(bytes, bits);
    bits->at = bits->at + count < bits->end ? bits->at + count : bits->end;
    return (uint32_t)(word >> (32 - count));
}

static inline int32_t mels_bits_take_signed(const uint8_t *bytes, mels_bits *bits, int32_t count) {
    const int64_t value = mels_bits_take(bytes, bits, count), sign = (INT64_C(1) << count) >> 1;
    return (int32_t)((value ^ sign) - sign);
}

/* One channel of a frame. From sample `order` on, x[i] = residual + (the sum of weights[j] x[i - 1 - j] >> shift). */
typedef struct mels_subframe {
    mels_bits bits; /* at the residuals; the kernel moves it past them */
    int32_t count;  /* of samples; 0 in a lane that is not in use */
    int32_t order;  /* at most `count` */
    int32_t shift;  /* from 0 to 15 */
    int32_t first[MELS_FLAC_MOST_ORDER];
    int16_t weights[MELS_FLAC_MOST_ORDER]; /* of at most 15 bits, and 0 from `order` on */
    int32_t parameter_bits; /* of each partition's Rice parameter: 4 or 5; or 0 if all residuals are plain numbers */
    int32_t plain_bits;     /* of those numbers; with 0, they are all 0 */
    int32_t partition;      /* samples in one: it divides `count`, and exceeds `order` */
    /* Results. Unless `is_exact`, a sample or a sum may have been too large, and the output means nothing. */
    bool is_exact;
    int32_t lowest, highest; /* of the samples and 0 */
} mels_subframe;

/* What a frame's two subframes hold. The side is left minus right, and the mid is their mean, rounded down. */
typedef enum mels_stereo { MELS_LEFT_RIGHT, MELS_LEFT_SIDE, MELS_SIDE_RIGHT, MELS_MID_SIDE } mels_stereo;

typedef struct mels_subframe_pair {
    const int16_t *samples[2];
    int32_t wasted[2]; /* zero bits to put below each sample, after which it has at most 17 */
    mels_stereo stereo;
    int32_t count;
    int32_t depth; /* bits of a left or right sample, at most 16 */
} mels_subframe_pair;

typedef struct mels_flac_kernels {
    int lanes;
    /* Decodes a subframe for every lane. Lane l writes its samples at planes + l * MELS_FLAC_PLANE. */
    void (*decode)(const uint8_t *bytes, mels_subframe *subframes, int16_t *planes);
    /* Interleaves left and right, scaled to 16 bits, from two planes that `decode` has written. `out` has the room of
     * two planes. Returns whether every sample lies within the depth. */
    bool (*join)(const mels_subframe_pair *pair, int16_t *out);
} mels_flac_kernels;

extern const mels_flac_kernels mels_flac_kernels_avx2, mels_flac_kernels_avx512;

/* Those that go with a set of the other kernels, or NULL. dispatch.c asks the processor for what both need. */
static inline const mels_flac_kernels *mels_flac_kernels_of(const mels_kernels *set) {
#if defined(__x86_64__) || defined(_M_X64)
    if (set == &mels_kernels_avx512)
        return &mels_flac_kernels_avx512;
    if (set == &mels_kernels_avx2)
        return &mels_flac_kernels_avx2;
#endif
    (void)set;
    return NULL;
}

#endif
