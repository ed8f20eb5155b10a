/* What the host hands to a kernel. All of it travels as the launch's argument, so that no descriptor needs a copy, a
 * pinned buffer or a wait. Every pointer is to device memory. */
#ifndef MELS_KERNELS_CUDA_LAUNCH_H
#define MELS_KERNELS_CUDA_LAUNCH_H

#include "shared/formulas.h"
#include "shared/layouts.h"

enum {
    /* A block is MELS_GPU_LANES threads wide, along the axis that is contiguous in memory, and MELS_GPU_ROWS high. */
    MELS_GPU_LANES = 32,
    MELS_GPU_ROWS = 8,
    MELS_GPU_THREADS = MELS_GPU_LANES * MELS_GPU_ROWS,
    MELS_GPU_RUN_SAMPLES = 2 * MELS_GPU_THREADS, /* that a block resamples */
    MELS_GPU_PEAK_FRAMES = 64,                   /* that a block searches */
    MELS_GPU_SQUARE = 32,                        /* a block writes this many frames by as many floats */
    MELS_GPU_SQUARE_PITCH = MELS_GPU_SQUARE + 1, /* so that a column of them lies in 32 different banks */
    MELS_GPU_SHARED_BYTES = 48 << 10,            /* what every device gives a block unasked */
    MELS_GPU_PIECES = 32
};

/* Part of a clip's interleaved samples, read as one channel. */
typedef struct mels_gpu_source {
    const void *data;
    int64_t origin; /* the number of the sample at `data` */
    int64_t length; /* of the whole clip */
    int16_t channels;
    int16_t channel; /* an index, or MELS_CHANNEL_MEAN */
    int16_t format;
    int16_t rounds; /* to 16 bits, when it is framed */
} mels_gpu_source;

/* Consecutive outputs of a resampler, or with no taps a plain copy. */
typedef struct mels_gpu_run {
    mels_gpu_source input;
    /* Transposed, so that neighbouring threads read neighbouring weights: rows[tap * columns + column]. An exact table
     * has output j's weights in column j mod up; a blended one has a column for each of its rows. */
    mels_polyphase filter;
    int64_t position; /* the first output lies `phase` / up past this input */
    int32_t phase;
    int32_t column;
    int32_t count;
    int32_t mirrors; /* the ends, as ffmpeg does */
    float *out;
} mels_gpu_run;

/* Consecutive frames of one channel, for rows of the tile. */
typedef struct mels_gpu_framing {
    mels_gpu_source audio; /* at the settings' rate; if it is repeated, the part at hand may wrap round its end */
    int64_t covered;       /* the signal is zero from here on: past the audio and its repeats */
    int64_t length;        /* of the signal, after clip_samples */
    int64_t first;
    uint64_t seed;
    int32_t count;
    int32_t row;
} mels_gpu_framing;

/* The held frames of one channel, and those of them that a kernel works on. */
typedef struct mels_gpu_track {
    int64_t first; /* with `count`: final frames for writing, and otherwise frames before stacking */
    int64_t held_first;
    int64_t framed;     /* frames in the clip */
    int64_t next_first; /* where the clip's next held frames will begin */
    float *out;         /* for frame `first` */
    int64_t frame_stride, bin_stride;
    int32_t count;
    int32_t row;  /* of frame held_first */
    int32_t slot; /* for its peak, levels and moments */
    uint32_t item;
} mels_gpu_track;

typedef union mels_gpu_piece {
    mels_gpu_run run;
    mels_gpu_framing framing;
    mels_gpu_track track;
} mels_gpu_piece;

/* Running sums of one bin, over every MELS_GPU_ROWS-th frame, of distances from its first value. */
typedef struct mels_gpu_moment {
    double origin, sum, squares;
} mels_gpu_moment;

/* Settings as kernels use them, their tables, and the workspace's arrays. */
typedef struct mels_gpu_plan {
    int32_t n_fft, win_length, hop_length, left, window_offset, pad_mode, remove_dc, energy;
    int32_t points; /* of the complex FFT: half of an even n_fft, whose samples it takes in pairs, or an odd one */
    int32_t fft_bins, power, bands, intermediate, compress;
    int32_t coefficients, width, floats_per_bin, normalize, out_frames, stack;
    float gain, signal_emphasis, frame_emphasis, dither, magnitude_eps;
    float log_offset, log_floor, log_unit, pcen_gain, pcen_bias, pcen_power;
    float dynamic_range, out_scale, out_offset, out_fill;
    int32_t limits_range;
    double pcen_weight, pcen_eps, var_eps, std_eps;

    const float *window;
    const float *twiddles; /* e^(-2 pi i k / n_fft) for k up to points / 2; NULL for an odd n_fft */
    mels_bank filterbank, dct;
    const float *stats;

    float *tile;    /* [row][points][2]: windowed frames, and then their transforms */
    float *powers;  /* [row][fft_bins], where a block's would not fit its shared memory; else NULL */
    float *held;    /* [row][intermediate] */
    float *cepstra; /* [row][coefficients] */
    uint32_t *peaks;
    double *levels;           /* [slot][bands] */
    mels_gpu_moment *moments; /* [slot][MELS_GPU_ROWS][width] */
    float *clip_stats;        /* [slot][2][width]: means and factors */
    uint32_t *fault;          /* 1 + the last item that wrote a feature that is not finite */
} mels_gpu_plan;

/* A block's power spectra. */
static inline size_t mels_gpu_power_bytes(const mels_gpu_plan *plan) {
    return sizeof(float) * MELS_GPU_ROWS * (size_t)plan->fft_bins;
}

typedef struct mels_gpu_launch {
    mels_gpu_plan plan;
    int32_t held_row;  /* where the tile's first row goes */
    int32_t tile_rows; /* in use */
    int32_t count;
    int32_t first_block[MELS_GPU_PIECES + 1]; /* piece i has the blocks up to first_block[i + 1] */
    mels_gpu_piece pieces[MELS_GPU_PIECES];
} mels_gpu_launch;

/* In the order in which they run. */
typedef enum mels_gpu_kernel {
    MELS_GPU_RESAMPLE,
    MELS_GPU_FRAME,
    MELS_GPU_SPECTRUM,
    MELS_GPU_PCEN,
    MELS_GPU_PEAK,
    MELS_GPU_CEPSTRA,
    MELS_GPU_MOMENTS,
    MELS_GPU_STATS,
    MELS_GPU_WRITE,
    MELS_GPU_KERNELS
} mels_gpu_kernel;

#ifdef __cplusplus
extern "C" {
#endif

/* The kernel as cudaLaunchKernel wants it. Each takes one mels_gpu_launch, by value. */
const void *mels_gpu_kernel_address(mels_gpu_kernel kernel);

#ifdef __cplusplus
}
#endif

#endif
